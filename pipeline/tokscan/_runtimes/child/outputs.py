"""Keeps what a probe records small. The server offers this module to every probe script."""

from __future__ import annotations

import zlib
from typing import Any, Callable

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


def outcomes_of(**trials: Callable[[], bool]) -> dict[str, bool]:
    """Run them in order. One that raises has failed."""
    outcomes = {}
    for name, trial in trials.items():
        try:
            outcomes[name] = trial()
        except BaseException:  # A Rust panic is no Exception.
            outcomes[name] = False
    return outcomes
