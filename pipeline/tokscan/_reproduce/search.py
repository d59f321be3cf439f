"""Chooses which releases to try next. Pure, so that it can be tested on any history."""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise


def next_releases(
    releases: Sequence[str],
    tested: Collection[str],
    untestable: Collection[str],
    differ: Callable[[str, str], bool],
) -> list[str]:
    """Return the two ends, then the middle of each gap whose sides differ, and at last nothing.

    A gap whose sides behave alike is taken to hold no change.
    """
    usable = [release for release in releases if release not in untestable]
    if ends := [release for release in dict.fromkeys(usable[:1] + usable[-1:]) if release not in tested]:
        return ends
    known = [index for index, release in enumerate(usable) if release in tested]
    return [
        usable[(low + high) // 2]
        for low, high in pairwise(known)
        if high - low > 1 and differ(usable[low], usable[high])
    ]
