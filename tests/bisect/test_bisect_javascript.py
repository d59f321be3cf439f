"""`bisect --readers tokenizers.js`, with the real package."""

import json

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from samples import CASES, case
from tokscan._bisect import lineup
from tokscan._bisect.run import bisect
from tokscan._cli import cli
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._settings import Limits

WORD_CLASS = CASES / "reports/regex-word-class-in-javascript"
RELEASES = ["0.1.3", "0.2.0"]


@pytest.fixture(autouse=True)
def two_releases(monkeypatch):
    """A real search would install more, and whichever come out later."""
    monkeypatch.setattr(TOKENIZERS_JS, "releases", lambda *_: RELEASES)


def search(folder, document):
    (folder / "tokenizer.json").write_text(json.dumps(document))
    [history] = bisect(folder, TOKENIZERS_JS, RELEASES, limits=Limits(), python_download=False)
    return history


def splitting(pattern):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def test_the_word_class_changed_in_0_2_0_on_the_users_text_too(tmp_path):
    (tmp_path / "texts.txt").write_text("the cat\n\nsay का\n", encoding="utf-8")
    arguments = [WORD_CLASS, "--readers", "tokenizers.js", "--texts", tmp_path / "texts.txt"]
    done = CliRunner().invoke(cli, ["bisect", *map(str, arguments), "--format", "json"])
    [history] = json.loads(done.stdout)["files"]
    [boundary] = history["boundaries"]
    assert (done.exit_code, history["tested"], boundary["version"]) == (0, RELEASES, "0.2.0")
    assert [(change["cause"], change["lines"]) for change in boundary["changes"]] == [
        ("js-pattern-class", []),
        ("texts-differ", [3]),
    ]


def test_the_rust_library_is_not_taken_for_the_release_of_the_same_number(runtimes, monkeypatch, tmp_path):
    namesake = replace(runtimes[-2], version="0.1.3")
    monkeypatch.setattr(lineup, "_yardsticks", lambda *_, **__: (namesake,))
    document = json.loads(case("healthy-wordpiece")) | {"pre_tokenizer": splitting("[[:alpha:]]+")}
    history = search(tmp_path, document)
    assert [(span.first, span.works, span.cause) for span in history.ranges] == [
        ("0.1.3", False, "js-pattern-refused"),
        ("0.2.0", True, None),
    ]


def test_a_fault_that_both_releases_have_is_not_blamed_for_the_change(tmp_path):
    words = {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0}}
    document = json.loads(case("healthy-wordlevel")) | {"model": words, "added_tokens": []}
    document |= {"pre_tokenizer": splitting(r"\w+"), "post_processor": None, "normalizer": None}
    [boundary] = search(tmp_path, document).boundaries
    assert [change.cause for change in boundary.changes] == ["js-pattern-class"]
