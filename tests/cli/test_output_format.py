"""What `--format` and `--out` make together, for `sql` and `query`."""

import csv
import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tokscan import InputError
from tokscan._cli import cli

STORE = Path(__file__).parents[1] / "store/formats/1/store"
COMMANDS = {
    "sql": ["sql", "SELECT repo_id, downloads FROM repos"],
    "query": ["query", "coverage"],
    "catalogue": ["query"],
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    shutil.copytree(STORE, tmp_path / "tokscan-store")
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        cli.main(arguments, standalone_mode=False)

    return run_command


def format_of(name):
    data = Path(name).read_bytes()
    if data.startswith(b"PAR1"):
        assert pq.read_table(name).num_rows
        return "parquet"
    if data.startswith(b"["):
        assert json.loads(data)
        return "json"
    lines = data.decode().splitlines()
    if lines[1].startswith("--"):
        return "table"
    assert len(next(csv.reader(lines))) > 1
    return "csv"


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize(
    ("flags", "name", "expected"),
    [
        ([], "x.parquet", "parquet"),
        ([], "x.PARQUET", "parquet"),
        ([], "x.Csv", "csv"),
        ([], "x.json", "json"),
        ([], "x.txt", "table"),
        (["--format", "table"], "x.parquet", "parquet"),
        (["--format", "table"], "x.Parquet", "parquet"),
        (["--format", "table"], "x.csv", "csv"),
        (["--format", "table"], "x.txt", "table"),
        (["--format", "parquet"], "x.parquet", "parquet"),
        (["--format", "parquet"], "x.pq", "parquet"),
        (["--format", "json"], "x.csv", "json"),
    ],
)
def test_the_file_has_the_format_that_was_asked_for(run, command, flags, name, expected):
    run(*command, *flags, "--out", name)
    assert format_of(name) == expected


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
@pytest.mark.parametrize(
    ("output", "name"),
    [("csv", "x.parquet"), ("json", "x.PARQUET"), ("parquet", "x.csv"), ("parquet", "x.JSON")],
)
def test_text_and_parquet_never_take_each_others_name(run, command, output, name):
    Path(name).write_text("earlier")
    with pytest.raises(InputError, match=f"--format {output} does not match the suffix of {name}. Drop"):
        run(*command, "--format", output, "--out", name)
    assert Path(name).read_text() == "earlier"


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_refusal_exits_2(tokscan, command):
    assert "Drop --format" in tokscan(*command, "--format", "csv", "--out", "x.parquet", code=2).stderr
    assert "Name one with --out" in tokscan(*command, "--format", "parquet", code=2).stderr
