"""A check says what it did not look at, and calls healthy only what a reader loaded."""

import click
import pytest

from folders import folder as folder_files
from ggufs import gguf, llama
from planted import PIECES, planted
from samples import case
from tokscan import check
from tokscan._check.text import render

ONE = ["0.23.3"]


@pytest.fixture
def write(tmp_path):
    def run(files):
        for name, data in files.items():
            (tmp_path / name).write_bytes(data)
        return tmp_path

    return run


def gaps(report):
    return {entry["path"]: list(entry["not_examined"]) for entry in report.as_json()["files"]}


def lines(report):
    return click.unstyle(render(report)).splitlines()


def test_a_plain_check_names_each_gap_with_its_flag_and_judges_no_config_file(write):
    report = check(write(folder_files(config={"vocab_size": 1000})), versions=ONE)
    assert gaps(report)["tokenizer.json"] == ["transformers", "tokenizers.js", "round-trip"]
    assert gaps(report)["config.json"] == ["transformers"]
    assert [file.verdict for file in report.files if file.path == "config.json"] == ["healthy"]
    assert [line for line in lines(report) if "healthy" in line] == ["tokenizer.json: healthy in tokenizers"]
    assert lines(report)[-2] == (
        "Scope: loaded in 1 tokenizers version. "
        "Not examined: transformers (--transformers 4.57.6,5.27.1), "
        "tokenizers.js (--readers tokenizers.js), saving (--round-trip)."
    )
    assert "round_trips" not in report.as_json()["files"][0]


def test_the_flags_close_the_gaps(write, releases):
    readers = {"transformers": [releases[0].version], "readers": ["tokenizers.js"]}
    report = check(write(folder_files()), versions=ONE, round_trip=True, **readers)
    assert not any(gaps(report).values())
    assert (
        lines(report)[-2]
        == "Scope: loaded in 1 tokenizers version, 1 transformers version and 1 tokenizers.js version."
    )


def test_a_file_named_alone_leaves_its_configs_out(write):
    report = check(write(folder_files()) / "tokenizer.json", versions=ONE)
    assert gaps(report) == {"tokenizer.json": ["transformers", "tokenizers.js", "configs", "round-trip"]}


def test_a_gguf_file_that_nothing_loaded_is_not_called_healthy(write):
    report = check(write({"model.gguf": gguf(llama({}))}), versions=ONE)
    assert (report.files[0].verdict, gaps(report)) == (
        "healthy",
        {"model.gguf": ["transformers", "llama.cpp"]},
    )
    assert lines(report)[0] == "model.gguf: read, but not loaded"
    assert "healthy" not in render(report)


def test_a_finding_about_transformers_withholds_the_all_clear(write):
    report = check(write(folder_files(tokenizer_config={"extra_special_tokens": ["a"]})), versions=ONE)
    assert "No pin is needed" not in render(report)
    assert "Any tested release of tokenizers will do. For transformers, see above." in lines(report)


def trips(report):
    rows = report.as_json()["files"][0]["round_trips"]
    return {(row["saved_by"], row["read_by"]): (row["status"], row["same_ids"]) for row in rows}


def test_round_trips_show_who_reads_whose_copy(write):
    report = check(write({"tokenizer.json": case(PIECES)}), versions=["0.23.3", "1.0.0"], round_trip=True)
    assert trips(report) == {
        ("0.23.3", "0.23.3"): ("ok", True),
        ("0.23.3", "1.0.0"): ("ok", True),
        ("1.0.0", "0.23.3"): ("error", None),
        ("1.0.0", "1.0.0"): ("ok", True),
    }
    assert "  saved by 1.0.0: fails at load in 0.23.3; the same ids in 1.0.0" in lines(report)
    assert not report.files[0].findings


def test_a_version_that_cannot_load_the_file_saves_nothing_and_still_reads(write):
    folder = write({"tokenizer.json": case("merges-as-pairs")})
    report = check(folder, versions=["0.19.1", "0.23.3"], round_trip=True)
    assert trips(report) == {("0.23.3", "0.19.1"): ("error", None), ("0.23.3", "0.23.3"): ("ok", True)}


@pytest.mark.parametrize(
    ("merges", "rule"), [([], "round-trip-differs"), (["a b", "b a"], "round-trip-fails")]
)
def test_a_release_that_spoils_its_own_copy_gets_a_finding(write, merges, rule):
    # 0.x saves one token for each id.
    vocab = {"a": 0, "b": 1, "ab": 2, "ba": 2} if merges else {"a": 0, "b": 0}
    model = {"type": "BPE", "vocab": vocab, "merges": merges}
    data = planted("healthy-wordlevel", {"/model": model, "/added_tokens": []})
    report = check(write({"tokenizer.json": data}), versions=ONE, round_trip=True)
    found = [each for each in report.files[0].findings if each.rule.startswith("round-trip")]
    assert [(each.rule, each.fault, each.versions) for each in found] == [(rule, "library", ("0.23.3",))]
