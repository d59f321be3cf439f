"""`tokscan shrink`."""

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


@click.command("shrink")
@click.argument("target")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    default="tokscan-repro",
    show_default=True,
    help="Where to write the file, the text and the script.",
)
@click.option("--cause", metavar="ID", help="Which cause to keep, in a file that has several.")
@options.versions
@click.option(
    "--readers",
    type=options.LIST,
    default=(),
    help="Shrink a fault of this other reader, with each of its versions as NAME or NAME@VERSION.",
)
@options.texts
@click.option(
    "--max-time", type=options.DURATION, default="5m", show_default=True, help="When to stop cutting."
)
@options.limits
@options.python_download
@options.output_format("table", "json")
def command(
    target: str,
    out: Path,
    cause: str | None,
    versions: tuple[str, ...],
    readers: tuple[str, ...],
    texts: Path | None,
    max_time: float,
    max_file_size: int,
    timeout: float,
    max_memory: int,
    python_download: bool,
    output: str,
) -> None:
    """Cut a failing or diverging tokenizer down for a bug report.

    TARGET is a repo, a Hub URL, a folder or a file. Writes a minimal tokenizer.json and text that show
    the same cause in the real releases, and a script that holds both. With --texts, that text is a
    piece of one of your lines.

    tokenizers.js is held against the Rust library, and gets a script for Node. llama.cpp gets a small
    GGUF file and a shell script.

    Exits 3 if --max-time ends first; what is written then still shows the cause.
    """
    from tokscan._corpus import read_corpus
    from tokscan._readers.provision import Wanted
    from tokscan._shrink.destination import check_destination, write
    from tokscan._shrink.run import shrink
    from tokscan._shrink.shrinkers import shrinker_for

    shrinker = shrinker_for(readers)
    check_destination(shrinker, out)
    corpus = read_corpus(texts) if texts else None
    shrunk = shrink(
        target,
        Wanted(versions, readers=readers, python_download=python_download),
        cause=cause,
        corpus=corpus,
        seconds=max_time,
        limits=Limits(max_file_size, timeout, max_memory),
    )
    write(shrinker, shrunk.reproduction, out)
    if output == "json":
        print_json({"target": target} | _fields(shrunk) | {"out": str(out), "script": shrinker.script_name})
    else:
        print("\n".join(map(printable, _lines(shrunk, out, shrinker.advice(shrunk.reproduction, out)))))
    if not shrunk.finished:
        raise IncompleteError(
            "The time ran out, so the file is not minimal. Raise --max-time, or shrink it again."
        )
    if shrunk.verified is False:
        raise IncompleteError(
            f"When it was run, {shrinker.script_name} did not bear out the results above. "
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
    }


def _lines(shrunk: "Shrunk", out: Path, advice: list[str]) -> list[str]:
    small = shrunk.reproduction
    next_step, *details = advice
    verified = ", and ran the script: it shows the fault" if shrunk.verified else ""
    entangled = f" (no cut could take out {', '.join(small.entangled)})" if small.entangled else ""
    lines = [
        f"{shrunk.path}: {format_size(shrunk.original_size)} -> {format_size(small.example.size)}",
        f"  cause: {small.cause}{entangled}",
        f"  text: {small.example.text!r}",
        *(f"  {name}: {seen}" for name, seen in _observed(small).items()),
        f"Wrote {out}{verified}. {next_step}",
        *details,
    ]
    if shrunk.other_causes:
        lines.append(f"Other causes, for --cause: {', '.join(shrunk.other_causes)}")
    return lines


def _observed(small: "Reproduction") -> dict[str, str]:
    """By version, with the library's name where there are two."""
    is_mixed = len({result.library for result in small.results}) > 1
    return {str(each.id) if is_mixed else each.version: small.observed(each) for each in small.results}
