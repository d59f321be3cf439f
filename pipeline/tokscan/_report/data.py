"""Runs the stock queries behind a report, and writes each in full as CSV and as Parquet."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

from tokscan._errors import IncompleteError
from tokscan._resources import sql_beside
from tokscan._store.queries import keep_rows, stock_query
from tokscan._store.reader import Connection, one_line
from tokscan._store.views import literal

_QUERIES = (
    *("models", "cause-models", "untested", "causes", "compatibility", "verdicts", "findings"),
    *("divergences", "components", "pipelines", "families", "origins", "owners", "coverage", "trend"),
)


@dataclass(frozen=True)
class DataList:
    name: str
    question: str
    rows: int


statement = sql_beside(__file__)


def write_lists(connection: Connection, folder: Path) -> list[DataList]:
    """Each list also stays on the connection, as the table `report."NAME"`."""
    folder.mkdir()
    connection.execute(statement("prepare"))
    lists = []
    for name in _QUERIES:
        keep_rows(connection, f'report."{name}"', name)
        lists.append(DataList(name, stock_query(name).question, _write(connection, name, folder)))
    name = "rare-divergences"
    keep_rows(connection, f'report."{name}"', "divergences", {"rare": True})
    question = "Where does output differ only through newer Unicode tables?"
    return [*lists, DataList(name, question, _write(connection, name, folder))]


def _write(connection: Connection, name: str, folder: Path) -> int:
    table = f'report."{name}"'
    cells = ", ".join(_cell(*column[:2]) for column in connection.execute(f"DESCRIBE {table}").fetchall())
    parquet, csv = (literal(str(folder.absolute() / f"{name}.{suffix}")) for suffix in ("parquet", "csv"))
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
