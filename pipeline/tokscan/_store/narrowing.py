"""Narrows what one connection sees, so that every view and stock query then covers just those repos."""

from collections.abc import Iterable

from tokscan._store.reader import Connection, fetch, keep, keep_repo_ids
from tokscan._store.selection import Selection, select_repos
from tokscan._store.tables import TABLES
from tokscan._store.views import statement

_KEEP_EVERY_BASE = """
ALTER VIEW stored.repos RENAME TO every_repo;
CREATE VIEW stored.repos WITH (DEFER_BINDING) AS FROM stored.every_repo;
CREATE OR REPLACE VIEW stored.known_repos WITH (DEFER_BINDING) AS FROM stored.every_repo;
"""
_REPO_TABLES = ("repos", "known_repos")


def narrow(connection: Connection, selection: Selection | None = None, *, public: bool = False) -> None:
    """Call it once. A named repo that the store lacks gets the status `not-scanned`."""
    connection.execute(_KEEP_EVERY_BASE)
    if selection is not None and selection.is_partial:
        _keep_selected(connection, selection)
    if public:
        _keep_public(connection)


def _keep_selected(connection: Connection, selection: Selection) -> None:
    selected = select_repos(connection, selection)
    named = keep_repo_ids(connection, selection.repo_ids)
    repos = keep(connection, statement("selected_repos"), {"selected": selected, "named": named})
    # Views are bound when they are read, so replacing `stored.repos` narrows all that are built on it.
    connection.execute(f"CREATE OR REPLACE VIEW stored.repos AS FROM {repos}")
    # The trend is kept as totals for the whole store, which would pass for those of the selection.
    no_trend = keep(connection, "FROM stored.trend LIMIT 0")
    connection.execute(f"CREATE OR REPLACE VIEW stored.trend AS FROM {no_trend}")


def _keep_public(connection: Connection) -> None:
    """Put what `keep_public.sql` lists of each table in that table's place."""
    connection.execute(statement("keep_public"))
    _show_only_the_listed(connection, _REPO_TABLES)
    connection.execute(statement("public_holdings"))
    _show_only_the_listed(connection, [name for name in TABLES if name not in _REPO_TABLES])


def _show_only_the_listed(connection: Connection, tables: Iterable[str]) -> None:
    views = fetch(connection, "SELECT view_name FROM duckdb_views() WHERE schema_name = 'shown'")
    listed = {view["view_name"] for view in views}
    for table in tables:
        # This gives every column, so one that is not listed is there, and null.
        rows = f"(FROM stored.all_{table} LIMIT 0)"
        if table in listed:
            rows += f" UNION ALL BY NAME FROM shown.{table}"
        connection.execute(f"ALTER VIEW stored.{table} RENAME TO all_{table}")
        connection.execute(f"CREATE VIEW stored.{table} WITH (DEFER_BINDING) AS {rows}")
