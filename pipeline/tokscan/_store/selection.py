"""Picks repos from the store, the way a scan's selectors pick them from the Hub."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from tokscan._errors import InputError
from tokscan._store.reader import QUERY, Connection, one_line, require_read_only, sql_errors
from tokscan._store.views import statement

# A condition is tried on each of these in turn, and the first that has its columns is used.
_SUBJECTS = (
    f"({statement('repos_with_files')}) AS files",
    *("repos", "results", "findings", "components", "divergences", "repo_files", "offers", "gguf_files"),
)


@dataclass(frozen=True)
class Selection:
    """The named repos, and those that `author`, `where` and `top` leave. With nothing given, every repo."""

    repo_ids: Sequence[str] = ()
    top: int | None = None
    author: str | None = None
    where: str | None = None


def select_repos(connection: Connection, selection: Selection) -> None:
    """Define `selected(repo_id)` on this connection. It includes named repos that the store lacks."""
    filtered = bool(selection.top or selection.author or selection.where)
    if not filtered and not selection.repo_ids:
        connection.execute("CREATE OR REPLACE TEMP VIEW selected AS SELECT repo_id FROM repos")
        return
    matching = _matching(connection, selection.where) if selection.where else "SELECT repo_id FROM repos"
    connection.register("named", pa.table({"repo_id": pa.array(selection.repo_ids, pa.string())}))
    parameters = {"author": selection.author, "top": selection.top if filtered else 0}
    with sql_errors():
        connection.execute(f"CREATE OR REPLACE TEMP VIEW matching AS {matching}")
        connection.execute("CREATE OR REPLACE TEMP TABLE chosen AS " + statement("select_repos"), parameters)
    connection.execute("CREATE OR REPLACE TEMP VIEW selected AS FROM chosen")


def _matching(connection: Connection, where: str) -> str:
    where = where.strip().rstrip(";")
    condition = re.sub(r"(?i)^WHERE\s", "", where)
    queries = [f"SELECT repo_id FROM {subject} WHERE (\n{condition}\n)" for subject in _SUBJECTS]
    errors = []
    for query in [f"SELECT repo_id FROM (\n{where}\n)"] if QUERY.match(where) else queries:
        try:
            require_read_only(connection, query)
            connection.execute(f"DESCRIBE {query}").fetchall()
        except duckdb.Error as error:
            errors.append(one_line(error))
        else:
            return query
    raise InputError(f"--where: {errors[0]}. Give a condition on one view, or a query that returns repo_id.")
