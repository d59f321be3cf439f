"""`shrink --transformers`, with the real releases."""

import json
import subprocess
from pathlib import Path

import pytest

from samples import CASES

BOTH = "4.57.6,5.27.1"


@pytest.fixture
def shrink(run_shrink):
    def run(target, *options, releases=BOTH, **settings):
        return run_shrink(target, "--transformers", releases, *options, **settings)

    return run


def folder(case, name="model", **changes):
    """A copy of a case, with these keys in its `tokenizer_config.json`."""
    Path(name).mkdir()
    for path in (CASES / case).iterdir():
        Path(name, path.name).write_bytes(path.read_bytes())
    config = Path(name, "tokenizer_config.json")
    config.write_text(json.dumps(json.loads(config.read_bytes()) | changes))
    return f"./{name}"


def written(name):
    return json.loads(Path("bug", name).read_bytes())


def run_pasted(runtime):
    """As a maintainer would: the script out of the issue, with no file beside it."""
    script = Path("bug/issue.md").read_text().partition("```python\n")[2].partition("\n```\n")[0]
    command = [runtime.python, "-S", "-"]
    done = subprocess.run(
        command, input=script.encode(), env={"PYTHONPATH": runtime.site}, capture_output=True
    )
    return done.returncode, [" ".join(line.split()) for line in done.stdout.decode().splitlines()]


def test_one_release_is_held_against_the_file_and_the_dropped_step_stays(shrink):
    target = folder("repos/class-drops-pre-tokenizer", name_or_path="/home/alice/plans")
    report = shrink(target, releases="5.27.1")
    assert (report["cause"], report["fault"]) == ("transformers-differs-from-file", "library")
    assert (report["text"], report["verified"]) == ("34", True)
    assert written("tokenizer_config.json") == {"tokenizer_class": "GPT2Tokenizer"}
    small = written("tokenizer.json")
    # Without any pre-tokenizer the two would differ as well, for another reason.
    assert "Digits" in str(small["pre_tokenizer"])
    assert small["model"]["vocab"] == {"3": 0, "4": 1, "34": 2}
    assert not Path("bug/config.json").exists()
    issue = Path("bug/issue.md").read_text()
    assert issue.startswith(
        "# GPT2Tokenizer in transformers 5.27.1 gives other ids than tokenizer.json alone\n"
    )
    assert Path("bug/reproduce.py").read_text() in issue
    assert "pip install transformers==5.27.1 " in issue
    assert "alice" not in issue


@pytest.mark.slow
def test_the_pasted_script_passes_on_the_release_that_agrees_with_the_file(shrink, releases):
    shrink(CASES / "repos/class-drops-pre-tokenizer")
    assert list(map(run_pasted, releases)) == [
        (0, ["expected: [0, 1]", "actual: [0, 1]"]),
        (1, ["expected: [0, 1]", "actual: [2]"]),
    ]


@pytest.mark.slow
def test_two_releases_are_held_against_each_other_where_the_file_sides_with_the_faulty_one(shrink):
    report = shrink(CASES / "reports/v5-ignores-add-eos")
    assert (report["cause"], report["fault"], report["verified"]) == ("add-token-flags-ignored", "file", True)
    assert list(report["observed"]) == ["4.57.6", "5.27.1"]
    assert written("tokenizer_config.json")["add_eos_token"] is True


@pytest.mark.slow
def test_a_failure_keeps_its_key_and_hostile_text_stays_text(shrink, releases):
    hostile = "'''```\n@octocat <img src=x>\x1b[2J\u202e"
    report = shrink(folder("repos/healthy-byte-level", extra_special_tokens=[hostile]))
    assert (report["cause"], report["verified"]) == ("extra-special-tokens-list", True)
    assert written("tokenizer_config.json")["extra_special_tokens"] == [hostile]
    assert Path("bug/reproduce.py").read_text().replace("\n", "").isprintable()
    assert run_pasted(releases[0]) == (1, ["expected: no error", "actual: raises AttributeError"])
    assert run_pasted(releases[1])[0] == 0


@pytest.mark.slow
def test_a_folder_with_only_a_sentencepiece_model_is_cut_too(shrink, releases):
    report = shrink(folder("reports/v5-deberta-no-post-processor", extra_special_tokens=["[X]"]))
    assert report["verified"]
    assert Path("bug/spm.model").stat().st_size < Path("model/spm.model").stat().st_size / 2
    assert [run_pasted(release)[0] for release in releases] == [1, 0]


@pytest.mark.slow
def test_a_role_of_a_gguf_file_is_laid_at_the_door_of_the_release_that_changes_it(shrink, releases):
    report = shrink(CASES / "repos/gguf-llama-loads")
    assert report["observed"] == {"4.57.6": "eos_token_id 1", "5.27.1": "eos_token_id 2"}
    assert report["size"] < 500
    assert run_pasted(releases[0]) == (1, ["expected: 2", "actual: 1"])


@pytest.mark.slow
@pytest.mark.parametrize("releases", ["5.27.1", BOTH])
def test_a_line_of_the_users_text_comes_first(shrink, releases):
    Path("lines.jsonl").write_text('{"body": "the cat"}\n{"body": "our secret plan for 1234"}\n')
    options = ("--texts", "lines.jsonl", "--text-field", "body")
    report = shrink(CASES / "repos/class-drops-pre-tokenizer", *options, releases=releases)
    assert (report["line"], len(report["text"]), report["verified"]) == (2, 2, True)
    assert "secret" not in Path("bug/issue.md").read_text()


@pytest.mark.slow
def test_a_slow_tokenizer_that_differs_is_shrunk_only_on_request(shrink):
    target = CASES / "repos/healthy-sentencepiece"
    assert "Nothing to shrink" in shrink(target, releases="4.57.6", code=2)
    assert shrink(target, "--cause", "slow-differs-from-fast", releases="4.57.6")["verified"]
    assert (
        "use_fast=False in transformers 4.57.6 gives other ids than the fast"
        in Path("bug/issue.md").read_text()
    )


@pytest.mark.slow
def test_earlier_files_go_when_the_next_fault_needs_none_of_them(shrink, run_shrink):
    shrink(CASES / "repos/gguf-unsupported-architecture", releases="5.27.1")
    Path("bug/tokenizer.json").write_text("mine")
    assert "would be lost" in run_shrink(CASES / "files/normalizer-foo", code=2)
    Path("bug/tokenizer.json").unlink()
    run_shrink(CASES / "files/normalizer-foo")
    names = {path.name for path in Path("bug").iterdir()}
    assert names == {"reproduce.py", "tokenizer.json", "text.json", "issue.md"}


def test_remote_code_is_refused(shrink):
    assert "remote code" in shrink(CASES / "repos/remote-code-tokenizer", code=2)
    assert not Path("bug").exists()


def test_no_file_of_a_model_in_the_folder_is_put_at_risk(shrink):
    Path("bug").mkdir()
    Path("bug/vocab.txt").write_text("mine")
    assert "vocab.txt exists and would be lost" in shrink(CASES / "repos/class-misspelled", code=2)


def test_a_folder_without_the_file_is_pointed_to_transformers(run_shrink, shrink):
    target = CASES / "reports/v5-deberta-no-post-processor"
    assert "For its tokenizer folder, use --transformers" in run_shrink(target, code=2)
    assert "Name one reader" in shrink(target, "--readers", "tokenizers.js", code=2)
