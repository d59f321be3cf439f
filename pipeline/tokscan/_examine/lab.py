"""The runtimes, limits and texts of one run, and the means to probe."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

from tokscan._formats.parsed import ParsedUnit
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.probe import Probe
from tokscan._model.records import Corpus, Result, RoundTrip
from tokscan._model.runtime import Runtime
from tokscan._model.unit import UnitKind
from tokscan._readers import READERS, REFERENCE, oldest_first, reader_named
from tokscan._readers.provision import Wanted
from tokscan._readers.reader import Reader
from tokscan._readers.round_trips import RoundTrips
from tokscan._rules.rule import BEFORE_REWRITE
from tokscan._runtimes.prober import Prober
from tokscan._settings import Limits


@dataclass(frozen=True)
class Lab:
    prober: Prober
    runtimes: Sequence[Runtime] = ()
    corpus: Corpus | None = None
    round_trip: bool = False

    @property
    def limits(self) -> Limits:
        return self.prober.limits

    def only(self, runtimes: Sequence[Runtime]) -> Self:
        return replace(self, runtimes=runtimes)

    def without_corpus(self) -> Self:
        return replace(self, corpus=None)

    def reading(self, kind: UnitKind) -> Self:
        """Keep the runtimes whose reader reads this kind of unit."""
        return self.only(runtimes_reading(kind, self.runtimes))

    def runtimes_of(self, reader: Reader) -> list[Runtime]:
        return [runtime for runtime in self.runtimes if runtime.library == reader.name]

    def most_usual_first(self) -> list[Runtime]:
        """For a question that one release of `tokenizers` can answer."""
        return sorted(self.runtimes_of(REFERENCE), key=usualness, reverse=True)

    def probe(
        self, parsed: ParsedUnit, probes: Sequence[Probe], earlier: Sequence[Result] = ()
    ) -> tuple[Result, ...]:
        """Return the earlier results, and those of the runtimes that had none, oldest first."""
        results = list(earlier)
        for reader in READERS:
            missing = self.lacking(reader, earlier)
            if missing:
                results += reader.probe(parsed, missing, probes, self.prober)
        return tuple(oldest_first(results))

    def run_round_trips(
        self,
        parsed: ParsedUnit,
        results: Sequence[Result],
        probes: Sequence[Probe],
        earlier: Sequence[RoundTrip],
    ) -> tuple[RoundTrip, ...]:
        """Return the earlier round trips, and if they are wanted, those that were lacking."""
        found = list(earlier)
        if not self.round_trip or not isinstance(parsed, TokenizerFile):
            return tuple(found)
        for reader in READERS:
            if reader.saves:
                own = [result for result in results if result.library == reader.name]
                done = {(trip.saver, trip.reader) for trip in earlier if trip.library == reader.name}
                found += RoundTrips(parsed, own, probes, self.prober).among(self.runtimes_of(reader), done)
        return tuple(found)

    def lacking(self, reader: Reader, earlier: Sequence[Result]) -> list[Runtime]:
        done = {each.runtime for each in earlier if each.library == reader.name}
        return [runtime for runtime in self.runtimes_of(reader) if runtime.key not in done]


@contextmanager
def open_lab(
    wanted: Wanted, limits: Limits, corpus: Corpus | None = None, *, round_trip: bool = False
) -> Iterator[Lab]:
    runtimes = wanted.provide()
    with prober_for(runtimes, limits, corpus) as prober:
        yield Lab(prober, runtimes, corpus, round_trip)


def prober_for(
    runtimes: Sequence[Runtime], limits: Limits, corpus: Corpus | None, slots: int | None = None
) -> Prober:
    """Units ask the same questions where they share a `tokenizer.json`, and differ in the files beside it."""
    has_chats = corpus is not None and bool(corpus.chats)
    return Prober(
        limits, slots, shares_runs=has_chats or bool(runtimes_reading(UnitKind.CONFIGURED, runtimes))
    )


def usualness(runtime: Runtime | Result) -> tuple[bool, bool, tuple[int, ...]]:
    """The last release before the rewrite reads the most files, and is what transformers runs on."""
    return runtime.published, runtime.release in BEFORE_REWRITE, REFERENCE.sort_key(runtime.release)


def runtimes_reading(kind: UnitKind, runtimes: Sequence[Runtime]) -> list[Runtime]:
    reading = [runtime for runtime in runtimes if kind in reader_named(runtime.library).kinds]
    if reading and kind is UnitKind.CONFIGURED:
        yardsticks = [runtime for runtime in runtimes if runtime.library == REFERENCE.name]
        return yardsticks + reading
    return reading
