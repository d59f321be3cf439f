from pathlib import Path

import click

from tokscan._cli import options
from tokscan._cli.output import emit_batches


@click.command("sql")
@click.argument("query")
@options.store
@options.rows_output
def command(query: str, store: Path, output: str, out: Path | None) -> None:
    """Run one read-only SQL query over the store's views.

    QUERY is DuckDB SQL, or - to read it from standard input. `SHOW TABLES` lists the views, and
    `DESCRIBE files` the columns of one.
    """
    from tokscan._store import connect, run_select
    from tokscan._textfile import read_text

    connection = connect(store)
    emit_batches(run_select(connection, read_text("-") if query == "-" else query), output, out)
