"""`--public` shows what `keep_public.sql` lists, and nothing else."""

import shutil
from dataclasses import replace

import pyarrow as pa
import pytest

from tokscan._store import Writer, connect
from tokscan._store.ledger import PullRequest
from tokscan._store.narrowing import narrow
from tokscan._store.queries import run_query
from tokscan._store.rows import Blob, Entry, RepoRow, Run, Setback, now
from tokscan._store.tables import TABLES, Table

SECRETS = ("privatename", "privateword", "localname", "localword", "gatedword", "org/absent", "secret")


class RunWithNote(Run, frozen=True, kw_only=True):
    note: str


def a_run(kind=Run, **more):
    nothing = {"selection": "all", "versions": (), "transformers": (), "tokscan_version": ""}
    return kind(run_id=9, started_at=now(), updated_at=now(), **nothing, **more)


def a_repo(repo_id, status="no_tokenizer", private=False, **more):
    return RepoRow(repo_id=repo_id, source="hub", status=status, private=private, seen_run=1, **more)


def public(store):
    connection = connect(store)
    narrow(connection, public=True)
    return connection


def everything(connection):
    tables = [f"stored.{name}" for name in (*TABLES, "known_repos")]
    return "".join(str(connection.execute(f"FROM {table}").fetchall()) for table in tables)


@pytest.fixture(scope="module")
def store(world, tmp_path_factory):
    """The world, with a secret in each place that no scan of it fills."""
    folder = shutil.copytree(world.store, tmp_path_factory.mktemp("public") / "store")
    moved = {"renamed_to": "me/secret-now", "error": "Renamed to me/secret-now."}
    repos = [
        a_repo("org/moved", "missing", **moved),
        a_repo("me/secret-now", private=True),
        a_repo("org/heir", base_model="org/moved", root="/home/secret"),
        a_repo("org/large", "ok", files=(Entry("tokenizer.json", "identified", "large"),)),
    ]
    times = {"opened_at": now(), "checked_at": now()}
    setback = Setback(subject="me/secret", revision=None, cause="gated", failures=1, tried_run=1, due_run=2)
    with Writer(folder) as writer:
        writer.add("repos", repos)
        writer.add("listed", [a_repo("me/secret-listed")])
        writer.add("blobs", [Blob(content_id="large", status="too_large", error="secret/tokenizer.json")])
        writer.add("runs", [a_run(reason="Cannot read /home/secret")])
        writer.add("setbacks", [setback])
        writer.add("pull_requests", [PullRequest(key="", repo_id="me/secret-now", state="open", **times)])
        writer.commit()
    return folder


@pytest.fixture(scope="module")
def shown(store):
    return public(store)


def test_no_table_holds_a_secret_or_the_hash_of_a_private_file(store, shown, sql):
    hashes = [sha256 for (sha256,) in sql("SELECT sha256 FROM files WHERE private IS NOT FALSE", store)]
    secrets = [*SECRETS, *hashes]
    whole, narrowed = everything(connect(store)), everything(shown)

    assert [secret for secret in secrets if secret not in whole] == []
    assert [secret for secret in secrets if secret in narrowed] == []


@pytest.mark.parametrize("view", ["results", "findings", "divergences", "components", "added_tokens"])
def test_open_repos_lose_nothing(view, store, shown, sql):
    rows = f"FROM {view} SEMI JOIN (FROM repos WHERE NOT gated AND NOT private) USING (repo_id) ORDER BY ALL"

    assert shown.execute(rows).fetchall() == sql(rows, store) != []


def test_a_gated_repo_keeps_its_verdict_and_loses_its_tokens(store, shown, sql):
    counts = """
        SELECT verdict, (SELECT count(*) > 0 FROM added_tokens WHERE repo_id = 'terms/gated')
        FROM files WHERE repo_id = 'terms/gated'
    """

    assert (sql(counts, store), shown.execute(counts).fetchall()) == ([("broken", True)], [("broken", False)])


def test_a_renamed_repo_does_not_pass_for_a_deleted_one(shown):
    renamed = "SELECT repo_id FROM stored.repos WHERE renamed_to IS NOT NULL"

    assert shown.execute(renamed).fetchall() == [("org/moved",)]


@pytest.mark.slow
def test_the_changes_of_open_repos_are_the_same(store, shown):
    def changes(connection):
        rows = run_query(connection, "changes", {"since": 0}).read_all().to_pylist()
        return [row for row in rows if row["repo_id"].startswith(("org/", "tuner/"))]

    assert changes(shown) == changes(connect(store)) != []


def test_a_new_table_and_a_new_column_are_withheld(tmp_path, monkeypatch):
    monkeypatch.setitem(TABLES, "notes", Table("notes", RunWithNote))
    monkeypatch.setitem(TABLES, "runs", replace(TABLES["runs"], row=RunWithNote))
    with Writer(tmp_path) as writer:
        for table in ("notes", "runs"):
            writer.add(table, [a_run(RunWithNote, note="secret")])
        writer.commit()
    query = "SELECT run_id, note, (SELECT count(*) FROM stored.notes) FROM runs"

    assert connect(tmp_path).execute(query).fetchall() == [(9, "secret", 1)]
    assert public(tmp_path).execute(query).fetchall() == [(9, None, 0)]


def test_a_new_field_inside_a_listed_column_must_be_considered():
    """The list names whole columns. If one of these gains a field, see that it may be shown."""
    fields = {}
    for table in TABLES.values():
        for column in table.schema:
            inner = column.type.value_type if pa.types.is_list(column.type) else column.type
            if pa.types.is_struct(inner):
                fields[column.name] = " ".join(field.name for field in inner)

    assert fields == {
        **dict.fromkeys(("files", "others"), "path status content_id size error"),
        "attachments": "kind path content_id content",
        "interruption": "limit_hit timeout max_memory",
        "added_tokens": "blocks styles whole",
        "snippet": "before marked after",
        **dict.fromkeys(("tokens", "other_tokens"), "start more ids strings texts"),
        "capabilities": "name supported",
        **dict.fromkeys(
            ("standing", "previous"),
            "kind path content revision rule_set tested_on fails_on differs_on errors",
        ),
    }
