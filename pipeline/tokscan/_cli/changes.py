import logging
from pathlib import Path
from typing import Any

import click

from tokscan._cli import options
from tokscan._cli.output import emit_batches
from tokscan._cli.selection import public, selection_of

log = logging.getLogger(__name__)


@click.command("changes")
@options.store
@click.option(
    "--since",
    metavar="WHEN",
    help="A run's id, a date or time in UTC, or an age such as 7d.  [default: the run before the last]",
)
@click.option(
    "--fail-on",
    type=options.LIST,
    default="broken",
    help="Exit 1 on any of these: broken, deleted, replaced, changed, uncompared; or none.  "
    "[default: broken]",
)
@click.option(
    "--threshold",
    type=click.IntRange(min=0),
    metavar="N",
    help="Exit 1 only if the repos that --fail-on finds have more than N downloads together.",
)
@public
@options.selectors
@options.output_format("table", "markdown", "json", "csv")
@click.pass_context
def command(
    ctx: click.Context,
    /,
    store: Path,
    since: str | None,
    fail_on: tuple[str, ...],
    threshold: int | None,
    public: bool,
    output: str,
    **selectors: Any,
) -> None:
    """Show what has broken, vanished or silently changed since an earlier run.

    It lists the tokenizers, configs, templates and GGUF files that are newly broken; tokenizers that were
    deleted, or replaced so that a text gets other ids; output that a new release has changed; and changes
    that could not be compared. Exits 1 if --fail-on finds something. `tokscan query changes` also
    lists what was fixed and added.
    """
    from tokscan._diff.changes import ALERTS, find_changes
    from tokscan._diff.gate import parse_fail_on

    guarded = parse_fail_on(fail_on, ALERTS)
    changes = find_changes(store, since, selection=selection_of((), **selectors), public=public)
    if output in ("json", "csv"):
        emit_batches(changes.rows(), output, None)
    elif output == "markdown":
        click.echo(changes.as_markdown())
    else:
        click.echo(changes.as_text())
    alarm = changes.alarm(threshold, guarded)
    if alarm:
        log.info("%s", alarm)
        ctx.exit(1)
