"""A store of each released format opens whole. `formats/N` holds one, with what its views showed then."""

import json
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from samples import case
from tokscan import connect
from tokscan._store import Writer
from tokscan._store.compaction import compact
from tokscan._store.integrity import check_parts
from tokscan._store.manifest import PART_PATH, live_parts, read_manifest
from tokscan._store.migrations import FORMAT
from tokscan._store.staleness import older_rules_notice

FORMATS = Path(__file__).parent / "formats"
RELEASED = sorted(int(folder.name) for folder in FORMATS.iterdir())

# Dies as SIGKILL would, just before its Nth step that changes the folder.
# Before each change to the store, it keeps a copy: what `kill -9` at that moment would leave.
MIGRATE_AND_COPY = """
import itertools, subprocess, sys
from tokscan._store import Writer

store, copies = sys.argv[1:]
steps = itertools.count()

def copy(event, arguments):
    changes_it = event in ("os.rename", "os.remove") or (event == "open" and "w" in str(arguments[1]))
    if changes_it and str(arguments[0]).startswith(store):
        subprocess.run(["cp", "-R", store, f"{copies}/{next(steps):03d}"], check=True)

sys.addaudithook(copy)
with Writer(store):
    pass
"""


def copy_of(version, folder, name="store"):
    return shutil.copytree(FORMATS / str(version) / name, folder)


def rows_of(store, views):
    connection = connect(store)
    found = {view: connection.execute(f"SELECT to_json(row) FROM {view} AS row").fetchall() for view in views}
    return {view: [json.loads(text) for (text,) in sorted(rows)] for view, rows in found.items()}


def shown_then(version):
    return json.loads((FORMATS / str(version) / "views.json").read_text())


def files_of(store):
    return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


def test_there_is_a_store_of_every_format_before_this_one():
    assert set(range(1, FORMAT)) <= set(RELEASED)


@pytest.mark.parametrize("version", RELEASED)
def test_every_view_keeps_its_columns_and_rows_before_and_after_the_migration(version, tmp_path):
    store = copy_of(version, tmp_path / "store")
    untouched = files_of(store)
    before = rows_of(store, shown_then(version))
    assert files_of(store) == untouched
    for view, expected in shown_then(version).items():
        assert len(before[view]) == len(expected), view
        assert all(any(old.items() <= new.items() for new in before[view]) for old in expected), view
    with Writer(store) as writer:
        assert read_manifest(store).format == FORMAT
        assert rows_of(store, before) == before
        compact(writer)
    assert rows_of(store, before) == before


@pytest.mark.slow
def test_a_kill_at_any_step_of_the_migration_leaves_the_same_rows(tmp_path):
    views = ("files", "repo_files", "contents", "results", "versions", "runs")
    expected = rows_of(FORMATS / "1" / "store", views)
    (tmp_path / "killed").mkdir()
    store = copy_of(1, tmp_path / "store")
    subprocess.run([sys.executable, "-c", MIGRATE_AND_COPY, store, tmp_path / "killed"], check=True)
    # Between two changes of the files that say what counts, only unlisted files come and go.
    stages = defaultdict(list)
    for killed in sorted((tmp_path / "killed").iterdir()):
        check_parts(killed, live_parts(read_manifest(killed)))
        records = [*sorted(killed.glob("store*.json")), killed / "views.sql"]
        stages[tuple(path.read_bytes() for path in records)].append(killed)
    assert {read_manifest(stage[0]).format for stage in stages.values()} == {1, FORMAT}
    for stage in stages.values():
        for killed in {stage[len(stage) // 2], stage[-1]}:
            assert rows_of(killed, views) == expected
            with Writer(killed):
                pass
            assert read_manifest(killed).format == FORMAT and rows_of(killed, views) == expected
            named = PART_PATH.findall((killed / "views.sql").read_text())
            assert named and all((killed / name).exists() for name in named)


def test_a_dry_run_leaves_an_old_store_as_it_is(hub, tokscan, tmp_path):
    hub.add_repo("new/copy", {"tokenizer.json": case("metaspace-prefix-conflict")})
    store = copy_of(1, tmp_path / "store")
    untouched = files_of(store)
    tokscan("scan", "new/copy", "--versions", "1.0.0", "--dry-run", "--store", store)
    assert files_of(store) == untouched


def test_old_results_are_reused_and_not_probed_again(hub, scan, sql, tmp_path):
    copy_of(1, tmp_path / "store")
    hub.add_repo("new/copy", {"tokenizer.json": case("metaspace-prefix-conflict")})
    run = scan("new/copy", versions=["0.15.2", "1.0.0"]).run
    assert (run.files_downloaded, run.probes) == (0, 0)
    # A new version can be compared only with answers to today's probe texts.
    assert scan("new/copy", versions=["0.15.2", "0.23.3", "1.0.0"]).run.probes == 3
    assert sql("SELECT verdict, fails_on FROM files WHERE repo_id = 'new/copy'") == [
        ("regressed", ["0.23.3", "1.0.0"])
    ]


def test_answers_of_older_rules_are_said_to_be_so(cases_store, tmp_path):
    copy_of(1, tmp_path / "store")
    with connect(tmp_path / "store") as old, connect(cases_store) as new:
        assert "--refresh" in older_rules_notice(old)
        assert older_rules_notice(new) is None


@pytest.mark.slow
def test_a_file_that_format_1_took_for_a_gguf_file_is_examined_at_last(hub, scan, sql, tmp_path):
    """`twins` was scanned with these repos and this text, a/gguf first, so a/file was never loaded."""
    copy_of(1, tmp_path / "store", "twins")
    (tmp_path / "texts.txt").write_text("the cat\n")
    hub.add_repo("a/gguf", {"model.gguf": b""})
    hub.add_repo("a/file", {"tokenizer.json": b""})
    hub.add_repo("a/sound", {"tokenizer.json": case("healthy-wordlevel")})
    findings = "SELECT repo_id, rule FROM findings ORDER BY ALL"
    assert sql(findings) == [("a/gguf", "gguf-unreadable")]
    assert sql("SELECT status, verdict FROM files WHERE repo_id = 'a/file'") == [("pending", "untested")]

    run = scan(all_repos=True, gguf=True, versions=["0.23.3"], texts=tmp_path / "texts.txt").run
    assert (run.files_downloaded, run.probes) == (1, 1)
    assert sql(findings) == [("a/file", "empty-file"), ("a/gguf", "gguf-unreadable")]
