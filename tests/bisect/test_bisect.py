import csv

import pytest

from package_index import PackageIndex, same_as
from samples import CASES, case, case_path, repo_case
from tokscan._bisect.records import Boundary, History, VersionRange
from tokscan._bisect.run import bisect
from tokscan._bisect.wording import describe
from tokscan._model.comparison import Change
from tokscan._readers.tokenizers import TOKENIZERS
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._settings import Limits
from wheels import append, on_load, refuse, repack

HEALTHY = case_path("healthy-wordpiece")
RELEASES = [f"0.30.{patch}" for patch in range(9)]


@pytest.fixture
def index(runtimes, tmp_path, monkeypatch):
    return PackageIndex(tmp_path, monkeypatch)


@pytest.fixture
def publish(index, runtimes):
    """Publish nine releases that behave like one real one, but for the code given for some patch numbers."""

    def publish(changes, windows_only=()):
        for patch, version in enumerate(RELEASES):
            tag = "py3-none-win_amd64" if patch in windows_only else "py3-none-any"
            index.publish(version, same_as(runtimes[-2]) + changes.get(patch, ""), tag=tag)

    return publish


def swapping(old, new):
    return on_load(f"return _Real.from_str(text.replace({old!r}, {new!r}))")


def search(target=HEALTHY, versions=(), limits=None, **options):
    [history] = bisect(
        target, TOKENIZERS, versions, limits=limits or Limits(), python_download=False, **options
    )
    return history


def answers(history):
    return [(each.previous, each.version, each.changes[0].change) for each in history.boundaries]


def test_the_metaspace_regression_came_in_0_19_0(tokscan, hub):
    hub.add_repo("acme/t5", {"tokenizer.json": case("metaspace-prefix-conflict")})
    done = tokscan("bisect", "acme/t5", "--no-python-download")
    assert done.stdout.startswith("tokenizer.json: stops working in tokenizers 0.19.0.\n")
    assert "0.15.2 -> 0.19.0\n  regressed: metaspace-prefix-conflict\n" in done.stdout


@pytest.mark.slow
def test_real_releases_show_a_fix_in_a_patch_release_and_a_silent_change():
    assert answers(search(case_path("pre-fixed-length"), ["0.20.3", "0.22.2"])) == [
        ("0.21.1", "0.21.2", "fixed")
    ]
    [boundary] = search(case_path("post-template-type-id-300"), ["0.23.3"]).boundaries
    [change] = boundary.changes
    assert (boundary.version, change.change, change.kind) == ("1.0.0", "changed", "type_ids")
    assert "300" in change.before
    assert "300" not in change.after


def test_rare_text_counts_only_on_request():
    assert search(versions=["0.23.3", "1.0.0"]).boundaries == ()
    assert answers(search(versions=["0.23.3", "1.0.0"], any_difference=True)) == [
        ("0.23.3", "1.0.0", "changed")
    ]


@pytest.mark.slow
def test_only_the_releases_needed_are_installed(publish, index):
    publish(dict.fromkeys(range(3, 9), refuse("WordPiece")))
    history = search()
    assert answers(history) == [("0.30.2", "0.30.3", "regressed")]
    assert index.installed() == [f"tokenizers-0.30.{patch}" for patch in (0, 2, 3, 4, 8)]
    assert history.assumed == ("0.30.1", "0.30.5", "0.30.6", "0.30.7")


@pytest.mark.slow
def test_a_file_that_works_in_one_middle_release_has_two_boundaries(publish):
    publish({patch: refuse("WordPiece") for patch in range(9) if patch != 5})
    history = search()
    assert answers(history) == [("0.30.4", "0.30.5", "fixed"), ("0.30.5", "0.30.6", "regressed")]
    assert [(span.first, span.last) for span in history.ranges if span.works] == [("0.30.5", "0.30.5")]


def test_every_release_finds_a_change_that_was_taken_back(publish):
    publish({1: swapping("WordPiece", "WordLevel")})
    assert search(versions=["0.30.0", "0.30.2"]).assumed == ("0.30.1",)
    history = search(versions=["0.30.0", "0.30.2"], every_release=True)
    assert [boundary.version for boundary in history.boundaries] == ["0.30.1", "0.30.2"]


