import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tokscan._cli import options
from tokscan._cli.output import choose_format, emit_batches
from tokscan._cli.selection import selection_of

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger(__name__)

_TABLE_ROWS = 100


@click.command("query")
@click.argument("name", required=False)
@click.argument("parameters", nargs=-1, metavar="[KEY=VALUE]...")
@options.store
@options.selectors
@options.rows_output
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Print only the first N rows; 0 is all.  [default: {_TABLE_ROWS} for a table, else all]",
)
@click.option("--show", is_flag=True, help="Print the query's description and SQL, and do not run it.")
@click.pass_context
def command(
    ctx: click.Context,
    /,
    name: str | None,
    parameters: tuple[str, ...],
    store: Path,
    output: str,
    out: Path | None,
    limit: int | None,
    show: bool,
    **selectors: Any,
) -> None:
    """Run a stock query, or without NAME, list them.

    For example: tokscan query affected version=1.0.0
    """
    from tokscan._store import connect
    from tokscan._store.narrowing import narrow
    from tokscan._store.queries import run_query, stock_query
    from tokscan._store.unrecorded import topics_of_query, warn_of_the_unrecorded

    if name is None:
        emit_batches(_catalogue(), choose_format(ctx, output, out), out)
        return
    query = stock_query(name)
    if show:
        click.echo(query.sql, nl=False)
        return
    output = choose_format(ctx, output, out, default=query.output)
    if limit is None and output == "table" and out is None:
        limit = _TABLE_ROWS
    connection = connect(store)
    narrow(connection, selection_of((), **selectors))
    arguments = _parse_parameters(parameters)
    rows = run_query(connection, name, arguments)
    if limit:
        rows = _first(rows, limit)
    emit_batches(rows, output, out)
    warn_of_the_unrecorded(connection, topics_of_query(connection, query.name, query.bind(arguments)))


def _catalogue() -> "pa.RecordBatchReader":
    import pyarrow as pa

    from tokscan._store.queries import stock_queries

    rows = []
    for query in stock_queries().values():
        parameters = [parameter.name for parameter in query.parameters]
        rows.append({"name": query.name, "question": query.question, "parameters": parameters})
    return pa.Table.from_pylist(rows).to_reader()


def _parse_parameters(texts: tuple[str, ...]) -> dict[str, str]:
    parameters = {}
    for text in texts:
        key, _, value = text.partition("=")
        if not key or not value:
            raise click.UsageError(f"Write the parameter {text!r} as KEY=VALUE, such as version=1.0.0.")
        parameters[key.strip()] = value
    return parameters


def _first(rows: "pa.RecordBatchReader", limit: int) -> "pa.RecordBatchReader":
    import pyarrow as pa

    def batches() -> Iterator[pa.RecordBatch]:
        left = limit
        for batch in rows:
            yield batch.slice(0, left)
            left -= len(batch)
            if left < 0:
                log.info("There are more than these %s rows. --limit 0 prints all.", f"{limit:,}")
                return

    return pa.RecordBatchReader.from_batches(rows.schema, batches())
