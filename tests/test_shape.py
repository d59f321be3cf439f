"""What must be said once in the source, and what a statement may rely on."""

import ast
import json
import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from tokscan import connect
from tokscan._readers import READERS
from tokscan._store import Writer

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "pipeline/tokscan"
# The scripts that define the views, and the queries on an older format.
DEFINITIONS = {
    "views.sql",
    "lineage.sql",
    "past.sql",
    "keep_public.sql",
    "public_holdings.sql",
    "added_tokens.sql",
    "prepare.sql",
}
STATEMENTS = [
    path
    for path in [*PACKAGE.glob("*/sql/*.sql"), *ROOT.glob("queries/*.sql")]
    # The archive's are for SQLite.
    if path.name not in DEFINITIONS and "_archive" not in path.parts
]


@cache
def trees():
    return {
        path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")
    }


def type_names(tree):
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign) and re.fullmatch(r"_?[A-Z][a-z]\w*", ast.unparse(node.targets[0])):
            yield ast.unparse(node.targets[0])


def test_no_two_types_share_a_name():
    names = Counter(name.lstrip("_") for tree in trees().values() for name in type_names(tree))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_code_outside_a_reader_compares_with_its_name():
    names = {reader.name for reader in READERS}
    for path, tree in trees().items():
        for comparison in (node for node in ast.walk(tree) if isinstance(node, ast.Compare)):
            literals = {node.value for node in ast.walk(comparison) if isinstance(node, ast.Constant)}
            assert names.isdisjoint(literals), f"{path}:{comparison.lineno}"
    for path in [*STATEMENTS, *PACKAGE.glob("*/sql/*.sql")]:
        assert not re.search(r"library (=|<>) '", path.read_text()), path


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from objects_in(member)


@pytest.fixture(scope="module")
def connection(tmp_path_factory):
    store = tmp_path_factory.mktemp("empty")
    with Writer(store):
        return connect(store)


@pytest.mark.parametrize("path", STATEMENTS, ids=lambda path: path.stem)
def test_a_statement_reads_only_the_views_and_its_arguments(path, connection):
    [(text,)] = connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [path.read_text()]).fetchall()
    parsed = json.loads(text)
    assert not parsed["error"], parsed
    nodes = list(objects_in(parsed))
    own = {entry["key"] for node in nodes for entry in node.get("cte_map", {}).get("map", [])}
    views = {name for (name,) in connection.execute("SELECT view_name FROM duckdb_views()").fetchall()}
    assert {node["table_name"] for node in nodes if node.get("type") == "BASE_TABLE"} <= own | views
