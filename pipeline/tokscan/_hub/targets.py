"""What the user may name: a repo, a revision of it, a Hub URL, a local path, or a list of these."""

import csv
import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub.errors import HfUriError, HFValidationError
from huggingface_hub.utils import parse_hf_uri, validate_repo_id

from tokscan._errors import InputError
from tokscan._hub.local import local_repos
from tokscan._layout import kind_of
from tokscan._textfile import read_text

_URL = re.compile(r"(https?|hf)://|(www\.)?(huggingface|hf)\.co/", re.IGNORECASE)
# Most specific first: a table may have both `id` and `repo`.
_REPO_COLUMNS = ("repoid", "repo", "repository", "reponame", "repos", "modelid", "model", "modelname")
_WEAK_REPO_COLUMNS = ("models", "target", "url", "id", "name")
_REVISION_COLUMNS = ("revision", "rev", "commit", "ref", "branch")
_INVISIBLE = " \t\xa0\u200b\ufeff\x1a\0"
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum", re.IGNORECASE)
# What git allows in no branch or tag.
_NO_REVISION = re.compile(r"[\x00-\x20\x7f]")


@dataclass(frozen=True)
class Target:
    name: str | None = None
    revision: str | None = None
    file: str | None = None
    """The file that a URL names."""
    local: Path | None = None

    @property
    def repo_id(self) -> str:
        if self.name is None:
            return f"local:{self.local}"
        return f"{self.name}@{self.revision}" if self.revision else self.name


def parse_target(text: str | os.PathLike[str]) -> Target:
    """A path that exists wins over a repo of the same name, as in `from_pretrained`."""
    written = os.fspath(text).strip(_INVISIBLE)
    if _URL.match(written):
        return _parse_url(written)
    path = os.path.expanduser(written.removeprefix("local:"))
    if os.path.exists(path):
        return Target(local=Path(os.path.abspath(path)))
    if written.startswith(("local:", "/", ".", "~")) or kind_of(written) or not isinstance(text, str):
        raise InputError(f"{written} does not exist. Check the path.")
    name, at, revision = written.rstrip("/").partition("@")
    try:
        validate_repo_id(name)
    except HFValidationError:
        raise InputError(
            f"{written!r} is neither a repo nor a path that exists. Write org/name, a Hub URL or a folder."
        ) from None
    if at and not revision.strip("."):
        raise InputError(f"{written!r} has no revision after the @. Add a branch, tag or commit.")
    return Target(name, revision or None)


def repo_ids(targets: Iterable[str], from_file: str | Path | None = None) -> list[str]:
    """Return the ids that these targets have in a store, without asking the Hub."""
    ids: list[str] = []
    for target in [*map(parse_target, targets), *(read_targets(from_file) if from_file else ())]:
        ids += [repo.repo_id for repo in local_repos(target.local)] if target.local else [target.repo_id]
    return list(dict.fromkeys(ids))


def read_targets(path: str | Path) -> list[Target]:
    """Read targets one a line, or a table with a repo column and perhaps a revision column."""
    text = read_text(path, legacy=True)
    # The separator that finds a header, or else the one that finds the most cells.
    tables = [_rows(text, separator, path) for separator in ",;\t|"]
    rows = max(tables, key=lambda rows: (_header(rows) is not None, sum(len(row) for _, row in rows)))
    start, repo, revision = _header(rows) or _without_header(rows, path)
    targets = []
    for line, row in rows[start:]:
        cell, pin = (row[i] if i is not None and i < len(row) else "" for i in (repo, revision))
        if start and (row == rows[start - 1][1] or _TOTAL.fullmatch(cell)):
            continue
        try:
            if not cell:
                raise InputError("the repo column is empty. Fill it in, or delete the row.")
            if _NO_REVISION.search(pin):
                raise InputError(f"{pin!r} is not a revision. Write a branch, tag or commit, or nothing.")
            target = parse_target(cell)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        targets.append(Target(target.name, pin, target.file) if pin and target.name else target)
    if not targets:
        raise InputError(f"{path} names no repo. Put one org/name on each line.")
    return list(dict.fromkeys(targets))


def _parse_url(url: str) -> Target:
    try:
        uri = parse_hf_uri(url.replace("//www.", "//", 1).removeprefix("www."), os.environ.get("HF_ENDPOINT"))
    except (HfUriError, ValueError):
        raise InputError(
            f"{url} is not the address of a model on the Hub. Write org/name, or set HF_ENDPOINT."
        ) from None
    if uri.type != "model":
        raise InputError(f"{url} is a {uri.type}. tokscan reads model repos.")
    # A browser shows `main` in the address of the default branch; that is no pin.
    revision = None if uri.revision == "main" else uri.revision
    return Target(uri.id, revision, uri.path_in_repo if kind_of(uri.path_in_repo) else None)


Rows = list[tuple[int, list[str]]]


def _rows(text: str, separator: str, path: str | Path) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for row in reader:
            cells = [re.sub(r"\s+#.*", "", cell).strip(_INVISIBLE) for cell in row]
            if any(cells) and not cells[0].startswith(("#", "sep=", "```")):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Save it as plain text or CSV.") from None
    return rows


def _header(rows: Rows) -> tuple[int, int, int | None] | None:
    """Return the index of the first row of data, and the repo and revision columns."""
    found = None
    for index, (_, row) in enumerate(rows):
        if any(map(_looks_like_repo, row)):
            break
        names = [re.sub("[^a-z]", "", cell.lower()) for cell in row]
        repos = [names.index(name) for name in (*_REPO_COLUMNS, *_WEAK_REPO_COLUMNS) if name in names]
        revisions = [names.index(name) for name in _REVISION_COLUMNS if name in names]
        if repos:
            filled = [column for column in repos if _holds_repos(rows[index + 1 :], column)]
            found = index + 1, (filled or repos)[0], revisions[0] if revisions else None
    return found


def _without_header(rows: Rows, path: str | Path) -> tuple[int, int, None]:
    """Skip title rows, and refuse to guess what further columns mean."""
    titles = (index for index, (_, row) in enumerate(rows) if " " not in row[0] or _looks_like_repo(row[0]))
    start = next(titles, 0)
    for line, row in rows[start:]:
        if any(row[1:]):
            raise InputError(
                f"{path}, line {line}: several columns, but no header names them. "
                "Add a first row such as repo,revision, or put one repo on each line."
            )
    return start, 0, None


def _holds_repos(rows: Rows, column: int) -> bool:
    return any(_looks_like_repo(row[column]) for _, row in rows[:20] if column < len(row))


def _looks_like_repo(cell: str) -> bool:
    return bool(re.fullmatch(r"\S*/\S+|(local:|[.~]*/).+", cell)) and not re.fullmatch(r"[\d/]+", cell)
