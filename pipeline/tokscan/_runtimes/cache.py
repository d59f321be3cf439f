"""The per-user folder of installed runtimes."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock
from platformdirs import user_cache_path

from tokscan._errors import IncompleteError
from tokscan._runtimes.runtime import Runtime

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
    whole = Path(runtime.python).exists() and Path(runtime.site, runtime.library).is_dir()
    return runtime if whole and Path(runtime.site).parent == folder else None


def save(folder: Path, runtime: Runtime) -> None:
    """Mark the folder as whole. This is an install's last step."""
    (folder / _RECORD).write_bytes(msgspec.json.encode(runtime))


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
