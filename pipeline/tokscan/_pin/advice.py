"""The answer of `pin`: its exit code, and its shape as JSON, rows and text."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from tokscan._diff.groups import Group, summarise
from tokscan._errors import IncompleteError
from tokscan._pin.companion import Companion
from tokscan._pin.fleet import statement
from tokscan._pin.ranges import PinRange
from tokscan._pin.tally import Tally
from tokscan._quantities import counted, version_ranges
from tokscan._readers import REFERENCE
from tokscan._readers.transformers import WITH_TRANSFORMERS
from tokscan._readers.transformers.acceptance import NEWEST_MEASURED
from tokscan._render.templates import render
from tokscan._store.reader import Connection, Row, TableName, keep

_CAUSES = 10
_EXAMPLES = 5
_BATCH = 20_000
_LISTS = ("blockers", "untested", "in_transformers")


@dataclass(frozen=True, kw_only=True)
class Advice:
    origin: str | None
    ranges: list[PinRange]
    """The best first."""
    is_proven: bool
    """Whether the ranges suit every repo, and not only those that were tested."""
    releases: list[str]
    """The versions that a requirement could name, oldest first."""
    loads: list[str]
    """Those of them that load every repo, whatever their output."""
    tallies: list[Tally]
    transformers: list[Tally]
    companion: Companion | None
    """For the best range."""
    notes: list[str]
    repos: int
    """How many were judged."""
    _connection: Connection = field(repr=False)
    _obstacles: dict[str, TableName] = field(repr=False)
    """In the reference reader as `own`, and in transformers as `other`."""

    @property
    def versions(self) -> list[str]:
        """The releases that suit every repo."""
        return [each.version for each in self.tallies if each.suits and each.version in self.releases]

    @property
    def closest(self) -> list[Tally]:
        """The releases that the fewest repos block."""
        releases = [each for each in self.tallies if each.version in self.releases]
        fewest = min((each.blockers for each in releases), default=0)
        return [each for each in releases if each.blockers == fewest]

    @property
    def is_blocked(self) -> bool:
        """Whether some repo is known to block every release."""
        return any(each.blockers for each in self.closest)

    def judge(self) -> tuple[int, str | None]:
        """Return the exit code, and why it is not 0. What blocks stands however much else is untested."""
        if self.is_proven:
            return 0, None
        if self.is_blocked:
            return 1, "No tested release suits every repo."
        if self.releases:
            untested = counted(min(each.untested for each in self.closest), "untested repo")
            return IncompleteError.exit_code, f"The answer is left open by {untested}."
        problem = f"No release of {REFERENCE.name} has been run on any selected repo."
        return IncompleteError.exit_code, f"{problem} Check the selectors, and scan those repos."

    def summary(self) -> dict[str, object]:
        """The JSON, without the `lists`, which can have a million entries."""
        best = self.ranges[0] if self.ranges else None
        return {
            "requirement": best.requirement if best and self.is_proven else None,
            "versions": self.versions,
            "transformers": self.companion.requirement if self.companion and self.is_proven else None,
            "from": self.origin,
            "loads": self.loads,
            "ranges": self.ranges if self.is_proven else [],
            "provisional": [] if self.is_proven else self.ranges,
            "repos": self.repos,
            "tested": self.tallies + self.transformers,
            "notes": self.notes,
        }

    def lists(self) -> dict[str, Iterator[list[Row]]]:
        return {name: self._batches(name) for name in _LISTS}

    def rows(self, name: str | None = None) -> pa.RecordBatchReader:
        """Return the entries of one of the `lists`, or of all."""
        arguments = {**self._obstacles, "list": name}
        return self._connection.sql(statement("listed"), params=arguments).to_arrow_reader(_BATCH)

    def as_text(self) -> str:
        return render(
            "pin.txt",
            pin=self,
            groups=self._groups(),
            spell=self._spell,
            newest_measured=NEWEST_MEASURED,
            with_transformers=WITH_TRANSFORMERS,
            max_causes=_CAUSES,
            max_examples=_EXAMPLES,
        ).strip()

    def _batches(self, name: str) -> Iterator[list[Row]]:
        for batch in self.rows(name):
            yield batch.to_pylist()

    def _groups(self) -> list[Group]:
        arguments = {
            **self._obstacles,
            "pinned": self.ranges[0].versions if self.ranges else [each.version for each in self.closest],
            "blocked": self.companion.blocked if self.companion else [],
        }
        return summarise(self._connection, keep(self._connection, statement("sections"), arguments))[1]

    def _spell(self, versions: Collection[str]) -> str:
        order = [each.version for each in self.tallies + self.transformers]
        return version_ranges(versions, order)
