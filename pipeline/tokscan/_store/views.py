"""The SQL that turns a manifest's files into current rows (`stored.*`), and those into the views."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from tokscan._formats.tokenizer.names import KNOWN_OPTIONS, KNOWN_SLOTS, KNOWN_TYPES
from tokscan._model.added_tokens import FLAGS
from tokscan._readers import READERS, REFERENCE
from tokscan._readers.probe_set import SETS_WITH_SHARED_TEXTS, SHARED_TEXTS
from tokscan._resources import sql_beside
from tokscan._store.manifest import Files, Manifest, Part
from tokscan._store.migrations import FORMAT, migrations_from
from tokscan._store.tables import TABLES, Table

statement = sql_beside(__file__)
SHELL_HEADING = "-- The views of a tokscan store of format {}"


def view_definitions(manifest: Manifest, folder: Path) -> list[str]:
    """Return scripts to run in order. For a later manifest, only those that differ need running again."""
    return [
        *_current_rows(manifest, folder),
        *_migrated_rows(manifest),
        *_constants(manifest),
        statement("lineage"),
        statement("views"),
        statement("added_tokens"),
        statement("past"),
    ]


def shell_script(manifest: Manifest) -> str:
    """Return the views for a `duckdb` shell started in the store. Before 2.0 it cannot defer binding."""
    lines = [SHELL_HEADING.format(manifest.format), *view_definitions(manifest, Path())]
    return "\n".join(lines).replace(" WITH (DEFER_BINDING)", "")


def read_parts(parts: Iterable[Part], folder: Path) -> str:
    # DuckDB estimates the rows of all the files from the first.
    largest_first = sorted(parts, key=lambda part: -part.rows)
    patterns = [_pattern_of(folder, part.path) for part in largest_first]
    # DuckDB would read `key=value` in a path as a column.
    return f"read_parquet({_list(patterns)}, hive_partitioning = false)"


@lru_cache(maxsize=4096)
def _pattern_of(folder: Path, path: str) -> str:
    """DuckDB reads every path as a pattern. A writer asks for the same ones before each query."""
    return re.sub(r"[*?\[]", r"[\g<0>]", str(folder / path))


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _schema(store_format: int) -> str:
    return "stored" if store_format == FORMAT else f"format_{store_format}"


def _current_rows(manifest: Manifest, folder: Path) -> Iterator[str]:
    """Define each table in the store's own format."""
    schema = _schema(manifest.format)
    yield f"CREATE SCHEMA IF NOT EXISTS {schema};"
    for table in _tables_of(manifest):
        query = _current_of(table, manifest.tables[table.name], folder, schema)
        yield f"CREATE OR REPLACE VIEW {schema}.{table.name} AS {query};"


def _tables_of(manifest: Manifest) -> list[Table]:
    """A table that a later format brought comes from that format's migration."""
    tables = dict(TABLES)
    for migration in reversed(migrations_from(manifest.format)):
        for name, key in migration.old_keys.items():
            tables[name] = replace(tables[name], key=key)
    return [table for table in tables.values() if table.name in manifest.tables]


def _current_of(table: Table, files: Files, folder: Path, schema: str) -> str:
    """Only the keys of the recent parts go into a hash table, so the base can be of any size."""
    everything = read_parts(files.all, folder)
    if table.examined:
        return f"FROM {everything} SEMI JOIN {schema}.contents USING (examination)"
    if not table.key or not files.parts:
        return f"FROM {everything}"
    key = ", ".join(f'"{column}"' for column in table.key)
    recent = read_parts(files.parts, folder)
    return (
        f"FROM {read_parts([files.base], folder)} ANTI JOIN {recent} AS recent USING ({key}) UNION ALL "
        f"FROM {recent} SEMI JOIN (SELECT max(seq) AS seq FROM {recent} GROUP BY {key}) USING (seq)"
    )


def _migrated_rows(manifest: Manifest) -> Iterator[str]:
    """Define the tables of each later format on those of the one before."""
    known = set(manifest.tables)
    for migration in migrations_from(manifest.format):
        schema = _schema(migration.to)
        known.update(migration.queries)
        yield f"CREATE SCHEMA IF NOT EXISTS {schema};"
        for table in TABLES.values():
            if table.name not in known:
                continue
            query = migration.queries.get(table.name, f"FROM {_schema(migration.to - 1)}.{table.name}")
            if table.examined:
                query = f"FROM ({query}\n) SEMI JOIN {schema}.contents USING (examination)"
            yield f"CREATE OR REPLACE VIEW {schema}.{table.name} WITH (DEFER_BINDING) AS {query}\n;"


def _constants(manifest: Manifest) -> Iterator[str]:
    """As macros, these are known when a query is planned, so that a branch that is not meant never runs."""
    yield f"CREATE OR REPLACE MACRO reference_versions() AS {_list(manifest.reference)}::VARCHAR[];"
    yield f"CREATE OR REPLACE MACRO reference_library() AS {literal(REFERENCE.name)};"
    cases = " ".join(f"WHEN {literal(reader.name)} THEN {_list(reader.kinds)}" for reader in READERS)
    yield f"CREATE OR REPLACE MACRO kinds_read(library) AS CASE library {cases} END;"
    yield f"CREATE OR REPLACE MACRO added_token_flags() AS {_list(FLAGS)};"
    yield f"CREATE OR REPLACE MACRO known_slots() AS {_list(KNOWN_SLOTS)};"
    yield f"CREATE OR REPLACE MACRO known_types() AS {_list(KNOWN_TYPES)};"
    yield f"CREATE OR REPLACE MACRO known_options() AS {_list(KNOWN_OPTIONS)};"
    # Some hold characters that no literal can.
    texts = f"{literal(json.dumps(SHARED_TEXTS))}::JSON::VARCHAR[]"
    yield f"CREATE OR REPLACE MACRO shared_texts() AS {texts};"
    yield f"CREATE OR REPLACE MACRO sets_with_shared_texts() AS {_list(SETS_WITH_SHARED_TEXTS)};"


def _list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"
