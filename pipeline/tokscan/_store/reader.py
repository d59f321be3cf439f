"""Opens a store for SQL."""

import os
import re
import tempfile
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NewType

import duckdb
import pyarrow as pa

from tokscan._errors import IncompleteError, InputError
from tokscan._runtimes.capacity import usable_cpus
from tokscan._settings import DEFAULT_STORE
from tokscan._store.integrity import check_quickly, last_opened, raise_if_damaged
from tokscan._store.locks import lock_for_reading
from tokscan._store.manifest import read_manifest
from tokscan._store.views import view_definitions

Connection = duckdb.DuckDBPyConnection
Parameters = Mapping[str, object]
Row = dict[str, Any]
TableName = NewType("TableName", str)
"""A statement takes one as an argument, and reads it with `query_table($name)`."""

QUERY = re.compile(r"\s*(--.*\n\s*)*(SELECT|WITH|FROM|PIVOT)\b", re.IGNORECASE)
_EXPLAIN = re.compile(r"\s*EXPLAIN\s+(ANALY[SZ]E\s+)?", re.IGNORECASE)
_FAULTS_OF_THE_QUERY = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)


def connect(store: str | os.PathLike[str] = DEFAULT_STORE) -> Connection:
    """Return an in-memory DuckDB connection with the store's views, as they are at this moment.

    It is safe to use during a scan, and nothing done through it changes the store's views for others.
    """
    folder = Path(store)
    lock = lock_for_reading(folder)
    connection = new_database()
    if lock:
        weakref.finalize(connection, lock.close)
    manifest = read_manifest(folder)
    check_quickly(folder, manifest)
    last_opened.set(folder.absolute())
    try:
        connection.execute("\n".join(view_definitions(manifest, folder.absolute())))
    except duckdb.Error as error:
        raise_if_damaged()
        raise InputError(f"Cannot open {folder}: {one_line(error)}. Restore the store from a copy.") from None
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
            # DuckDB finds a container's limits itself, but not the CPU affinity or a job's share.
            "threads": usable_cpus(),
            **settings,
        }
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def fetch(connection: Connection, sql: str, parameters: Parameters | None = None) -> list[Row]:
    """Return the rows of one of tokscan's own queries."""
    cursor = connection.execute(sql, parameters)
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]


def keep(connection: Connection, sql: str, parameters: Parameters | None = None) -> TableName:
    """Keep a query's rows, in their order, for later statements. Only the caller learns the table's name."""
    table = TableName(f"kept_{uuid.uuid4().hex}")
    connection.execute(f"CREATE TABLE {table} AS {sql}", parameters)
    return table


def keep_repo_ids(connection: Connection, repo_ids: Iterable[str]) -> TableName:
    """Arrow takes a long list in many times faster than a parameter does."""
    return keep_arrow(connection, pa.table({"repo_id": pa.array(repo_ids, pa.string())}))


def keep_arrow(connection: Connection, rows: pa.Table) -> TableName:
    table = TableName(f"kept_{uuid.uuid4().hex}")
    connection.from_arrow(rows).create(table)
    return table


def discard(connection: Connection, table: TableName) -> None:
    connection.execute(f"DROP TABLE {table}")


def run_select(
    connection: Connection, sql: str, parameters: Parameters | None = None
) -> pa.RecordBatchReader:
    """Run the user's SQL, if all that it does is read. Consume the result inside `sql_errors()`."""
    with sql_errors():
        require_read_only(connection, sql)
        return connection.sql(sql, params=parameters).to_arrow_reader(10_000)


def require_read_only(connection: Connection, sql: str) -> None:
    explain = _EXPLAIN.match(sql)
    query = sql[explain.end() :] if explain else sql
    statements = connection.extract_statements(query)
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
        # A rotten page can claim any length.
        raise_if_damaged()
        raise IncompleteError(f"{one_line(error)}. Narrow the query.") from None
    except BrokenPipeError:
        raise
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        if not isinstance(error, _FAULTS_OF_THE_QUERY):
            raise_if_damaged()
        raise InputError(f"{one_line(error)}. `tokscan sql 'SHOW TABLES'` lists the views.") from None


def one_line(error: Exception) -> str:
    first_paragraph = str(error).partition("\n\n")[0]
    without_the_quote = first_paragraph.partition("\nLINE ")[0]
    return " ".join(without_the_quote.split())[:400].rstrip(".!")
