"""Tests with a real llama.cpp, whose `llama-tokenize` has to be on the PATH.

`make test-llama-cpp` runs this. Its name keeps it out of the suite, since llama.cpp is a large install.
VOCABULARIES names a folder of `NAME.gguf`, with llama.cpp's own `NAME.gguf.inp` and `NAME.gguf.out`.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from ggufs import CONTROL, DOUBTFUL, REFUSED, SOUND, chatting, ending_with, gguf, header, key, llama
from samples import report_case
from tokscan._errors import TokscanError
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.stops import stop_ids
from tokscan._model.records import Corpus
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.probe_set import probes_for
from tokscan._readers.provision import provide

FOLDER = os.environ.get("VOCABULARIES")
VOCABULARIES = sorted(Path(FOLDER).glob("*.gguf")) if FOLDER else []
WITH_ANSWERS = [path for path in VOCABULARIES if Path(f"{path}.out").exists()]
AWKWARD = ["", "a\0b", "a\\nb", "a\\", "a\n", "\n\n", " a ", "--help", "-m", "<s>", "a</s> b", "<", "s>"]
needs_vocabularies = pytest.mark.skipif(not FOLDER, reason="Set VOCABULARIES to a folder of real ones.")


@pytest.fixture(scope="module", autouse=True)
def build():
    if FOLDER and not WITH_ANSWERS:
        pytest.exit(f"{FOLDER} has no NAME.gguf with a NAME.gguf.out.", returncode=1)
    try:
        return provide(LLAMA_CPP, "latest")
    except TokscanError as error:
        pytest.exit(str(error), returncode=1)


@pytest.fixture
def ask(prober, build):
    def run(data, request, **other_files):
        (outcome,) = prober.probe([build], {**LLAMA_CPP.files_of(GgufFile(data)), **other_files}, request)
        assert outcome.status == "ok", outcome.error
        return json.loads(outcome.answer)

    return run


@needs_vocabularies
@pytest.mark.parametrize("path", WITH_ANSWERS, ids=lambda path: path.name)
def test_the_ids_are_those_that_llama_cpp_expects(ask, path):
    texts = Path(f"{path}.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
    expected = [list(map(int, line.split())) for line in Path(f"{path}.out").read_text().splitlines()]
    assert expected and ask(path.read_bytes(), {"plain": texts}) == expected


@needs_vocabularies
@pytest.mark.parametrize("path", VOCABULARIES, ids=lambda path: path.name)
def test_texts_that_share_a_call_get_the_ids_of_one_each(ask, path):
    request = {"plain": AWKWARD + [probe.text for probe in probes_for() if isinstance(probe.text, str)]}
    data = path.read_bytes()
    assert ask(data, request) == ask(data, request, **{"separators.json": b"{}"})


@needs_vocabularies
@pytest.mark.parametrize("path", VOCABULARIES, ids=lambda path: path.name)
def test_a_real_vocabulary_is_faulted_only_for_what_llama_cpp_warns_of(examine, build, path):
    log = subprocess.run([build.program, "-m", path, "-p", "a"], capture_output=True).stderr
    examination = examine({"model.gguf": path.read_bytes()}, [build])
    rules = [finding.rule for finding in examination.findings if finding.severity != "note"]
    assert examination.results[0].works
    assert rules == (["gguf-no-pre-tokenizer"] if b"missing pre-tokenizer type" in log else [])


def test_a_text_arrives_byte_for_byte(ask):
    """The first 256 tokens of this vocabulary are the bytes, and none of these texts has a merge."""
    texts = ["", "\0", "x\0y", "\\n", "\\", "x\n", "\r\n", "--x", "-m", "é"]
    data = report_case("sound-gguf")["model.gguf"]
    expected = [list(text.encode()) for text in texts]
    assert ask(data, {"plain": texts}) == expected
    assert ask(data, {"plain": texts}, **{"separators.json": b"{}"}) == expected


def test_special_tokens_are_added_only_on_request(ask):
    data = header(chatting({key("add_bos_token"): True}))
    ids = GgufFile(data).ids
    assert ask(data, {"uncut": ["<|done|>"]}) == [[[ids["<|done|>"]], [ids["<s>"], ids["<|done|>"]]]]


def test_a_token_that_swallows_spaces_does_not_separate_texts(ask):
    """llama.cpp gives Phi-3's special tokens that habit, by the model's name."""
    types = {"<unk>": CONTROL, "<|endoftext|>": CONTROL}
    data = header(chatting({"general.name": "phi-3"}, types=types, bos="<|turn|>"))
    request = {"plain": ["a", " a", "  a", "\ta"]}
    assert len({tuple(ids) for ids in ask(data, request)}) == 4


def test_a_text_that_kills_the_program_costs_only_itself(ask, examine, build):
    without_bytes = header(chatting({key("model"): "llama", key("add_space_prefix"): False}))
    ids = GgufFile(without_bytes).ids
    answers = ask(without_bytes, {"plain": ["a", "b", "🙂", "c", "d"]})
    assert answers == [[ids["a"]], [ids["b"]], None, [ids["c"]], [ids["d"]]]
    (result,) = examine({"model.gguf": without_bytes}, [build]).results
    assert (result.status, result.stage, result.conclusive) == ("crash", "encode", True)
    assert result.cause.startswith("llama-cpp-fails.")


def test_many_lines_of_text_get_a_digest_each(examine, build):
    lines = tuple(f"the cat {number % 1500}" for number in range(3000))
    corpus = Corpus("0" * 64, lines, tuple(range(1, len(lines) + 1)))
    (run,) = examine({"model.gguf": gguf(chatting())}, [build], corpus=corpus).corpus_results
    assert run.digests[:1500] == run.digests[1500:] and len(set(run.digests)) == 1500


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_called_an_error_does_not_load(examine, build, name):
    metadata, rule, _ = REFUSED[name]
    examination = examine({"model.gguf": gguf(metadata)}, [build])
    assert [(result.stage, result.cause) for result in examination.results] == [("load", rule)]
    assert [(each.rule, each.severity, each.versions) for each in examination.findings] == [
        (rule, "error", (build.version,))
    ]


@pytest.mark.parametrize("name", [*DOUBTFUL, *SOUND])
def test_all_else_loads(examine, build, name):
    metadata = SOUND.get(name) or DOUBTFUL[name][0]
    examination = examine({"model.gguf": gguf(metadata)}, [build])
    assert examination.results[0].works
    assert [each.severity for each in examination.findings] == ([] if name in SOUND else ["warning"])


@pytest.mark.parametrize(
    "data",
    [
        header(chatting({"general.architecture": "unheard-of"})),
        header(chatting({key("model"): "unheard-of"})),
        header(chatting({key("pre"): "unheard-of"})),
        header(llama(), order=">"),
    ],
    ids=["architecture", "model", "pre-tokenizer", "byte order"],
)
def test_what_a_build_does_not_know_is_not_the_files_fault(examine, build, data):
    (finding,) = examine({"model.gguf": data}, [build]).findings
    assert (finding.rule, finding.fault) == ("llama-cpp-unsupported", "library")


@pytest.mark.parametrize(
    "metadata",
    [
        chatting(eos="<|close|>", eot="<|done|>", eom="<|turn|>"),
        ending_with("<|im_end|>"),
        ending_with("<|end|>"),
        ending_with("<|file_sep|>", **{"<|fim_pad|>": CONTROL, "<|repo_name|>": CONTROL}),
        ending_with("<|end|>", **{"<|return|>": CONTROL, "<|call|>": CONTROL}),
        chatting({key("model"): "llama", key("eos_token_id"): None}),
    ],
)
def test_the_stop_ids_are_those_that_llama_cpp_prints(build, tmp_path, metadata):
    path = tmp_path / "model.gguf"
    path.write_bytes(header(metadata))
    log = subprocess.run([build.program, "-m", path, "-p", ""], capture_output=True, text=True).stderr
    printed = sorted(map(int, re.findall(r"EOG token += (\d+)", log)))
    assert printed == list(stop_ids(GgufFile(header(metadata))))


def test_a_scan_runs_it_on_the_headers(hub, scan, sql, build):
    for name in ("sound-gguf", "gguf-no-merges"):
        hub.add_repo(f"cases/{name}", report_case(name))
    assert scan(all_repos=True, versions=["0.23.3"], readers=["llama.cpp"]).complete
    assert sql("SELECT repo_id, library, version, cause FROM results ORDER BY repo_id") == [
        ("cases/gguf-no-merges", "llama.cpp", build.version, "gguf-no-merges"),
        ("cases/sound-gguf", "llama.cpp", build.version, None),
    ]


def test_it_is_compared_with_transformers_on_the_same_header(examine, build, releases):
    def between_readers(name):
        rows = examine(report_case(name), [releases[-1], build]).divergences
        return {(row.other_library, row.library, row.cause) for row in rows if row.everyday}

    assert between_readers("sound-gguf") == set()
    assert between_readers("gguf-no-pre-tokenizer") == {
        ("transformers", "llama.cpp", "gguf-readers-disagree")
    }
