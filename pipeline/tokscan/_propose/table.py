"""The table of releases in a pull request. A later run reads from it where the fault showed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from tokscan._fix.records import Behaviour, Fix, VersionChange
from tokscan._model.records import RuntimeId
from tokscan._readers import READERS
from tokscan._render.escaping import markdown_text

_WORDS: dict[Behaviour, str] = {
    "works": "works",
    "fails": "fails",
    "untested": "not tested",
    "differs": "loads, with other output on some text",
    "ignores": "loads, but ignores a newer feature",
}
_CELL = "|".join(_WORDS.values())
_LIBRARY = "|".join(re.escape(reader.name) for reader in READERS)
_ROW = re.compile(rf"^\| ({_LIBRARY}) ([^|\n]+) \| ({_CELL}) \| ({_CELL}) \|", re.MULTILINE)
_SLOW = " (slow)"
# Older descriptions have a table for only two tokenizers, and say this of the rest.
_LEAVES_SOME_OUT = "repaired and verified in the same way."


class _Treatment(NamedTuple):
    before: str
    after: str
    paths: tuple[str, ...]


class TableRow(NamedTuple):
    releases: str
    before: str
    after: str
    paths: tuple[str, ...]


class ReleaseTable(NamedTuple):
    tried: list[RuntimeId]
    at_fault: list[RuntimeId]
    """Those that the repair made a difference to. If the table singles none out, all."""


def table_rows(fixes: Sequence[Fix]) -> list[TableRow]:
    """Releases that treat the same tokenizers in the same way share a row."""
    columns_of: dict[RuntimeId, dict[str, VersionChange]] = {}
    for fix in fixes:
        for column in fix.matrix:
            columns_of.setdefault(runtime_of(column), {})[fix.path] = column
    runtimes_of: dict[tuple[str, _Treatment], list[RuntimeId]] = {}
    for runtime, columns in columns_of.items():
        for treatment in _treatments(columns):
            runtimes_of.setdefault((runtime.library, treatment), []).append(runtime)
    return [TableRow(_listed(runtimes), *treatment) for (_, treatment), runtimes in runtimes_of.items()]


def release_names(columns: Iterable[VersionChange]) -> str:
    return _listed(map(runtime_of, columns))


def read_table(description: str) -> ReleaseTable:
    tried: dict[RuntimeId, None] = {}
    changed: dict[RuntimeId, None] = {}
    for library, versions, before, after in _ROW.findall(description):
        plain = versions.replace("\\", "").replace(_SLOW, "")
        runtimes = dict.fromkeys(RuntimeId(library, version) for version in plain.split(", "))
        tried |= runtimes
        if before != after:
            changed |= runtimes
    singles_out = changed and _LEAVES_SOME_OUT not in description
    return ReleaseTable(list(tried), list(changed if singles_out else tried))


def runtime_of(column: VersionChange) -> RuntimeId:
    return RuntimeId(column.library, column.version, column.variant)


def _treatments(columns: Mapping[str, VersionChange]) -> list[_Treatment]:
    """`columns` has what one release made of each path."""
    paths_of: dict[tuple[str, str], list[str]] = {}
    for path, column in columns.items():
        paths_of.setdefault((_WORDS[column.before], _WORDS[column.after]), []).append(path)
    return [_Treatment(before, after, tuple(paths)) for (before, after), paths in paths_of.items()]


def _listed(runtimes: Iterable[RuntimeId]) -> str:
    parts = []
    for library, group in groupby(runtimes, attrgetter("library")):
        versions = [each.version + (_SLOW if each.variant == "slow" else "") for each in group]
        parts.append(f"{library} {', '.join(versions)}")
    return markdown_text(" and ".join(parts))
