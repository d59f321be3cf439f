"""Unreleased builds: turns `LABEL=SOURCE` into a wheel in the cache, named by its content."""

import hashlib
import logging
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from email import message_from_bytes
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import VERSION_PATTERN

from tokscan._errors import InputError
from tokscan._records import Library
from tokscan._runtimes import cache, sources
from tokscan._runtimes.interpreters import running_python
from tokscan._runtimes.uv import build_wheel, redact

log = logging.getLogger(__name__)

_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}")
_RELEASE = re.compile(VERSION_PATTERN, re.VERBOSE | re.IGNORECASE)
_EXAMPLE = "as in dev=../tokenizers"


def parse_build(text: str) -> tuple[str, str]:
    """Return the label and the source. A label must never pass for a release."""
    label, _, source = (part.strip() for part in text.partition("="))
    if not _LABEL.fullmatch(label):
        raise InputError(
            f"{redact(label)!r} is not a label. "
            f"Use up to 40 letters, digits, dots, dashes and underscores, {_EXAMPLE}."
        )
    if label.lower() == "latest" or _RELEASE.fullmatch(label):
        raise InputError(f"The label {label} reads as a published release. Choose another, {_EXAMPLE}.")
    if not source:
        raise InputError(f"{label}= names no source. Give a wheel, a source folder or a git URL, {_EXAMPLE}.")
    return label, source


def wheel_for(library: Library, label: str, source: str) -> Path:
    """Return the source's wheel. Its folder is named `build-` and a hash of what the wheel holds."""
    with sources.opened(source) as path:
        wheel = _build(library, label, path) if path.is_dir() else _admit(library, path)
    with cache.locked(wheel.parent):
        (wheel.parent / "label").write_text(label)
    return wheel


def keep(name: str, filename: str, content: bytes) -> Path:
    """Put a wheel in the cache."""
    path = folder_of(name) / filename
    with cache.locked(path.parent):
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.with_suffix(".part").write_bytes(content)
            path.with_suffix(".part").replace(path)
    return path


def folder_of(name: str) -> Path:
    return cache.cache_root() / "builds" / name


def last_label(wheel: Path) -> str | None:
    """What the build was last called on this machine."""
    path = wheel.with_name("label")
    return path.read_text() if path.exists() else None


def _build(library: Library, label: str, folder: Path) -> Path:
    tree = sources.Tree.find(library, folder)
    # Builds share cargo's folder, which saves minutes, so only one runs at a time.
    with cache.locked(folder_of("cargo")), tempfile.TemporaryDirectory(prefix="tokscan-") as scratch:
        marker = f"source-{tree.digest(library, running_python())}"
        for built in folder_of("").glob(f"build-*/{marker}"):
            for wheel in built.parent.glob("*.whl"):
                return wheel
        log.info("Building %s %s. Rust code takes some minutes.", library, label)
        # A copy leaves the user's folder clean, and keeps what an earlier build left there out of this one.
        package, out = tree.copy(Path(scratch, "source")), Path(scratch, "wheel")
        settings = {"CARGO_TARGET_DIR": os.environ.get("CARGO_TARGET_DIR") or str(folder_of("cargo"))}
        if failure := build_wheel(package, out, running_python(), settings):
            raise _build_failed(label, failure)
        wheel = _admit(library, next(out.glob("*.whl")), title=f"The source of {label}")
        (wheel.parent / marker).touch()
    return wheel


def _build_failed(label: str, output: str) -> InputError:
    path = folder_of(f"{label}.log")
    path.write_text(output, encoding="utf-8")
    errors = re.findall(r"^\s*(\w*error\b.*|\w+Error\b.*)", output, re.IGNORECASE | re.MULTILINE)
    cause = f" ({errors[0][:200]})" if errors else ""
    needs_rust = re.search(r"cargo|rustc", output, re.IGNORECASE) and not shutil.which("cargo")
    step = "Install a Rust toolchain, or give a wheel" if needs_rust else "Mend the source, or give a wheel"
    return InputError(f"{label} does not build{cause}. {step}. The build's output is in {path}.")


def _admit(library: Library, path: Path, title: str | None = None) -> Path:
    try:
        with zipfile.ZipFile(path) as wheel:
            filename, digest = _filename(wheel), _digest(wheel)
        package = parse_wheel_filename(filename)[0]
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, InvalidWheelFilename):
        raise InputError(
            f"{path} is not a wheel. Give a .whl file, a source folder or a git URL; unpack an archive first."
        ) from None
    if package != library:
        raise InputError(f"{title or path} holds {package}, not {library}. Name a build of {library}.")
    return keep(f"build-{digest[:16]}", filename, path.read_bytes())


def _filename(wheel: zipfile.ZipFile) -> str:
    """The name that installers insist on, whatever the file was saved as."""
    [info] = (name for name in wheel.namelist() if re.fullmatch(r"[\w.+!-]+\.dist-info/WHEEL", name))
    lines = message_from_bytes(wheel.read(info)).get_all("Tag", [])
    tags = zip(*(str(line).strip().split("-") for line in lines), strict=True)
    name = "-".join([info.removesuffix(".dist-info/WHEEL"), *(".".join(sorted(set(tag))) for tag in tags)])
    if not re.fullmatch(r"[\w.+!-]+", name):
        raise ValueError(name)
    return f"{name}.whl"


def _digest(wheel: zipfile.ZipFile) -> str:
    """Of the files alone: dates, order and compression differ between two builds of one source."""
    digest = hashlib.sha256()
    for name in sorted(wheel.namelist()):
        if not re.search(r"/$|\.dist-info/(RECORD$|sboms/)", name):
            digest.update(name.encode() + b"\0" + hashlib.sha256(wheel.read(name)).digest())
    return digest.hexdigest()
