"""`shrink --readers llama.cpp`, with a real `llama-tokenize` on the PATH. `make test-llama-cpp` runs this."""

import shutil
import subprocess

import pytest

from ggufs import CONTROL, REFUSED, chatting, gguf, key
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.values import with_text
from tokscan._readers import inventory

HOSTILE = "-'\"`$(touch ran)%s\\n"


@pytest.fixture
def shrink(tokscan, tmp_path):
    def run(metadata, *options, readers="llama.cpp", code=0):
        (tmp_path / "big.gguf").write_bytes(gguf(metadata))
        arguments = ["./big.gguf", "--readers", readers, "--out", "bug", "--format", "json", *options]
        return tokscan("shrink", *arguments, code=code)

    return run


@pytest.fixture
def other_build(tmp_path):
    """The real program, made to take control tokens for ordinary text."""
    program = tmp_path / "other" / "llama-tokenize"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{shutil.which("llama-tokenize")}" "$@" --no-parse-special\n')
    program.chmod(0o755)
    yield program
    inventory.prune([each.key for each in inventory._installed() if each.program == str(program)])


def run_script(tmp_path, *program):
    done = subprocess.run(["sh", "bug/reproduce.sh", *program], cwd=tmp_path, capture_output=True)
    return done.returncode, done.stdout.decode().splitlines()


def small_file(tmp_path):
    return GgufFile((tmp_path / "bug/model.gguf").read_bytes())


def test_a_refused_header_loads_once_its_one_fault_is_mended(shrink, tmp_path):
    report = shrink(chatting({key("pre"): "unheard-of"})).json
    assert (report["cause"], report["verified"]) == ("llama-cpp-unsupported", True)
    small = small_file(tmp_path)
    assert len(small.header.tokens) < 8
    assert {"tokenizer.chat_template", "llama.block_count"}.isdisjoint(small.header.metadata)
    issue = (tmp_path / "bug/issue.md").read_text()
    decoding = issue[issue.index("base64 -d") :].partition("```")[0]
    subprocess.run(["sh", "-c", decoding], cwd=tmp_path, check=True)
    assert (tmp_path / "model.gguf").read_bytes() == small.data
    assert run_script(tmp_path) == (1, ["expected: exit code 0", "actual:   exit code 1"])
    (tmp_path / "bug/model.gguf").write_bytes(with_text(small, key("pre"), "gpt-2").data)
    assert run_script(tmp_path)[0] == 0


@pytest.mark.parametrize("name", ["no merges", "few scores", "a negative id", "a token twice"])
def test_a_fault_of_the_file_keeps_its_cause(shrink, name):
    metadata, rule, _ = REFUSED[name]
    report = shrink(metadata).json
    assert (report["cause"], report["verified"]) == (rule, True)
    assert report["size"] < 600


def test_a_text_that_kills_the_program_is_cut_to_one_character(shrink):
    report = shrink(chatting({key("model"): "llama", key("add_space_prefix"): False})).json
    assert (len(report["text"]), report["verified"]) == (1, True)
    assert "crash at encode" in str(report["observed"])


def test_the_later_build_is_held_against_the_one_named_first(shrink, other_build, tmp_path):
    (tmp_path / "texts.txt").write_text(f"the cat\nour plan {HOSTILE} at dawn\n")
    readers = f"llama.cpp@old=llama-tokenize,llama.cpp@new={other_build}"
    report = shrink(chatting(types={HOSTILE: CONTROL}), "--texts", "texts.txt", readers=readers).json
    assert (report["kind"], report["text"], list(report["observed"])) == ("ids", HOSTILE, ["old", "new"])
    number = small_file(tmp_path).ids[HOSTILE]
    assert run_script(tmp_path) == (0, [f"expected: [{number}]", f"actual:   [{number}]"])
    status, (_, actual) = run_script(tmp_path, other_build)
    assert (status, actual.split(maxsplit=1)[1]) == (1, report["observed"]["new"].removeprefix("ids "))
    assert not (tmp_path / "ran").exists()


def test_a_sound_header_and_one_without_tokens_are_refused(shrink):
    assert "Nothing to shrink" in shrink(chatting(), code=2).stderr
    assert "`tokscan check` says why" in shrink(chatting({key("tokens"): None}), code=2).stderr
