"""`shrink --readers tokenizers.js`, with the real package and a real Node."""

import json
import subprocess
from pathlib import Path

import pytest

from samples import CASES, case, case_path
from tokscan._readers.provision import provide
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._shrink.tokenizers_js import script

BOTH = "tokenizers.js@0.1.3,tokenizers.js@0.2.0"
WORDS = {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##"}
BARE = {
    **dict.fromkeys(["normalizer", "pre_tokenizer", "post_processor", "decoder"]),
    "added_tokens": [],
    "model": {**WORDS, "max_input_chars_per_word": 100, "vocab": {"?": 0, "a": 1}},
}


@pytest.fixture
def shrink(run_shrink):
    def run(target, *options, readers="tokenizers.js@0.2.0", code=0):
        return run_shrink(target, *options, *(["--readers", readers] if readers else []), code=code)

    return run


def model(document, config=None):
    Path("model").mkdir()
    Path("model/tokenizer.json").write_text(json.dumps(document))
    if config is not None:
        Path("model/tokenizer_config.json").write_text(json.dumps(config))
    return "./model"


def written(name):
    return json.loads(Path("bug", name).read_bytes())


def run_pasted(release):
    """As a maintainer would: the script alone, beside the package. Return its exit code and its lines."""
    runtime = provide(TOKENIZERS_JS, release)
    folder = Path(f"pasted-{release}")
    folder.mkdir()
    (folder / "node_modules").symlink_to(Path(runtime.site, "tokenizers.js/node_modules"))
    (folder / "reproduce.mjs").write_bytes(Path("bug/reproduce.mjs").read_bytes())
    done = subprocess.run(["node", "reproduce.mjs"], cwd=folder, capture_output=True, text=True)
    assert not done.stderr
    return done.returncode, [" ".join(line.split()) for line in done.stdout.splitlines()]


def test_the_script_fails_on_one_release_and_passes_on_the_one_that_mended_it(shrink):
    report = shrink(CASES / "reports/regex-word-class-in-javascript", readers=BOTH)
    assert (report["cause"], report["text"], report["verified"]) == ("js-pattern-class", "का", True)
    assert report["observed"] == {
        "tokenizers 0.23.3": "ids [7]",
        "tokenizers.js 0.1.3": "ids [5, 6]",
        "tokenizers.js 0.2.0": "ids [7]",
    }
    assert (written("tokenizer_config.json"), written("tokenizer.json")["decoder"]) == ({}, None)
    assert "npm install --prefix . @huggingface/tokenizers@0.1.3\n" in Path("bug/reproduce.mjs").read_text()
    issue = Path("bug/issue.md").read_text()
    assert Path("bug/reproduce.mjs").read_text() in issue
    assert "The newest of these, tokenizers.js 0.2.0, is not affected." in issue
    assert run_pasted("0.1.3") == (1, ["expected: [7]", "actual: [5,6]"])
    assert run_pasted("0.2.0") == (0, ["expected: [7]", "actual: [7]"])


def test_a_failure_on_a_text_keeps_its_words_and_hostile_text_stays_text(shrink):
    hostile = "'\"```${process.exit(7)}\\\n\r\u2028\x1b[2J\u202e*/ process.exit(7) //"
    # JavaScript has no atomic groups.
    pattern = {"Regex": "(?>a)|" + "".join(each if each.isalnum() else "\\" + each for each in hostile)}
    steps = [{"type": "Lowercase"}, {"type": "Replace", "pattern": pattern, "content": hostile}]
    target = model(BARE | {"normalizer": {"type": "Sequence", "normalizers": steps}})
    report = shrink(target, readers="tokenizers.js@0.1.3")
    assert written("tokenizer.json")["normalizer"] == steps[1]
    assert report["observed"]["tokenizers.js 0.1.3"].startswith("error at encode: SyntaxError")
    assert "\x1b" in report["observed"]["tokenizers.js 0.1.3"]
    code = Path("bug/reproduce.mjs").read_bytes().decode()
    assert "`" not in code.partition("\n")[2]
    assert code.replace("\n", "").isprintable()
    status, (_, actual) = run_pasted("0.1.3")
    assert status == 1
    assert actual.startswith('actual: throws "SyntaxError: Invalid regular expression')
    assert actual.isascii() and actual.isprintable()


def test_the_key_of_the_config_that_matters_is_all_that_stays(shrink):
    config = {"model_max_length": 512, "do_lowercase_and_remove_accent": True, "unk_token": "?"}
    Path("texts.txt").write_text("a\nour secret plan: A\n")
    spaced = BARE | {"pre_tokenizer": {"type": "WhitespaceSplit"}}
    report = shrink(model(spaced, config), "--texts", "texts.txt")
    assert report["text"] == "A"
    assert written("tokenizer_config.json") == {"do_lowercase_and_remove_accent": True}
    assert run_pasted("0.2.0") == (1, ["expected: [0]", "actual: [1]"])


def test_a_pair_does_not_slip_to_the_fault_of_an_empty_second_text(shrink):
    processor = {"type": "RobertaProcessing", "sep": ["?", 0], "cls": ["a", 1]}
    first, second = shrink(model(BARE | {"post_processor": processor}))["text"]
    assert (len(first), len(second)) == (1, 1)


@pytest.mark.slow
def test_known_words_do_not_become_unknown_ones(shrink):
    words = BARE["model"] | {"vocab": {"?": 0, "a": 1, "é": 2, "aé": 3, "unused": 4}}
    Path("texts.txt").write_text("aé", encoding="utf-8")
    shrink(model(BARE | {"pre_tokenizer": {"type": "Whitespace"}, "model": words}), "--texts", "texts.txt")
    assert list(written("tokenizer.json")["model"]["vocab"]) == ["?", "a", "é", "aé"]


def test_a_script_that_does_not_start_is_not_taken_for_one_that_fails(shrink, monkeypatch):
    monkeypatch.setattr(script, "PACKAGE", "./absent.mjs")
    without_a_key = {key: value for key, value in BARE.items() if key != "decoder"}
    assert "did not bear out" in shrink(model(without_a_key), code=3)
    assert written("tokenizer.json").keys() == without_a_key.keys()


@pytest.mark.slow
def test_a_cause_that_no_cut_can_take_out_is_named(shrink):
    words = {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0}}
    target = model(BARE | {"pre_tokenizer": {"type": "Whitespace"}, "model": words})
    report = shrink(target, "--cause", "js-whitespace-ascii")
    assert report["entangled"] == ["js-wordlevel-unknown"]
    assert "No cut could take out: js-wordlevel-unknown" in Path("bug/reproduce.mjs").read_text()


