from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from tokscan._cli import options
from tokscan._errors import IncompleteError
from tokscan._quantities import counted
from tokscan._render.escaping import log_line
from tokscan._render.rows import print_rows
from tokscan._settings import Limits

if TYPE_CHECKING:
    from tokscan._propose.aftercare import Review

_TABLE_COLUMNS = ["repo_id", "state", "stale", "opted_out", "opened_at", "rules", "url", "closed_by"]


@click.command("prs")
@options.store
@click.option(
    "--refresh/--no-refresh", default=True, help="Whether to ask the Hub first.  [default: refresh]"
)
@click.option(
    "--close-stale", is_flag=True, help="Close this account's pull requests whose faults are gone from main."
)
@options.versions
@options.transformers
@options.readers
@options.limits
@options.python_download
@options.output_format()
@click.pass_context
def command(
    ctx: click.Context, /, store: Path, refresh: bool, close_stale: bool, output: str, **check: Any
) -> None:
    """Refresh and list the pull requests that tokscan has opened.

    A stale one is open, and a later commit has changed one of its files. --close-stale tests the main
    branch in the releases and under the limits named here, and says why it leaves one open. Exits 3 if
    some could not be refreshed, checked or closed.
    """
    from tokscan._propose.run import refresh_pull_requests

    _require_consistent(ctx, check)
    problems: list[str] = []
    undecided = 0
    if close_stale:
        problems, undecided = _close_stale(store, check)
    elif refresh:
        problems = refresh_pull_requests(store)
    _print_ledger(store, output)
    if problems:
        raise IncompleteError(f"The rows of {counted(len(problems), 'repo')} are not fresh. {problems[0]}")
    if undecided:
        raise IncompleteError(
            f"{counted(undecided, 'pull request')} could not be checked or closed. The lines above say why."
        )


def _require_consistent(ctx: click.Context, check: Iterable[str]) -> None:
    if ctx.params["close_stale"]:
        if not ctx.params["refresh"]:
            raise click.UsageError("--close-stale must ask the Hub. Drop --no-refresh.", ctx)
        return
    for name in check:
        if ctx.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} goes with --close-stale.", ctx)


def _close_stale(store: Path, check: dict[str, Any]) -> tuple[list[str], int]:
    """Return why some rows could not be refreshed, and how many pull requests are undecided."""
    from tokscan._propose.run import close_stale_pull_requests
    from tokscan._readers.provision import Wanted

    wanted = Wanted(check["versions"], check["transformers"], check["readers"], check["python_download"])
    limits = Limits(check["max_file_size"], check["timeout"], check["max_memory"])
    counts: Counter[str] = Counter()

    def tell(review: "Review") -> None:
        counts[review.status] += 1
        if review.status != "untouched":
            verb = "Closed" if review.status == "closed" else "Did not close"
            click.echo(log_line(f"{verb} {review.url}: {review.reason}"), err=True)

    problems = close_stale_pull_requests(store, wanted, limits, tell)
    summary = f"Closed {counts['closed']:,} of {counted(counts.total(), 'open pull request')} in the ledger."
    if counts["untouched"]:
        summary += f" The files of {counts['untouched']:,} have not changed."
    click.echo(summary, err=True)
    return problems, counts["undecided"]


def _print_ledger(store: Path, output: str) -> None:
    from tokscan._propose.run import list_pull_requests

    columns, rows = list_pull_requests(store)
    if output == "table":
        columns = _TABLE_COLUMNS
    values = []
    for row in rows:
        values.append([row[name] for name in columns])
    print_rows(columns, values, output)
