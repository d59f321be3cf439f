"""Lists and prunes the runtime cache."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from tokscan._errors import InputError
from tokscan._records import Library
from tokscan._runtimes import builds, cache
from tokscan._runtimes.runtime import Runtime


@dataclass(frozen=True)
class Entry:
    library: Library
    version: str
    """The release, or the label that a build last had."""
    key: str
    size: int
    python: str
    path: str


def entries() -> list[Entry]:
    return [_entry(runtime) for runtime in _installed()]


def prune(names: Sequence[str]) -> list[Entry]:
    """Remove the runtimes that these releases, labels or keys name; with no name, all that is cached."""
    runtimes = _installed()
    for name in names:
        if not any(_is_called(runtime, name) for runtime in runtimes):
            raise InputError(f"{name} is not in the cache, so nothing was removed. See `tokscan runtimes`.")
    chosen = [each for each in runtimes if not names or any(_is_called(each, name) for name in names)]
    removed = [_entry(runtime) for runtime in chosen]
    for runtime in chosen:
        cache.remove(runtime)
    wheels = {each.wheel for each in chosen} - {each.wheel for each in runtimes if each not in chosen}
    for wheel in filter(None, wheels):
        _discard(Path(wheel).parent)
    if not names:
        _discard_leftovers()
    return removed


def _installed() -> list[Runtime]:
    return sorted(
        cache.installed(), key=lambda each: (each.library, not each.published, Version(each.release))
    )


def _version(runtime: Runtime) -> str:
    return (runtime.wheel and builds.last_label(Path(runtime.wheel))) or runtime.version


def _entry(runtime: Runtime) -> Entry:
    wheel = Path(runtime.wheel) if runtime.wheel else None
    size = cache.disk_usage(runtime) + (wheel.stat().st_size if wheel and wheel.exists() else 0)
    return Entry(runtime.library, _version(runtime), runtime.key, size, runtime.python, runtime.site)


def _is_called(runtime: Runtime, name: str) -> bool:
    if name in (_version(runtime), runtime.version, runtime.key):
        return True
    try:
        return runtime.published and Version(name) == Version(runtime.version)
    except InvalidVersion:
        return False


def _discard_leftovers() -> None:
    """Interrupted installs, runtimes whose Python is gone, cargo's output and downloaded Pythons."""
    root = cache.cache_root()
    for pattern in ("runtimes/tokenizers-*/", "runtimes/transformers-*/", "builds/build-*/", "builds/cargo/"):
        for folder in root.glob(pattern):
            _discard(folder)
    for output in root.glob("builds/*.log"):
        output.unlink(missing_ok=True)
    for folder in root.glob("python/cpython-*"):
        shutil.rmtree(folder, ignore_errors=True)


def _discard(folder: Path) -> None:
    with cache.locked(folder):
        shutil.rmtree(folder, ignore_errors=True)
