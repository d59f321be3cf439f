"""Finds in the store the version that the user means."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from tokscan._errors import IncompleteError, InputError
from tokscan._model.runtime import install_name
from tokscan._model.versions import Build, Newest, Release
from tokscan._readers import READERS, REFERENCE, split_reader
from tokscan._readers.reader import Reader
from tokscan._store.reader import Connection, fetch
from tokscan._store.views import statement


class StoredVersion(msgspec.Struct, frozen=True):
    library: str
    version: str
    runtime: str
    published: bool
    source: str | None

    @property
    def argument(self) -> str:
        return version_argument(self.version, self.runtime, self.published)


def version_argument(version: str, runtime: str, published: bool) -> str:
    """Return what names it on a command line."""
    return version if published else f"{version}={install_name(runtime)}"


class StoredVersions:
    def __init__(self, connection: Connection) -> None:
        self.all = msgspec.convert(fetch(connection, statement("stored_versions")), list[StoredVersion])
        """Each reader's oldest first."""

    def of(self, reader: Reader) -> list[StoredVersion]:
        return [each for each in self.all if each.library == reader.name]

    def find(self, reader: Reader, text: str) -> StoredVersion | None:
        own = {each.version: each for each in self.of(reader)}
        if text in own:
            return own[text]
        name = reader.parse_version(text)
        if isinstance(name, Build):
            return _find_build(reader, name, list(own.values()))
        if reader.program:
            return _find_usual_build(reader, reader.program, list(own.values()))
        release = reader.choose(name, [each.version for each in own.values() if each.published])
        return own.get(release or "")

    def possible_readers(self, text: str) -> list[Reader]:
        """Return those that the version may be of, the likeliest first. None at all is no clue."""
        named, text = split_reader(text)
        if named is not None:
            return [named]
        if text == "latest":
            return []
        holders = self.holders(text)
        name = REFERENCE.parse_version(text) if not holders else None
        if isinstance(name, Release | Newest):
            return [_by_number(name)]
        return holders

    def holders(self, text: str) -> list[Reader]:
        """Return the readers of which the store has a version of this name or label."""
        name = text.partition("=")[0].strip()
        return [reader for reader in READERS if self._has(reader, name)]

    def _has(self, reader: Reader, text: str) -> bool:
        try:
            return self.find(reader, text) is not None
        except InputError:  # It is no version of this reader.
            return False


def _find_build(reader: Reader, name: Build, stored: Sequence[StoredVersion]) -> StoredVersion | None:
    """The label may since have been given to another build, so the source decides."""
    if name.source is None or not stored:
        return None
    identity = reader.identify_build(name.source)
    same = {}
    for each in stored:
        if each.source == identity.source or install_name(each.runtime) == identity.name:
            same[each.version] = each
    return same.get(name.label) or next(iter(same.values()), None)


def _find_usual_build(reader: Reader, program: str, stored: Sequence[StoredVersion]) -> StoredVersion | None:
    """The reader's name alone means the build on the PATH. Where there is none, it means the store's last."""
    with suppress(IncompleteError):
        return _find_build(reader, Build("", program), stored)
    return stored[-1]


def _by_number(name: Release | Newest) -> Reader:
    """Of the readers whose versions need no prefix, return the last whose numbers begin below it."""
    major = name.series[0] if isinstance(name, Newest) else REFERENCE.sort_key(name.number)[0]
    begun = [reader for reader in READERS if reader.flag and reader.sort_key(reader.oldest)[0] <= major]
    return begun[-1]
