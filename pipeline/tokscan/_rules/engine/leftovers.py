"""Gives a finding to each failure and divergence that no rule has claimed, whatever the reader."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tokscan._formats.json.spans import split
from tokscan._formats.tokenizer.components import SLOTS
from tokscan._model.evidence import Culprit, Evidence
from tokscan._model.outputs import OUTPUT_NAMES
from tokscan._model.records import Divergence, Result, RuntimeId
from tokscan._rules.catalogue import CATCH_ALLS
from tokscan._rules.engine.causes import error_shape
from tokscan._rules.engine.claims import Claim, finding_of
from tokscan._rules.leftover.transformers import slow_differs
from tokscan._rules.leftover.unexplained import GENERIC, probe_disturbed, unicode_tables
from tokscan._rules.rule import CatchAll, Hit, quoted

_VERBS = {"error": "fails", "panic": "panics", "crash": "crashes", "timeout": "hangs"}
_MAX_ERROR = 300


def claim_leftovers(
    evidence: Evidence[Any], failures: Sequence[Result], divergences: Sequence[Divergence]
) -> list[Claim]:
    claims = [_claim_failures(culprit, evidence) for culprit in _group_failures(failures, evidence)]
    claims += [_claim_divergences(rows, evidence) for rows in _group_divergences(divergences, evidence)]
    return claims


def generic_cause(row: Divergence, evidence: Evidence[Any]) -> str:
    if row.rare:
        return unicode_tables.id
    if _is_slow_against_fast(row):
        return slow_differs.id
    rule = _catch_all(row.library, evidence).difference
    return f"{rule.id}.{_slug(row.kind)}"


def _catch_all(library: str, evidence: Evidence[Any]) -> CatchAll:
    for each in CATCH_ALLS:
        if each.failure.library == library and isinstance(evidence.parsed, each.failure.subject):
            return each
    return GENERIC


def _group_failures(failures: Sequence[Result], evidence: Evidence[Any]) -> Iterator[Culprit]:
    """Group them by the place that they were traced to, or else by their words."""
    traced: set[Result] = set()
    for culprit in evidence.culprits:
        left = tuple(result for result in culprit.results if result in failures)
        traced.update(left)
        if left:
            yield culprit._replace(results=left)
    alike = defaultdict(list)
    for result in failures:
        if result not in traced:
            standing = result.conclusive, result.unsettled
            alike[result.library, result.variant, standing, error_shape(result)].append(result)
    file, pointer = evidence.parsed.main_place
    for results in alike.values():
        yield Culprit(pointer, tuple(results), file)


def _claim_failures(culprit: Culprit, evidence: Evidence[Any]) -> Claim:
    last = culprit.results[-1]
    catch_all = _catch_all(last.library, evidence)
    hit = Hit(culprit.pointer, failure_message(last), library=last.library, file=culprit.file)
    if not last.conclusive:
        rule = probe_disturbed if last.unsettled else catch_all.untested
        return Claim(finding_of(rule, hit, culprit.results, evidence), culprit.results)
    parts = [catch_all.failure.id, error_shape(last)]
    if catch_all.names_slot:
        parts.insert(1, _slug(_slot_of(culprit.pointer)))
    hit = replace(hit, cause=".".join(parts))
    hit = _with_blame(hit, last, evidence.of_reader(last.library).results, catch_all)
    return Claim(finding_of(catch_all.failure, hit, culprit.results, evidence), culprit.results)


def failure_message(failure: Result) -> str:
    what = f"{_VERBS[failure.status]} at {failure.stage}" if failure.conclusive else "could not be tested"
    on_text = "" if failure.text is None else f" on {quoted(failure.text)}"
    error = (failure.error or "")[:_MAX_ERROR]
    return f"{failure.library} {failure.version} {what}{_call(failure.id)}{on_text}: {error}"


def _with_blame(hit: Hit, failure: Result, results: Sequence[Result], catch_all: CatchAll) -> Hit:
    """The results come oldest first. What another release reads is not the file's fault."""
    if failure.variant == "slow":
        return replace(hit, severity="warning", fault="library", remedy="Use the fast tokenizer.")
    working = [result for result in results if result.works and result.variant == failure.variant]
    if not working:
        return hit
    earlier = [result for result in working if results.index(result) < results.index(failure)]
    if earlier:
        remedy = f"Use {earlier[-1].id}, and report the failure to its maintainers."
        return replace(hit, fault="library", remedy=remedy)
    if failure.stage in catch_all.outgrown_at:
        return replace(hit, severity="note", remedy=f"Use {working[0].id} or later.")
    return replace(hit, fault="library")


def _slot_of(pointer: str) -> str:
    keys = split(pointer)
    if keys and keys[0] in (*SLOTS, "added_tokens"):
        return keys[0]
    return "file"


def _group_divergences(divergences: Sequence[Divergence], evidence: Evidence[Any]) -> list[list[Divergence]]:
    alike = defaultdict(list)
    for row in divergences:
        if row.everyday:
            alike[row.library, row.variant, row.other_library, generic_cause(row, evidence)].append(row)
    return list(alike.values())


def _claim_divergences(rows: list[Divergence], evidence: Evidence[Any]) -> Claim:
    """The first row holds the oldest version involved, and those that disagree with it are affected."""
    first = rows[0]
    output = OUTPUT_NAMES[first.kind]
    if _is_slow_against_fast(first):
        rule = slow_differs
        message = f"In {first.version}, use_fast=False gives other {output} for {quoted(first.text)}."
    else:
        rule = _catch_all(first.library, evidence).difference
        rows = [row for row in rows if row.other_id == first.other_id]
        other = first.other_version if first.other_library == first.library else first.other_id
        message = f"{first.version}{_call(first.id)} gives other {output} than {other} "
        message += f"for {quoted(first.text)}."
    file, pointer = evidence.parsed.main_place
    hit = Hit(pointer, message, library=first.library, file=file, cause=generic_cause(first, evidence))
    if first.variant == "slow":
        hit = replace(hit, severity="note")
    differing = {row.id for row in rows}
    affected = [result for result in evidence.results if result.id in differing]
    return Claim(finding_of(rule, hit, affected, evidence))


def _is_slow_against_fast(row: Divergence) -> bool:
    return row.variant == "slow" and row.other_variant != "slow"


def _call(runtime: RuntimeId) -> str:
    return " with use_fast=False" if runtime.variant == "slow" else ""


def _slug(name: str) -> str:
    return name.replace("_", "-")
