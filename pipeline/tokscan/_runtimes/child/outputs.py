"""Keeps what a probe records small. The server offers this module to every probe script."""

from __future__ import annotations

import zlib
from typing import Any, Callable, NamedTuple

# Longer output is cut and ends in a checksum of the whole: padding can make it any size.
KEPT = 400


def checksum(value: object) -> int:
    """Never 0, which stands for a line that raised."""
    # `ascii`, unlike `repr`, does not depend on the interpreter's Unicode tables.
    return zlib.crc32(ascii(value).encode()) or 1


def bounded(numbers: list[Any]) -> list[Any]:
    """A negative last item is the checksum."""
    if len(numbers) <= KEPT:
        return numbers
    return [*numbers[:KEPT], -checksum(numbers)]


def bounded_text(text: str) -> str:
    if len(text) <= 4 * KEPT:
        return text
    return f"{text[: 4 * KEPT]}…{checksum(text):08x}"


class LineOutput(NamedTuple):
    ids: list[Any]
    decoded: str | None
    summed: object
    """What its checksum is taken of. Stores hold such checksums, so a reader never changes this."""


def answer_lines(request: dict[str, Any], run: Callable[[str, bool], LineOutput]) -> list[Any]:
    """Answer `{"lines": [...], "rendered": [positions]}`. `run` is told whether to add special tokens."""
    rendered = set(request.get("rendered", ()))
    answers = []
    for index, line in enumerate(request["lines"]):
        try:
            output = run(line, index not in rendered)
        except MemoryError:
            raise
        except BaseException:  # A Rust panic is no Exception.
            output = None
        answers.append(line_answer(output, request))
    return answers


def line_answer(output: LineOutput | None, request: dict[str, Any]) -> object:
    """Its checksum and its number of tokens, or with `"whole": true`, its ids and decoded text."""
    if request.get("whole"):
        return output and {"ids": output.ids, "decoded": output.decoded}
    return [checksum(output.summed), len(output.ids)] if output else [0, 0]


def outcomes_of(**trials: Callable[[], bool]) -> dict[str, bool]:
    """Run them in order. One that raises has failed."""
    outcomes = {}
    for name, trial in trials.items():
        try:
            outcomes[name] = trial()
        except BaseException:  # A Rust panic is no Exception.
            outcomes[name] = False
    return outcomes
