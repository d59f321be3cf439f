"""The transformers releases to go with a range of tokenizers releases."""

from collections.abc import Sequence
from itertools import groupby

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tokscan._pin.ranges import PinRange
from tokscan._pin.tally import Tally
from tokscan._readers import REFERENCE
from tokscan._readers.transformers import TRANSFORMERS


class Companion(msgspec.Struct, frozen=True):
    requirement: str | None
    tested: list[str]
    """The stored releases that accept the range."""
    blocked: list[str]
    """Those of them that do not suit some repo."""
    proven: list[str]
    """Those of them that suit every repo."""


def companion_of(pinned: PinRange, tallies: Sequence[Tally], *, same_ids: bool) -> Companion:
    """What a release accepts is known beforehand. Whether it loads these repos, only a scan can show."""
    accepting = [each for each in tallies if each.published and _accepts(each, pinned)]
    blocked = [each.version for each in accepting if each.fails or (same_ids and each.differs)]
    proven = [each.version for each in accepting if each.version not in blocked and not each.untested]
    tested = [each.version for each in accepting]
    # Beside a release that fails, one that was not tried deserves no trust.
    span = (
        _newest_run(tested, proven)
        if blocked
        else sorted([*(pinned.transformers or ()), *proven], key=Version)
    )
    return Companion(_requirement(span), tested, blocked, proven)


def _accepts(release: Tally, pinned: PinRange) -> bool:
    tokenizers = SpecifierSet(pinned.requirement.removeprefix(REFERENCE.name))
    if release.tokenizers and release.tokenizers in tokenizers:
        return True
    if pinned.transformers is None:
        return False
    first, last = pinned.transformers
    series = Version(release.version).release[: len(Version(last).release)]
    return Version(first) <= Version(release.version) and series <= Version(last).release


def _newest_run(tested: list[str], proven: list[str]) -> list[str]:
    runs = [list(run) for is_proven, run in groupby(tested, proven.__contains__) if is_proven]
    return runs[-1] if runs else []


def _requirement(span: list[str]) -> str | None:
    if not span:
        return None
    if span[0] == span[-1]:
        return f"{TRANSFORMERS.name}=={span[0]}"
    return f"{TRANSFORMERS.name}>={span[0]},<={span[-1]}"
