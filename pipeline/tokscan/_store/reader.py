"""Opens a store for SQL."""

import os
import re
import tempfile
import uuid
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from tokscan._errors import IncompleteError, InputError
from tokscan._settings import DEFAULT_STORE
from tokscan._store.locks import lock_for_reading
from tokscan._store.manifest import read_manifest
from tokscan._store.views import view_definitions

Connection = duckdb.DuckDBPyConnection
Parameters = Mapping[str, object]

QUERY = re.compile(r"\s*(--.*\n\s*)*(SELECT|WITH|FROM|PIVOT)\b", re.IGNORECASE)
_EXPLAIN = re.compile(r"\s*EXPLAIN\s+(ANALY[SZ]E\s+)?", re.IGNORECASE)


def connect(store: str | os.PathLike[str] = DEFAULT_STORE) -> Connection:
    """Return an in-memory DuckDB connection with the store's views, as they are at this moment.

    It is safe to use during a scan, and nothing done through it changes the store's views for others.
    """
    folder = Path(store)
    lock = lock_for_reading(folder)
    connection = new_database()
    if lock:
        weakref.finalize(connection, lock.close)
    try:
        connection.execute("\n".join(view_definitions(read_manifest(folder), folder.absolute())))
    except duckdb.Error as error:
        raise InputError(f"{folder} is damaged: {one_line(error)}. Restore the store from a copy.") from None
    return connection


def new_database(**settings: str) -> Connection:
    # DuckDB makes this folder only if a query needs it, and removes it again.
    spill = Path(tempfile.gettempdir(), f"tokscan-sql-{uuid.uuid4().hex}")
    connection = duckdb.connect(
        config={
            # Extensions beyond the built-in ones would be downloaded.
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(spill),
            **settings,
        }
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def fetch(connection: Connection, sql: str, parameters: Parameters | None = None) -> list[dict[str, Any]]:
    """Return the rows of one of tokscan's own queries."""
    cursor = connection.execute(sql, parameters)
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]


def run_select(
    connection: Connection, sql: str, parameters: Parameters | None = None
) -> pa.RecordBatchReader:
    """Run the user's SQL, if all that it does is read. Consume the result inside `sql_errors()`."""
    with sql_errors():
        require_read_only(connection, sql)
        return connection.sql(sql, params=parameters).to_arrow_reader(10_000)


def require_read_only(connection: Connection, sql: str) -> None:
    statements = connection.extract_statements(_EXPLAIN.sub("", sql, count=1) if _EXPLAIN.match(sql) else sql)
    kinds = [each.type for each in statements]
    # A query with PIVOT in it expands to several statements.
    pivots = kinds == [duckdb.StatementType.MULTI] and QUERY.match(sql)
    if kinds != [duckdb.StatementType.SELECT] and not pivots:
        raise InputError("The store is read-only here, so give exactly one SELECT statement.")


@contextmanager
def sql_errors() -> Iterator[None]:
    """Turn what DuckDB says about the user's SQL into one line."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise IncompleteError(f"{one_line(error)}. Narrow the query.") from None
    except BrokenPipeError:
        raise
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        raise InputError(f"{one_line(error)}. `tokscan sql 'SHOW TABLES'` lists the views.") from None


def one_line(error: Exception) -> str:
    return " ".join(str(error).partition("\n\n")[0].partition("\nLINE ")[0].split())[:400].rstrip(".!")
