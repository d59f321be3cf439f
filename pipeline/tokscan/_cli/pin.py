import logging
from pathlib import Path
from typing import Any

import click

from tokscan._cli import options
from tokscan._cli.output import emit_batches
from tokscan._cli.selection import selection_of
from tokscan._render.rows import print_json_streams

log = logging.getLogger(__name__)


@click.command("pin")
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@options.store
@click.option(
    "--from",
    "origin",
    metavar="VERSION",
    help="The version of tokenizers in use. Another suits only if it gives the same ids and decoded text.",
)
@options.texts
@options.text_field
@options.selectors
@options.output_format("table", "json", "csv")
@click.pass_context
def command(
    ctx: click.Context,
    /,
    targets: tuple[str, ...],
    store: Path,
    origin: str | None,
    texts: Path | None,
    text_field: str | None,
    output: str,
    **selectors: Any,
) -> None:
    """Say which versions work for all of these repos, and which repos block the others.

    It reads the store, so scan the repos first. Without a target or selector, it covers every repo there.
    Exits 1 if no tested release suits all, and 3 if untested repos leave that open.
    """
    from tokscan._corpus import read_corpus
    from tokscan._pin import advise

    options.require_texts_for(ctx.params)
    if texts and not origin:
        raise click.UsageError("--texts compares with the version in use. Name it with --from VERSION.")
    corpus = read_corpus(texts, text_field, keep_chats=True) if texts else None
    advice = advise(store, selection_of(targets, **selectors), origin, corpus)
    if output == "json":
        print_json_streams(advice.summary(), advice.lists())
    elif output == "csv":
        emit_batches(advice.rows(), output, None)
    else:
        click.echo(advice.as_text())
    exit_code, reason = advice.judge()
    if reason:
        log.info("%s", reason)
    ctx.exit(exit_code)
