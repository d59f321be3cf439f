"""The operator's limits on pull requests."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from tokscan._errors import InputError
from tokscan._textfile import read_text

_PATTERN = re.compile(r"[\w.*?-]+(/[\w.*?-]+)?", re.ASCII)
_ADDRESS = re.compile(r"\Ahttps?://[^/]+/|\A(www\.)?(huggingface|hf)\.co/", re.IGNORECASE)
_LIST_FILE = re.compile(r"\A[.~/]|\.(txt|csv|tsv|list)\Z", re.IGNORECASE)


@dataclass(frozen=True)
class Policy:
    max_prs: int
    max_per_owner: int
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()

    def objection(self, name: str) -> str | None:
        if _matches(name, self.deny):
            return "It is on the deny list."
        if self.allow and not _matches(name, self.allow):
            return "It is not on the allow list."
        return None


def owner_of(name: str) -> str:
    """The Hub's names ignore case."""
    return name.partition("/")[0].lower()


def read_patterns(option: str, entries: Iterable[str]) -> tuple[str, ...]:
    """Return `owner/name` patterns. It is strict, since a misread list could let a pull request through."""
    patterns = []
    for entry in entries:
        from_file = _LIST_FILE.search(entry) or Path(entry).is_file()
        found = list(_listed(entry)) if from_file else [(option, entry)]
        if not found and option == "--allow":
            raise InputError(f"--allow: {entry} names nobody. Put one owner or org/name on each line.")
        for where, text in found:
            pattern = _ADDRESS.sub("", text.strip()).removeprefix("@").rstrip("/").lower()
            if not _PATTERN.fullmatch(pattern):
                raise InputError(
                    f"{where}: {text!r} is not an owner or a repo. Write org, org/name or org/name-*."
                )
            patterns.append(pattern if "/" in pattern else f"{pattern}/*")
    return tuple(patterns)


def _listed(path: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(read_text(path, legacy=True).split("\n"), start=1):
        cells = (
            cell.strip(" \xa0\u200b\ufeff\x1a\"'") for cell in re.split(r"[,;\t]", line.partition("#")[0])
        )
        yield from ((f"{path}, line {number}", cell) for cell in cells if cell)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.lower() if "/" in name else f"{name.lower()}/", each) for each in patterns)
