"""Delta debugging."""

from collections.abc import Callable, Sequence
from typing import TypeVar

S = TypeVar("S", bound=Sequence[object])


def minimise(items: S, holds: Callable[[S], bool]) -> S:
    """Drop ever smaller runs of items for as long as `holds` accepts what is left."""
    size = len(items)
    while size:
        start = 0
        while start < len(items):
            rest: S = items[:start] + items[start + size :]  # type: ignore[operator]
            if holds(rest):
                items = rest
            else:
                start += size
        size = 0 if size == 1 else (min(size, len(items)) + 1) // 2
    return items
