import logging
from pathlib import Path
from typing import Any

import click

from tokscan._cli import options
from tokscan._cli.output import emit_batches
from tokscan._cli.selection import public, selection_of

log = logging.getLogger(__name__)


@click.command("diff")
@click.argument("baseline")
@click.argument("candidate")
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@options.store
@click.option(
    "--library",
    type=options.ReaderName(),
    help="Whose versions these are.  [default: the library that has them in the store]",
)
@options.texts
@options.text_field
@options.examples
@click.option(
    "--fail-on",
    type=options.LIST,
    default="regressed,changed",
    help="Exit 1 on any of these: regressed, changed, fixed, still_broken, untested; or none.  "
    "[default: regressed,changed]",
)
@click.option(
    "--accept",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Causes that --fail-on lets pass, one id a line.",
)
@click.option("--max-untested", metavar="N|N%", help="Exit 3 if more repos than this are untested.")
@public
@options.selectors
@options.output_format("table", "markdown", "json", "csv")
@click.pass_context
def command(
    ctx: click.Context,
    /,
    baseline: str,
    candidate: str,
    targets: tuple[str, ...],
    store: Path,
    library: str | None,
    texts: Path | None,
    text_field: str | None,
    examples: int,
    fail_on: tuple[str, ...],
    accept: Path | None,
    max_untested: str | None,
    public: bool,
    output: str,
    **selectors: Any,
) -> None:
    """Show what changes between two versions, grouped by cause.

    It reads the store, so scan with both first. A version is a release, a series such as 0.22.x, latest, a
    build's LABEL, or LABEL=SOURCE, perhaps after READER@. The two may be of two readers, as in `diff 0.23.3
    tokenizers.js@0.2.0`. Exits 1 if --fail-on finds something, and otherwise 3 if nothing could be compared
    or too much is untested.
    """
    from tokscan._diff import Gate, compare, read_accepted

    options.require_texts_for(ctx.params)
    gate = Gate.parse(fail_on, max_untested)
    diff = compare(
        store,
        baseline,
        candidate,
        library=library,
        selection=selection_of(targets, **selectors),
        texts=texts,
        text_field=text_field,
        examples=examples,
        accepted=read_accepted(accept) if accept else (),
        public=public,
    )
    if output in ("json", "csv"):
        emit_batches(diff.rows(), output, None)
    elif output == "markdown":
        click.echo(diff.as_markdown())
    else:
        click.echo(diff.as_text())
    exit_code, reasons = gate.judge(diff)
    for reason in reasons:
        log.info("%s", reason)
    ctx.exit(exit_code)
