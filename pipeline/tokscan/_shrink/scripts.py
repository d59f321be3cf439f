"""What the scripts of all readers share."""

from collections.abc import Iterator

from tokscan._model.records import Result
from tokscan._render.escaping import printable
from tokscan._shrink.example import Reproduction

MARK = "Cut down by `tokscan shrink`."
"""In a script's first line, it marks the folder as one that may be written over."""
MAX_INLINE = 30_000
"""A larger file is read from beside the script, since a GitHub comment holds 65,536 characters."""
FILES_LINE = "# Files: "
"""Starts the comment in which a script names its files, if they are not always the same."""
_MAX_COMMENT = 500


def heading(reproduction: Reproduction, opener: str) -> Iterator[str]:
    """`opener` starts a comment."""
    # Python reads an encoding declaration from the first two lines, so nothing from the file goes there.
    yield f"{opener} {MARK}"
    yield opener
    yield comment(f"Cause: {reproduction.cause}", opener)
    if reproduction.entangled:
        yield comment(f"No cut could take out: {', '.join(reproduction.entangled)}", opener)
    for result in reproduction.results:
        yield comment(f"{result.id}: {reproduction.observed(result)}", opener)


def comment(text: str, opener: str) -> str:
    """One line with no backtick, so that it cannot end the code block that it is pasted into."""
    return f"{opener} " + printable(text[:_MAX_COMMENT]).replace("`", "'")


def python_literal(value: object) -> str:
    """One line with no backtick, so that it cannot end the code block that it is pasted into."""
    return repr(value).replace("`", r"\x60")


def pip_install(result: Result, *others: str) -> list[str]:
    """Return the command that installs the result's release. A build is the reporter's to install."""
    packages = [f"{result.library}=={result.release}", *others] if result.published else [*others]
    return [f"pip install {' '.join(packages)}"] if packages else []


def memory_limit(reproduction: Reproduction) -> Iterator[str]:
    """Yield the Python that caps a script's memory, if it needs that."""
    for result in reproduction.results:
        if result.limit_hit == "memory":
            yield "# Without a limit, this could take all of the machine's memory."
            yield f"resource.setrlimit(resource.RLIMIT_AS, ({result.max_memory}, {result.max_memory}))"
            return
