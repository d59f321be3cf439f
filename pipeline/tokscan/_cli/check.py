from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tokscan._cli import options
from tokscan._cli.output import print_error
from tokscan._errors import IncompleteError, InputError
from tokscan._render.rows import print_json, print_rows
from tokscan._settings import FAIL_ON, Limits

if TYPE_CHECKING:
    from tokscan._check import CheckReport

_FAILED = 1
# A wrong command is mended first. A fault that was found counts for more than one that may be hidden.
_EXIT_CODES_BY_RANK = (InputError.exit_code, _FAILED, IncompleteError.exit_code, 0)


@click.command("check")
@click.argument("targets", metavar="TARGET...", nargs=-1)
@options.base
@options.versions
@options.transformers
@options.readers
@options.texts
@options.text_field
@options.examples
@options.round_trip
@click.option(
    "--require",
    metavar="RANGE",
    help='Make it an error if a tested version in this range does not work, such as ">=0.19".',
)
@click.option(
    "--fail-on",
    type=click.Choice(FAIL_ON),
    default=FAIL_ON[0],
    show_default=True,
    help="Exit 1 on a finding of this severity, or a graver one.",
)
@click.option(
    "--ignore",
    type=options.LIST,
    metavar="RULE,...",
    multiple=True,
    help="Leave out the findings of these rules, besides those that pyproject.toml names.",
)
@click.option(
    "--changed",
    is_flag=True,
    help="The targets are changed files, as a commit hook gets them: check the folder of each once, "
    "and pass over those that belong to no tokenizer.",
)
@click.option("--no-config", is_flag=True, help="Do not read [tool.tokscan] from pyproject.toml.")
@options.output_format("table", "json", "csv", "github")
@options.limits
@options.python_download
@click.pass_context
def command(ctx: click.Context, /, targets: tuple[str, ...], changed: bool, output: str, **_: Any) -> None:
    """Say which versions load a tokenizer, what is wrong with it, and what to pin.

    Each TARGET is a repo (org/name or org/name@revision), a Hub URL, a folder or a file. Needs no store.

    Exits 2 if a target is wrong, else 1 on a finding that --fail-on covers, else 3 if a file could not be
    tested.
    """
    from tokscan._check import check_each
    from tokscan._check.policy import CheckPolicy
    from tokscan._readers.provision import Wanted

    # `git diff --name-only` may name nothing, which is no fault.
    if not targets and not changed:
        raise click.MissingParameter(ctx=ctx, param_hint="'TARGET...'", param_type="argument")
    given = _with_project_options(ctx)
    options.require_texts_for(given)
    if given["examples"] and output not in ("table", "json"):
        raise click.UsageError(f"--format {output} holds findings only. For --examples, use table or json.")
    reports = check_each(
        targets,
        Wanted(given["versions"], given["transformers"], given["readers"], given["python_download"]),
        changed=changed,
        base=given["base"],
        texts=given["texts"],
        text_field=given["text_field"],
        examples=given["examples"],
        round_trip=given["round_trip"],
        require=given["require"],
        policy=CheckPolicy.parse(given["fail_on"], given["ignore"]),
        limits=Limits(given["max_file_size"], given["timeout"], given["max_memory"]),
    )
    # How many folders some changed files lie in is not known beforehand, so they always give an array.
    several = changed or len(targets) > 1
    if several or output == "github" or not reports[0].error:
        _print(reports, output, several)
    ctx.exit(_conclude(reports, several))


def _with_project_options(ctx: click.Context) -> dict[str, Any]:
    from tokscan._cli.pyproject import project_options

    project = {} if ctx.params["no_config"] else project_options(Path.cwd())
    ignore = [*project.get("ignore", ()), *chain.from_iterable(ctx.params["ignore"])]
    return options.with_defaults(ctx, project) | {"ignore": ignore}


def _print(reports: Sequence["CheckReport"], output: str, several: bool) -> None:
    from tokscan._check.annotations import annotations
    from tokscan._check.report import COLUMNS, without_repeats
    from tokscan._check.text import render_each

    if output == "json":
        objects = [report.as_json() for report in reports]
        print_json(objects if several else objects[0])
    elif output == "csv":
        print_rows(COLUMNS, chain.from_iterable(each.rows() for each in without_repeats(reports)), output)
    elif not reports:
        click.echo("No tokenizer's files have changed.")
    elif output == "github":
        click.echo("\n".join(annotations(reports)))
    else:
        click.echo(render_each(reports))


def _conclude(reports: Sequence["CheckReport"], several: bool) -> int:
    """Say what was not tested, and return the exit code."""
    codes = {0}
    for report in reports:
        shortfall = report.shortfall
        if report.failed:
            codes.add(_FAILED)
        elif shortfall:
            codes.add(shortfall.exit_code)
            needs_a_name = several and report.target not in str(shortfall)
            print_error(f"{report.target}: {shortfall}" if needs_a_name else str(shortfall))
    return min(codes, key=_EXIT_CODES_BY_RANK.index)
