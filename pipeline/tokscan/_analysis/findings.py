"""Holds what the detectors see against what the releases really did, and keeps what agrees."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from operator import eq
from typing import Any, NamedTuple, get_args

from msgspec.structs import replace

from tokscan._analysis.document import Document
from tokscan._analysis.rule import EVERY_RELEASE, Failure, Hit, Rule, SubjectKind
from tokscan._analysis.rules import RULES
from tokscan._analysis.spans import split
from tokscan._analysis.tokenizer_file import Culprit
from tokscan._records import Divergence, Finding, Result, Severity, Stage

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
_STAGES: tuple[Stage, ...] = get_args(Stage)
_HITS_A_RULE = 20
_MAX_TEXT = 1000
_POSITION = re.compile(r"at line (\d+) column (\d+)$")

Documents = Mapping[str | None, Document]
"""The files that hits point into, by `Hit.file`."""


class Assessment(NamedTuple):
    findings: tuple[Finding, ...]
    """The gravest first, then in the file's order."""
    results: tuple[Result, ...]
    """With `cause` set on each failure that a finding claims, and cleared on the rest."""
    divergences: tuple[Divergence, ...]
    """With `cause` set on each that a finding explains."""


class _Evidence(NamedTuple):
    documents: Documents
    results: Sequence[Result]
    divergences: Sequence[Divergence]
    culprits: Sequence[Culprit]


class _Upheld(NamedTuple):
    finding: Finding
    results: list[Result]
    divergences: list[Divergence]


def detect(kind: SubjectKind, subject: object) -> list[tuple[Rule[Any], Hit]]:
    """Run every rule about this kind of subject."""
    rules = (rule for rule in RULES.values() if rule.subject == kind)
    return [(rule, hit) for rule in rules for hit in islice(rule.detect(subject), _HITS_A_RULE)]


def assess(
    hits: Iterable[tuple[Rule[Any], Hit]],
    documents: Documents,
    results: Sequence[Result] = (),
    divergences: Sequence[Divergence] = (),
    culprits: Sequence[Culprit] = (),
) -> Assessment:
    evidence = _Evidence(documents, results, divergences, culprits)
    upheld = [each for rule, hit in hits for each in _uphold(rule, hit, evidence)]
    upheld.sort(key=lambda each: _rank(each.finding))
    # Reversed, so that the gravest claim is the one that stays.
    claims = {row: each.finding.cause for each in upheld[::-1] for row in (*each.results, *each.divergences)}
    return Assessment(
        tuple(dict.fromkeys(each.finding for each in upheld)),
        tuple(replace(result, cause=claims.get(result)) for result in results),
        tuple(replace(row, cause=claims.get(row, row.cause)) for row in divergences),
    )


def _rank(finding: Finding) -> tuple[int, str, int, int]:
    return SEVERITIES.index(finding.severity), finding.file or "", finding.line or 0, finding.column or 0


def _uphold(rule: Rule[Any], hit: Hit, evidence: _Evidence) -> Iterator[_Upheld]:
    documents, results, divergences, culprits = evidence
    tested = [result for result in results if result.library == (hit.library or rule.library)]
    inside = [
        r for r in tested if r.release in hit.releases and (not hit.versions or r.version in hit.versions)
    ]
    severity, document = hit.severity or rule.severity, documents.get(hit.file)
    explained = _explained(hit, {result.version for result in inside}, tested, divergences)
    claimed: list[Result] = []
    if hit.fails:
        traced = _traced_here(hit, hit.fails, culprits)
        claimed = [
            result for result in inside if result in traced or _agrees(hit, hit.fails, result, document)
        ]
        affected = _affected(hit.fails, inside, claimed)
        if not affected and hit.fails.otherwise:
            severity, affected = hit.fails.otherwise, inside
        elif not affected and (inside or tested or not hit.fails.certain):
            return
    elif rule.effect == "differs":
        differing = {version for row in explained for version in (row.version, row.other_version)}
        if not (affected := [result for result in inside if result.version in differing]):
            return
    else:
        working = [result for result in inside if result.status == "ok"]
        affected = working if working or rule.effect == "ignored" else inside
        if tested and not affected:
            return
    yield _Upheld(_finding(rule, hit, severity, affected, document), claimed, explained)


