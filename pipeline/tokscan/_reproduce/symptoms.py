"""What there is to reproduce in an examined file, and whether a smaller file still shows it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tokscan._analysis.causes import error_shape
from tokscan._analysis.probes import Probe, shown
from tokscan._corpus import Corpus
from tokscan._records import Examination, Result
from tokscan._reproduce.boundaries import importance, is_everyday


@dataclass(frozen=True)
class Symptom:
    versions: tuple[str, ...]
    """Two that disagree, or one that fails where none works."""
    probe: Probe
    cause: str | None = None
    """Unknown for a line of the user's own text."""
    kind: str | None = None
    minor: bool = False
    """Offsets, or rare text: most sound files have these, so they are shrunk only on request."""


@dataclass(frozen=True)
class Signature:
    """What must stay the same while a file shrinks."""

    outcomes: tuple[tuple[object, ...], ...]
    kind: str | None
    cause: str | None


def symptoms(examination: Examination, probes: Sequence[Probe], corpus: Corpus | None) -> list[Symptom]:
    """The most pressing first: the user's own text, a failure that lasts, other output, then the rest."""
    by_text = {shown(probe.text): probe for probe in probes}
    results = [result for result in examination.results if result.conclusive]
    working = [result.version for result in results if result.status == "ok"]
    lasting, outgrown = [], []
    for position, result in enumerate(results):
        probe = by_text.get(result.text or "", Probe(""))
        earlier = [each.version for each in results[:position] if each.status == "ok"]
        if result.status != "ok" and (earlier or not working):
            lasting.append(Symptom((*earlier[-1:], result.version), probe, result.cause))
        elif result.status != "ok":
            outgrown.append(Symptom((result.version, working[0]), probe, result.cause))
    neighbours = set(pairwise(working))
    rows = [row for row in examination.divergences[::-1] if (row.other_version, row.version) in neighbours]
    differing = [
        Symptom(
            (row.other_version, row.version), by_text[row.text], row.cause, row.kind, not is_everyday(row)
        )
        for row in sorted(rows, key=importance)
    ]
    return [
        *(_in_corpus(examination, corpus) if corpus else ()),
        # A regression is best shown at its first release; a file that never worked, on the newest.
        *(lasting if working else lasting[::-1]),
        *(symptom for symptom in differing if not symptom.minor),
        *outgrown[::-1],
        *(symptom for symptom in differing if symptom.minor),
    ]


def signature(examination: Examination, kind: str | None) -> Signature | None:
    """Return None if this examination of one text shows no failure, and no divergence of this kind."""
    results = examination.results
    if not all(result.conclusive for result in results):
        return None
    outcomes = tuple(map(_outcome, results))
    if failure := next((result for result in results if result.status != "ok"), None):
        return Signature(outcomes, None, failure.cause)
    rows = (row for row in sorted(examination.divergences, key=importance) if kind in (None, row.kind))
    return next((Signature(outcomes, row.kind, row.cause) for row in rows), None)


def _outcome(result: Result) -> tuple[object, ...]:
    return result.status, result.stage, error_shape(result), result.cause


def _in_corpus(examination: Examination, corpus: Corpus) -> Iterator[Symptom]:
    by_runtime = {each.runtime: each.digests for each in examination.corpus_results}
    runs = [(each.version, found) for each in examination.results if (found := by_runtime.get(each.runtime))]
    for (earlier, old), (later, new) in reversed(list(pairwise(runs))):
        lines = [line for line, a, b in zip(corpus.lines, old, new, strict=True) if a != b]
        if lines and not examination.random:
            yield Symptom((earlier, later), Probe(min(lines, key=len)))
    for version, digests in runs[-1:]:
        if lines := [line for line, digest in zip(corpus.lines, digests, strict=True) if not digest]:
            yield Symptom((version,), Probe(min(lines, key=len)))
