"""Holds what a rule sees against what the releases really did, and keeps what agrees."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from tokscan._formats.json.document import Document
from tokscan._formats.json.snippets import snippet_at
from tokscan._formats.json.spans import split
from tokscan._model.evidence import Culprit, Evidence
from tokscan._model.records import LOADING, RUNNING, Divergence, Excerpt, Finding, Result, Severity
from tokscan._readers import REFERENCE, reader_named
from tokscan._rules.rule import EVERY_RELEASE, Failure, Hit, Rule

_STAGES = LOADING + RUNNING
_MAX_TEXT = 1000
_POSITION = re.compile(r"at line (\d+) column (\d+)$")


class Claim(NamedTuple):
    """A finding, with the failures and divergences that it explains."""

    finding: Finding
    results: Sequence[Result] = ()
    divergences: Sequence[Divergence] = ()


def uphold(rule: Rule[Any], hit: Hit, evidence: Evidence[Any]) -> Claim | None:
    """Return None if the releases contradict the hit. `evidence` is that of the rule's reader."""
    inside = [result for result in evidence.results if _covers(hit, result)]
    explained = [*_explained_divergences(hit, inside, evidence), *hit.explains]
    if hit.fails:
        return _uphold_failure(rule, hit, hit.fails, inside, explained, evidence)
    if rule.effect == "differs":
        affected = _taking_part(inside, explained)
        contradicted = not affected
    else:
        affected = _silently_affected(rule, inside)
        contradicted = bool(evidence.results) and not affected
    if contradicted:
        return None
    return Claim(finding_of(rule, hit, affected, evidence), divergences=explained)


def finding_of(
    rule: Rule[Any],
    hit: Hit,
    affected: Sequence[Result],
    evidence: Evidence[Any] | None = None,
    severity: Severity | None = None,
) -> Finding:
    """With `evidence`, the finding gets its line, column and snippet."""
    line, column, snippet = _place(hit, evidence)
    versions = dict.fromkeys(result.version for result in affected)
    return Finding(
        rule=rule.id,
        severity=severity or hit.severity or rule.severity,
        fault=hit.fault or rule.fault,
        library=hit.library or rule.library,
        versions=tuple(versions),
        file=hit.file,
        pointer=_storable(_shortened(hit.pointer)),
        line=line,
        column=column,
        message=_storable(hit.message),
        remedy=_storable(hit.remedy or rule.remedy),
        cause=hit.cause or rule.id,
        since=hit.releases.since,
        until=hit.releases.until,
        snippet=snippet,
    )


def blamed_member(result: Result, document: Document) -> str | None:
    """Return the top-level key in or after whose value the release's own error places the failure."""
    position = _POSITION.search(result.error or "")
    if position is None or not reader_named(result.library).places_errors:
        return None
    return document.member_at(int(position[1]), int(position[2]))


def _covers(hit: Hit, result: Result) -> bool:
    if hit.versions and result.version not in hit.versions:
        return False
    return result.release in hit.releases


def _uphold_failure(
    rule: Rule[Any],
    hit: Hit,
    failure: Failure,
    inside: list[Result],
    explained: list[Divergence],
    evidence: Evidence[Any],
) -> Claim | None:
    document = evidence.parsed.documents.get(hit.file)
    traced = _traced_here(hit, failure, evidence.culprits)
    claimed = []
    for result in inside:
        if result in traced or _looks_alike(hit, failure, result, document):
            claimed.append(result)
    affected = _stopped(failure, inside, claimed)
    if affected:
        return Claim(finding_of(rule, hit, affected, evidence), claimed, explained)
    if failure.otherwise:
        return Claim(finding_of(rule, hit, inside, evidence, failure.otherwise), claimed, explained)
    if failure.certain and not evidence.results:
        return Claim(finding_of(rule, hit, (), evidence))
    return None


