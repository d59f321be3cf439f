from pathlib import Path

import click

from tokscan._cli import options
from tokscan._cli.output import choose_format, emit_batches


@click.command("sql")
@click.argument("query")
@options.store
@options.rows_output
@click.pass_context
def command(ctx: click.Context, query: str, store: Path, output: str, out: Path | None) -> None:
    """Run one read-only SQL query over the store's views.

    QUERY is DuckDB SQL, or - to read it from standard input. `SHOW TABLES` lists the views, and
    `DESCRIBE files` the columns of one.
    """
    from tokscan._store import connect, run_select
    from tokscan._store.unrecorded import topics_of_sql, warn_of_the_unrecorded
    from tokscan._textfile import read_text

    output = choose_format(ctx, output, out)
    connection = connect(store)
    if query == "-":
        query = read_text("-")
    emit_batches(run_select(connection, query), output, out)
    # After the rows, so that a query with a mistake gets only its error.
    warn_of_the_unrecorded(connection, topics_of_sql(query))
