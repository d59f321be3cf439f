"""The versions that a search ranges over."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokscan._errors import InputError
from tokscan._model.runtime import Runtime
from tokscan._model.unit import UnitKind
from tokscan._model.versions import Build, Newest
from tokscan._readers import REFERENCE
from tokscan._readers.provision import provide, provide_all, provide_as_named, published_release
from tokscan._readers.reader import Reader
from tokscan._rules.rule import BEFORE_REWRITE
from tokscan._settings import DEFAULT_VERSIONS


@dataclass(frozen=True)
class Lineup:
    reader: Reader
    versions: tuple[str, ...]
    """Releases, oldest first, then the labels of the builds."""
    start: tuple[str, ...]
    """Those to try whatever the others show."""
    builds: tuple[Runtime, ...]
    yardsticks: tuple[Runtime, ...] = ()
    """What the reader is held against, so that a change gets its cause. These are not searched."""


def line_up(reader: Reader, texts: Sequence[str], *, python_download: bool) -> Lineup:
    """Range from the oldest release named to the newest. A single one, or a build, ranges to the latest."""
    if reader.program:
        return _builds_alone(reader, texts)
    named = set()
    sources = []
    wants_latest = False
    for text in texts:
        name = reader.parse_version(text)
        if isinstance(name, Build):
            sources.append(text)
        elif name == Newest():
            wants_latest = True
        else:
            named.add(published_release(reader, name))
    builds = provide_all(reader, sources, python_download=python_download)
    published = _published(reader, named)
    # The list leaves out yanked releases and pre-releases, but they can be asked for by name.
    provide_all(reader, sorted(named.difference(published)), python_download=python_download)
    if wants_latest or builds or len(named) < 2:
        named.add(published[-1])
    if not texts:
        named |= {published[0], *set(reader.landmarks).intersection(published)}
    if len(named) < 2 and not builds:
        named.add(published[0])
    labels = [build.version for build in builds]
    if len(named) + len(labels) < 2:
        raise InputError(
            f"The package index has only one release of {reader.name}. Check your index settings."
        )
    known = sorted(named.union(published), key=reader.sort_key)
    start = [release for release in known if release in named]
    between = known[known.index(start[0]) : known.index(start[-1]) + 1]
    yardsticks = _yardsticks(reader, python_download=python_download)
    return Lineup(reader, (*between, *labels), (*start, *labels), tuple(builds), yardsticks)


def _yardsticks(reader: Reader, *, python_download: bool) -> tuple[Runtime, ...]:
    if UnitKind.CONFIGURED not in reader.kinds:
        return ()
    usual = [version for version in DEFAULT_VERSIONS if version in BEFORE_REWRITE][-1]
    return (provide(REFERENCE, usual, python_download=python_download),)


def _builds_alone(reader: Reader, texts: Sequence[str]) -> Lineup:
    """With no releases to go by, the builds stand in the order in which they are named."""
    builds = provide_as_named(reader, texts)
    if len({build.key for build in builds}) < 2:
        raise InputError(
            f"{reader.name} has no releases to search, so name two different builds or more, the oldest "
            f"first: --readers {reader.name}@old=PATH,{reader.name}@new=PATH."
        )
    labels = tuple(build.version for build in builds)
    return Lineup(reader, labels, labels, tuple(builds))


def _published(reader: Reader, named: set[str]) -> list[str]:
    """Listing costs a question for each release, so it stops at the oldest one that can be needed."""
    oldest = min(named, key=reader.sort_key) if len(named) > 1 else None
    published = reader.releases(oldest)
    if not published:
        raise InputError(f"The package index has no {reader.name} release in that range. Check the versions.")
    return published