def _traced_here(hit: Hit, failure: Failure, culprits: Sequence[Culprit]) -> list[Result]:
    """Where a release points at a proven fault, the wording of its error no longer matters."""
    if not failure.certain:
        return []
    traced = []
    for culprit in culprits:
        if _on_one_path(culprit.pointer, hit.pointer):
            traced += [result for result in culprit.results if result.stage in failure.stages]
    return traced


def _on_one_path(one: str, other: str) -> bool:
    """Whether one pointer leads into the other. The whole file is on nobody's path."""
    if not one or not other:
        return False
    return all(left == right for left, right in zip(split(one), split(other), strict=False))


def _looks_alike(hit: Hit, failure: Failure, result: Result, document: Document | None) -> bool:
    if result.stage not in failure.stages or not re.search(failure.error, result.error or ""):
        return False
    if not result.conclusive and not hit.versions:
        return False
    is_in_one_member = bool(hit.pointer) and hit.offset is None and not failure.anywhere
    if document is None or not is_in_one_member:
        return True
    return blamed_member(result, document) in (None, split(hit.pointer)[0])


def _stopped(failure: Failure, inside: list[Result], claimed: list[Result]) -> list[Result]:
    """A release that another fault stopped first is affected too, unless any release got past this one."""
    if not failure.certain or any(_got_past(result, failure) for result in inside):
        return claimed
    return [result for result in inside if result.conclusive]


def _got_past(result: Result, failure: Failure) -> bool:
    last_stage = max(map(_STAGES.index, failure.stages))
    return result.stage is None or _STAGES.index(result.stage) > last_stage


def _silently_affected(rule: Rule[Any], inside: list[Result]) -> list[Result]:
    """A fault that raises nothing shows where the unit loads. If that is nowhere, it still waits there."""
    working = [result for result in inside if result.works]
    if working or rule.effect == "ignored":
        return working
    return inside


def _taking_part(results: list[Result], divergences: list[Divergence]) -> list[Result]:
    differing = {row.id for row in divergences} | {row.other_id for row in divergences}
    return [result for result in results if result.id in differing]


def _explained_divergences(hit: Hit, inside: list[Result], evidence: Evidence[Any]) -> list[Divergence]:
    rows = [row for row in evidence.divergences if _fits(hit, row)]
    if hit.releases == EVERY_RELEASE and not hit.versions:
        return rows
    ids = {result.id for result in inside}
    crossing = [row for row in rows if (row.id in ids) != (row.other_id in ids)]
    if not crossing or crossing[0].library != REFERENCE.name:
        return crossing
    # Distant releases may differ for any reason. The hit is borne out only by the two at its own edge.
    neighbours = set(pairwise(result.id for result in evidence.results if result.gives_ids))
    kinds = {row.kind for row in crossing if (row.other_id, row.id) in neighbours}
    return [row for row in crossing if row.kind in kinds]


def _fits(hit: Hit, row: Divergence) -> bool:
    if row.rare or row.kind not in hit.differs:
        return False
    if not hit.on_text:
        return True
    shown = row.text
    if row.kind == "decoded":
        # A token that the post-processor adds is only in the output.
        shown = "\n".join((row.text, row.output, row.other_output))
    return any(part in shown for part in hit.on_text)


def _place(hit: Hit, evidence: Evidence[Any] | None) -> tuple[int | None, int | None, Excerpt | None]:
    document: Document | None = evidence.parsed.documents.get(hit.file) if evidence else None
    if document is None:
        return None, None, None
    offset = document.offset_of(hit.pointer) if hit.offset is None else hit.offset
    line, column = document.position_at(offset)
    return line, column, snippet_at(document.data, offset)


def _shortened(pointer: str) -> str:
    if len(pointer) <= _MAX_TEXT:
        return pointer
    return pointer[:_MAX_TEXT].rpartition("/")[0]


def _storable(text: str) -> str:
    return text[:_MAX_TEXT].encode(errors="replace").decode()
