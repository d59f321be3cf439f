"""`tokscan shrink`."""

import logging
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tokscan._cli import options
from tokscan._errors import IncompleteError
from tokscan._quantities import format_size
from tokscan._render.escaping import printable
from tokscan._render.rows import print_json
from tokscan._settings import Limits

if TYPE_CHECKING:
    from tokscan._shrink.example import Reproduction
    from tokscan._shrink.run import Shrunk

log = logging.getLogger(__name__)


@click.command("shrink")
@click.argument("target")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    default="tokscan-repro",
    show_default=True,
    help="Where to write the files, the script and issue.md.",
)
@click.option("--cause", metavar="ID", help="Which cause to keep, in a file that has several.")
@options.versions
@click.option(
    "--transformers",
    type=options.LIST,
    default=(),
    help="Shrink a fault of AutoTokenizer in these transformers versions, each with its own tokenizers.",
)
@click.option(
    "--readers",
    type=options.LIST,
    default=(),
    help="Shrink a fault of this other reader, with each of its versions as NAME or NAME@VERSION.",
)
@options.texts
@options.text_field
@click.option(
    "--max-time", type=options.DURATION, default="5m", show_default=True, help="When to stop cutting."
)
@options.limits
@options.python_download
@options.output_format("table", "json")
@click.pass_context
def command(
    ctx: click.Context,
    target: str,
    out: Path,
    cause: str | None,
    versions: tuple[str, ...],
    transformers: tuple[str, ...],
    readers: tuple[str, ...],
    texts: Path | None,
    text_field: str | None,
    max_time: float,
    max_file_size: int,
    timeout: float,
    max_memory: int,
    python_download: bool,
    output: str,
) -> None:
    """Cut a failing or diverging tokenizer down for a bug report.

    TARGET is a repo, a Hub URL, a folder or a file. Writes minimal files and a text that show the same
    cause in the real releases, a script that holds them, and an issue.md to paste. With --texts, that
    text is a piece of one of your lines.

    transformers is held against its other releases and against tokenizer.json alone. tokenizers.js is
    held against the Rust library, and gets a script for Node. llama.cpp gets a small GGUF file and a
    shell script.

    Exits 3 if --max-time ends first; what is written then still shows the cause.
    """
    from tokscan._corpus import read_corpus
    from tokscan._readers.provision import Wanted
    from tokscan._shrink.destination import ISSUE, check_destination, write
    from tokscan._shrink.run import shrink
    from tokscan._shrink.shrinkers import shrinkers_for

    options.require_texts_for(ctx.params)
    wanted = Wanted(versions, transformers, readers, python_download)
    for shrinker in shrinkers_for(wanted):
        check_destination(shrinker, out)
    corpus = read_corpus(texts, text_field) if texts else None
    limits = Limits(max_file_size, timeout, max_memory)
    shrunk = shrink(target, wanted, cause=cause, corpus=corpus, seconds=max_time, limits=limits)
    write(shrunk.shrinker, shrunk.reproduction, out, shrunk.issue.text)
    script = shrunk.shrinker.script_name
    if output == "json":
        print_json({"target": target} | _fields(shrunk) | {"out": str(out), "script": script, "issue": ISSUE})
    else:
        print("\n".join(map(printable, _lines(shrunk, out, out / ISSUE))))
    for caution in _cautions(shrunk):
        log.warning(printable(caution))
    if not shrunk.finished:
        raise IncompleteError(
            "The time ran out, so the file is not minimal. Raise --max-time, or shrink it again."
        )
    if shrunk.verified is False:
        raise IncompleteError(
            f"When it was run, {script} did not bear out the results above. "
            "Run it yourself before you report it."
        )


def _fields(shrunk: "Shrunk") -> dict[str, object]:
    small = shrunk.reproduction
    return {
        "path": shrunk.path,
        "library": small.faulty.library,
        "original_size": shrunk.original_size,
        "size": small.example.size,
        "finished": shrunk.finished,
        "verified": shrunk.verified,
        "cause": small.cause,
        "kind": small.kind,
        "entangled": small.entangled,
        "other_causes": shrunk.other_causes,
        "text": small.example.text,
        "observed": _observed(small),
        "fault": shrunk.fault,
        "line": small.line,
        "attachments": shrunk.issue.attachments,
    }


def _lines(shrunk: "Shrunk", out: Path, issue: Path) -> Iterator[str]:
    small = shrunk.reproduction
    shrinker = shrunk.shrinker
    entangled = f" (no cut could take out {', '.join(small.entangled)})" if small.entangled else ""
    yield f"{shrunk.path}: {format_size(shrunk.original_size)} -> {format_size(small.example.size)}"
    yield f"  cause: {small.cause}{entangled}"
    yield f"  text: {small.example.text!r}"
    yield from (f"  {name}: {seen}" for name, seen in _observed(small).items())
    yield f"Wrote {out}{', and ran the script: it shows the fault' if shrunk.verified else ''}."
    yield f"To run it: {' && '.join([f'cd {shlex.quote(str(out))}', *shrinker.commands(small)])}"
    if shrunk.fault == "file":
        yield f"The files are at fault, not {small.faulty.library}. {issue} is for the model's owner."
    else:
        yield f"Paste {issue}, whose first line is the title, at {shrinker.where_to_report(small)}"
    yield from shrinker.advice(small)
    if shrunk.issue.attachments:
        yield f"Attach a zip file with {', '.join(shrunk.issue.attachments)}."
    if shrunk.issue.mended_in and shrunk.fault != "file":
        yield f"{shrunk.issue.mended_in} is not affected, so it may be mended already."
    if shrunk.other_causes:
        yield f"Other causes, for --cause: {', '.join(shrunk.other_causes)}"


def _cautions(shrunk: "Shrunk") -> Iterator[str]:
    if line := shrunk.reproduction.line:
        yield f"The output holds a piece of line {line} of your text. Read it before you paste it."
    if names := shrunk.issue.revealing:
        yield f"Edit {', '.join(names)} before you attach it: it holds a local path, token or private name."


def _observed(small: "Reproduction") -> dict[str, str]:
    """By version, with the library's name where the version alone could mislead."""
    is_mixed = len({each.library for each in small.results}) > 1 or small.faulty.variant == "slow"
    return {str(each.id) if is_mixed else each.version: small.observed(each) for each in small.results}
