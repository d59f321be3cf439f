"""How tokscan finds, names and watches a `llama-tokenize`.

Shell scripts stand in for builds here, since a real one cannot be made to hang or die on request.
`tests/real_llama_cpp.py` tests the ids with a real one.
"""

import json
import os
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from examining import examine_files
from ggufs import chatting, header, key, llama
from samples import report_case
from tokscan import connect, report
from tokscan._cli import cli
from tokscan._errors import IncompleteError, TokscanError
from tokscan._jobs import load_job
from tokscan._readers import inventory
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.provision import provide
from tokscan._rules.engine.verdict import judge_other
from tokscan._runtimes.prober import Prober
from tokscan._settings import Limits

PLAIN = {"model.gguf": header(llama({key("token_type"): None}))}
START = """#!/bin/sh
[ "$1" = --help ] && echo --ids --stdin --no-bos && exit
[ -e model.gguf ] || { echo "Error: could not load model" >&2; exit 1; }
"""
COUNT_BYTES = 'echo "[$(wc -c)]"'
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")


def refusing(reason):
    return f'echo "load: error loading model: {reason}\nError: could not load model" >&2; exit 1'


@pytest.fixture
def build(tmp_path):
    """Write a program, and return its folder."""

    def write(body, name="build"):
        program = tmp_path / name / "llama-tokenize"
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(START + body)
        program.chmod(0o755)
        return program.parent

    yield write
    for noted in inventory._installed():
        if noted.program and Path(noted.program).is_relative_to(tmp_path):
            inventory.prune([noted.key])


@pytest.fixture
def runtime(build):
    return lambda body, label="a": provide(LLAMA_CPP, f"{label}={build(body, label)}")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.gguf").write_bytes(PLAIN["model.gguf"])

    def invoke(*arguments, code=0):
        done = CliRunner().invoke(cli, list(map(str, arguments)))
        if isinstance(done.exception, TokscanError):
            assert done.exception.exit_code == code, done.exception
            return str(done.exception)
        assert done.exit_code == code, done.output
        return done.output

    return invoke


@pytest.mark.parametrize(
    ("spelling", "code", "words"),
    [
        ("llama.cpp", 3, "no llama-tokenize on the PATH"),
        ("llama.cpp@a=./absent", 3, "no llama-tokenize at ./absent"),
        ("llama.cpp@a=./model.gguf", 3, "does not start"),
        ("llama.cpp@a=build-0123456789abcdef", 3, "not on this machine"),
        ("llama.cpp@a=/bin/echo", 2, "is not llama-tokenize"),
        ("llama.cpp@9222", 2, "names no build"),
        ("llama.cpp@a=", 2, "names no build"),
        ("llama.cpp@1.0=./x", 2, "reads as a published release"),
    ],
)
def test_a_build_that_cannot_be_used_is_named(run, monkeypatch, spelling, code, words):
    monkeypatch.setenv("PATH", "")
    assert words in run("check", "./model.gguf", "--versions", "0.23.3", "--readers", spelling, code=code)


def test_the_key_follows_the_program_and_its_library(build, tmp_path, monkeypatch):
    folder = build(COUNT_BYTES, "bin")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    unnumbered = provide(LLAMA_CPP, "latest")
    assert unnumbered.key.startswith(unnumbered.version) and not unnumbered.published
    for source in (folder, folder / "llama-tokenize", tmp_path, unnumbered.key):
        assert provide(LLAMA_CPP, f"a={source}").key == unnumbered.key

    library = folder / "libllama.so.0.0.7000"
    library.write_text("one")
    numbered = provide(LLAMA_CPP, "latest")
    library.write_text("another")
    assert numbered.version == "b7000"
    assert len({unnumbered.key, numbered.key, provide(LLAMA_CPP, "latest").key}) == 3