def _traced_here(hit: Hit, failure: Failure, culprits: Sequence[Culprit]) -> list[Result]:
    """Where a release points at a proven fault, the wording of its error no longer matters."""
    here = split(hit.pointer)
    near = (each for each in culprits if each.pointer and all(map(eq, split(each.pointer), here)))
    results = (result for each in near for result in each.results if result.stage in failure.stages)
    return list(results) if failure.certain and here else []


def _agrees(hit: Hit, failure: Failure, result: Result, document: Document | None) -> bool:
    if result.stage not in failure.stages or not re.search(failure.error, result.error or ""):
        return False
    if not result.conclusive and not hit.versions:
        return False
    if failure.anywhere or not document or not hit.pointer or hit.offset is not None:
        return True
    return blamed_member(result, document) in (None, split(hit.pointer)[0])


def blamed_member(result: Result, document: Document) -> str | None:
    """Return the top-level key in or after whose value the release's own error places the failure."""
    position = _POSITION.search(result.error or "")
    if not position or result.library != "tokenizers":
        return None
    return document.member_at(int(position[1]), int(position[2]))


def _affected(failure: Failure, inside: list[Result], claimed: list[Result]) -> list[Result]:
    """A release that another fault stopped first is affected too, unless any release got past this one."""
    last = max(map(_STAGES.index, failure.stages))
    passed = any(result.stage is None or _STAGES.index(result.stage) > last for result in inside)
    return claimed if passed or not failure.certain else [result for result in inside if result.conclusive]


def _explained(
    hit: Hit, inside: set[str], tested: list[Result], divergences: Sequence[Divergence]
) -> list[Divergence]:
    rows = [row for row in divergences if row.kind in hit.differs and not row.rare]
    rows = [row for row in rows if not hit.on_text or _shows(row, hit.on_text)]
    if hit.releases == EVERY_RELEASE and not hit.versions:
        return rows
    rows = [row for row in rows if (row.version in inside) != (row.other_version in inside)]
    # Distant releases may differ for any reason. The hit is borne out only by the two at its own edge.
    neighbours = set(pairwise(result.version for result in tested if result.status == "ok"))
    kinds = {row.kind for row in rows if (row.other_version, row.version) in neighbours}
    return [row for row in rows if row.kind in kinds or row.library != "tokenizers"]


def _shows(row: Divergence, parts: tuple[str, ...]) -> bool:
    """A token that the post-processor adds is only in the output."""
    shown = "\n".join((row.text, row.output, row.other_output) if row.kind == "decoded" else (row.text,))
    return any(part in shown for part in parts)


def _finding(
    rule: Rule[Any], hit: Hit, severity: Severity, affected: list[Result], document: Document | None
) -> Finding:
    line = column = None
    if document:
        line, column = (
            document.position(hit.pointer) if hit.offset is None else document.position_at(hit.offset)
        )
    pointer = hit.pointer if len(hit.pointer) <= _MAX_TEXT else hit.pointer[:_MAX_TEXT].rpartition("/")[0]
    return Finding(
        rule=rule.id,
        severity=severity,
        fault=hit.fault or rule.fault,
        library=hit.library or rule.library,
        versions=tuple(dict.fromkeys(result.version for result in affected)),
        file=hit.file,
        pointer=_storable(pointer),
        line=line,
        column=column,
        message=_storable(hit.message),
        remedy=_storable(hit.remedy or rule.remedy),
        cause=hit.cause or rule.id,
        since=hit.releases.since,
        until=hit.releases.until,
    )


def _storable(text: str) -> str:
    return text[:_MAX_TEXT].encode(errors="replace").decode()
