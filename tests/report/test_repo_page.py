"""Finding a repo, and what its page says."""

import csv
import io
import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from report.ecosystem import VERSIONS
from samples import case_path
from tokscan import check
from tokscan._render.escaping import csv_text
from tokscan._render.templates import compact
from tokscan._report import write_report
from world import HOSTILE, HOSTILE_PATH

HUB = "https://huggingface.co"


def test_every_repo_is_in_the_directory_under_its_own_number(reading, rows):
    expected = rows("SELECT repo_id, status FROM repos ORDER BY downloads DESC, repo_id")
    found = reading.page.evaluate(
        "async (names) => (await Promise.all(names.map(findRepo))).map((repo) => [repo.number, repo.status])",
        [name for name, _ in expected],
    )
    assert found == [[number, status] for number, (_, status) in enumerate(expected)]


def test_a_name_or_a_pasted_address_leads_to_the_page(reading, ecosystem, rows):
    [(commit,)] = rows("SELECT revision FROM repos WHERE repo_id = 'org/pear'")
    sought = {
        " TUNER/popular-7b ": "tuner/Popular-7B",
        f"{HUB}/tuner/Popular-7B/": "tuner/Popular-7B",
        f"{HUB}/tuner/mixed/blob/main/second/tokenizer.json?download=true#L3": "tuner/mixed",
        "hf.co/org/pairs/tree/v2": "org/pairs@v2",
        f"{HUB}/org/pairs/discussions/4": "org/pairs",
        f"{HUB}/org/pear/resolve/{commit}/tokenizer.json": "org/pear",
        f"{HUB}/ownerless/tree/main": "ownerless",
        "http://127.0.0.1:9/org/apple?library=transformers": "org/apple",
        **dict.fromkeys(
            ("org/pear/", "org/pear/tree/main", "org/pear@main", "git@hf.co:org/pear.git"), "org/pear"
        ),
        **dict.fromkeys(("hf.co/org/pear:Q4_K_M", "hf://org/pear@main/tokenizer.json"), "org/pear"),
        **dict.fromkeys((f"{HUB}/ownerless/discussions", f"{HUB}/ownerless/discussions/3"), "ownerless"),
        str(ecosystem.local): f"local:{ecosystem.local}",
    }
    for text, name in sought.items():
        assert reading.find(text).heading == name
        assert "Commands" in reading.text and "was not scanned by that name" not in reading.text
    assert "refs/pr/1 was not scanned by that name" in reading.find(f"{HUB}/org/pear/tree/refs%2Fpr%2F1").text
    assert reading.find(f"{HUB}/tuner").names == ["tuner/Popular-7B", "tuner/half-read", "tuner/mixed"]
    assert reading.find(f"{HUB}/tuner/models").address == "#repos?owner=tuner"
    assert reading.open("#repo/org/pear/").texts(".pin") == reading.open("#repo/org/pear").texts(".pin") != []
    assert reading.find("tuner").click("3 repos").address == "#repos?owner=tuner"
    assert reading.find("ownerless").texts(".suggestions") == ["Go to ownerless"]
    assert "This repo is not in the report" in reading.find(f"{HUB}/org/never-scanned").text
    assert "No repo in this report has that in its name" in reading.find("never-scanned").text


def test_a_repo_without_a_verdict_says_why(reading):
    reasons = {
        "org/no-tokenizer": "It was scanned. It has no tokenizer.json",
        "org/locked": "It is gated",
        "org/absent": "It does not exist, or is private",
        "org/too-large": "This file is untested: too large",
        "tuner/half-read": "This file is untested: too large",
        "chat/quantised": "model-Q4.gguf",
    }
    for name, reason in reasons.items():
        assert reason in reading.open(f"#repo/{name}").text


def test_it_shows_its_own_errors_and_not_those_of_its_cause(reading, rows):
    for name, other in (("apple", "pear"), ("pear", "apple")):
        errors = rows("SELECT DISTINCT error FROM results WHERE repo_id = ? AND error NOTNULL", f"org/{name}")
        reading.open(f"#repo/org/{name}")
        assert {(text,) for text in reading.texts("pre.error")} == set(errors)
        assert f'"{name}"' in reading.texts(".snippet mark") and other not in reading.text


def test_it_shows_the_matrix_the_findings_the_tokens_and_the_pin(reading, rows):
    reading.open("#repo/org/differs")
    cells = reading.page.eval_on_selector_all(
        ".cells li", "(all) => all.map((li) => [li.dataset.runtime, li.className])"
    )
    assert dict(cells) == {
        "tokenizers@0.15.2": "fails",
        "tokenizers@0.23.3": "works",
        "tokenizers@1.0.0": "differs",
        "tokenizers.js@0.2.0": "differs",
    }
    found = rows("SELECT message, remedy, snippet.marked FROM findings WHERE repo_id = 'org/differs'")
    [shown] = reading.texts("[data-part=findings]")
    assert len(found) == 3 and all(part.replace("`", "") in shown for finding in found for part in finding)

    first = reading.page.locator("[data-part=outputs] .entry").first
    assert first.locator(".probe samp").inner_text() == "␣ab"
    assert first.locator("dt").all_inner_texts() == ["tokenizers 0.23.3", "tokenizers 1.0.0"]
    assert [text.split() for text in first.locator("dd").all_inner_texts()] == [
        ["ab", "21"],
        ["▁", "4", "ab", "21"],
    ]
    assert first.locator("mark.token span").all_inner_texts() == ["▁"]

    checked = check(case_path("metaspace-first-after-strip"), versions=VERSIONS)
    assert reading.texts(".pin code") == [checked.files[0].pin.requirement]
    counts = reading.counts("#app")
    assert reading.totals(counts) == counts != {}


