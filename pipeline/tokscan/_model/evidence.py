"""All that a rule may look at."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from tokscan._model.comparison import Comparison
from tokscan._model.lineage import Contrast
from tokscan._model.parting import Parting
from tokscan._model.records import Divergence, Result, RoundTrip

Parsed = TypeVar("Parsed")


class Culprit(NamedTuple):
    """The place to which some failures were traced."""

    pointer: str
    results: tuple[Result, ...]
    file: str | None = None
    """The name of the file that the pointer points into, where the unit has several."""

    def within(self, pointer: str) -> bool:
        """One that is taken over from an earlier finding may lie deeper than the release pointed."""
        return f"{self.pointer}/".startswith(f"{pointer}/")


@dataclass(frozen=True)
class Evidence(Generic[Parsed]):
    parsed: Parsed
    results: tuple[Result, ...] = ()
    """Oldest first."""
    comparisons: tuple[Comparison, ...] = ()
    culprits: tuple[Culprit, ...] = ()
    round_trips: tuple[RoundTrip, ...] = ()
    contrast: Contrast = field(default_factory=Contrast)
    """Empty for anything but a pair."""
    yardsticks: tuple[Result, ...] = ()
    partings: tuple[Parting, ...] = ()
    """Both are empty for anything but a file with its config."""

    @cached_property
    def divergences(self) -> tuple[Divergence, ...]:
        rows: list[Divergence] = []
        for comparison in self.comparisons:
            rows += comparison.divergences
        return tuple(rows)

    @property
    def all_work(self) -> bool:
        """Lets a costly rule skip a unit that was tested, and that every release accepted."""
        return bool(self.results) and all(result.works for result in self.results)

    def with_culprits(self, culprits: Sequence[Culprit]) -> "Evidence[Parsed]":
        return replace(self, culprits=tuple(culprits))

    def of_reader(self, library: str) -> "Evidence[Parsed]":
        """Return the part that is about one reader, since a version means nothing outside its own."""
        return Evidence(
            self.parsed,
            tuple(result for result in self.results if result.library == library),
            tuple(each for each in self.comparisons if each.after.library == library),
            tuple(each for each in self.culprits if each.results[0].library == library),
            tuple(trip for trip in self.round_trips if trip.library == library),
            self.contrast,
            self.yardsticks,
            tuple(each for each in self.partings if each.result.library == library),
        )
