import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tokscan._cli import options
from tokscan._errors import InputError
from tokscan._quantities import counted
from tokscan._render.rows import print_json
from tokscan._settings import Limits

if TYPE_CHECKING:
    from tokscan._fix.options import FixOptions
    from tokscan._fix.records import RepoFix
    from tokscan._jobs import Job


def _joined(
    _context: click.Context, _option: click.Parameter, lists: Sequence[Sequence[str]]
) -> tuple[str, ...]:
    return tuple(chain.from_iterable(lists))


def _repeatable(*names: str, metavar: str, help: str) -> Callable[[options.F], options.F]:
    """An option that takes a list with commas, and may be given several times."""
    return click.option(
        *names,
        type=options.LIST,
        multiple=True,
        callback=_joined,
        metavar=metavar,
        help=help,
    )


@click.command("fix")
@click.argument("targets", nargs=-1)
@_repeatable("--rule", "rules", metavar="RULE,...", help="Repair these findings, even if that changes ids.")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Write the changed files there.")
@click.option("--in-place", is_flag=True, help="Replace the local files that are named.")
@click.option("--open-prs/--no-open-prs", help="Show a plan, ask, and open pull requests.")
@click.option("--yes/--no-yes", "-y", help="Open them without asking.")
@click.option(
    "--max-prs", type=click.IntRange(0), default=10, metavar="N", help="In this run.  [default: 10]"
)
@click.option(
    "--max-per-owner", type=click.IntRange(0), default=1, metavar="N", help="Open at one time.  [default: 1]"
)
@_repeatable(
    "--allow", metavar="PATTERN,...", help="Only these: org, org/name, org/name-*, or a file of them."
)
@_repeatable("--deny", metavar="PATTERN,...", help="Never these. It beats --allow.")
@click.option("--where", metavar="SQL", help="A condition on the store's views, or a query for repo_id.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the store's N most downloaded repos.")
@click.option("--author", metavar="NAME", help="Only the store's repos of one user or organisation.")
@click.option(
    "--from-file", type=click.Path(path_type=Path), metavar="FILE", help="More targets, one a line."
)
@click.option(
    "--job", metavar="NAME_OR_FILE", help="Take options from a TOML file or a stock job. Flags win."
)
@options.base
@options.store
@options.archive
@options.versions
@options.transformers
@options.readers
@options.texts
@options.text_field
@options.limits
@options.python_download
@options.output_format("table", "json")
@click.pass_context
def command(ctx: click.Context, /, job: str | None, output: str, **_: Any) -> None:
    """Repair tokenizers, verify each repair in the real releases, and show the diff.

    A target is a file, a folder, org/name or a Hub URL. With none, the errors that the store holds are
    repaired, most downloaded first. Nothing changes without --out, --in-place or --open-prs. The repair
    of a config file is verified, and goes into a pull request, only with --transformers. Repairs
    for tokenizers.js need --readers tokenizers.js.
    """
    from tokscan._fix.display import as_json, as_text
    from tokscan._fix.run import fix
    from tokscan._jobs import load_job
    from tokscan._propose.run import propose

    values = _with_job(ctx, load_job(job)) if job else options.apply_job(ctx, {})
    options.require_texts_for(values)
    confirm = partial(_confirm, yes=values["yes"], err=output == "json")
    asked = _fix_options(values)
    results = propose(asked, confirm) if asked.open_prs else fix(asked)
    rows = []
    exit_code = 0
    unsaved = False
    try:
        for result in results:
            exit_code = max(exit_code, result.exit_code)
            unsaved |= bool(result.files and not result.written and not result.pull_request)
            if output == "json":
                rows.append(as_json(result))
            else:
                print(as_text(result), flush=True)
    except BaseException:
        # Pull requests that were opened before the error must still be reported.
        if rows:
            print_json(rows)
        # This logs one that the loop had not got to.
        results.close()
        raise
    if output == "json":
        print_json(rows)
    if unsaved:
        click.echo("Nothing was changed. --out DIR, --in-place or --open-prs applies the repairs.", err=True)
    ctx.exit(exit_code)


def _with_job(ctx: click.Context, job: "Job") -> dict[str, Any]:
    """A flag beats its own key only: one meant to narrow a run must not send pull requests further."""
    flags = ctx.params
    values = options.apply_job(ctx, job.options | job.fix)
    values["deny"] = (*job.fix.get("deny", ()), *flags["deny"])
    if flags["targets"] or flags["from_file"]:
        return values
    for name in ("top", "author", "where"):
        values[name] = job.options.get(name) if flags[name] is None else flags[name]
    values |= {name: job.options[name] for name in ("targets", "from_file") if name in job.options}
    if flags["where"] is None:
        values["condition"] = job.fix.get("where")
    return values


def _fix_options(values: dict[str, Any]) -> "FixOptions":
    from tokscan._fix.options import FixOptions
    from tokscan._store import Selection

    limits = Limits(values.pop("max_file_size"), values.pop("timeout"), values.pop("max_memory"))
    selection = Selection(top=values.pop("top"), author=values.pop("author"), where=values.pop("where"))
    rest = {name: value for name, value in values.items() if name not in ("job", "yes", "output")}
    return FixOptions(limits=limits, selection=selection, **rest)


def _confirm(plan: "Sequence[RepoFix]", account: str, *, yes: bool, err: bool) -> bool:
    from tokscan._propose.plan_text import plan_text

    click.echo(plan_text(plan, account) + "\n", err=err)
    if yes:
        return True
    click.echo(f"Open {counted(len(plan), 'pull request')}? [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not (answer and sys.stdin.isatty()):
        click.echo(err=True)
    if not answer:
        raise InputError("There was no answer, so the plan was not carried out. In a schedule, add --yes.")
    return answer.strip().lower() in ("y", "yes")
