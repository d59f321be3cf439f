"""`tokscan bisect`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tokscan._cli import options
from tokscan._errors import IncompleteError
from tokscan._render.escaping import printable
from tokscan._render.rows import print_json, print_rows
from tokscan._settings import Limits

if TYPE_CHECKING:
    from tokscan._bisect.records import History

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
@click.option(
    "--readers",
    type=options.LIST,
    default=(),
    help="Search between these versions of another reader, each as NAME or NAME@VERSION.",
)
@options.texts
@options.text_field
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
    readers: tuple[str, ...],
    texts: Path | None,
    text_field: str | None,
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
    Builds of llama.cpp are compared in the order in which they are named.

    Exits 3 if a release that could not be tested leaves an answer inexact.
    """
    from tokscan._bisect.run import bisect
    from tokscan._corpus import read_corpus
    from tokscan._readers import REFERENCE
    from tokscan._readers.provision import further_readers
    from tokscan._readers.transformers import TRANSFORMERS

    options.require_texts_for(ctx.params)
    asked = [(REFERENCE, versions), (TRANSFORMERS, transformers), *further_readers(readers).items()]
    named = [(reader, names) for reader, names in asked if names]
    if len(named) > 1:
        raise click.UsageError(
            "Give --versions, --transformers or one reader in --readers: one library is searched at a time."
        )
    reader, names = named[0] if named else asked[0]
    corpus = read_corpus(texts, text_field) if texts else None
    histories = bisect(
        target,
        reader,
        names,
        corpus=corpus,
        every_release=every_release,
        any_difference=any_difference,
        limits=Limits(max_file_size, timeout, max_memory),
        python_download=python_download,
    )
    if output == "json":
        print_json({"target": target, "files": histories})
    elif output == "csv":
        print_rows(_COLUMNS, _rows(histories), output)
    else:
        _print_histories(histories)
    if not all(history.complete for history in histories):
        ctx.exit(IncompleteError.exit_code)


def _rows(histories: "list[History]") -> Iterator[tuple[object, ...]]:
    for history in histories:
        for boundary in history.boundaries:
            file = history.repo_id, history.path, history.library
            place = boundary.version, boundary.previous, boundary.untested
            for change in boundary.changes:
                yield *file, *place, change.change, change.variant, change.cause, change.lines


def _print_histories(histories: "list[History]") -> None:
    from tokscan._bisect.wording import describe

    several = len({history.repo_id for history in histories}) > 1
    blocks = []
    for history in histories:
        heading = [history.repo_id] if several else []
        blocks.append("\n".join(map(printable, [*heading, *describe(history)])))
    print("\n\n".join(blocks))
