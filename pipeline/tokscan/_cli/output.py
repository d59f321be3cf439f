"""Prints rows as a table, JSON or CSV."""

import csv
import datetime
import decimal
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from tokscan._escaping import csv_text, printable

Row = Sequence[Any]
_TABLE_ROWS = 1000


def print_rows(columns: Sequence[str], rows: Iterable[Row], output: str) -> None:
    """JSON and CSV stream, so any number of rows fits in memory."""
    {"table": _print_table, "json": _print_json_rows, "csv": _print_csv}[output](columns, rows)


def print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.format(_json(value)))


def _json(value: object) -> str:
    import msgspec

    text = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode(value).decode()
    # JSON lets these through, and terminals act on them.
    return text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)})


def _print_json_rows(columns: Sequence[str], rows: Iterable[Row]) -> None:
    separator = "[\n"
    for row in rows:
        sys.stdout.write(separator + _json(dict(zip(columns, row, strict=True))))
        separator = ",\n"
    print("[]" if separator == "[\n" else "\n]")


def _print_csv(columns: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    terminal = sys.stdout.isatty()
    for row in rows:
        cells = (value if _is_number(value) else csv_text(_text(value)) for value in row)
        writer.writerow(printable(str(cell)) if terminal else cell for cell in cells)


def _print_table(columns: Sequence[str], rows: Iterable[Row]) -> None:
    from rich.cells import cell_len

    remaining = iter(rows)
    first = list(islice(remaining, _TABLE_ROWS))
    numeric = [any(_is_number(row[index]) for row in first) for index in range(len(columns))]
    header = _cells(columns)
    widths = [max(map(cell_len, column)) for column in zip(header, *map(_cells, first), strict=True)]

    def line(cells: Sequence[str]) -> str:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True))
        padded = (g + c if right else c + g for c, g, right in zip(cells, gaps, numeric, strict=True))
        return "  ".join(padded).rstrip()

    print(line(header))
    print(line(["-" * width for width in widths]))
    for batch in (first, remaining):
        for row in batch:
            print(line(_cells(row)))


def _cells(row: Row) -> list[str]:
    return [printable(_text(value)) for value in row]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | decimal.Decimal) and not isinstance(value, bool)


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case datetime.datetime():
            return value.isoformat(sep=" ", timespec="seconds")
        case list() | tuple():
            return ", ".join(map(_text, value))
        case dict():
            return _json(value)
    return str(value)
