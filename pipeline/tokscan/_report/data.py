"""Runs the stock queries behind a report, and writes each in full as CSV and as Parquet."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

from tokscan._errors import IncompleteError
from tokscan._resources import sql_beside
from tokscan._store.queries import keep_query, stock_query
from tokscan._store.reader import Connection, TableName, one_line
from tokscan._store.views import literal

_QUERIES = (
    *("models", "cause-models", "untested", "causes", "compatibility", "verdicts", "findings"),
    *("divergences", "components", "pipelines", "families", "origins", "owners", "coverage", "trend"),
    *("lineage", "derivatives", "inherited"),
)


@dataclass(frozen=True)
class DataList:
    name: str
    question: str
    rows: int
    table: TableName
    """Holds its rows on the connection."""


statement = sql_beside(__file__)


def write_lists(connection: Connection, folder: Path) -> dict[str, DataList]:
    folder.mkdir()
    connection.execute(statement("prepare"))
    lists = {}

    def add(name: str, question: str, table: TableName) -> None:
        lists[name] = DataList(name, question, _write(connection, table, folder / name), table)

    for name in _QUERIES:
        add(name, stock_query(name).question, keep_query(connection, name))
    rare = keep_query(connection, "divergences", {"rare": True})
    add("rare-divergences", "Where does output differ only on rare input?", rare)
    return lists


def _write(connection: Connection, table: TableName, stem: Path) -> int:
    cells = ", ".join(_cell(*column[:2]) for column in connection.execute(f"DESCRIBE {table}").fetchall())
    parquet = literal(f"{stem.absolute()}.parquet")
    csv = literal(f"{stem.absolute()}.csv")
    try:
        connection.execute(f"COPY {table} TO {parquet} (COMPRESSION zstd)")
        [(rows,)] = connection.execute(f"COPY (SELECT {cells} FROM {table}) TO {csv}").fetchall()
    except duckdb.IOException as error:
        raise IncompleteError(
            f"Cannot write the report: {one_line(error)}. Mend that and run again."
        ) from None
    return int(rows)


def _cell(name: str, column_type: str) -> str:
    if column_type == "VARCHAR[]":
        return f'''report.csv_text(array_to_string("{name}", ', ')) AS "{name}"'''
    return f'report.csv_text("{name}") AS "{name}"' if column_type == "VARCHAR" else f'"{name}"'
