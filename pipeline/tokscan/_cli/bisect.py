"""`tokscan bisect`."""

from pathlib import Path

import click

from tokscan._cli import options
from tokscan._cli.output import print_json, print_rows
from tokscan._errors import IncompleteError
from tokscan._escaping import printable
from tokscan._settings import Limits

_COLUMNS = (
    "repo_id",
    "path",
    "library",
    "version",
    "previous",
    "untested",
    "change",
    "variant",
    "cause",
    "lines",
)


@click.command("bisect")
@click.argument("target")
@click.option(
    "--versions",
    type=options.LIST,
    default=(),
    help="Search only between the oldest and newest of these tokenizers versions.  [default: all]",
)
@click.option(
    "--transformers", type=options.LIST, default=(), help="Search between these transformers versions."
)
@options.texts
@click.option("--every-release", is_flag=True, help="Try every release, even between two that behave alike.")
@click.option("--any-difference", is_flag=True, help="Also count offsets, and text with rare characters.")
@options.limits
@options.python_download
@options.output_format()
@click.pass_context
def command(
    ctx: click.Context,
    target: str,
    versions: tuple[str, ...],
    transformers: tuple[str, ...],
    texts: Path | None,
    every_release: bool,
    any_difference: bool,
    max_file_size: int,
    timeout: float,
    max_memory: int,
    python_download: bool,
    output: str,
) -> None:
    """Find the releases at which a tokenizer's behaviour changed.

    TARGET is a repo, a Hub URL, a folder or a file. Each release at which it starts or stops working,
    or gives other output, is reported. A single version stands for the range from it to the latest.

    Exits 3 if a release that could not be tested leaves an answer inexact.
    """
    from tokscan._corpus import read_corpus
    from tokscan._reproduce.bisect import bisect
    from tokscan._reproduce.wording import describe

    if versions and transformers:
        raise click.UsageError("Give --versions or --transformers: one library is searched at a time.")
    histories = bisect(
        target,
        "transformers" if transformers else "tokenizers",
        transformers or versions,
        corpus=read_corpus(texts) if texts else None,
        every_release=every_release,
        any_difference=any_difference,
        limits=Limits(max_file_size, timeout, max_memory),
        python_download=python_download,
    )
    if output == "json":
        print_json({"target": target, "files": histories})
    elif output == "csv":
        rows = (
            (
                h.repo_id,
                h.path,
                h.library,
                b.version,
                b.previous,
                b.untested,
                c.change,
                c.variant,
                c.cause,
                c.lines,
            )
            for h in histories
            for b in h.boundaries
            for c in b.changes
        )
        print_rows(_COLUMNS, rows, output)
    else:
        several = len({history.repo_id for history in histories}) > 1
        blocks = ([history.repo_id] * several + list(describe(history)) for history in histories)
        print("\n\n".join("\n".join(map(printable, block)) for block in blocks))
    if not all(history.complete for history in histories):
        ctx.exit(IncompleteError.exit_code)
