"""What there is to reproduce in an examined file, and whether a smaller file still shows it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tokscan._model.comparison import Comparison, by_importance
from tokscan._model.probe import Probe
from tokscan._model.records import Corpus, Divergence, Examination, OutputKind, Result, RuntimeId
from tokscan._rules.engine.causes import error_shape


@dataclass(frozen=True)
class Symptom:
    faulty: RuntimeId
    """The one that fails, or of two that disagree, the later."""
    others: tuple[RuntimeId, ...]
    """Those that work and do otherwise. The first is the measure."""
    probe: Probe
    cause: str | None = None
    """Unknown for a line of the user's own text."""
    kind: OutputKind | None = None
    minor: bool = False
    """Offsets, or rare text: most sound files have these, so they are shrunk only on request."""
    line: int | None = None
    """The line of the user's own text that the probe is."""
    field: str | None = None
    """The output that differs, where that is none of the text's."""

    @property
    def sides(self) -> tuple[RuntimeId, ...]:
        return self.faulty, *self.others


@dataclass(frozen=True)
class Signature:
    """What must stay the same while a file shrinks."""

    outcomes: tuple[tuple[object, ...], ...]
    kind: OutputKind | None
    cause: str | None


def symptoms_among(
    own: Sequence[Result], examination: Examination, probes: Sequence[Probe], corpus: Corpus | None
) -> list[Symptom]:
    """Hold one reader's results, which come oldest first, against each other.

    The most pressing first: the user's own text, a failure that lasts, other output, then the rest.
    """
    by_text = {probe.shown: probe for probe in probes}
    results = [result for result in own if result.conclusive]
    lasting, outgrown = failures_among(results, by_text)
    differing = _differences(examination, results, by_text)
    found = list(in_corpus(own, examination, corpus)) if corpus else []
    found += lasting
    found += [symptom for symptom in differing if not symptom.minor]
    found += outgrown
    found += [symptom for symptom in differing if symptom.minor]
    return found


def signature(examination: Examination, kind: OutputKind | None) -> Signature | None:
    """Return None if this examination of one text shows no failure, and no divergence of this kind."""
    results = examination.results
    if not all(result.conclusive for result in results):
        return None
    outcomes = tuple(map(_outcome, results))
    for result in results:
        if not result.works:
            return Signature(outcomes, None, result.cause)
    for row in by_importance(examination.divergences):
        if kind in (None, row.kind):
            return Signature(outcomes, row.kind, row.cause)
    return None


def whole_error(result: Result) -> str:
    """The names in it tell one missing key from another. Its numbers are positions and sizes."""
    return re.sub(r"\d+", "", result.error or "")


def changed_line(examination: Examination, one: Result, other: Result, corpus: Corpus) -> Iterator[Symptom]:
    """Yield the shortest line on which two part. The first is the measure, unless it alone raises."""
    lines = Comparison.recorded(examination, one, other, corpus).lines
    numbers = sorted(lines.changed + lines.failing + lines.mended)
    if numbers:
        number, probe = _shortest(numbers, corpus)
        faulty, measure = (one, other) if number in lines.mended else (other, one)
        yield Symptom(faulty.id, (measure.id,), probe, line=number)


def failures_among(
    results: list[Result], by_text: Mapping[str, Probe]
) -> tuple[list[Symptom], list[Symptom]]:
    """Return those that last, and those that a later release has outgrown."""
    working = [result.id for result in results if result.works]
    lasting = []
    outgrown = []
    last_working: tuple[RuntimeId, ...] = ()
    for result in results:
        probe = by_text.get(result.text or "", Probe(""))
        if result.works:
            last_working = (result.id,)
        elif last_working or not working:
            lasting.append(Symptom(result.id, last_working, probe, result.cause))
        else:
            outgrown.append(Symptom(result.id, (working[0],), probe, result.cause))
    # A regression is best shown at its first release; a file that never worked, on the newest.
    if not working:
        lasting.reverse()
    return lasting, outgrown[::-1]


def _differences(
    examination: Examination, results: list[Result], by_text: Mapping[str, Probe]
) -> list[Symptom]:
    """Those between working neighbours. Of two that matter alike, the newer comes first."""
    neighbours = list(pairwise(result for result in results if result.works))
    found: dict[Divergence, Symptom] = {}
    for before, after in reversed(neighbours):
        for row in Comparison.recorded(examination, before, after).divergences:
            probe = by_text[row.text]
            found[row] = Symptom(after.id, (before.id,), probe, row.cause, row.kind, minor=not row.everyday)
    return [found[row] for row in by_importance(found)]


def _outcome(result: Result) -> tuple[object, ...]:
    return result.status, result.stage, error_shape(result), result.cause


def in_corpus(own: Sequence[Result], examination: Examination, corpus: Corpus) -> Iterator[Symptom]:
    """A line that changes between each two neighbours, then one that the newest raises on."""
    ran = [result for result in own if examination.digests(result, corpus)]
    for before, after in reversed(list(pairwise(ran))):
        yield from changed_line(examination, before, after, corpus)
    for newest in ran[-1:]:
        raising = examination.lines_raising(newest, corpus)
        if raising:
            number, probe = _shortest(raising, corpus)
            yield Symptom(newest.id, (), probe, line=number)


def _shortest(numbers: Sequence[int], corpus: Corpus) -> tuple[int, Probe]:
    texts = dict(zip(corpus.numbers, corpus.lines, strict=True))
    number = min(numbers, key=lambda each: len(texts[each]))
    return number, Probe(texts[number])
