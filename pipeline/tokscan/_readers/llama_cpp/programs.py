"""Finds a `llama-tokenize` on this machine, and tells its build from every other."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tokscan._errors import IncompleteError, InputError
from tokscan._runtimes.process import bare_environment

PROGRAM = "llama-tokenize"
# Its own folder, an installation, and a checkout that was built in the usual place.
_SUBFOLDERS = ("", "bin", "build/bin")
# The tokenizers, and the parser of GGUF. The other libraries only compute with weights.
_LIBRARY = re.compile(r"lib(llama|llama-common|llama-tokenize-impl|ggml-base)\.(so|[\d.]*dylib)")
_LINKED = re.compile(r"=> (.+) \(0x")
_NUMBERED_LIBRARY = re.compile(r"libllama\.(?:so\.)?0\.0\.(\d+)")
_CONDA_RECORD = re.compile(r"llama\.cpp-(\d+)-")
# A build counts its commits. One from an archive or a shallow clone calls itself 0 or 1.
_LOWEST_NUMBER = 1000
_NEEDED_FLAGS = ("--ids", "--stdin", "--no-bos")
_START_SECONDS = 60


@dataclass(frozen=True)
class Program:
    path: Path
    libraries: tuple[Path, ...]
    name: str
    """`build-` and a hash of the program and those libraries."""

    @property
    def number(self) -> int | None:
        """llama.cpp's build number. The program does not print it, but its installation may show it."""
        named = [_NUMBERED_LIBRARY.match(library.name) for library in self.libraries]
        if self.path.parent.name == "bin":
            records = (self.path.parents[1] / "conda-meta").glob("*.json")
            named += [_CONDA_RECORD.match(record.name) for record in records]
        numbers = [int(match[1]) for match in named if match]
        return next((number for number in numbers if number >= _LOWEST_NUMBER), None)

    @property
    def own_label(self) -> str:
        return f"b{self.number}" if self.number else self.name[: len("build-") + 8]


def find_program(source: str) -> Program:
    """`source` is the bare command, which means the one on the PATH, or else the program or its folder."""
    path = (_on_the_path() if source == PROGRAM else _at(source)).resolve()
    try:
        libraries = _libraries_of(path)
        return Program(path, libraries, f"build-{_digest([path, *libraries])[:16]}")
    except OSError as error:
        raise IncompleteError(f"Cannot read {error.filename}: {error.strerror}.") from None


def find_same(name: str, sources: Iterable[str | None]) -> Program | None:
    """Return the first of these that is the build of this name."""
    for source in filter(None, sources):
        with suppress(IncompleteError):
            program = find_program(source)
            if program.name == name:
                return program
    return None


def literal_flags(program: Program) -> list[str]:
    """See that it starts, and return what makes it take a text as it is."""
    usage = _usage(program.path)
    if not all(flag in usage for flag in _NEEDED_FLAGS):
        raise InputError(
            f"{program.path} is not {PROGRAM}, or is too old to offer {', '.join(_NEEDED_FLAGS)}. "
            f"Name the {PROGRAM} of a current llama.cpp."
        )
    # Builds that lack the flag read no escapes.
    return ["--no-escape"] if "--no-escape" in usage else []


def _on_the_path() -> Path:
    found = shutil.which(PROGRAM)
    if found is None:
        raise IncompleteError(
            f"There is no {PROGRAM} on the PATH. Install llama.cpp, or name a build with "
            "--readers llama.cpp@LABEL=PATH."
        )
    return Path(found)


def _at(source: str) -> Path:
    path = Path(os.path.expanduser(source))
    for candidate in (path, *(path / folder / PROGRAM for folder in _SUBFOLDERS)):
        if os.path.isfile(candidate):
            return candidate
    raise IncompleteError(
        f"There is no {PROGRAM} at {source}. Name the program, or the folder that holds it."
    )


def _libraries_of(program: Path) -> tuple[Path, ...]:
    """Ask the loader. Without `ldd`, or for a script, take those in the places where builds put them."""
    libraries = _of_llama_cpp(_linked_to(program))
    for folder in (program.parent, program.parent.parent / "lib"):
        libraries = libraries or _of_llama_cpp(folder.glob("lib*"))
    return libraries


def _of_llama_cpp(paths: Iterable[Path]) -> tuple[Path, ...]:
    files = {path.resolve() for path in paths if _LIBRARY.match(path.name)}
    return tuple(sorted(files, key=lambda path: path.name))


def _linked_to(program: Path) -> list[Path]:
    try:
        listing = _run(["ldd", str(program)]).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [Path(path) for path in _LINKED.findall(listing)]


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _usage(program: Path) -> str:
    try:
        done = _run([str(program), "--help"])
    except OSError as error:
        reason = str(error.strerror)
    except subprocess.TimeoutExpired:
        reason = f"no answer in {_START_SECONDS} s"
    else:
        if done.returncode in (0, 1):
            return done.stdout + done.stderr
        reason = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
    raise IncompleteError(f"{program} does not start ({reason}). Install llama.cpp again, or name another.")


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=bare_environment(),
        timeout=_START_SECONDS,
    )
