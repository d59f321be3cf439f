"""Delta debugging."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

Items = TypeVar("Items", bound=Sequence[object])


def minimise(items: Items, holds: Callable[[Items], bool]) -> Items:
    """Drop ever smaller runs of items for as long as `holds` accepts what is left."""
    run_length = len(items)
    while run_length > 0:
        items = _drop_runs(items, run_length, holds)
        if run_length == 1:
            break
        run_length = math.ceil(min(run_length, len(items)) / 2)
    return items


def _drop_runs(items: Items, run_length: int, holds: Callable[[Items], bool]) -> Items:
    start = 0
    while start < len(items):
        rest: Items = items[:start] + items[start + run_length :]  # type: ignore[operator]
        if holds(rest):
            items = rest
        else:
            start += run_length
    return items
