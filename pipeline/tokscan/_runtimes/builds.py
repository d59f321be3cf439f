"""Unreleased builds: turns `LABEL=SOURCE` into a wheel in the cache, named by its content."""

import hashlib
import re
import zipfile
import zlib
from email import message_from_bytes
from pathlib import Path
from typing import NamedTuple

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import VERSION_PATTERN

from tokscan._errors import InputError
from tokscan._model.versions import Build
from tokscan._runtimes import cache, sources
from tokscan._runtimes.compiling import compile_wheel
from tokscan._runtimes.interpreters import running_python
from tokscan._runtimes.uv import redact

_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}")
_RELEASE = re.compile(VERSION_PATTERN, re.VERBOSE | re.IGNORECASE)
_NAME = re.compile("build-[0-9a-f]{16}")
_EXAMPLE = "as in dev=../tokenizers"


class BuildIdentity(NamedTuple):
    source: str
    """A hash of the source's files."""
    name: str | None
    """The name of its build, where that is known without building it."""


def is_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(text))


def is_build_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def parse_build(text: str, example: str = _EXAMPLE) -> Build:
    """Read `LABEL=SOURCE`. A label must never pass for a release."""
    label, _, source = map(str.strip, text.partition("="))
    if not is_label(label):
        raise InputError(
            f"{redact(label)!r} is not a label. "
            f"Use up to 40 letters, digits, dots, dashes and underscores, {example}."
        )
    if label.lower() == "latest" or _RELEASE.fullmatch(label):
        raise InputError(f"The label {label} reads as a published release. Choose another, {example}.")
    if not source:
        raise InputError(f"{label}= names no source. Give a wheel, a source folder or a git URL, {_EXAMPLE}.")
    return Build(label, source)


def identify_source(library: str, source: str) -> BuildIdentity:
    if is_build_name(source):
        return BuildIdentity(source, source)
    with sources.opened(source) as path:
        if not path.is_dir():
            name, _ = _inspect(library, path)
            return BuildIdentity(name, name)
        tree = sources.Tree.find(library, path, source)
        wheel = _built_before(library, tree)
        name_in_cache = wheel.parent.name if wheel else None
        return BuildIdentity(tree.digest(), name_in_cache)


def wheel_for(library: str, label: str, source: str) -> tuple[Path, str]:
    """Return the source's wheel and hash. The wheel's folder is named `build-` and a hash of its files."""
    with sources.opened(_cached_wheel(source) or source) as path:
        if path.is_dir():
            tree = sources.Tree.find(library, path, source)
            wheel = _build(library, label, tree)
            source_hash = tree.digest()
        else:
            wheel = _admit(library, path)
            source_hash = wheel.parent.name
    with cache.locked(wheel.parent):
        (wheel.parent / "label").write_text(label)
    return wheel, source_hash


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


def _cached_wheel(source: str) -> str | None:
    """The commands that tokscan prints give a build's name, since a store does not hold its path."""
    if not is_build_name(source):
        return None
    for wheel in folder_of(source).glob("*.whl"):
        return str(wheel)
    raise InputError(f"{source} is not in this machine's cache. Give what it was built from, {_EXAMPLE}.")


def _build(library: str, label: str, tree: sources.Tree) -> Path:
    # Builds share cargo's folder, which saves minutes, so only one runs at a time.
    workshop = folder_of("cargo")
    with cache.locked(workshop):
        wheel = _built_before(library, tree)
        if wheel is not None:
            return wheel
        built = compile_wheel(label, tree, workshop, folder_of(f"{label}.log"))
        wheel = _admit(library, built, title=f"The source of {label}")
        (wheel.parent / _marker(library, tree)).touch()
    return wheel


def _built_before(library: str, tree: sources.Tree) -> Path | None:
    for marker in folder_of("").glob(f"build-*/{_marker(library, tree)}"):
        for wheel in marker.parent.glob("*.whl"):
            return wheel
    return None


def _marker(library: str, tree: sources.Tree) -> str:
    """An empty file of this name says that its folder's wheel was built from the tree, for this Python."""
    return f"source-{tree.digest(library, running_python())}"


def _admit(library: str, path: Path, title: str | None = None) -> Path:
    name, filename = _inspect(library, path, title)
    return keep(name, filename, path.read_bytes())


def _inspect(library: str, path: Path, title: str | None = None) -> tuple[str, str]:
    """Return the name of a wheel's build, and the wheel's proper file name."""
    try:
        with zipfile.ZipFile(path) as wheel:
            filename = _filename(wheel)
            digest = _digest(wheel)
        package = parse_wheel_filename(filename)[0]
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, InvalidWheelFilename):
        raise InputError(
            f"{path} is not a wheel. Give a .whl or .tar.gz file, a folder or a git URL; unpack a zip first."
        ) from None
    if package != library:
        raise InputError(f"{title or path} holds {package}, not {library}. Name a build of {library}.")
    return f"build-{digest[:16]}", filename


def _filename(wheel: zipfile.ZipFile) -> str:
    """The name that installers insist on, whatever the file was saved as."""
    [info] = (name for name in wheel.namelist() if re.fullmatch(r"[\w.+!-]+\.dist-info/WHEEL", name))
    lines = message_from_bytes(wheel.read(info)).get_all("Tag", [])
    tags = [str(line).strip().split("-") for line in lines]
    # A wheel for several Pythons or platforms joins them with dots.
    parts = [".".join(sorted(set(alternatives))) for alternatives in zip(*tags, strict=True)]
    name = "-".join([info.removesuffix(".dist-info/WHEEL"), *parts])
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
