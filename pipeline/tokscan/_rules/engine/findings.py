"""Applies the rules to evidence, and ends with a cause for every failure and divergence."""

import dataclasses
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from tokscan._model.evidence import Evidence
from tokscan._model.records import SEVERITIES, Divergence, Finding, Result
from tokscan._rules.catalogue import RULES
from tokscan._rules.engine.across import uphold_in_each
from tokscan._rules.engine.claims import Claim, finding_of, uphold
from tokscan._rules.engine.leftovers import claim_leftovers, generic_cause
from tokscan._rules.leftover.unexplained import tokscan_failed
from tokscan._rules.rule import Hit, Rule

_HITS_A_RULE = 20


class Assessment(NamedTuple):
    findings: tuple[Finding, ...]
    """The gravest first, then in the file's order."""
    results: tuple[Result, ...]
    """With `cause` set on each failure, and cleared on the rest."""
    divergences: tuple[Divergence, ...]
    """With `cause` set on each."""


def apply_rules(evidence: Evidence[Any]) -> list[Claim]:
    """Run every rule about this kind of unit. One that crashes costs only its own findings."""
    rules = [rule for rule in RULES.values() if isinstance(evidence.parsed, rule.subject)]
    libraries = {library for rule in rules for library in (rule.library, *rule.also)}
    settled = tuple(result for result in evidence.results if not result.unsettled)
    evidence = dataclasses.replace(evidence, results=settled)
    by_reader = {library: evidence.of_reader(library) for library in libraries}
    claims = []
    for rule in rules:
        try:
            claims += _apply(rule, evidence, by_reader)
        except MemoryError:
            raise
        except Exception as error:
            claims.append(Claim(own_failure(f"The rule {rule.id}", rule.library, error)))
    return claims


def unexplained_failures(evidence: Evidence[Any], claims: Sequence[Claim]) -> list[Result]:
    claimed = _causes(claims)
    failures = [result for result in evidence.results if not result.works]
    return [result for result in failures if result not in claimed]


def conclude(evidence: Evidence[Any], claims: Sequence[Claim]) -> Assessment:
    """Give what the rules left over a finding too, and each failure and divergence its gravest cause."""
    claimed = _causes(claims)
    unexplained_rows = [row for row in evidence.divergences if row not in claimed]
    leftovers = claim_leftovers(evidence, unexplained_failures(evidence, claims), unexplained_rows)
    ranked = sorted([*claims, *leftovers], key=_rank)
    causes = _causes(ranked)
    findings = dict.fromkeys(claim.finding for claim in ranked)
    results = [replace(result, cause=causes.get(result)) for result in evidence.results]
    rows = []
    for row in evidence.divergences:
        cause = causes.get(row) or generic_cause(row, evidence)
        rows.append(replace(row, cause=cause))
    return Assessment(tuple(findings), tuple(results), tuple(rows))


def own_failure(what: str, library: str, error: Exception) -> Finding:
    """Return the finding that keeps a fault of tokscan's from passing for the file's, or for a pass."""
    hit = Hit("", f"{what} crashed, so the examination is not whole: {error!r:.200}", library=library)
    return finding_of(tokscan_failed, hit, ())


def _apply(rule: Rule[Any], of_all: Evidence[Any], by_reader: Mapping[str, Evidence[Any]]) -> list[Claim]:
    if rule.detect is None:
        return []
    own = by_reader[rule.library]
    if rule.also:
        hits = islice(rule.detect(of_all), _HITS_A_RULE)
        upheld = [uphold_in_each(rule, hit, by_reader) for hit in hits]
    else:
        upheld = [uphold(rule, hit, own) for hit in islice(rule.detect(own), _HITS_A_RULE)]
    return [claim for claim in upheld if claim is not None]


def _causes(claims: Sequence[Claim]) -> dict[Result | Divergence, str]:
    """The first claim on each is the one that stays."""
    causes: dict[Result | Divergence, str] = {}
    for claim in claims:
        for result in claim.results:
            causes.setdefault(result, claim.finding.cause)
        for row in claim.divergences:
            causes.setdefault(row, claim.finding.cause)
    return causes


def _rank(claim: Claim) -> tuple[int, str, int, int]:
    finding = claim.finding
    return SEVERITIES.index(finding.severity), finding.file or "", finding.line or 0, finding.column or 0
