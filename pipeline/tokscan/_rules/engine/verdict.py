"""Sums up one file in one word."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from tokscan._model.records import Divergence, Examination, Finding, Result, Verdict
from tokscan._readers import REFERENCE, oldest_first
from tokscan._rules.catalogue import RULES
from tokscan._rules.leftover.unexplained import analysis_unfinished, tokscan_failed
from tokscan._rules.rule import Effect


class Judgement(NamedTuple):
    verdict: Verdict
    works_on: tuple[str, ...]
    """The reference versions that run the file, and ignore none of its features."""


def judge(examination: Examination, reference: Sequence[str]) -> Judgement:
    """Judge a `tokenizer.json` on these versions of the reference reader."""
    own = [result for result in examination.results if result.library == REFERENCE.name]
    conclusive = [result for result in own if result.conclusive]
    results = oldest_first(result for result in conclusive if result.version in reference)
    findings = [finding for finding in examination.findings if finding.library == REFERENCE.name]
    if examination.interruption:
        # Nothing says which releases skip a feature of the file.
        return Judgement("untested", ())
    works_on = _works_on(results, findings)
    if not reference or {result.version for result in results} != set(reference):
        return Judgement("untested", works_on)
    verdict = _failure(results, findings)
    if verdict:
        return Judgement(verdict, works_on)
    if any(_is_files_error(each) and set(each.versions) & set(reference) for each in findings):
        return Judgement("faulty", works_on)
    if any(_diverges(row, works_on) for row in examination.divergences):
        return Judgement("diverges", works_on)
    if any(map(is_own_failure, examination.findings)):
        return Judgement("untested", works_on)
    return Judgement("healthy" if len(works_on) == len(results) else "needs_newer", works_on)


def judge_other(results: Sequence[Result], findings: Sequence[Finding]) -> Verdict:
    """Return the verdict on a config, vocabulary or GGUF file, from its results, if it has any."""
    if any(map(is_unfinished, findings)):
        return "untested"
    loads = [result for result in results if result.variant != "slow"]
    all_tested = all(result.conclusive for result in loads)
    verdict = _gravest_failure(loads)
    if verdict:
        return verdict
    if any(map(_is_files_error, findings)):
        return "faulty"
    if not all_tested or any(map(is_own_failure, findings)):
        return "untested"
    return "healthy" if all(result.works for result in loads) else "needs_newer"


def is_own_failure(finding: Finding) -> bool:
    """Whether tokscan itself failed or was stopped, so that finding nothing else proves nothing."""
    return finding.rule == tokscan_failed.id or is_unfinished(finding)


def is_unfinished(finding: Finding) -> bool:
    return finding.rule == analysis_unfinished.id


def ignores_a_feature(result: Result, findings: Sequence[Finding]) -> bool:
    """Whether this release loads the file, and skips something that it uses."""
    return bool(ignored_features(result, findings))


def ignored_features(result: Result, findings: Sequence[Finding]) -> list[Finding]:
    own = [each for each in findings if each.library == result.library and result.version in each.versions]
    return [finding for finding in own if _effect(finding) == "ignored"]


def _works_on(results: list[Result], findings: list[Finding]) -> tuple[str, ...]:
    working = [result for result in results if result.works]
    return tuple(result.version for result in working if not ignores_a_feature(result, findings))


def _failure(results: list[Result], findings: list[Finding]) -> Verdict | None:
    """The results come oldest first."""
    loads = [result.works for result in results]
    if not any(loads):
        is_foreign = any(_effect(finding) == "foreign" for finding in findings)
        return "foreign" if is_foreign else "broken"
    since_it_first_worked = loads[loads.index(True) :]
    return None if all(since_it_first_worked) else "regressed"


def _gravest_failure(results: list[Result]) -> Verdict | None:
    """Each reader has a history of its own: what one refuses and another reads has not regressed."""
    verdicts = set()
    for library in {result.library for result in results}:
        own = [result for result in results if result.library == library]
        if all(result.conclusive for result in own):
            verdicts.add(_failure(own, []))
    return next((verdict for verdict in get_args(Verdict) if verdict in verdicts), None)


def _diverges(row: Divergence, works_on: tuple[str, ...]) -> bool:
    if not row.everyday or not row.library == row.other_library == REFERENCE.name:
        return False
    return row.version in works_on and row.other_version in works_on


def _is_files_error(finding: Finding) -> bool:
    return finding.severity == "error" and finding.fault == "file"


def _effect(finding: Finding) -> Effect | None:
    """A stored finding may be of a rule that no longer exists."""
    return RULES[finding.rule].effect if finding.rule in RULES else None