def test_a_healthy_verdict_does_not_hide_what_another_reader_refuses(reading):
    [outcome] = reading.open("#repo/org/nmt").texts(".outcome")
    assert outcome.startswith("healthy") and "other readers or lineage have 1 error" in outcome


def test_it_shows_its_base_and_its_heirs(reading, rows):
    [(detail,)] = rows("SELECT detail FROM lineage WHERE repo_id = 'chat/quantised'")
    assert detail in reading.open("#repo/chat/quantised").text
    assert reading.click("chat/base").heading == "chat/base"
    [(heirs,)] = rows("SELECT count(*) FROM repos WHERE base_model = 'chat/base'")
    assert reading.counts("#app")["#repos?base=chat/base"] == heirs
    assert "gone/base (not in this report)" in reading.open("#repo/chat/orphan").text
    assert "contradict each other, from base/model" in reading.open("#repo/tuner/Popular-7B").text


def test_the_pin_of_one_file_does_not_pass_for_the_repos(reading):
    text = reading.open("#repo/tuner/mixed").text
    assert "need different pins" in text and "tokscan pin tuner/mixed" in text
    assert "different pins" not in reading.open("#repo/org/pear").text


def test_its_commands_survive_a_shell(reading, ecosystem):
    reading.find(str(ecosystem.local))
    first = reading.page.locator("#app .command").first.text_content()
    assert shlex.split(first) == ["tokscan", "check", str(ecosystem.local), "--versions", ",".join(VERSIONS)]
    words = ["plain/name@v1", "it's $(a) `b` \\ *", "", "line\nbreak\u202e'é", "~"]
    line = reading.page.evaluate("shellLine", words)
    printed = subprocess.run(["bash", "-c", f"printf '%s\\0' {line}"], capture_output=True, check=True).stdout
    assert printed.decode().split("\0")[:-1] == words and line.isprintable()


def test_text_from_a_repo_stays_text(reading):
    shown = HOSTILE.replace("\x1b", "\\x1b")
    assert HOSTILE_PATH in reading.open("#repo/org/hostile").text
    assert reading.click(shown).texts(".chip")[0].startswith(f"normalizer: {shown}")
    assert "org/hostile" in [row["repo_id"] for row in reading.download()]
    assert f"'{HOSTILE_PATH}" in [row["path"] for row in reading.open("#files").download()]
    for address in (
        "#repo?name=<img src=x onerror=window.pwned=1>",
        "#repos?cause=<img src=x>",
        "#<img src=x>",
    ):
        assert "<img src=x" in reading.open(address).page.text_content("#app")
    assert reading.page.evaluate("[window.pwned, document.images.length]") == [None, 0]


def test_the_scripts_word_things_as_python_does(reading):
    starts = [chr(code) for code in range(1, 0x3001) if code < 128 or chr(code).isspace()]
    cells = [start + rest for start in starts for rest in ("", "=1", " -1", 'a,"b"')]
    written = reading.page.evaluate("(cells) => cells.map((cell) => csvLine([cell, 1])).join('')", cells)
    assert [cell for cell, _ in csv.reader(io.StringIO(written, newline=""))] == list(map(csv_text, cells))
    counts = [0, 9999, 12_340, 99_949, 99_951, 999_950, 147_200_000, 3 * 10**9]
    assert reading.page.evaluate("(counts) => counts.map(compact)", counts) == list(map(compact, counts))


def test_outputs_without_token_strings_are_shown_as_ids(reading, rows):
    [(output,)] = rows(
        "SELECT DISTINCT output FROM divergences WHERE repo_id = 'org/rare' AND version = '1.0.0'"
    )
    outputs = reading.open("#repo/org/rare").page.locator("details dt:text-is('tokenizers 1.0.0') + dd").first
    assert outputs.locator(".token").all_text_contents() == list(map(str, json.loads(output)))


@pytest.mark.slow
def test_a_store_of_format_1_has_places_but_no_snippets(read, tmp_path):
    store = shutil.copytree(Path(__file__).parents[1] / "store/formats/1/store", tmp_path / "store")
    reading = read(write_report(store, tmp_path / "report").parent, "#repo/a/bytelevel-no-decoder")
    assert "Ġ" in reading.texts("[data-part=outputs] mark")
    assert reading.texts(".snippet figcaption") and not reading.texts(".snippet pre")
