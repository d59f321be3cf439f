"""The SQL that turns a manifest's files into current rows (`stored.*`), and those into the views."""

import re
from collections.abc import Iterable
from pathlib import Path

from tokscan._resources import sql_beside
from tokscan._store.manifest import Files, Manifest, Part
from tokscan._store.tables import TABLES, Table

statement = sql_beside(__file__)


def view_definitions(manifest: Manifest, folder: Path) -> list[str]:
    """Return scripts to run in order. For a later manifest, only those that differ need running again."""
    tables = (
        f"CREATE OR REPLACE VIEW stored.{name} AS {current_rows(table, manifest.tables[name], folder)};"
        for name, table in TABLES.items()
    )
    reference = ", ".join(map(literal, manifest.reference))
    macro = f"CREATE OR REPLACE MACRO reference_versions() AS [{reference}]::VARCHAR[];"
    return ["CREATE SCHEMA IF NOT EXISTS stored;", macro, *tables, statement("views")]


def shell_script(manifest: Manifest) -> str:
    """Return the views for a `duckdb` shell started in the store. Before 2.0 it cannot defer binding."""
    return "\n".join(view_definitions(manifest, Path())).replace(" WITH (DEFER_BINDING)", "")


def current_rows(table: Table, files: Files, folder: Path) -> str:
    """Only the keys of the recent parts go into a hash table, so the base can be of any size."""
    everything = read_parts([files.base, *files.parts], folder)
    if table.examined:
        return f"FROM {everything} SEMI JOIN stored.contents USING (examination)"
    if not table.key or not files.parts:
        return f"FROM {everything}"
    key = ", ".join(f'"{column}"' for column in table.key)
    recent = read_parts(files.parts, folder)
    return (
        f"FROM {read_parts([files.base], folder)} ANTI JOIN {recent} AS recent USING ({key}) UNION ALL "
        f"FROM {recent} SEMI JOIN (SELECT max(seq) AS seq FROM {recent} GROUP BY {key}) USING (seq)"
    )


def read_parts(parts: Iterable[Part], folder: Path) -> str:
    # DuckDB estimates the rows of all the files from the first.
    largest_first = sorted(parts, key=lambda part: -part.rows)
    # DuckDB reads every path as a pattern, and `key=value` in one as a column.
    paths = (re.sub(r"[*?\[]", r"[\g<0>]", str(folder / part.path)) for part in largest_first)
    return f"read_parquet([{', '.join(map(literal, paths))}], hive_partitioning = false)"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
