"""Writes tables of JSON values as numbered scripts, which a page can load even from `file://`."""

import json
import math
import secrets
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from tokscan._store.reader import Connection, Parameters

# Static hosts limit the number of files, so beyond this a table's pieces grow instead.
_MAX_PIECES = 1000
_ROWS_AT_ONCE = 250_000


class PieceWriter:
    def __init__(self, connection: Connection, folder: Path) -> None:
        self._connection = connection
        self._folder = folder
        self.stamp = secrets.token_hex(4)
        """It is in every piece, so that a page never mixes those of two reports."""
        self.tables: dict[str, dict[str, int]] = {}
        """For each table, its number of `rows`, and the `size` of a piece in rows."""

    def write(self, table: str, rows: Iterable[str], count: int, *, size: int) -> None:
        """Each of the `count` rows is JSON text. A piece gets at least `size` of them."""
        size = max(size, math.ceil(count / _MAX_PIECES))
        self.tables[table] = {"rows": count, "size": size}
        remaining = iter(rows)
        for number in range(math.ceil(count / size)):
            piece = list(islice(remaining, size))
            # A row's place is its identity, so one too few would give repos each other's results.
            assert len(piece) == min(size, count - number * size), table
            name = f"{table}-{number}"
            text = f'receivePiece("{self.stamp}", "{name}", [{",".join(piece)}]);\n'
            (self._folder / f"{name}.js").write_text(text, encoding="utf-8")
        assert next(remaining, None) is None, table

    def write_values(self, table: str, values: list[object], size: int) -> None:
        self.write(table, map(to_json, values), len(values), size=size)

    def write_query(self, table: str, sql: str, parameters: Parameters, size: int) -> None:
        """For a query of one column and few rows."""
        rows = self._column(sql, parameters)
        self.write(table, rows, len(rows), size=size)

    def write_slices(
        self,
        table: str,
        sql: str,
        parameters: Parameters,
        count: int,
        size: int,
        at_once: int = _ROWS_AT_ONCE,
    ) -> None:
        """The query gives the rows from `$first` to `$last`, so that only so many are in memory."""

        def rows() -> Iterator[str]:
            for first in range(0, count, at_once):
                yield from self._column(sql, {**parameters, "first": first, "last": first + at_once - 1})

        self.write(table, rows(), count, size=size)

    def _column(self, sql: str, parameters: Parameters) -> list[str]:
        rows: list[str] = self._connection.sql(sql, params=parameters).to_arrow_table().column(0).to_pylist()
        return rows


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
