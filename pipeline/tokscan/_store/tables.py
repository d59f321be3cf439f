"""The store's tables. A table's columns are the fields of its row type, so they are declared once."""

import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

import pyarrow as pa
from msgspec import Struct

from tokscan._model import records
from tokscan._store import ledger, rows

_SCALARS = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    bytes: pa.binary(),
    datetime: pa.timestamp("us"),
}


@dataclass(frozen=True)
class Table:
    """Every row also gets a `seq`, which only grows."""

    name: str
    row: type[Struct]
    key: tuple[str, ...] = ()
    """Of the rows with one key, that with the highest `seq` is current."""
    examined: bool = False
    """A row is current while the row of `contents` that names its `examination` is."""
    overrides: Mapping[str, type] = field(default_factory=dict)
    row_group: int = 60_000
    """Rows that are held in memory at once."""

    @cached_property
    def schema(self) -> pa.Schema:
        owner = {"examination": int, "content": str} if self.examined else {}
        columns = {"seq": int, **owner, **typing.get_type_hints(self.row), **self.overrides}
        return pa.schema([(name, _arrow_type(annotation)) for name, annotation in columns.items()])

    @property
    def supersedes(self) -> bool:
        return bool(self.key) or self.examined


_TABLES = (
    Table("repos", rows.RepoRow, key=("repo_id",)),
    # Pages of a listing wait here, and are merged into `repos` in one pass when it ends.
    Table("listed", rows.RepoRow),
    Table("blobs", rows.Blob, key=("content_id", "header")),
    Table("contents", rows.Content, key=("content", "kind")),
    # `outputs` holds a digest here. Most versions agree, so their output is stored once.
    Table("results", records.Result, examined=True, overrides={"outputs": str}),
    Table("outputs", rows.OutputRow, row_group=500),
    Table("components", records.Component, examined=True),
    Table("token_blocks", rows.TokenBlockRow, key=("digest",), row_group=1000),
    Table("findings", records.Finding, examined=True),
    Table("divergences", records.Divergence, examined=True),
    Table("corpus_results", records.CorpusResult, examined=True, row_group=500),
    Table("round_trips", records.RoundTrip, examined=True),
    Table("runtimes", rows.RuntimeRow, key=("library", "version")),
    Table("listings", rows.Listing, key=("selection",)),
    Table("setbacks", rows.Setback, key=("subject",)),
    Table("runs", rows.Run, key=("run_id",)),
    Table("history", rows.HistoryRow),
    Table("unit_history", rows.UnitHistoryRow),
    Table("trend", rows.TrendRow),
    Table("pull_requests", ledger.PullRequest, key=("key",)),
)
TABLES = {table.name: table for table in _TABLES}


def _arrow_type(annotation: Any) -> pa.DataType:
    origin = typing.get_origin(annotation)
    arguments = [each for each in typing.get_args(annotation) if each is not types.NoneType]
    if origin is typing.Literal:
        return _SCALARS[type(arguments[0])]
    if origin in (typing.Union, types.UnionType):
        return _arrow_type(arguments[0])
    if origin is tuple:
        return pa.list_(_arrow_type(arguments[0]))
    if issubclass(annotation, Struct):
        fields = typing.get_type_hints(annotation)
        return pa.struct({name: _arrow_type(hint) for name, hint in fields.items()})
    if issubclass(annotation, StrEnum):
        return pa.string()
    return _SCALARS[annotation]
