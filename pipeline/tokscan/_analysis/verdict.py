"""Sums up one file in one word."""

from collections.abc import Sequence

from tokscan._analysis.rule import release_order
from tokscan._analysis.rules import RULES
from tokscan._records import Examination, Finding, Result, Verdict


def judge(examination: Examination, reference: Sequence[str]) -> tuple[Verdict, tuple[str, ...]]:
    """Return the verdict on these `tokenizers` versions, and those of them that the file works on."""
    results = sorted(
        (
            r
            for r in examination.results
            if r.library == "tokenizers" and r.version in reference and r.conclusive
        ),
        key=lambda result: (not result.published, release_order(result.release)),
    )
    findings = [finding for finding in examination.findings if finding.library == "tokenizers"]
    ignoring = {version for each in findings if _effect(each) == "ignored" for version in each.versions}
    works_on = tuple(r.version for r in results if r.status == "ok" and r.version not in ignoring)
    if not reference or {result.version for result in results} != set(reference):
        return "untested", works_on
    if failure := _failure(results, findings):
        return failure, works_on
    errors = (each for each in findings if each.severity == "error" and each.fault == "file")
    if any(not set(reference).isdisjoint(each.versions) for each in errors):
        return "faulty", works_on
    everyday = (row for row in examination.divergences if not row.rare and row.kind != "offsets")
    own = (row for row in everyday if row.library == row.other_library == "tokenizers")
    if any(row.version in works_on and row.other_version in works_on for row in own):
        return "diverges", works_on
    return "healthy" if len(works_on) == len(results) else "needs_newer", works_on


def judge_other(results: Sequence[Result], findings: Sequence[Finding]) -> Verdict:
    """Return the verdict on a config, vocabulary or GGUF file, from its results in transformers, if any."""
    loads = [result for result in results if result.variant != "slow"]
    tested = [result for result in loads if result.conclusive]
    if tested and len(tested) == len(loads) and (failure := _failure(tested, [])):
        return failure
    if any(finding.severity == "error" and finding.fault == "file" for finding in findings):
        return "faulty"
    if len(tested) < len(loads):
        return "untested"
    return "healthy" if all(result.status == "ok" for result in tested) else "needs_newer"


def _failure(results: list[Result], findings: list[Finding]) -> Verdict | None:
    loads = [result.status == "ok" for result in results]
    if not any(loads):
        return "foreign" if any(_effect(finding) == "foreign" for finding in findings) else "broken"
    return None if all(loads[loads.index(True) :]) else "regressed"


def _effect(finding: Finding) -> str | None:
    return RULES[finding.rule].effect if finding.rule in RULES else None
