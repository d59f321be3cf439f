"""Writes a reproduction into a folder, where it replaces an earlier one and nothing else."""

import json
from pathlib import Path

from tokscan._errors import InputError
from tokscan._shrink.example import Reproduction
from tokscan._shrink.scripts import MARK
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.shrinkers import SHRINKERS

TEXT = "text.json"


def check_destination(shrinker: Shrinker, out: Path) -> None:
    """The folder could be the model's own."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    ours = _written_earlier(out)
    for name in _names(shrinker):
        path = out / name
        is_foreign = path.exists() and name not in ours
        if is_foreign or path.is_symlink():
            raise InputError(f"{path} exists and would be lost. Give --out another folder.")


def write(shrinker: Shrinker, reproduction: Reproduction, out: Path) -> None:
    check_destination(shrinker, out)
    out.mkdir(parents=True, exist_ok=True)
    # What was written for another reader would no longer fit the files beside it.
    for name in _written_earlier(out).difference(_names(shrinker)):
        (out / name).unlink(missing_ok=True)
    (out / shrinker.script_name).write_text(shrinker.script(reproduction), encoding="utf-8")
    for name, data in reproduction.example.files.items():
        (out / name).write_bytes(data)
    (out / TEXT).write_text(json.dumps(reproduction.example.text) + "\n")


def _names(shrinker: Shrinker) -> tuple[str, ...]:
    return *shrinker.unit.paths, TEXT, shrinker.script_name


def _written_earlier(folder: Path) -> set[str]:
    names: set[str] = set()
    for shrinker in SHRINKERS:
        script = folder / shrinker.script_name
        if script.is_file() and MARK.encode() in script.read_bytes().partition(b"\n")[0]:
            names.update(_names(shrinker))
    return names
