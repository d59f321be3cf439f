"""Addresses, the keyboard, a phone, static hosts and missing pieces."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

VIEWS = (
    *("#overview", "#repos", "#files", "#compare?from=tokenizers@0.15.2&to=tokenizers@1.0.0"),
    *("#cause-unknown-format-version", "#lineage", "#components", "#data"),
    *("#repo/org/hostile", "#repo/tuner/mixed", "#repo/chat/quantised", "#repo/nobody/nothing"),
)
CONTROLS = ("Name", "Verdict", "Reader", "Version", "Result", "Cause")


def test_back_forward_and_reload_restore_the_filters_with_the_rows(reading):
    def state():
        values = [reading.field(label).input_value() for label in CONTROLS]
        return reading.address, values, reading.names, reading.texts("[aria-sort]")

    def type_a_name():
        reading.field("Name").fill("copy-1")
        reading.page.wait_for_url("**q=copy-1*")
        reading.settle()

    reading.open("#repos")
    states = [state()]
    for step in (
        lambda: reading.choose("Version", "tokenizers@1.0.0"),
        lambda: reading.choose("Verdict", "regressed"),
        lambda: reading.click("Repo"),
        type_a_name,
        lambda: reading.click("Next"),
    ):
        step()
        assert state()[2] != states[-1][2]
        states.append(state())
    assert states[-1][1] == ["copy-1", "regressed", "", "tokenizers@1.0.0", "problem", ""]
    reading.page.reload()
    for expected in reversed(states[1:]):
        assert reading.settle() and state() == expected
        reading.page.go_back()
    for expected in states:
        assert reading.settle() and state() == expected
        reading.page.go_forward()


def test_a_keyboard_alone_gets_to_a_repo_and_back_to_the_same_row(reading):
    keyboard = reading.page.keyboard
    keyboard.type("/differs\n")
    assert reading.settle().focused == ["H1", "Repos"]
    keyboard.press("Tab")
    keyboard.press("Tab")
    keyboard.press("ArrowDown")
    assert reading.settle().address == "#repos?q=differs&verdict=broken"
    keyboard.press("ArrowUp")
    assert reading.settle().focused[0] == "SELECT"
    name = reading.names[30]
    while reading.focused != ["A", name]:
        keyboard.press("Tab")
    assert reading.page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    scrolled = reading.page.evaluate("scrollY")
    assert scrolled > 500 and reading.page.locator(".matrix thead").bounding_box()["y"] == 0

    keyboard.press("Enter")
    assert reading.settle().focused == ["H1", name]
    assert (reading.page.evaluate("scrollY"), reading.page.title()) == (0, f"{name} · tokscan")
    reading.page.go_back()
    assert reading.settle().focused == ["A", name] and reading.page.evaluate("scrollY") == scrolled


def test_an_unfolded_cause_has_an_address(reading):
    reading.click("Causes", within=".masthead").page.click("#cause-merges-as-pairs summary")
    reading.page.reload()
    assert reading.settle().page.locator("details[open]").get_attribute("id") == "cause-merges-as-pairs"
    assert reading.focused[0] == "SUMMARY" and reading.texts("[aria-current]") == ["Causes"]


def test_back_and_reload_leave_a_comparison_unfolded(reading):
    fold = (
        reading.open("#compare?from=tokenizers@0.15.2&to=tokenizers@1.0.0").page.locator("#app details").last
    )
    fold.locator("summary").click()
    name = fold.locator("h3 a").inner_text()
    fold.locator("h3 a").click()
    assert reading.settle().heading == name
    reading.page.go_back()
    assert reading.settle().focused == ["A", name]
    reading.page.reload()
    assert reading.settle() and fold.locator("h3 a").is_visible()


def test_a_section_opens_at_the_top_of_the_page(ecosystem, read):
    assert read(ecosystem.report, "#causes").page.evaluate("scrollY") == 0


def test_a_mistyped_address_is_no_empty_list(reading):
    for address in (
        "#repos?verdict=brokn",
        "#repos?version=tokenizers@9",
        "#repos?sort=size",
        *("#repos?result=fails,differs", "#repos?verdcit=broken", "#repos?type=BPE", "#repos?change=same"),
        *("#repos?cause=typo", "#repos?warning=typo", "#repos?lineage=chnged", "#repos?slot=model&type=BEP"),
        "#repos?from=tokenizers@0.15.2&to=tokenizers@1.0.0&because=typo",
        "#compare?to=9",
        "#x",
    ):
        assert reading.open(address).heading == "This address leads nowhere", address


@pytest.mark.parametrize(
    "width", [375, *(pytest.param(width, marks=pytest.mark.slow) for width in (768, 1280))]
)
def test_no_view_is_wider_than_the_window(ecosystem, read, width):
    reading = read(ecosystem.report, viewport={"width": width, "height": 740}, color_scheme="dark")
    # A card clips what overflows it, which would hide a figure without any scrolling.
    overflowing = """() => [document.documentElement, ...document.querySelectorAll(".card, .tiles p")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.textContent.slice(0, 80))"""
    for address in VIEWS:
        assert reading.open(address).page.evaluate(overflowing) == [], address


def test_the_overview_is_whole_without_script(ecosystem, browser):
    page = browser.new_page(viewport={"width": 375, "height": 740}, java_script_enabled=False)
    page.goto((ecosystem.report / "index.html").as_uri())
    headings = ["Tokenizer compatibility", "Causes", "Lineage", "Components", "Data"]
    assert page.locator("h1:visible").all_inner_texts() == headings
    assert "need JavaScript" in page.inner_text("main") and not page.is_visible("#find")
    assert page.locator("#trend svg").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_view_loads_only_the_pieces_that_it_needs(ecosystem, read):
    reading = read(ecosystem.report)
    assert reading.pieces == [] and len(list(ecosystem.report.glob("explorer/pieces/repos-*"))) > 30
    reading.open("#repo/org/pear")
    assert len(reading.pieces) <= 5
    reading.open("#repos")
    assert [piece for piece in reading.pieces if piece.startswith("repos-")] == ["repos-0"]
    assert "At least" in reading.open("#repos?q=copy").text and "repos-20" not in reading.pieces
    assert reading.click("Count them all").total == 3000


class StrictHost(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Content-Security-Policy", "default-src 'self'; img-src data:")
        self.send_header("X-Content-Type-Options", "nosniff")
        super().end_headers()

    def log_message(self, *arguments):
        pass


def test_it_works_from_a_subfolder_of_a_strict_host(ecosystem, read):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(StrictHost, directory=ecosystem.report.parent)
    ) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,)).start()
        try:
            reading = read(f"http://127.0.0.1:{host.server_port}/report/")
            assert reading.find("popular-7b").click("tuner/Popular-7B").texts(".pin code") == [
                "tokenizers<0.19"
            ]
            assert (
                reading.page.evaluate("getComputedStyle(document.querySelector('.card')).borderRadius")
                == "10px"
            )
        finally:
            host.shutdown()


def test_a_missing_damaged_or_stale_piece_says_so(ecosystem, read, tmp_path):
    pieces = shutil.copytree(ecosystem.report, tmp_path / "report") / "explorer/pieces"
    for path in pieces.glob("directory-*"):
        path.unlink()
    (pieces / "repos-1.js").write_bytes((pieces / "repos-1.js").read_bytes()[:-20])
    (pieces / "comparisons-0.js").write_text('receivePiece("earlier", "comparisons-0", []);')
    reading = read(tmp_path / "report")
    for address, problem in {
        "#repo/org/pear": "is missing or damaged",
        "#repos?owner=org": "is missing or damaged",
        "#repos?q=no+such+name": "repos-1.js is missing or damaged",
        "#compare?from=tokenizers@0.15.2&to=tokenizers@0.23.3": "is from another report",
    }.items():
        assert reading.open(address).heading == "This view could not be loaded"
        assert problem in reading.texts("[role=alert]")[0]
    shutil.copytree(ecosystem.report / "explorer/pieces", pieces, dirs_exist_ok=True)
    assert reading.open("#repo/org/pear").heading == "org/pear"
    (pieces.parent / "catalogue.js").unlink()
    reading.page.reload()
    assert "need JavaScript, and the folder explorer" in reading.page.text_content("#unscripted")
    reading.errors.clear()
