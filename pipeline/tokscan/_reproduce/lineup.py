"""The versions that a search ranges over."""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from tokscan._errors import InputError
from tokscan._records import Library
from tokscan._runtimes import Runtime, provide_all
from tokscan._runtimes.releases import parse_release, published_releases
from tokscan._settings import DEFAULT_VERSIONS


@dataclass(frozen=True)
class Lineup:
    library: Library
    versions: tuple[str, ...]
    """Releases, oldest first, then the labels of the builds."""
    start: tuple[str, ...]
    """Those to try whatever the others show."""
    builds: tuple[Runtime, ...]


def line_up(library: Library, names: Sequence[str], *, python_download: bool) -> Lineup:
    """Range from the oldest release named to the newest. A single one, or a build, ranges to the latest."""
    names = [name.strip() for name in names]
    named = {parse_release(library, name) for name in names if "=" not in name and name != "latest"}
    builds = provide_all(library, [name for name in names if "=" in name], python_download=python_download)
    published = published_releases(library, min(map(Version, named)) if len(named) > 1 else None)
    if not published:
        raise InputError(f"The package index has no {library} release in that range. Check the versions.")
    # The list leaves out yanked releases and pre-releases, but they can be asked for by name.
    provide_all(library, sorted(named - set(published)), python_download=python_download)
    if not names:
        named = {
            published[0],
            *(each for each in DEFAULT_VERSIONS if library == "tokenizers" and each in published),
        }
    if "latest" in names or len(named) < 2 or builds or not names:
        named.add(published[-1])
    if len(named) < 2 and not builds:
        named.add(published[0])
    start = sorted(named, key=Version)
    inside = {each for each in published if Version(start[0]) < Version(each) < Version(start[-1])}
    labels = [build.version for build in builds]
    if len(start) + len(labels) < 2:
        raise InputError(f"The package index has only one release of {library}. Check your index settings.")
    return Lineup(library, (*sorted(named | inside, key=Version), *labels), (*start, *labels), tuple(builds))
