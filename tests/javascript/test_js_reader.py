"""Installing tokenizers.js, and the Node process that runs it."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace

from planted import BYTES, PIECES, planted, split_on
from samples import case
from tokscan._errors import IncompleteError, InputError
from tokscan._readers.probe_set import probes_for
from tokscan._readers.probing import probe_files
from tokscan._readers.provision import provide
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._runtimes.prober import Prober
from tokscan._settings import Limits

SOUND = {"tokenizer.json": case(PIECES)}
DIRECT_RUN = """
const { Tokenizer } = require("@huggingface/tokenizers");
const [file, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map((text) => new Tokenizer(file, {}).encode(text).ids)));
"""


def run(prober, runtime, files):
    (result,) = probe_files(files, [runtime], probes_for(), prober)
    return result


def nodes_of(prober):
    """Those that work in its scratch folder."""
    children = psutil.Process().children(recursive=True)
    own = [each for each in children if each.status() != "zombie" and each.cwd() == str(prober._scratch)]
    return [process for process in own if any(word.endswith("child.mjs") for word in process.cmdline())]


def test_the_ids_are_those_of_a_direct_run(prober, javascript):
    runtime = javascript[-1]
    texts = [probe.text for probe in probes_for() if isinstance(probe.text, str)]
    direct = subprocess.run(
        ["node", "--eval", DIRECT_RUN],
        input=json.dumps([json.loads(case(BYTES)), texts]),
        cwd=Path(runtime.site, runtime.library),
        capture_output=True,
        text=True,
        check=True,
    )

    (outcome,) = prober.probe([runtime], {"tokenizer.json": case(BYTES)}, {"texts": texts})

    assert [output["ids"] for output in json.loads(outcome.answer)] == json.loads(direct.stdout)


def test_one_node_without_the_token_reads_many_files(javascript, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    with Prober(Limits(), slots=1) as prober:
        run(prober, javascript[-1], SOUND)
        (first,) = nodes_of(prober)
        assert run(prober, javascript[-1], {"tokenizer.json": b"{"}).status == "error"
        assert run(prober, javascript[-1], SOUND).works

        assert nodes_of(prober) == [first]
        assert "hf_secret" not in repr(first.environ())
    assert psutil.wait_procs([first], timeout=10)[1] == [] or first.status() == "zombie"


def test_a_file_that_hangs_or_eats_memory_costs_one_process(javascript):
    hanging = planted(PIECES, {"/pre_tokenizer": split_on("Regex", "(a+)+$")})
    # Each step makes the text twenty times as long.
    growing = [{"type": "Replace", "pattern": {"Regex": "."}, "content": "é " * 10}] * 6
    swelling = planted(PIECES, {"/normalizer": {"type": "Sequence", "normalizers": growing}})

    with Prober(Limits(timeout=0.6), slots=1) as prober:
        hang = run(prober, javascript[-1], {"tokenizer.json": hanging})
        assert (hang.status, hang.stage, hang.text) == ("timeout", "encode", "a" * 40 + "c b")
        assert run(prober, javascript[-1], SOUND).works
    with Prober(Limits(max_memory=200 * 2**20), slots=1) as prober:
        crash = run(prober, javascript[-1], {"tokenizer.json": swelling})
        assert (crash.status, crash.limit_hit, crash.conclusive) == ("crash", "memory", True)
        assert run(prober, javascript[-1], SOUND).works


def test_too_little_memory_for_node_is_untested(javascript):
    with Prober(Limits(max_memory=30 * 2**20), slots=1) as prober:
        result = run(prober, javascript[-1], SOUND)
    assert (result.limit_hit, result.conclusive) == ("memory", False)


def test_a_node_that_is_killed_from_outside_is_no_fact_about_the_file(javascript):
    with Prober(Limits(), slots=1) as prober:
        run(prober, javascript[-1], SOUND)
        nodes_of(prober)[0].kill()
        assert run(prober, javascript[-1], SOUND).works


def test_identical_probes_share_one_run_only_where_that_is_asked_for(javascript):
    def ask(prober):
        return prober.probe(javascript[-1:], SOUND, {"texts": ["a"]})[0]

    with Prober(Limits(), shares_runs=True) as prober, ThreadPoolExecutor() as pool:
        first, second = pool.map(ask, [prober, prober])
        assert first is second is ask(prober)
        assert prober.probe(javascript[-1:], SOUND, {"texts": ["b"]})[0] != first


def test_npm_runs_no_script_and_sees_no_token(tmp_path, monkeypatch):
    spy = tmp_path / "bin" / "npm"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\n(echo "$@"; env) > {tmp_path}/seen\nexec {shutil.which("npm")} "$@"\n')
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", f"{spy.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TOKSCAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_TOKEN", "hf_secret")

    with pytest.raises(InputError, match=r"0\.0\.99 is not a published release"):
        provide(TOKENIZERS_JS, "0.0.99")

    seen = (tmp_path / "seen").read_text()
    assert "--ignore-scripts" in seen and "hf_secret" not in seen
    assert list((tmp_path / "cache").glob("runtimes/*/")) == []


def test_a_missing_node_is_exit_3_and_matters_only_when_asked_for(tokscan, tmp_path, javascript):
    (tmp_path / "tokenizer.json").write_bytes(case(PIECES))
    arguments = "check", "./tokenizer.json", "--versions", "0.23.3"

    tokscan(*arguments, env={"PATH": str(tmp_path)})
    done = tokscan(*arguments, "--readers", "tokenizers.js@0.2.0", env={"PATH": str(tmp_path)}, code=3)

    assert "needs node, which is not on the PATH" in done.stderr


def test_a_worker_with_another_node_refuses_to_stand_in(javascript):
    runtime = javascript[-1]
    assert TOKENIZERS_JS.reproduce(runtime, None, python_download=False) == runtime
    other = replace(runtime, key="0.2.0+node-1")
    with pytest.raises(IncompleteError, match=r"same major version of Node\.js"):
        TOKENIZERS_JS.reproduce(other, None, python_download=False)
