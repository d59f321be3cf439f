"""Holds one hit against several readers, and makes one finding of what they bear out."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from tokscan._model.evidence import Evidence
from tokscan._model.records import SEVERITIES, Divergence, Finding, Result
from tokscan._rules.engine.claims import Claim, uphold
from tokscan._rules.rule import Hit, Rule


def uphold_in_each(rule: Rule[Any], hit: Hit, by_reader: Mapping[str, Evidence[Any]]) -> Claim | None:
    """A finding names one reader: that on which the fault is gravest, and if possible one that was run.

    What the bytes alone prove, they prove of the hit's own reader. The others count where they were run.
    """
    own = hit.library or rule.library
    claims = []
    for library in dict.fromkeys((own, rule.library, *rule.also)):
        evidence = by_reader[library]
        if library == own or evidence.results:
            claims.append(uphold(rule, dataclasses.replace(hit, library=library), evidence))
    upheld = sorted(filter(None, claims), key=_rank)
    return _joined(upheld) if upheld else None


def _rank(claim: Claim) -> tuple[int, bool]:
    return SEVERITIES.index(claim.finding.severity), not claim.finding.versions


def _joined(claims: Sequence[Claim]) -> Claim:
    finding = claims[0].finding
    results: list[Result] = []
    divergences: list[Divergence] = []
    for claim in claims:
        results += claim.results
        divergences += claim.divergences
        if claim is not claims[0] and any(result.conclusive for result in claim.results):
            finding = _naming_too(finding, claim.finding)
    return Claim(finding, results, divergences)


def _naming_too(finding: Finding, other: Finding) -> Finding:
    also = f"It also stops {other.library} {', '.join(other.versions)}."
    return replace(finding, message=f"{finding.message} {also}")
