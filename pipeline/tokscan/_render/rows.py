"""Prints values as JSON, and rows as a table, JSON or CSV."""

import csv
import datetime
import decimal
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from tokscan._render.escaping import csv_text, printable, visible_json

RowValues = Sequence[Any]

# A table's layout comes from its first rows, so that the rest can stream.
_MEASURED_ROWS = 1000


def print_rows(columns: Sequence[str], rows: Iterable[RowValues], output: str) -> None:
    """JSON and CSV stream, so any number of rows fits in memory."""
    printers = {"table": _print_table, "json": _print_json_rows, "csv": _print_csv}
    printers[output](columns, rows)


def print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.format(_json(value)))


def print_json_streams(head: Mapping[str, object], lists: Mapping[str, Iterable[list[Any]]]) -> None:
    """Print one object. The members after `head` are lists of any length, which come in batches."""
    import msgspec

    sys.stdout.write(msgspec.json.format(_json(head)).removesuffix("\n}"))
    for name, batches in lists.items():
        sys.stdout.write(f",\n  {_json(name)}: [")
        separator = ""
        for batch in filter(None, batches):
            entries = msgspec.json.format(_json(batch)).removeprefix("[").removesuffix("\n]")
            sys.stdout.write(separator + entries.replace("\n", "\n  "))
            separator = ","
        sys.stdout.write("\n  ]" if separator else "]")
    print("\n}")


def _json(value: object) -> str:
    import msgspec

    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    return visible_json(encoder.encode(value).decode())


def _print_json_rows(columns: Sequence[str], rows: Iterable[RowValues]) -> None:
    opened = False
    for row in rows:
        separator = ",\n" if opened else "[\n"
        record = dict(zip(columns, row, strict=True))
        sys.stdout.write(separator + _json(record))
        opened = True
    ending = "\n]" if opened else "[]"
    print(ending)


def _print_csv(columns: Sequence[str], rows: Iterable[RowValues]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    on_terminal = sys.stdout.isatty()
    writer.writerow(map(printable, columns) if on_terminal else columns)
    for row in rows:
        cells = [_csv_cell(value) for value in row]
        if on_terminal:
            cells = [printable(cell) for cell in cells]
        writer.writerow(cells)


def _csv_cell(value: object) -> str:
    if _is_number(value):
        return str(value)
    return csv_text(_text(value))


def _print_table(columns: Sequence[str], rows: Iterable[RowValues]) -> None:
    from rich.cells import cell_len

    remaining = iter(rows)
    measured = list(islice(remaining, _MEASURED_ROWS))
    header = _cells(columns)
    widths = [cell_len(title) for title in header]
    right_aligned = [False for _ in header]
    for row in measured:
        for index, cell in enumerate(_cells(row)):
            widths[index] = max(widths[index], cell_len(cell))
            if _is_number(row[index]):
                right_aligned[index] = True

    def print_line(cells: Sequence[str]) -> None:
        padded = []
        for cell, width, to_right in zip(cells, widths, right_aligned, strict=True):
            gap = " " * (width - cell_len(cell))
            if to_right:
                padded.append(gap + cell)
            else:
                padded.append(cell + gap)
        print("  ".join(padded).rstrip())

    print_line(header)
    print_line(["-" * width for width in widths])
    for row in chain(measured, remaining):
        print_line(_cells(row))


def _cells(row: RowValues) -> list[str]:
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
