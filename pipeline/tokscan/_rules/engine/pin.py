"""The range of releases to pin."""

from collections.abc import Sequence

import msgspec

from tokscan._model.comparison import Comparison
from tokscan._model.records import Examination, Finding, Result
from tokscan._readers import REFERENCE, oldest_first
from tokscan._readers.transformers.acceptance import releases_accepting
from tokscan._rules.engine.verdict import ignores_a_feature
from tokscan._rules.rule import leads_to


class Pin(msgspec.Struct, frozen=True):
    requirement: str
    """Such as `tokenizers>=0.20`, or just `tokenizers` if every tested release will do."""
    transformers: tuple[str, str] | None
    """The first and last known transformers releases that accept it."""


def suggest_pin(examination: Examination) -> Pin | None:
    """Choose the longest run of published releases that work and agree. None if there is no run."""
    own = [result for result in examination.results if result.library == REFERENCE.name]
    tested = oldest_first(result for result in own if result.published and result.conclusive)
    findings = [finding for finding in examination.findings if finding.library == REFERENCE.name]
    runs = _agreeing_runs(tested, examination)
    if not runs:
        return None
    run = _best(runs, tested, findings)
    first = tested[run.start]
    last = tested[run.stop - 1]
    low = first.release
    bounds = []
    if run.start > 0:
        low = _edge(findings, tested[run.start - 1], first) or low
        bounds.append(f">={short_release(low)}")
    if run.stop < len(tested):
        edge = _edge(findings, tested[run.stop], last)
        bound = f"<{short_release(edge)}" if edge else f"<={last.release}"
        bounds.append(bound)
    accepting = releases_accepting(leads_to(low), leads_to(last.release))
    return Pin(REFERENCE.name + ",".join(bounds), accepting)


def _agreeing_runs(tested: list[Result], examination: Examination) -> list[range]:
    """Return them as positions in `tested`."""
    runs: list[range] = []
    for index, result in enumerate(tested):
        if not result.works or ignores_a_feature(result, examination.findings):
            continue
        follows_a_run = bool(runs) and runs[-1].stop == index
        if follows_a_run and not Comparison.recorded(examination, tested[index - 1], result).everyday:
            runs[-1] = range(runs[-1].start, index + 1)
        else:
            runs.append(range(index, index + 1))
    return runs


def _best(runs: list[range], tested: list[Result], findings: Sequence[Finding]) -> range:
    """One without an error beats a longer one with. Of two as long, the one that no release spoils wins."""
    with_errors: set[str] = set()
    spoiled: set[str] = set()
    for finding in findings:
        if finding.severity == "error":
            with_errors.update(finding.versions)
        elif finding.severity == "warning" and finding.fault == "library":
            spoiled.update(finding.versions)

    def merit(run: range) -> tuple[bool, int, bool, int]:
        first = tested[run.start].version
        return first not in with_errors, len(run), first not in spoiled, run.start

    return max(runs, key=merit)


def _edge(findings: Sequence[Finding], outside: Result, inside: Result) -> str | None:
    return known_edge(findings, outside.release, inside.release, outside.cause)


def known_edge(findings: Sequence[Finding], outside: str, inside: str, cause: str | None) -> str | None:
    """Return the release between two tested neighbours at which the rules know the behaviour to change.

    `cause` is what is wrong on the outside, where that is known.
    """
    older, newer = sorted((leads_to(outside), leads_to(inside)))
    edges = []
    causes = set()
    for finding in findings:
        for edge in (finding.since, finding.until):
            if edge and older < leads_to(edge) <= newer:
                edges.append(edge)
                causes.add(finding.cause)
    has_another_reason = cause is not None and cause not in causes
    if not edges or has_another_reason:
        return None
    nearest = max if leads_to(inside) == newer else min
    return nearest(edges, key=leads_to)


def short_release(release: str) -> str:
    return release.removesuffix(".0") if release.count(".") == 2 else release
