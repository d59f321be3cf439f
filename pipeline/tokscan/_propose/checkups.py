"""What the releases make of a tokenizer at one commit, and whether that shows its faults to be gone."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from tokscan._errors import IncompleteError
from tokscan._fix.records import Behaviour
from tokscan._fix.scope import is_pair_rule
from tokscan._fix.state import FolderState
from tokscan._fix.verification import behaviour_of
from tokscan._model.records import LIMIT_FLAGS, Finding, RuntimeId
from tokscan._rules.catalogue import RULES
from tokscan._rules.engine.verdict import is_own_failure

_RANKS: dict[Behaviour, int] = {"untested": 0, "fails": 0, "ignores": 1, "differs": 1, "works": 2}


class CannotTell(IncompleteError):
    """The check could not be completed, which says nothing of the fault."""


@dataclass(frozen=True)
class Checkup:
    path: str
    findings: list[Finding]
    behaviours: dict[RuntimeId, Behaviour]
    """Oldest first."""
    causes: dict[RuntimeId, str | None]

    @property
    def rules(self) -> set[str]:
        return {finding.rule for finding in self.findings}

    def rank(self, runtime: RuntimeId) -> int:
        return _RANKS[self.behaviours.get(runtime, "untested")]

    def has_outgrown(self, runtime: RuntimeId, later: Collection[RuntimeId]) -> bool:
        """Whether the release is merely too old for a file that was saved anew, and a later one runs it."""
        newer_features = {each.cause for each in self.findings if each.severity == "note" and each.until}
        successors = [each for each in later if each.library == runtime.library]
        one_works = any(self.behaviours.get(each) == "works" for each in successors)
        return one_works and self.causes.get(runtime) in newer_features


class Checkups:
    """Examines each distinct content once: fine-tunes share their files, and so their repairs."""

    def __init__(self) -> None:
        self._known: dict[object, Checkup] = {}

    def of(self, path: str, state: FolderState) -> Checkup:
        runtimes = tuple((runtime.library, runtime.version) for runtime in state.lab.runtimes)
        key = _digests(state.files), _digests(state.base), tuple(state.present), runtimes
        if key not in self._known:
            self._known[key] = _examined(path, state)
        return replace(self._known[key], path=path)


def _digests(files: Mapping[str, bytes]) -> frozenset[tuple[str, bytes]]:
    return frozenset((name, hashlib.sha256(data).digest()) for name, data in files.items())


def _examined(path: str, state: FolderState) -> Checkup:
    """Raises unless the examination is whole."""
    for finding in filter(is_own_failure, state.findings):
        raise CannotTell(f"{path} could not be examined. {finding.message} {finding.remedy}")
    for runtime, result in state.results.items():
        if result.limit_hit and not result.conclusive:
            flag = LIMIT_FLAGS[result.limit_hit]
            raise CannotTell(f"{path} could not be tested on {runtime}. Raise {flag}.")
        if not result.conclusive and runtime.variant == "default":
            raise CannotTell(f"{path} could not be tested on {runtime}: {result.error}")
    behaviours = {runtime: behaviour_of(state, runtime) for runtime in state.results}
    causes = {runtime: result.cause for runtime, result in state.results.items()}
    return Checkup(path, state.findings, behaviours, causes)


def shows_the_repair(before: Checkup, repaired: Checkup, rules: Collection[str]) -> bool:
    """Whether this run can tell the fault from its absence, and the pull request does end it."""
    return any(rule in before.rules and rule not in repaired.rules for rule in rules)


def why_not_mended(before: Checkup, repaired: Checkup, now: Checkup, rules: Collection[str]) -> str | None:
    for finding in now.findings:
        if finding.rule in rules:
            return f"{now.path} still has {finding.rule} on main."
    known = {finding.cause for finding in repaired.findings}
    ours = [finding for finding in before.findings if finding.rule in rules]
    for finding in now.findings:
        if finding.cause not in known and any(_could_hide(finding, each) for each in ours):
            return f"{now.path} has {finding.rule} on main, which could hide the fault."
    affected = _affected(before, repaired, ours)
    for position, runtime in enumerate(affected):
        if now.rank(runtime) < repaired.rank(runtime) and not now.has_outgrown(runtime, affected[position:]):
            return f"On {runtime}, {now.path} does worse on main than with the pull request."
    return None


def _could_hide(other: Finding, ours: Finding) -> bool:
    # Beside a base model even a note can: a tokenizer that was replaced is compared no further.
    if other.severity == "error" or (is_pair_rule(other.rule) and is_pair_rule(ours.rule)):
        return True
    is_alike = RULES[other.rule].subject is RULES[ours.rule].subject
    return is_alike and other.severity == "warning" and ours.severity != "error"


def _affected(before: Checkup, repaired: Checkup, ours: Collection[Finding]) -> list[RuntimeId]:
    """Return the releases in which the faults show. One that names none is a fault in all."""
    named = {(finding.library, version) for finding in ours for version in finding.versions}
    in_all = any(not finding.versions for finding in ours)
    affected = []
    for runtime in repaired.behaviours:
        gains = before.rank(runtime) < repaired.rank(runtime)
        if gains or in_all or (runtime.library, runtime.version) in named:
            affected.append(runtime)
    return affected