@pytest.mark.slow
def test_a_release_that_cannot_be_tested_is_named_and_never_guessed(publish, tokscan):
    publish(dict.fromkeys(range(5, 9), refuse("WordPiece")) | {3: "import nowhere"}, windows_only=[4])
    out = tokscan("bisect", HEALTHY, code=3).stdout
    assert out.startswith("tokenizer.json: stops working in tokenizers 0.30.3 or 0.30.4 or 0.30.5.\n")
    assert "0.30.3: tokenizers 0.30.3 does not start" in out
    assert "0.30.4: tokenizers 0.30.4 has no wheel for this platform" in out


def test_a_limit_that_the_size_explains_is_no_answer_and_ends_the_search(publish, index):
    publish({})
    history = search(limits=Limits(timeout=1e-6))
    assert (history.boundaries, history.complete) == ((), False)
    assert "Raise --timeout" in history.untested[0].reason
    assert [each.version for each in history.untested] == RELEASES
    assert len(index.installed()) == 2


@pytest.mark.slow
def test_transformers_is_searched_for_a_folder_and_a_gguf_file(hub, monkeypatch):
    # A real search would install several releases of 250 MB each.
    monkeypatch.setattr(TRANSFORMERS, "releases", lambda *_: ["4.57.6", "5.27.1"])
    [gguf] = (CASES / "repos" / "gguf-llama-no-bos-eos").glob("*.gguf")
    hub.add_repo("acme/both", repo_case("extra-special-tokens-list") | {"model.gguf": gguf.read_bytes()})
    histories = bisect(
        "acme/both", TRANSFORMERS, ["4.57.6", "5.27.1"], limits=Limits(), python_download=False
    )
    assert {history.path: answers(history) for history in histories} == {
        "tokenizer.json": [("4.57.6", "5.27.1", "fixed")],
        "model.gguf": [("4.57.6", "5.27.1", "fixed")],
    }


@pytest.mark.slow
def test_the_users_text_shows_a_change_that_no_probe_does_and_stays_private(publish, tokscan, tmp_path):
    planted = on_load("""
        real = _Real.from_file(path)
        real.normalizer = tokenizers.normalizers.Replace("zebra", "cat") if PLANTED else None
        return real""")
    publish({patch: f"{planted}\nPLANTED = {patch >= 7}" for patch in range(9)})
    (tmp_path / "texts.txt").write_text("the cat\n\nzebra crossing\n")
    assert search().boundaries == ()
    done = tokscan("bisect", HEALTHY, "--texts", "texts.txt", "--format", "json")
    [boundary] = done.json["files"][0]["boundaries"]
    assert (boundary["version"], boundary["changes"][0]["lines"]) == ("0.30.7", [3])
    assert "zebra" not in done.stdout + done.stderr


@pytest.mark.slow
def test_a_build_follows_the_latest_release(publish, runtimes, tokscan, tmp_path):
    publish({})
    wheel = repack(runtimes[-2], tmp_path, {"tokenizers/__init__.py": append(refuse("WordPiece"))})
    out = tokscan("bisect", HEALTHY, "--versions", f"dev={wheel}", "--format", "csv").stdout
    [row] = csv.DictReader(out.splitlines())
    assert (row["previous"], row["version"], row["change"]) == ("0.30.8", "dev", "regressed")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([HEALTHY, "--versions", "0.30.77"], "not a published release"),
        ([HEALTHY, "--versions", "1.0.0", "--transformers", "5.27.1"], "one library"),
        ([CASES / "repos" / "gguf-llama-loads"], "use --transformers"),
    ],
)
def test_bad_input(publish, tokscan, arguments, message):
    publish({})
    assert message in tokscan("bisect", *arguments, code=2).stderr


def test_the_headline_says_when_a_regression_was_mended():
    one, two, three = versions = tuple(RELEASES[:3])
    boundaries = (
        Boundary(two, one, (), (Change(change="regressed"),)),
        Boundary(three, two, (), (Change(change="fixed"),)),
    )
    ranges = tuple(VersionRange(each, each, each != two, None) for each in versions)
    history = History("a/m", "tokenizer.json", "tokenizers", boundaries, ranges, versions, (), ())
    assert next(describe(history)).endswith("in tokenizers 0.30.1, and works again from 0.30.2.")