@pytest.mark.slow
def test_a_hang_on_a_text_is_shown_by_a_script_that_gives_up(shrink):
    split = {"type": "Split", "pattern": {"Regex": "(?:a+)+z"}, "behavior": "Isolated", "invert": False}
    report = shrink(model(BARE | {"pre_tokenizer": split}), "--timeout", "1s", "--max-time", "0s", code=3)
    assert "not minimal" in report
    status, (_, actual) = run_pasted("0.2.0")
    assert (status, "timed out" in actual) == (1, True)


@pytest.mark.slow
def test_releases_are_held_against_each_other_where_the_rust_library_refuses_the_file(shrink):
    split = {"type": "Split", "pattern": {"Regex": "[[:alpha:]]+"}, "behavior": "Isolated", "invert": False}
    report = shrink(model(BARE | {"version": "9.0", "pre_tokenizer": split}), readers=BOTH)
    assert list(report["observed"]) == ["0.1.3", "0.2.0"]
    assert (run_pasted("0.1.3")[0], run_pasted("0.2.0")[0]) == (1, 0)


@pytest.mark.slow
def test_it_replaces_the_output_for_another_reader_but_no_config_of_the_users(shrink):
    shrink(case_path("empty-file"), readers=None)
    Path("bug/tokenizer_config.json").write_text("mine")
    target = model({"model": BARE["model"]})
    assert "would be lost" in shrink(target, code=2)
    Path("bug/tokenizer_config.json").rename("bug/notes.txt")
    shrink(target)
    assert {path.name for path in Path("bug").iterdir()} == {
        *("reproduce.mjs", "tokenizer.json", "tokenizer_config.json", "text.json", "issue.md", "notes.txt")
    }


@pytest.mark.parametrize(
    ("name", "readers", "words"),
    [
        ("healthy-wordpiece", "tokenizers.js@0.2.0", "works the same on tokenizers.js 0.2.0"),
        ("normalizer-foo", "tokenizers.js@0.2.0", "Leave out --readers to shrink that failure"),
        ("healthy-wordpiece", "llama.cpp", "For its tokenizer.json, leave out --readers"),
        ("healthy-wordpiece", "tokenizers.js,llama.cpp", "Name one reader"),
    ],
)
def test_what_cannot_be_shrunk_says_what_to_do(shrink, name, readers, words):
    assert words in shrink(model(json.loads(case(name))), readers=readers, code=2)
    assert not Path("bug").exists()
