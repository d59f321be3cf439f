"""Turns what the user calls versions into installed runtimes."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from tokscan._errors import IncompleteError, InputError
from tokscan._model.runtime import Runtime
from tokscan._model.versions import Build, Newest, Release
from tokscan._readers import REFERENCE, oldest_first, reader_named, split_reader
from tokscan._readers.reader import Reader
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._runtimes.uv import redact
from tokscan._settings import DEFAULT_VERSIONS

INSTALLS_AT_ONCE = 4


@dataclass(frozen=True)
class Wanted:
    """The versions that a command is asked to run. The fields are its flags."""

    versions: Sequence[str] = DEFAULT_VERSIONS
    transformers: Sequence[str] = ()
    readers: Sequence[str] = ()
    python_download: bool = True

    def __post_init__(self) -> None:
        if not self.versions:
            raise InputError(f"The list of versions is empty. Name at least one {REFERENCE.name} release.")

    def provide(self) -> list[Runtime]:
        runtimes = []
        for reader, names in self._by_reader().items():
            runtimes += provide_all(reader, names, python_download=self.python_download)
        return oldest_first(runtimes)

    def _by_reader(self) -> dict[Reader, list[str]]:
        names: dict[Reader, list[str]] = {REFERENCE: [*self.versions], TRANSFORMERS: [*self.transformers]}
        for reader, versions in further_readers(self.readers).items():
            names.setdefault(reader, []).extend(versions)
        return names


def further_readers(texts: Iterable[str]) -> dict[Reader, list[str]]:
    """Read `--readers`, and return the versions that it names of each."""
    names: dict[Reader, list[str]] = {}
    for text in texts:
        reader, version = split_reader(text)
        if reader is None:
            reader = reader_named(redact(text).strip().partition("@")[0])
        if reader is REFERENCE:
            raise InputError(f"--readers adds to {reader.name}. Name its versions with {reader.flag}.")
        names.setdefault(reader, []).append(version)
    return names


def provide_all(reader: Reader, names: Iterable[str], *, python_download: bool = True) -> list[Runtime]:
    """Return a runtime for each name, oldest first, with unreleased builds last."""
    return oldest_first(provide_as_named(reader, names, python_download=python_download))


def provide_as_named(reader: Reader, names: Iterable[str], *, python_download: bool = True) -> list[Runtime]:
    with ThreadPoolExecutor(INSTALLS_AT_ONCE) as pool:
        runtimes = list(pool.map(partial(provide, reader, python_download=python_download), names))
    by_version = {runtime.version: runtime for runtime in runtimes}
    for runtime in runtimes:
        if by_version[runtime.version].key != runtime.key:
            raise InputError(f"The label {runtime.version} names two builds. Give each its own label.")
    return list(by_version.values())


def provide(reader: Reader, text: str, *, python_download: bool = True) -> Runtime:
    """Return the runtime for one version, installing it on first use."""
    name = reader.parse_version(text)
    if reader.program and isinstance(name, Newest):
        return reader.install_build("", reader.program, python_download=python_download)
    if not isinstance(name, Build):
        return reader.install(published_release(reader, name), python_download=python_download)
    if name.source is None:
        raise reader.not_a_version(name.label)
    return reader.install_build(name.label, name.source, python_download=python_download)


def published_release(reader: Reader, name: Release | Newest) -> str:
    if isinstance(name, Release):
        return name.number
    release = reader.newest_release(name)
    if release is not None:
        return release
    if name.series:
        raise InputError(f"{reader.name} has no published release {name}. Check the number, or use latest.")
    raise IncompleteError(f"The package index has no wheel of {reader.name}. Check your index settings.")
