"""From the versions that suit to requirements that promise no more than is known."""

from collections.abc import Collection, Sequence

import msgspec

from tokscan._model.versions import Newest
from tokscan._pin.fleet import Fleet
from tokscan._pin.obstacles import Contender
from tokscan._readers import REFERENCE
from tokscan._readers.transformers.acceptance import releases_accepting
from tokscan._rules.engine.pin import short_release
from tokscan._rules.rule import leads_to


class PinRange(msgspec.Struct, frozen=True):
    requirement: str
    versions: list[str]
    """The tested releases in it."""
    transformers: tuple[str, str] | None
    """The first and last known transformers releases that accept some of it."""


def releases_among(contenders: Sequence[Contender]) -> list[Contender]:
    """No build can be required, and pip takes a pre-release only where nothing else will do."""
    published = [each for each in contenders if each.published]
    return [each for each in published if Newest().admits(each.version)] or published


def ranges_of(fleet: Fleet, suiting: Collection[str], blocked: Collection[str]) -> list[PinRange]:
    """Return each run of suiting releases between blocked ones, the best first.

    The best holds the origin, or else is the longest, as in `check`, and the newest of those.
    """
    decided = [each for each in releases_among(fleet.contenders) if each.version in {*suiting, *blocked}]
    walls = [index for index, each in enumerate(decided) if each.version in blocked]
    ranges = []
    for below, above in zip([-1, *walls], [*walls, len(decided)], strict=True):
        run = decided[below + 1 : above]
        if run:
            since = _edge(fleet, decided[below], run[0]) if below >= 0 else None
            until = _edge(fleet, decided[above], run[-1]) if above < len(decided) else None
            ranges.append(_range([each.version for each in run], since, until))

    def merit(pinned: PinRange) -> tuple[bool, int, int]:
        holds_origin = fleet.origin is not None and fleet.origin.version in pinned.versions
        return holds_origin, len(pinned.versions), ranges.index(pinned)

    return sorted(ranges, key=merit, reverse=True)


def _edge(fleet: Fleet, outside: Contender, inside: Contender) -> str | None:
    """Return how far towards `outside` the rules vouch for every file that has an obstacle there."""
    if fleet.has_own_text:
        return None  # No rule knows what an untested release makes of it.
    releases = releases_among(fleet.contenders)
    if abs(releases.index(outside) - releases.index(inside)) > 1:
        return None  # Some repo is untested on a release on the way.
    known_inside = dict(fleet.obstacles(inside))
    edges = []
    for example, obstacle in fleet.obstacles(outside):
        if example in known_inside:
            continue  # It is untested on both, and the range is marked as provisional.
        edge = fleet.representatives[example].edge(outside, inside, obstacle.cause)
        if edge is None:
            return None
        edges.append(edge)
    nearest = max if leads_to(outside.version) < leads_to(inside.version) else min
    return nearest(edges, key=leads_to, default=None)


def _range(versions: list[str], since: str | None, until: str | None) -> PinRange:
    """Both ends are closed: a release that was never tested may be the one that breaks."""
    low = since or versions[0]
    high = versions[-1]
    upper = f"<{short_release(until)}" if until else f"<={high}"
    bounds = f"=={high}" if low == high and not until else f">={short_release(low)},{upper}"
    return PinRange(REFERENCE.name + bounds, versions, releases_accepting(leads_to(low), leads_to(high)))
