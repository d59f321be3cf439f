"""Writes a reproduction into a folder, where it replaces an earlier one and nothing else."""

import json
from itertools import takewhile
from pathlib import Path

from tokscan._errors import InputError
from tokscan._model.layout import kind_of
from tokscan._shrink.example import Reproduction
from tokscan._shrink.scripts import FILES_LINE, MARK
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.shrinkers import SHRINKERS

TEXT = "text.json"
ISSUE = "issue.md"


def check_destination(shrinker: Shrinker, out: Path) -> None:
    """The folder could be the model's own."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    ours = _written_earlier(out)
    for path in sorted(out.iterdir()) if out.exists() else ():
        # Some file systems ignore case.
        name = path.name.lower()
        is_in_the_way = name in (TEXT, ISSUE, shrinker.script_name) or shrinker.may_write(name)
        if is_in_the_way and (path.name not in ours or path.is_symlink()):
            raise InputError(f"{path} exists and would be lost. Give --out another folder.")


def write(shrinker: Shrinker, reproduction: Reproduction, out: Path, issue: str | None = None) -> None:
    check_destination(shrinker, out)
    files = {
        shrinker.script_name: shrinker.script(reproduction).encode(),
        **reproduction.example.files,
        TEXT: json.dumps(reproduction.example.text).encode() + b"\n",
    }
    if issue is not None:
        files[ISSUE] = issue.encode()
    out.mkdir(parents=True, exist_ok=True)
    # What was written for another fault would no longer fit the files beside it.
    for name in _written_earlier(out).difference(files):
        (out / name).unlink(missing_ok=True)
    for name, data in files.items():
        (out / name).write_bytes(data)


def _written_earlier(folder: Path) -> set[str]:
    """An issue counts by its own last line, since the user may have written one, or added to ours."""
    names = {ISSUE} if MARK in "".join(_lines_of(folder / ISSUE)[-1:]) else set()
    # Of those that share a script's name, the first is the one whose script names no files.
    by_script = {shrinker.script_name: shrinker for shrinker in reversed(SHRINKERS)}
    for script, shrinker in by_script.items():
        lines = _lines_of(folder / script)
        if lines and MARK in lines[0]:
            names.update((script, TEXT, *(_files_named_in(lines) or shrinker.unit.paths)))
    return names


def _files_named_in(script: list[str]) -> list[str]:
    for line in takewhile(lambda each: each.startswith("#"), script):
        if line.startswith(FILES_LINE):
            names = line.removeprefix(FILES_LINE).split(", ")
            return [name for name in names if kind_of(name) and "/" not in name]
    return []


def _lines_of(path: Path) -> list[str]:
    return path.read_bytes().decode(errors="replace").splitlines() if path.is_file() else []
