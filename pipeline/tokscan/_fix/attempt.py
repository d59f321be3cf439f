"""Makes and verifies the repair of one finding."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tokscan._examine.chats import chat_of
from tokscan._fix.records import Applied
from tokscan._fix.scope import Scope, is_config_rule, is_javascript_rule, is_pair_rule
from tokscan._fix.state import FolderState
from tokscan._fix.verification import Inconclusive, Rejected, require_witness, verify_step
from tokscan._formats.chat.chat import Chat
from tokscan._formats.configured import ConfiguredFile, configured_part
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.json.editing import EditError, apply_edits
from tokscan._formats.json.edits import Edit
from tokscan._formats.pair.pair import FolderPair
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import TOKENIZER, FileKind
from tokscan._model.records import Finding
from tokscan._readers.transformers import WITH_TRANSFORMERS
from tokscan._rules.catalogue import RULES
from tokscan._rules.repair import CannotRepair, Repair

Neighbours = Callable[[Collection[FileKind]], Mapping[str, bytes]]
"""Reads the folder's files of these kinds."""


class RepairStep(NamedTuple):
    applied: Applied
    state: FolderState


class Draft(NamedTuple):
    """A repair that fits the files, and is not verified yet."""

    way: Repair[Any]
    edits: Sequence[Edit]


def attempt(state: FolderState, finding: Finding, scope: Scope, neighbours: Neighbours) -> RepairStep:
    """Return the first of the rule's repairs that passes. Raises `Rejected`."""
    named = finding.rule in scope.named
    drafts = [draft for draft in drafts_for(state, finding, neighbours) if named or draft.way.kind == "safe"]
    if scope.for_pull_requests and not state.is_run_by(RULES[finding.rule].library):
        raise Rejected(
            "No transformers release has run on its repair, so it goes into no pull request. "
            f"Add {WITH_TRANSFORMERS}."
        )
    reasons = []
    for draft in drafts:
        try:
            return _verified(state, _edited(state, draft.edits), finding, draft.way, named=named)
        except Inconclusive:
            raise
        except Rejected as rejection:
            reasons.append(str(rejection))
    raise Rejected(reasons[0] if reasons else "Its repair needs --rule.")


def drafts_for(state: FolderState, finding: Finding, neighbours: Neighbours) -> list[Draft]:
    """Raises `Rejected` if none of the rule's repairs fits."""
    repair = RULES[finding.rule].repair
    assert repair
    drafts = []
    reasons = []
    for way in repair.ways:
        around = {**neighbours(way.reads), **state.files}
        if RULES[finding.rule].subject is Chat:
            plan = way.plan(chat_of(TokenizerFolder(around, state.present), state.lab))
        elif is_javascript_rule(finding.rule):
            plan = way.plan(ConfiguredFile(configured_part(state.files)))
        elif is_pair_rule(finding.rule):
            plan = way.plan(FolderPair(TokenizerFolder(around, state.present), TokenizerFolder(state.base)))
        elif is_config_rule(finding.rule):
            plan = way.plan(TokenizerFolder(around, state.present))
        else:
            plan = way.plan(TokenizerFile(state.files[TOKENIZER], around))
        if isinstance(plan, CannotRepair):
            reasons.append(plan.reason)
        elif plan:
            drafts.append(Draft(way, plan))
    if not drafts:
        raise Rejected(f"No repair fits this file. {reasons[0] if reasons else finding.remedy}")
    return drafts


def _edited(state: FolderState, plan: Sequence[Edit]) -> FolderState:
    edits: defaultdict[str, list[Edit]] = defaultdict(list)
    for edit in plan:
        edits[edit.file or TOKENIZER].append(edit)
    try:
        return state.changed({name: apply_edits(state.files[name], each) for name, each in edits.items()})
    except EditError as error:
        raise Rejected(f"The file cannot be edited as it stands: {error}.") from None


def _verified(
    before: FolderState, after: FolderState, finding: Finding, way: Repair[Any], *, named: bool
) -> RepairStep:
    """A safe repair that may change some output is held to changing none, unless it is named."""
    if way.kind == "safe" and way.changes:
        try:
            step = _step(before, after, finding, replace(way, changes=()))
            require_witness(before, RULES[finding.rule].library, way.changes)
        except Rejected:
            if not named:
                raise
            return _step(before, after, finding, replace(way, kind="changes"))
        return step
    return _step(before, after, finding, way)


def _step(before: FolderState, after: FolderState, finding: Finding, way: Repair[Any]) -> RepairStep:
    library = RULES[finding.rule].library
    example = verify_step(before, after, finding.rule, library, way)
    verified = before.is_run_by(library)
    compared_on = before if before.loading() else after
    applied = Applied(
        rule=finding.rule,
        kind=way.kind,
        severity=finding.severity,
        problem=finding.message,
        summary=way.summary,
        changes=way.changes,
        example=example,
        compared=len(compared_on.probes) if verified or after.differs_in_file(before) else 0,
        needs=way.needs,
        verified=verified,
    )
    return RepairStep(applied, after)
