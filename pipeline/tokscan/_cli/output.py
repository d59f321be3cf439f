"""Prints rows as a table, JSON or CSV."""

import csv
import datetime
import decimal
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokscan._errors import InputError
from tokscan._escaping import csv_text, printable

if TYPE_CHECKING:
    import pyarrow as pa

Row = Sequence[Any]
_TABLE_ROWS = 1000


def print_rows(columns: Sequence[str], rows: Iterable[Row], output: str) -> None:
    """JSON and CSV stream, so any number of rows fits in memory."""
    {"table": _print_table, "json": _print_json_rows, "csv": _print_csv}[output](columns, rows)


def emit_batches(batches: "pa.RecordBatchReader", output: str, out: Path | None) -> None:
    """Print a query's rows, or write them to `out`, which appears only once it is whole."""
    from tokscan._store.reader import sql_errors

    if out and output == "table" and out.suffix[1:] in ("json", "csv", "parquet"):
        output = out.suffix[1:]
    if out is None and output == "parquet":
        raise InputError("Parquet goes to a file. Name one with --out.")
    if out is None:
        with sql_errors():
            return _print_batches(batches, output)
    if not out.parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist. Create it, or change --out.")
    draft = out.with_name(f".{out.name}.tmp")
    try:
        with sql_errors():
            _write_batches(batches, output, draft)
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def _write_batches(batches: "pa.RecordBatchReader", output: str, path: Path) -> None:
    import pyarrow.parquet as pq

    if output == "parquet":
        with pq.ParquetWriter(path, batches.schema, compression="zstd") as parquet:
            for batch in batches:
                parquet.write_batch(batch)
    else:
        with path.open("w", encoding="utf-8", newline="") as file, redirect_stdout(file):
            _print_batches(batches, output)


def _print_batches(batches: "pa.RecordBatchReader", output: str) -> None:
    rows = (
        row for batch in batches for row in zip(*(each.to_pylist() for each in batch.columns), strict=True)
    )
    print_rows(_distinct(batches.schema.names), rows, output)


def _distinct(names: Sequence[str]) -> list[str]:
    """A join can repeat a column's name, and a JSON object would keep only one of the two."""
    return [f"{name}_{count}" if (count := names[:i].count(name)) else name for i, name in enumerate(names)]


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
