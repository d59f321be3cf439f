import json
import subprocess

import pytest

from samples import case, case_path
from tokscan._corpus import read_corpus
from tokscan._errors import InputError
from tokscan._readers.provision import Wanted
from tokscan._settings import DEFAULT_VERSIONS, Limits
from tokscan._shrink.destination import write
from tokscan._shrink.run import shrink
from tokscan._shrink.tokenizers import TokenizersShrinker

LAST_TWO = ("0.23.3", "1.0.0")
RUST = TokenizersShrinker()


def shrunk(target, versions=LAST_TWO, **options):
    wanted = Wanted(versions, python_download=False)
    return shrink(target, wanted, seconds=120, limits=Limits(), **options).reproduction


def run_script(out, runtimes, *versions):
    """As a maintainer would: pasted, with no file beside it. Return what each release printed or raised."""
    code = (out / "reproduce.py").read_bytes()
    by_version = {runtime.version: runtime for runtime in runtimes}
    runs = (
        subprocess.run(
            [each.python, "-S", "-"], input=code, env={"PYTHONPATH": each.site}, capture_output=True
        )
        for each in map(by_version.get, versions)
    )
    return [
        (done.returncode == 0, (done.stderr if done.returncode else done.stdout).decode()) for done in runs
    ]


def saved(tmp_path, document):
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps(document))
    return path


def test_a_regression_keeps_its_component_and_the_script_shows_it(tokscan, hub, runtimes, tmp_path):
    document = json.loads(case("metaspace-prefix-conflict"))
    document["model"]["vocab"] += [[f"word{number}", -9.0] for number in range(20_000)]
    document["decoder"] = None
    steps = [{"type": "WhitespaceSplit"}, metaspace := document["pre_tokenizer"], {"type": "Punctuation"}]
    document["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}
    hub.add_repo("acme/t5", {"sub/tokenizer.json": json.dumps(document).encode()})
    report = tokscan("shrink", "acme/t5", "--out", "bug", "--format", "json").json
    assert (report["path"], report["cause"]) == ("sub/tokenizer.json", "metaspace-prefix-conflict")
    small = json.loads((tmp_path / "bug" / "tokenizer.json").read_bytes())
    assert (small["pre_tokenizer"], small["normalizer"], small["added_tokens"]) == (metaspace, None, [])
    assert (small["model"]["vocab"], small["model"]["unk_id"]) == ([["<unk>", 0.0]], 0)
    old, new = run_script(tmp_path / "bug", runtimes, "0.15.2", "0.19.1")
    assert (old[0], new[0]) == (True, False)
    assert "untagged enum" in new[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "versions", "kind"),
    [
        ("ignore-merges-on-old-release", ("0.15.2", "0.19.1"), "ids"),
        ("post-roberta-no-flags", LAST_TWO, "ids"),
        ("post-template-type-id-300", LAST_TWO, "type_ids"),
        ("bytelevel-no-decoder", LAST_TWO, "decoded"),
    ],
)
def test_a_divergence_prints_what_the_comments_say(runtimes, tmp_path, name, versions, kind):
    small = shrunk(case_path(name), versions)
    write(RUST, small, tmp_path)
    assert small.kind == kind
    assert small.example.size < len(case(name))
    assert len("".join(small.example.text)) <= 4
    runs = run_script(tmp_path, runtimes, *versions)
    assert runs[0] != runs[1]
    for version, (ok, printed) in zip(versions, runs, strict=True):
        assert ok
        assert f"# tokenizers {version}: {kind} {printed}" in (tmp_path / "reproduce.py").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["unk-token-not-in-vocab", "decoder-strip-stop", "utf8-bom", "truncated-file"]
)
def test_a_file_that_works_nowhere_fails_the_same_way(runtimes, tmp_path, name):
    small = shrunk(case_path(name))
    write(RUST, small, tmp_path)
    [result] = small.results
    [(ok, printed)] = run_script(tmp_path, runtimes, result.version)
    assert not ok
    assert result.error in printed
    assert small.example.size < 500


def test_a_vague_error_does_not_let_the_fault_slip_to_another(tmp_path):
    document = json.loads(case("healthy-byte-level-bpe"))
    document["model"]["merges"].insert(5, "a nowhere")
    small = json.loads(shrunk(saved(tmp_path, document), ["0.19.1"]).example.files["tokenizer.json"])
    assert (small["model"]["merges"], small["model"]["vocab"]) == (["a nowhere"], {"a": 0})


def test_hostile_text_stays_text(runtimes, tmp_path):
    hostile = f"'''\"\"\"```\\\n\r\x1b[2J\u202e\0 coding: rot13\nopen({str(tmp_path / 'ran')!r}, 'w')\n"
    document = json.loads(case("healthy-wordpiece")) | {"normalizer": {"type": hostile}}
    small = shrunk(saved(tmp_path, document))
    assert "```" in small.results[0].error
    write(RUST, small, tmp_path / "out")
    code = (tmp_path / "out" / "reproduce.py").read_bytes().decode()
    assert "`" not in code.partition("\n")[2]
    assert code.replace("\n", "").isprintable()
    [(_, printed)] = run_script(tmp_path / "out", runtimes, "1.0.0")
    assert small.results[0].error in printed
    assert not (tmp_path / "ran").exists()


def test_a_memory_bomb_is_pasted_with_its_limit(runtimes, tmp_path):
    write(RUST, shrunk(case_path("padding-fixed-1e10")), tmp_path)
    assert "setrlimit" in (tmp_path / "reproduce.py").read_text()
    assert "memory allocation" in run_script(tmp_path, runtimes, "1.0.0")[0][1]


def test_a_line_of_the_users_text_is_cut_to_what_matters(tmp_path):
    (tmp_path / "texts.txt").write_text("the cat\nour secret plan\u2e4f, at dawn\n", encoding="utf-8")
    small = shrunk(case_path("healthy-wordpiece"), corpus=read_corpus(tmp_path / "texts.txt"))
    assert "\u2e4f" in small.example.text
    assert len(small.example.text) <= 2


@pytest.mark.slow
def test_a_sound_file_has_nothing_to_shrink_unless_a_minor_cause_is_named():
    with pytest.raises(InputError, match=r"Nothing to shrink.*unicode-tables"):
        shrunk(case_path("healthy-wordpiece"), DEFAULT_VERSIONS)
    assert shrunk(case_path("healthy-wordpiece"), cause="unicode-tables").cause == "unicode-tables"
    with pytest.raises(InputError, match="no failure or divergence with the cause typo"):
        shrunk(case_path("healthy-wordpiece"), cause="typo")


def test_the_models_own_file_is_never_written_over(tokscan, tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(case("normalizer-foo"))
    assert "would be lost" in tokscan("shrink", ".", "--out", ".", code=2).stderr
    assert (tmp_path / "tokenizer.json").read_bytes() == case("normalizer-foo")


@pytest.mark.slow
def test_running_out_of_time_keeps_the_work_and_a_second_run_goes_on(tokscan, tmp_path):
    small = tmp_path / "tokscan-repro" / "tokenizer.json"
    done = tokscan("shrink", case_path("normalizer-foo"), "--versions", "1.0.0", "--max-time", "0s", code=3)
    assert "not minimal" in done.stderr
    assert small.read_bytes() == case("normalizer-foo")
    assert "reproduce.py" in tokscan("shrink", small, "--versions", "1.0.0").stdout
    assert small.stat().st_size < 500
