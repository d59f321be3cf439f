"""Repairs one tokenizer, a rule at a time, since one fault can hide the next."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from tokscan._fix.agreement import agreement, is_held_against_rust
from tokscan._fix.attempt import Neighbours, RepairStep, attempt, drafts_for
from tokscan._fix.caveats import caveat
from tokscan._fix.diffs import short_diff
from tokscan._fix.outlines import outline_diff
from tokscan._fix.records import ChangedFile, Fix, Unrepaired
from tokscan._fix.scope import Scope
from tokscan._fix.state import FolderState
from tokscan._fix.verification import Inconclusive, Rejected, matrix, verify_gain, verify_revival
from tokscan._model.layout import TOKENIZER
from tokscan._model.records import Finding
from tokscan._rules.catalogue import RULES
from tokscan._rules.engine.verdict import is_own_failure


def repair(original: FolderState, scope: Scope, neighbours: Neighbours) -> Fix:
    """Return the verified repairs. Paths in the result are plain names."""
    dropped: dict[str, Rejected] = {}
    steps = _lasting_steps(original, scope, neighbours, dropped)
    final = steps[-1].state if steps else original
    left = _worth_mentioning(final, dropped, beside_a_repair=bool(steps))
    return Fix(
        repairs=tuple(step.applied for step in steps),
        unrepaired=tuple(_unrepaired(final, finding, scope, neighbours, dropped) for finding in left),
        matrix=matrix(original, final),
        files=tuple(_changed_files(original, final)),
        agreement=agreement(original, final) if steps else None,
        obstacle=_obstacle(original, dropped.values()),
    )


def _lasting_steps(
    original: FolderState, scope: Scope, neighbours: Neighbours, dropped: dict[str, Rejected]
) -> list[RepairStep]:
    steps = _take_steps(original, scope, neighbours, dropped)
    while steps:
        rejection = _reject_whole(original, steps)
        if rejection is None:
            break
        dropped[steps.pop().applied.rule] = rejection
    if scope.named and scope.named.isdisjoint(step.applied.rule for step in steps):
        return []
    return steps


def _take_steps(
    state: FolderState, scope: Scope, neighbours: Neighbours, dropped: dict[str, Rejected]
) -> list[RepairStep]:
    steps: list[RepairStep] = []
    while True:
        step = _next_step(state, steps, scope, neighbours, dropped)
        if step is None:
            return steps
        steps.append(step)
        state = step.state


def _next_step(
    state: FolderState,
    done: list[RepairStep],
    scope: Scope,
    neighbours: Neighbours,
    dropped: dict[str, Rejected],
) -> RepairStep | None:
    """A repair that was dropped is tried again after each step, which may have cleared its way."""
    applied = {step.applied.rule for step in done}
    for finding in _first_of_each_rule(state):
        if finding.rule not in applied and scope.admits(finding.rule, finding.severity):
            try:
                step = attempt(state, finding, scope, neighbours)
            except Rejected as rejection:
                dropped[finding.rule] = rejection.with_traceback(None)
            else:
                dropped.pop(finding.rule, None)
                return step
    return None


def _obstacle(original: FolderState, rejections: Iterable[Rejected]) -> str | None:
    for finding in filter(is_own_failure, original.findings):
        return f"could not be examined. {finding.message} {finding.remedy}"
    limited = any(result.limit_hit and not result.conclusive for result in original.results.values())
    if limited or any(isinstance(each, Inconclusive) for each in rejections):
        return "could not be tested on every version. Raise --timeout or --max-memory."
    return None


def _reject_whole(original: FolderState, steps: list[RepairStep]) -> Rejected | None:
    try:
        for library in sorted({RULES[step.applied.rule].library for step in steps}):
            if original.is_run_by(library) and not original.loading(library):
                verify_revival(steps[-1].state, library)
        last = RULES[steps[-1].applied.rule].library
        if is_held_against_rust(last):
            verify_gain(original, steps[-1].state, last)
    except Rejected as rejection:
        return rejection.with_traceback(None)
    return None


def _first_of_each_rule(state: FolderState) -> list[Finding]:
    first: dict[str, Finding] = {}
    for finding in state.findings:
        first.setdefault(finding.rule, finding)
    return list(first.values())


def _worth_mentioning(
    state: FolderState, dropped: Mapping[str, Rejected], *, beside_a_repair: bool
) -> Iterator[Finding]:
    """A note without a repair needs no excuse, and beside a repair, one that was never tried is noise."""
    for finding in _first_of_each_rule(state):
        has_repair = RULES[finding.rule].repair is not None
        if not has_repair and not state.is_run_by(finding.library):
            continue
        is_offer = has_repair and not beside_a_repair
        if finding.severity != "note" or finding.rule in dropped or is_offer:
            yield finding


def _unrepaired(
    state: FolderState,
    finding: Finding,
    scope: Scope,
    neighbours: Neighbours,
    dropped: Mapping[str, Rejected],
) -> Unrepaired:
    command: tuple[str, ...] = ()
    reason = _final_reason(finding, scope, dropped.get(finding.rule))
    if reason is None:
        try:
            reason = _offer(state, finding, scope, neighbours)
            command = ("tokscan", "fix", "--rule", ",".join(sorted({*scope.named, finding.rule})))
        except Rejected as rejection:
            reason = str(rejection)
    return Unrepaired(
        rule=finding.rule, severity=finding.severity, problem=finding.message, reason=reason, command=command
    )


def _final_reason(finding: Finding, scope: Scope, rejection: Rejected | None) -> str | None:
    """Say why the finding is left, unless naming its rule could make a difference."""
    repair = RULES[finding.rule].repair
    if repair is None:
        return f"There is no automatic repair. {finding.remedy}"
    is_named = finding.rule in scope.named
    if rejection is None:
        has_run = is_named or (scope.admits(finding.rule, finding.severity) and not scope.named)
        return f"Its repair did not reach this place. {finding.remedy}" if has_run else None
    was_tried_in_full = is_named or all(way.is_always_safe for way in repair.ways)
    return str(rejection) if was_tried_in_full or isinstance(rejection, Inconclusive) else None


def _offer(state: FolderState, finding: Finding, scope: Scope, neighbours: Neighbours) -> str:
    """Say what `--rule` would do, having tried it. Raises `Rejected` with what it would answer."""
    rule = finding.rule
    if finding.severity == "note":
        # Most sound files have such a note, and verifying costs many loads.
        way = drafts_for(state, finding, neighbours)[0].way
        return f"Its repair is tried with --rule {rule}{caveat(way)}. {way.summary}"
    dropped: dict[str, Rejected] = {}
    as_named = replace(scope, named=frozenset({rule}), errors_only=True)
    for step in _lasting_steps(state, as_named, neighbours, dropped):
        if step.applied.rule == rule:
            return f"Its repair runs with --rule {rule}{caveat(step.applied)}. {step.applied.summary}"
    raise dropped.get(rule, Rejected("Another repair ends it."))


def _diff(original: FolderState, final: FolderState, name: str) -> str:
    old, new = original.tokenizer, final.tokenizer
    if name == TOKENIZER and old and new and old.format_2 != new.format_2:
        return outline_diff(old, new)
    return short_diff(original.files[name], final.files[name])


def _changed_files(original: FolderState, final: FolderState) -> Iterator[ChangedFile]:
    for name, old in original.files.items():
        new = final.files[name]
        if new != old:
            yield ChangedFile(
                path=name,
                sha256=hashlib.sha256(old).hexdigest(),
                fixed_sha256=hashlib.sha256(new).hexdigest(),
                diff=_diff(original, final, name),
                data=new,
            )
