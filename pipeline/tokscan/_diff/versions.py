"""Finds in the store the two sides of a diff."""

import logging
import shlex
from collections.abc import Sequence
from pathlib import Path

from tokscan._errors import InputError
from tokscan._model.unit import UnitKind
from tokscan._model.versions import Build, Newest
from tokscan._readers import READERS, REFERENCE, reader_named, split_reader
from tokscan._readers.reader import Reader
from tokscan._runtimes.uv import redact
from tokscan._settings import DEFAULT_STORE
from tokscan._store.reader import Connection
from tokscan._store.versions import StoredVersion, StoredVersions

log = logging.getLogger(__name__)

NamedVersion = tuple[Reader, str]


def find_pair(
    connection: Connection, store: Path, sides: tuple[str, str], library: str | None
) -> tuple[StoredVersion, StoredVersion]:
    stored = StoredVersions(connection)
    readers = (reader_named(library),) * 2 if library else _readers_of(sides, stored)
    names = list(map(_without_reader, sides, readers))
    baseline, candidate = (_find(stored, reader, name) for reader, name in zip(readers, names, strict=True))
    if baseline is None or candidate is None:
        wanted = zip(readers, names, (baseline, candidate), strict=True)
        raise _not_scanned(store, [(reader, name) for reader, name, found in wanted if found is None], stored)
    if baseline == candidate:
        raise InputError(f"Both versions are {baseline.library} {baseline.version}. Name two different ones.")
    if (baseline.library, baseline.runtime) == (candidate.library, candidate.runtime):
        log.warning(
            "%s and %s are the same build, so nothing can differ.", baseline.version, candidate.version
        )
    return baseline, candidate


def find_one(stored: StoredVersions, store: Path, reader: Reader, text: str) -> StoredVersion:
    named, name = split_reader(text)
    if named not in (None, reader):
        raise InputError(f"{redact(text)} is not a version of {reader.name}. Name one that is.")
    found = _find(stored, reader, name)
    if found is None:
        raise _not_scanned(store, [(reader, name)], stored)
    return found


def arguments_for(versions: Sequence[NamedVersion]) -> list[str]:
    """Return the words that ask a command for these versions."""
    words = []
    for reader in READERS:
        own = [name for owner, name in versions if owner is reader]
        if own:
            words += reader.arguments(own)
    return words


def scan_command(store: Path, versions: Sequence[NamedVersion], *more: str) -> str:
    """Return the scan that runs these versions on every repo in the store."""
    where = [] if store == Path(DEFAULT_STORE) else ["--store", str(store)]
    return shlex.join(["tokscan", "scan", *where, "--where", "true", *arguments_for(versions), *more])


def _readers_of(sides: tuple[str, str], stored: StoredVersions) -> tuple[Reader, ...]:
    clues = [stored.possible_readers(side) for side in sides]
    clues = [readers for readers in clues if readers]
    if not clues:
        return REFERENCE, REFERENCE
    common = [reader for reader in READERS if all(reader in readers for readers in clues)]
    if not common:
        one, other = (readers[0] for readers in clues)
        _require_common_ground(one, other, sides)
        return one, other
    # A release number without a prefix is first of all that of a reader with its own flag.
    if len([reader for reader in common if reader.flag]) > 1:
        raise InputError("Both libraries have a build of that name in the store. Choose one with --library.")
    return common[0], common[0]


def can_compare(one: Reader, other: Reader) -> bool:
    """Two readers can be compared where a scan gives them the same unit."""
    if one is not other and REFERENCE in (one, other):
        return UnitKind.CONFIGURED in (*one.kinds, *other.kinds)
    return not set(one.kinds).isdisjoint(other.kinds)


def _require_common_ground(one: Reader, other: Reader, sides: tuple[str, str]) -> None:
    if not can_compare(one, other):
        raise InputError(
            f"{redact(' and '.join(sides))} are releases of different libraries, which read different files. "
            "Name two of one. `tokscan query divergences` shows where transformers departs from "
            "tokenizer.json, and `tokscan query lineage` where a GGUF file departs from its source."
        )


def _without_reader(side: str, reader: Reader) -> str:
    named, version = split_reader(side)
    if named is not None and named is not reader:
        raise InputError(f"{redact(side)} is not a version of {reader.name}. Drop --library.")
    return version


def _find(stored: StoredVersions, reader: Reader, name: str) -> StoredVersion | None:
    found = stored.find(reader, name)
    if found is not None and "=" not in name and isinstance(reader.parse_version(name), Newest):
        log.info("%s is %s %s, the newest release in the store.", name, reader.name, found.version)
    return found


def _not_scanned(store: Path, lacking: Sequence[NamedVersion], stored: StoredVersions) -> InputError:
    """It describes what the first reader lacks, and its command adds all."""
    reader = lacking[0][0]
    names = [name for owner, name in lacking if owner is reader]
    described = []
    bare_labels = []
    for text in names:
        name = reader.parse_version(text)
        has_source = isinstance(name, Build) and name.source is not None
        described.append(f"{text.partition('=')[0].strip()} as it is now" if has_source else text)
        if isinstance(name, Build) and not has_source:
            bare_labels.append(text)
    held = ", ".join(each.version for each in stored.of(reader)) or "none"
    problem = f"The store has no results for {reader.name} {' or '.join(described)} (it has {held})."
    if bare_labels:
        example = f"{bare_labels[0]}=../{reader.name}"
        return InputError(f"{problem} Scan with a build by giving its label and its source, as in {example}.")
    scan = scan_command(store, [(owner, redact(name)) for owner, name in lacking])
    return InputError(f"{problem} Add them with: {scan}")
