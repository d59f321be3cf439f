"""Turns a diff into an exit code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tokscan._diff.compare import CHANGES, Diff
from tokscan._errors import IncompleteError, InputError
from tokscan._textfile import read_text
from tokscan._units import counted

_CAUSE = re.compile(r"[a-z0-9][a-z0-9._-]*")
_LIMIT = re.compile(r"(?P<count>\d+)|(?P<percent>\d+(\.\d+)?) ?%")


@dataclass(frozen=True)
class Gate:
    fail_on: frozenset[str]
    max_untested: int | None = None
    max_untested_percent: float | None = None

    @classmethod
    def parse(cls, fail_on: Sequence[str], max_untested: str | None) -> Self:
        changes = frozenset(name.lower().replace("-", "_") for name in fail_on)
        if changes != {"none"} and (unknown := sorted(changes.difference(CHANGES))):
            raise InputError(f"--fail-on cannot be {unknown[0]}. List any of {', '.join(CHANGES)}; or none.")
        if max_untested is None:
            return cls(changes)
        if not (limit := _LIMIT.fullmatch(max_untested.strip())):
            raise InputError(f"--max-untested cannot be {max_untested!r}. Write it like 10 or 5%.")
        if limit["count"]:
            return cls(changes, max_untested=int(limit["count"]))
        return cls(changes, max_untested_percent=float(limit["percent"]))

    def judge(self, diff: Diff) -> tuple[int, list[str]]:
        """Return the exit code, and why. What was found stands however much else is untested."""
        found = [group for group in diff.groups if group.section in self.fail_on and not group.accepted]
        reasons = []
        if found:
            changes = ", ".join(change for change in CHANGES if any(g.section == change for g in found))
            causes = counted(len({group.cause.id for group in found}), "cause")
            reasons.append(f"Found what --fail-on guards against ({changes}), with {causes} not accepted.")
        if gap := self._gap(diff):
            reasons.append(gap)
        return 1 if found else IncompleteError.exit_code if gap else 0, reasons

    def _gap(self, diff: Diff) -> str | None:
        untested, total = diff.totals["untested"], diff.everything
        if untested.paths == total.paths:
            return "Nothing was compared. Check the selectors, and scan those repos with both versions."
        too_many = self.max_untested is not None and untested.repos > self.max_untested
        percent = self.max_untested_percent
        if too_many or (percent is not None and 100 * untested.repos > percent * total.repos):
            return (
                f"Untested: {untested.repos:,} of {counted(total.repos, 'repo')}, more than --max-untested."
            )
        return None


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
