"""Puts a report in the place of an earlier one, and of nothing else."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokscan._errors import InputError
from tokscan._report import explorer

PAGE = "index.html"
MARKDOWN = "report.md"
DATA = "data"
_DRAFT = ".tokscan-draft-"
_SIGNATURE = '<meta name="generator" content="tokscan'


def require_report_or_room(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the report.")
    at_risk = []
    if not _is_signed(folder / PAGE, _SIGNATURE):
        at_risk += [folder / PAGE, folder / MARKDOWN, *(folder / DATA).glob("*")]
    at_risk += _foreign_files(folder / explorer.FOLDER)
    for path in at_risk:
        if path.exists():
            raise InputError(f"{path} is not from a tokscan report and could be lost. Name another folder.")


def _is_signed(path: Path, signature: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return signature.encode() in file.read(1000)


def _foreign_files(scripts: Path) -> list[Path]:
    """That folder is replaced as a whole, so it may hold nothing else."""
    if scripts.is_file() or scripts.is_symlink():
        return [scripts]
    files = [path for path in scripts.rglob("*") if path.is_file() and path.name != ".DS_Store"]
    if not _is_signed(scripts / explorer.CONTENTS, explorer.SIGNATURE):
        return files
    ours = set((scripts / explorer.CONTENTS).read_text(encoding="utf-8").splitlines())
    return [path for path in files if path.relative_to(scripts).as_posix() not in ours]


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """Yield an empty folder. The report that is written there replaces the earlier one once it is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    # What a killed run left may be private, and this folder may be about to be published.
    for leftover in folder.glob(f"{_DRAFT}*"):
        shutil.rmtree(leftover)
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=folder) as name:
        draft = Path(name)
        yield draft
        (folder / DATA).mkdir(exist_ok=True)
        if (folder / explorer.FOLDER).exists():
            (folder / explorer.FOLDER).replace(draft / "earlier")
        for path in (draft / explorer.FOLDER, draft / PAGE, draft / MARKDOWN, *(draft / DATA).iterdir()):
            path.replace(folder / path.relative_to(draft))