def test_a_worker_needs_the_same_build(build, runtime):
    on_the_driver = runtime(COUNT_BYTES)
    assert LLAMA_CPP.reproduce(on_the_driver, None, python_download=False) == on_the_driver
    build("echo [1]", "a")
    with pytest.raises(IncompleteError, match="Install the same build on every node"):
        LLAMA_CPP.reproduce(on_the_driver, None, python_download=False)


def test_pruning_forgets_a_build_and_leaves_the_program(runtime):
    noted = runtime("echo [7]", "forgettable")
    assert [each.key for each in inventory.prune(["llama.cpp@forgettable"])] == [noted.key]
    assert noted.key not in [each.key for each in inventory.cached_runtimes()]
    assert Path(noted.program).exists()


def test_a_job_finds_a_build_from_its_own_folder(build, tmp_path):
    folder = build(COUNT_BYTES)
    (tmp_path / "job.toml").write_text('top = 1\nreaders = ["llama.cpp@a=build", "llama.cpp"]')
    assert load_job(tmp_path / "job.toml").options["readers"] == (f"llama.cpp@a={folder}", "llama.cpp")


def test_the_program_gets_each_byte_and_no_secret(runtime, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    spy = runtime(f"env > {tmp_path}/seen; {COUNT_BYTES}")
    texts = ["", "a\0b", "a\\n", "a\n", "--help", "é"]
    with Prober(Limits()) as prober:
        (outcome,) = prober.probe([spy], {**PLAIN, "separators.json": b"{}"}, {"plain": texts})
    assert json.loads(outcome.answer) == [[len(text.encode())] for text in texts]
    assert "hf_secret" not in (tmp_path / "seen").read_text()


@pytest.mark.parametrize(
    ("body", "status", "stage", "cause"),
    [
        (refusing("unknown pre-tokenizer type: 'x'"), "error", "load", "llama-cpp-unsupported"),
        (refusing("a new complaint"), "error", "load", "llama-cpp-fails.a-new-complaint"),
        ("grep -q Hello && kill -SEGV $$; echo [1]", "crash", "encode", "llama-cpp-fails.llama-tokenize"),
        ("kill -TERM $$", "crash", "load", "probe-disturbed"),
        ("kill -KILL $$", "crash", "load", "probe-disturbed"),
        (refusing("std::bad_alloc"), "crash", "load", "llama-cpp-fails.memory-limit"),
    ],
)
def test_each_end_of_the_program_has_its_cause(examine, runtime, body, status, stage, cause):
    (result,) = examine(PLAIN, [runtime(body)]).results
    assert (result.library, result.status, result.stage) == ("llama.cpp", status, stage)
    assert result.cause.startswith(cause)


def test_a_build_that_changes_during_a_run_gives_no_result(examine, runtime):
    stale = runtime(COUNT_BYTES)
    os.utime(stale.program, (1, 1))
    (result,) = examine(PLAIN, [stale]).results
    assert result.unsettled and "the build has changed" in result.error


def is_running(process):
    """One that was killed is a zombie until something waits for it."""
    for _ in range(500):
        stat = Path(f"/proc/{process}/stat")
        if not stat.exists() or stat.read_text().rpartition(")")[2].split()[0] == "Z":
            return False
        time.sleep(0.01)
    return True


@linux_only
def test_a_program_that_hangs_ends_with_its_probe(runtime, tmp_path):
    hanging = runtime(f"sleep 600 & echo $$ $! >> {tmp_path}/started; wait")
    with Prober(Limits(timeout=0.4)) as prober:
        (result,) = examine_files(PLAIN, prober, [hanging]).results
        started = (tmp_path / "started").read_text().split()
        assert started and not any(map(is_running, started))
    assert result.status == "timeout" and not result.conclusive
    assert result.cause in ("llama-cpp-untested", "probe-disturbed")


@linux_only
@pytest.mark.slow
def test_a_program_that_is_stopped_has_not_timed_out(runtime):
    with Prober(Limits(timeout=1)) as prober:
        (result,) = examine_files(PLAIN, prober, [runtime("kill -STOP $$")]).results
    assert result.unsettled


def test_one_finding_explains_both_readers(examine, runtime, releases):
    no_merges = {"model.gguf": header(llama({key("merges"): None}))}
    examination = examine(no_merges, [releases[-1], runtime(refusing("cannot find tokenizer merges"))])
    (finding,) = examination.findings
    assert (finding.library, finding.versions) == ("llama.cpp", ("a",))
    assert finding.message.endswith("It also stops transformers 5.27.1.")
    assert [result.cause for result in examination.results] == ["gguf-no-merges"] * 2


def test_what_one_reader_refuses_has_not_regressed(examine, runtime, releases):
    examination = examine(PLAIN, [releases[-1], runtime(refusing("unknown model architecture"))])
    assert [result.works for result in examination.results] == [True, False]
    assert judge_other(examination.results, examination.findings) == "broken"


def test_bisect_compares_the_builds_as_they_are_named(run, build):
    builds = f"llama.cpp@old={build('echo [1]', 'old')},llama.cpp@new={build('echo [2]', 'new')}"
    printed = run("bisect", "./model.gguf", "--readers", builds)
    assert "old -> new\n  changed: llama-cpp-output-differs.ids" in printed
    refusal = run("bisect", "./model.gguf", "--readers", "llama.cpp@a=old", code=2)
    assert "name two different builds" in refusal


def test_a_check_says_whether_llama_cpp_ran(run, build, caplog):
    options = ["--versions", "0.23.3", "--readers", f"llama.cpp@a={build(COUNT_BYTES)}"]
    assert "llama.cpp (--readers llama.cpp)" in run("check", "./model.gguf", *options[:2])
    (file,) = json.loads(run("check", "./model.gguf", *options, "--format", "json"))["files"]
    assert file["not_examined"] == ["transformers"]
    without = Path(__file__).parents[1] / "cases/files/healthy-wordpiece"
    with caplog.at_level("INFO", "tokscan"):
        run("check", without, *options)
    assert "has no GGUF file, so llama.cpp was not run" in caplog.text


@pytest.mark.slow
def test_a_store_names_its_builds_without_the_programs(run, build, hub, scan, bot, tmp_path):
    secret = chatting({"tokenizer.chat_template": "{{ messages[0].content }}<|gatedword|>"})
    hub.add_repo("open/model", PLAIN)
    hub.add_repo("terms/model", {"model.gguf": header(secret)}, gated="auto", readers=["bot"])
    folders = {"a": build("echo [1]", "a"), "b": build(refusing("gatedword"), "b")}
    readers = [f"llama.cpp@{label}={folder}" for label, folder in folders.items()]
    scan("open/model", "terms/model", versions=["0.23.3"], readers=readers)
    for folder in folders.values():
        (folder / "llama-tokenize").unlink()

    assert "2 regressed" in run("diff", "llama.cpp@a", "llama.cpp@b", "--store", "store", code=1)
    for version in ("llama.cpp@b", "b"):
        assert "open/model" in run("query", "affected", f"version={version}", "--store", "store")
    with connect(tmp_path / "store") as connection:
        assert connection.execute("FROM findings WHERE message LIKE '%<|gatedword|>%'").fetchall()
    folder = Path(report(tmp_path / "store", tmp_path / "public", public=True)).parent
    assert not [path for path in folder.rglob("*.*") if b"|gatedword|" in path.read_bytes()]


def test_a_build_is_compared_with_transformers_on_the_same_header(prober, runtime, releases):
    # Equal scripts are one build, and the shared prober would go on with a copy that another test changed.
    build = runtime(f"{COUNT_BYTES} # beside transformers")
    examination = examine_files(report_case("sound-gguf"), prober, [releases[-1], build])

    rows = {(row.other_library, row.library, row.cause) for row in examination.divergences if row.everyday}
    assert rows == {("transformers", "llama.cpp", "gguf-readers-disagree")}
