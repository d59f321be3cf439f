"""Puts examinations in the store, and keeps the stored ones in step with labels and reference versions."""

from collections.abc import Collection, Iterator
from typing import Any

from msgspec.structs import replace

from tokscan._errors import InputError
from tokscan._model.records import CorpusResult, Examination, Finding, Interruption, Result, RoundTrip
from tokscan._model.runtime import Runtime
from tokscan._model.unit import UnitKey, UnitKind
from tokscan._readers import REFERENCE, oldest_first
from tokscan._readers.probe_set import PROBE_SET
from tokscan._rules.catalogue import RULE_SET
from tokscan._rules.engine.verdict import judge
from tokscan._scan.goal import Goal, corpus_entry, signature, signed_version, trip_entry
from tokscan._scan.labels import save_runtimes
from tokscan._scan.statements import statement
from tokscan._store import Writer, fetch
from tokscan._store.examinations import StoredExamination, add_examinations, load_examinations
from tokscan._store.rows import Content

_BATCH = 500


class Recorder:
    def __init__(self, writer: Writer, goal: Goal, run_id: int, *, set_reference: bool) -> None:
        self._writer = writer
        self._goal = goal
        self._run_id = run_id
        self._waiting: list[StoredExamination] = []
        self._trips = set(goal.trips(UnitKind.FILE))
        runtimes = save_runtimes(writer, goal.runtimes, run_id)
        self._current = {signature(row.library, row.version, row.runtime) for row in runtimes}
        published = tuple(each.version for each in goal.runtimes_of(REFERENCE) if each.published)
        if set_reference and not published:
            raise InputError("--set-reference needs a published release in --versions. Add one.")
        if set_reference or not writer.manifest.reference:
            writer.manifest.reference = published

    def reusable(self, kind: UnitKind, stored: Examination) -> Examination:
        """Return what need not be probed again, under today's labels."""
        runtimes = self._goal.runtimes_for(kind)
        outdated = {(each.library, each.runtime) for each in stored.results if self._is_outdated(each)}
        again = outdated.intersection((runtime.library, runtime.key) for runtime in runtimes)
        kept = [each for each in stored.results if (each.library, each.runtime) not in again]
        candidates = kept + list(_relabelled(kept, runtimes))
        results = {each.id: each for each in candidates if self._is_current(each)}
        corpus_results = []
        for each in stored.corpus_results:
            if (each.library, each.runtime) not in again and not self._is_to_be_redone(each):
                corpus_results.append(each)
        trips = tuple(trip for trip in stored.round_trips if not self._is_trip_to_be_redone(trip))
        return replace(
            stored, results=tuple(results.values()), corpus_results=tuple(corpus_results), round_trips=trips
        )

    def is_unsettled(self, examination: Examination) -> bool:
        """Whether some of this scan's own work on it was disturbed, so that the same scan would redo it."""
        results = tuple(filter(self._asks_for_runtime, examination.results))
        runs = tuple(filter(self._asks_for_run, examination.corpus_results))
        trips = tuple(filter(self._asks_for_trip, examination.round_trips))
        return replace(examination, results=results, corpus_results=runs, round_trips=trips).unsettled

    def record(self, key: UnitKey, examination: Examination, stored: StoredExamination | None) -> None:
        runtimes = set(self._goal.signatures(key.kind))
        corpora = set(self._goal.corpora(key.kind))
        for run in examination.corpus_results:
            corpora.add(corpus_entry(run.corpus, run.library, run.runtime))
        trips = set(self._goal.trips(key.kind))
        parked = []
        if stored is not None:
            trips.update(stored.content.trips)
            runtimes.update(stored.content.runtimes)
            # The results of a build whose label has moved stay, hidden, in case it comes back.
            parked = [each for each in stored.examination.results if not self._is_current(each)]
        row = Content(
            content=key.digest,
            examination=0,
            kind=key.kind,
            run_id=self._run_id,
            rule_set=RULE_SET,
            runtimes=tuple(sorted(runtimes & self._current)),
            corpora=tuple(sorted(corpora)),
            trips=tuple(sorted(trips)),
            vocabulary=examination.vocabulary,
            vocabulary_size=examination.vocabulary_size,
            added_tokens=examination.added_tokens,
            random=examination.random,
            details=examination.details,
            interruption=examination.interruption,
            **self._standing(key.kind, examination),
        )
        with_parked = replace(examination, results=(*examination.results, *parked))
        self._waiting.append(StoredExamination(row, with_parked))

    def flush(self) -> None:
        waiting = self._waiting
        self._waiting = []
        add_examinations(self._writer, waiting)

    def reconcile(self) -> None:
        """Judge again, from stored rows alone, what a moved label or a new reference has outdated."""
        query = "SELECT kind, content FROM stored.contents WHERE NOT list_has_all($current, runtimes)"
        for keys in self._batches(query, {"current": sorted(self._current)}):
            stored = load_examinations(self._writer.sql, keys).values()
            add_examinations(self._writer, map(self._without_moved_labels, stored))
            self._writer.commit()
        for keys in self._batches(statement("misjudged")):
            stored = load_examinations(self._writer.sql, keys, outputs=False).values()
            rows = [replace(row, **self._standing(row.kind, examination)) for row, examination in stored]
            self._writer.add("contents", rows)
        self._writer.commit()

    def _batches(self, query: str, parameters: dict[str, object] | None = None) -> Iterator[list[UnitKey]]:
        rows = fetch(self._writer.sql, query, parameters)
        keys = [UnitKey(UnitKind(row["kind"]), row["content"]) for row in rows]
        for start in range(0, len(keys), _BATCH):
            yield keys[start : start + _BATCH]

    def _without_moved_labels(self, stored: StoredExamination) -> StoredExamination:
        row, examination = stored
        moved = set(map(signed_version, set(row.runtimes) - self._current))
        divergences = []
        for each in examination.divergences:
            if moved.isdisjoint({(each.library, each.version), (each.other_library, each.other_version)}):
                divergences.append(each)
        findings = tuple(_findings_without(examination.findings, moved))
        examination = replace(examination, findings=findings, divergences=tuple(divergences))
        runtimes = tuple(each for each in row.runtimes if each in self._current)
        row = replace(row, runtimes=runtimes, **self._standing(row.kind, examination))
        return StoredExamination(row, examination)

    def _standing(self, kind: UnitKind, examination: Examination) -> dict[str, Any]:
        """Return the columns of `contents` that follow from the reference reader's results."""
        reference = self._writer.manifest.reference
        verdict, works_on = judge(examination, reference) if kind is UnitKind.FILE else (None, ())
        own = [each for each in examination.results if each.library == REFERENCE.name]
        tested = [each for each in oldest_first(filter(self._is_current, own)) if each.conclusive]
        return {
            "reference": reference,
            "verdict": verdict,
            "works_on": works_on,
            "tested_on": tuple(each.version for each in tested),
            "fails_on": tuple(each.version for each in tested if not each.works),
        }

    def _is_current(self, result: Result) -> bool:
        return signature(result.library, result.version, result.runtime) in self._current

    def _is_outdated(self, result: Result) -> bool:
        """`claims.sql` finds the units that hold such a result. It counts old probes only with --refresh."""
        return result.probe_set != PROBE_SET or self._may_get_further(result.interruption)

    def _is_to_be_redone(self, run: CorpusResult) -> bool:
        lacks_counts = self._goal.refresh and run.digests is not None and run.token_counts is None
        return self._asks_for_run(run) and (lacks_counts or self._may_get_further(run.interruption))

    def _is_trip_to_be_redone(self, trip: RoundTrip) -> bool:
        return self._asks_for_trip(trip) and (self._goal.refresh or self._may_get_further(trip.interruption))

    def _may_get_further(self, stop: Interruption | None) -> bool:
        if stop is None:
            return False
        if stop.limit_hit == "time":
            return stop.timeout < self._goal.limits.timeout
        if stop.limit_hit == "memory":
            return stop.max_memory < self._goal.limits.max_memory
        return True

    def _asks_for_runtime(self, result: Result | CorpusResult) -> bool:
        asked = [(runtime.library, runtime.key) for runtime in self._goal.runtimes]
        return (result.library, result.runtime) in asked

    def _asks_for_run(self, run: CorpusResult) -> bool:
        corpus = self._goal.corpus
        return corpus is not None and run.corpus == corpus.sha256 and self._asks_for_runtime(run)

    def _asks_for_trip(self, trip: RoundTrip) -> bool:
        return trip_entry(trip.library, trip.saver, trip.reader) in self._trips


def _relabelled(results: list[Result], runtimes: list[Runtime]) -> Iterator[Result]:
    for runtime in runtimes:
        for result in results:
            if (result.library, result.runtime) == (runtime.library, runtime.key):
                yield replace(result, version=runtime.version)


def _findings_without(findings: Collection[Finding], moved: Collection[tuple[str, str]]) -> Iterator[Finding]:
    """A finding goes with its last version. One that never had any is about the bytes alone."""
    for finding in findings:
        versions = tuple(each for each in finding.versions if (finding.library, each) not in moved)
        if versions or not finding.versions:
            yield replace(finding, versions=versions)
