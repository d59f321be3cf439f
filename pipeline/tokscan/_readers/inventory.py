"""Lists and prunes the runtime cache."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokscan._errors import InputError
from tokscan._model.runtime import Runtime
from tokscan._model.versions import Build
from tokscan._readers import READERS, oldest_first, split_reader
from tokscan._readers.reader import Reader
from tokscan._runtimes import builds, cache


@dataclass(frozen=True)
class CachedRuntime:
    library: str
    version: str
    """The release, or the label that a build last had."""
    key: str
    size: int
    python: str
    path: str


def cached_runtimes() -> list[CachedRuntime]:
    return [_describe(runtime) for runtime in _installed()]


def prune(names: Sequence[str]) -> list[CachedRuntime]:
    """Remove the runtimes that these versions or keys name; with no name, all that is cached."""
    runtimes = _installed()
    chosen = _named(names, runtimes) if names else runtimes
    removed = [_describe(runtime) for runtime in chosen]
    for runtime in chosen:
        cache.remove(runtime)
    still_used = {runtime.wheel for runtime in runtimes if runtime not in chosen}
    for runtime in chosen:
        if runtime.wheel and runtime.wheel not in still_used:
            _discard(Path(runtime.wheel).parent)
    if not names:
        _discard_leftovers()
    return removed


def _installed() -> list[Runtime]:
    """Another tokscan may share the cache, and have readers that this one lacks."""
    known = {reader.name for reader in READERS}
    return oldest_first(runtime for runtime in cache.installed() if runtime.library in known)


def _label(runtime: Runtime) -> str:
    if runtime.wheel is None:
        return runtime.version
    return builds.last_label(Path(runtime.wheel)) or runtime.version


def _describe(runtime: Runtime) -> CachedRuntime:
    size = cache.disk_usage(runtime)
    if runtime.wheel and Path(runtime.wheel).exists():
        size += Path(runtime.wheel).stat().st_size
    return CachedRuntime(runtime.library, _label(runtime), runtime.key, size, runtime.python, runtime.site)


def _named(names: Sequence[str], runtimes: list[Runtime]) -> list[Runtime]:
    chosen = []
    for name in names:
        found = _called(name, runtimes)
        if not found:
            raise InputError(f"{name} is not in the cache, so nothing was removed. See `tokscan runtimes`.")
        chosen += found
    return [runtime for runtime in runtimes if runtime in chosen]


def _called(text: str, runtimes: list[Runtime]) -> list[Runtime]:
    only, name = split_reader(text)
    readers = [only] if only else READERS
    found = []
    for reader in readers:
        own = [runtime for runtime in runtimes if runtime.library == reader.name]
        if only and reader.program and name == "latest":
            return own
        release = _release_meant(reader, name, own)
        for runtime in own:
            if release == runtime.version or name in (_label(runtime), runtime.version, runtime.key):
                found.append(runtime)
    return found


def _release_meant(reader: Reader, text: str, runtimes: list[Runtime]) -> str | None:
    try:
        name = reader.parse_version(text)
    except InputError:
        return None
    if isinstance(name, Build):
        return None
    return reader.choose(name, [runtime.version for runtime in runtimes if runtime.published])


def _discard_leftovers() -> None:
    """Interrupted installs, runtimes whose Python is gone, cargo's output and downloaded Pythons."""
    root = cache.cache_root()
    installs = [f"runtimes/{reader.name}-*/" for reader in READERS]
    for pattern in (*installs, "builds/build-*/", "builds/cargo/"):
        for folder in root.glob(pattern):
            _discard(folder)
    for output in root.glob("builds/*.log"):
        output.unlink(missing_ok=True)
    for folder in root.glob("python/cpython-*"):
        shutil.rmtree(folder, ignore_errors=True)


def _discard(folder: Path) -> None:
    with cache.locked(folder):
        shutil.rmtree(folder, ignore_errors=True)
