"""The per-user folder of installed runtimes."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock
from platformdirs import user_cache_path

from tokscan._errors import IncompleteError
from tokscan._model.runtime import Runtime

_RECORD = "runtime.json"


def cache_root() -> Path:
    return Path(os.environ.get("TOKSCAN_CACHE") or user_cache_path("tokscan")).expanduser().absolute()


def runtime_folder(name: str) -> Path:
    return cache_root() / "runtimes" / name


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes from installing or removing this runtime."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            yield
    except OSError as error:
        raise IncompleteError(
            f"Cannot write to the runtime cache {cache_root()}: {error.strerror}. "
            "Free some space, or set TOKSCAN_CACHE to another folder."
        ) from None


def load(folder: Path) -> Runtime | None:
    """Return the runtime in this folder, if it is whole and its interpreter is still there."""
    try:
        runtime = msgspec.json.decode((folder / _RECORD).read_bytes(), type=Runtime)
    except (OSError, msgspec.DecodeError):
        return None
    is_whole = Path(runtime.python).exists() and Path(runtime.site, runtime.library).is_dir()
    has_moved = Path(runtime.site).parent != folder
    if has_moved or not is_whole:
        return None
    return runtime


def load_or_install(folder: Path, install: Callable[[Path], Runtime]) -> Runtime:
    """`install` fills the site that it is given, which must then hold a folder named for the library."""
    runtime = load(folder)
    if runtime is not None:
        return runtime
    with locked(folder):
        return load(folder) or _install(folder, install)


def _install(folder: Path, install: Callable[[Path], Runtime]) -> Runtime:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        runtime = install(folder / "site")
        # The record marks the folder as whole, so it comes last.
        record(runtime)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return runtime


def record(runtime: Runtime) -> None:
    write_whole(Path(runtime.site).with_name(_RECORD), msgspec.json.encode(runtime))


def write_whole(path: Path, content: bytes) -> None:
    """For a holder of the folder's lock. Those who read without it never see a part of the file."""
    part = path.with_suffix(".part")
    part.write_bytes(content)
    part.replace(path)


def installed() -> list[Runtime]:
    folders = sorted((cache_root() / "runtimes").glob("*/"))
    return [runtime for runtime in map(load, folders) if runtime]


def disk_usage(runtime: Runtime) -> int:
    return sum(path.stat().st_size for path in Path(runtime.site).rglob("*") if path.is_file())


def remove(runtime: Runtime) -> None:
    folder = Path(runtime.site).parent
    with locked(folder):
        (folder / _RECORD).unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
