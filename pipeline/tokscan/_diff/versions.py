"""Finds in the store the two versions that the user means."""

import logging
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from packaging.version import InvalidVersion, Version

from tokscan._errors import InputError
from tokscan._records import Library
from tokscan._runtimes import provide
from tokscan._runtimes.releases import OLDEST, parse_release
from tokscan._runtimes.uv import redact
from tokscan._settings import DEFAULT_STORE
from tokscan._store.reader import Connection, fetch

log = logging.getLogger(__name__)

FLAGS: dict[Library, str] = {"tokenizers": "--versions", "transformers": "--transformers"}


@dataclass(frozen=True)
class Stored:
    library: Library
    version: str
    runtime: str
    published: bool

    @property
    def argument(self) -> str:
        """What names it on a command line. The store does not know where a build came from."""
        return self.version if self.published else f"{self.version}=SOURCE"


def find_pair(
    connection: Connection, store: Path, names: tuple[str, str], library: Library | None
) -> tuple[Stored, Stored]:
    rows = fetch(connection, "SELECT library, version, runtime, published FROM versions ORDER BY position")
    stored = [Stored(**row) for row in rows]
    library = library or _library_of(names, stored)
    own = [each for each in stored if each.library == library]
    baseline, candidate = found = [_find(name.strip(), library, own) for name in names]
    if baseline is None or candidate is None:
        lacking = [name.strip() for name, each in zip(names, found, strict=True) if each is None]
        labels = " or ".join(name.partition("=")[0] + " as it is now" * ("=" in name) for name in lacking)
        raise InputError(
            f"The store has no results for {library} {redact(labels)} "
            f"(it has {', '.join(each.version for each in own) or 'none'}). "
            f"Add them with: {scan_command(store, library, [_argument(name) for name in lacking])}"
        )
    if baseline == candidate:
        raise InputError(f"Both versions are {library} {baseline.version}. Name two different ones.")
    if baseline.runtime == candidate.runtime:
        log.warning(
            "%s and %s are the same build, so nothing can differ.", baseline.version, candidate.version
        )
    return baseline, candidate


def scan_command(store: Path, library: Library, versions: list[str], *more: str) -> str:
    """Return the scan that runs these versions on every repo in the store."""
    where = [] if store == Path(DEFAULT_STORE) else ["--store", str(store)]
    return shlex.join(
        ["tokscan", "scan", *where, "--where", "true", FLAGS[library], ",".join(versions), *more]
    )


def _library_of(names: tuple[str, str], stored: list[Stored]) -> Library:
    owners = {_owner(release, stored) for release in map(_release, names) if release}
    if len(owners) > 1:
        raise InputError(f"{' and '.join(names)} are releases of different libraries. Name two of one.")
    if owners:
        return owners.pop()
    labels = {name.partition("=")[0].strip() for name in names}
    libraries: tuple[Library, ...] = get_args(Library)
    counts = {each: sum(s.library == each and s.version in labels for s in stored) for each in libraries}
    if counts["tokenizers"] == counts["transformers"] > 0:
        raise InputError("Both libraries have a build of that name in the store. Choose one with --library.")
    return max(libraries, key=counts.__getitem__)


def _owner(release: Version, stored: list[Stored]) -> Library:
    holders = (each.library for each in stored if each.published and Version(each.version) == release)
    return next(holders, "transformers" if release >= OLDEST["transformers"] else "tokenizers")


def _find(name: str, library: Library, stored: list[Stored]) -> Stored | None:
    if "=" in name:
        # The label may since have been given to another build, so the content decides.
        build = provide(library, name)
        same = [each for each in stored if each.runtime.partition("+")[0] == build.key.partition("+")[0]]
        return min(same, key=lambda each: each.version != build.version, default=None)
    if name == "latest":
        releases = [each for each in stored if each.published and not Version(each.version).is_prerelease]
        if releases:
            log.info("latest is %s %s, the newest release in the store.", library, releases[-1].version)
        return releases[-1] if releases else None
    if _release(name) or not re.fullmatch(r"\w[\w.-]*", name):
        name = parse_release(library, name)
    return next((each for each in stored if each.version == name), None)


def _release(name: str) -> Version | None:
    try:
        return Version(name)
    except InvalidVersion:
        return None


def _argument(name: str) -> str:
    return redact(name) if "=" in name or name == "latest" or _release(name) else f"{name}=SOURCE"
