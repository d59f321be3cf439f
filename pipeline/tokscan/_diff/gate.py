"""Turns a diff into an exit code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tokscan._diff.compare import CHANGES, Diff
from tokscan._diff.groups import Group
from tokscan._errors import IncompleteError, InputError
from tokscan._quantities import counted
from tokscan._textfile import read_text

_CAUSE = re.compile(r"[a-z0-9][a-z0-9._-]*")
_LIMIT = re.compile(r"(?P<count>\d+)|(?P<percent>\d+(\.\d+)?) ?%")


def parse_fail_on(written: Sequence[str], choices: Sequence[str]) -> frozenset[str]:
    names = frozenset(name.lower().replace("-", "_") for name in written)
    if names == {"none"}:
        return frozenset()
    unknown = sorted(names.difference(choices))
    if unknown:
        raise InputError(f"--fail-on cannot be {unknown[0]}. List any of {', '.join(choices)}; or none.")
    return names


@dataclass(frozen=True)
class Gate:
    fail_on: frozenset[str]
    max_untested: int | None = None
    max_untested_percent: float | None = None

    @classmethod
    def parse(cls, fail_on: Sequence[str], max_untested: str | None) -> Self:
        changes = parse_fail_on(fail_on, CHANGES)
        if max_untested is None:
            return cls(changes)
        limit = _LIMIT.fullmatch(max_untested.strip())
        if limit is None:
            raise InputError(f"--max-untested cannot be {max_untested!r}. Write it like 10 or 5%.")
        if limit["count"]:
            return cls(changes, max_untested=int(limit["count"]))
        return cls(changes, max_untested_percent=float(limit["percent"]))

    def judge(self, diff: Diff) -> tuple[int, list[str]]:
        """Return the exit code, and why. What was found stands however much else is untested."""
        guarded = [group for group in diff.groups if group.section in self.fail_on]
        found = [group for group in guarded if not group.accepted]
        gaps = self._gaps(diff)
        if found:
            return 1, [_describe(found), *gaps]
        if gaps:
            return IncompleteError.exit_code, gaps
        return 0, []

    def _gaps(self, diff: Diff) -> list[str]:
        untested = diff.totals["untested"]
        total = diff.everything
        if untested.paths == total.paths:
            return ["Nothing was compared. Check the selectors, and scan those repos with both versions."]
        if self._too_many(untested.repos, total.repos):
            repos = counted(total.repos, "repo")
            return [f"Untested: {untested.repos:,} of {repos}, more than --max-untested."]
        return []

    def _too_many(self, untested: int, total: int) -> bool:
        if self.max_untested_percent is not None:
            return 100 * untested > self.max_untested_percent * total
        return self.max_untested is not None and untested > self.max_untested


def _describe(found: Sequence[Group]) -> str:
    sections = {group.section for group in found}
    changes = ", ".join(change for change in CHANGES if change in sections)
    causes = counted(len({group.cause.id for group in found}), "cause")
    return f"Found what --fail-on guards against ({changes}), with {causes} not accepted."


def read_accepted(path: str | Path) -> list[str]:
    """Read cause ids, one a line. `#` starts a comment."""
    causes = []
    for number, line in enumerate(read_text(path, legacy=True).split("\n"), 1):
        # A spreadsheet adds quotes and separators, and a copy from Markdown adds backticks.
        cause = (
            line.replace("\u200b", "").strip().lstrip('"').partition("#")[0].strip(' \t\xa0\x1a"`,;').lower()
        )
        if cause and not _CAUSE.fullmatch(cause):
            raise InputError(
                f"{path}, line {number}: {cause[:60]!r} is not a cause id. "
                "Put one id on each line, and # before a comment."
            )
        causes.append(cause)
    return list(filter(None, causes))
