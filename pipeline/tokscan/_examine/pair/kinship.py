"""What settles the word for a pair, of whatever kind its derivative is."""

from collections.abc import Sequence

from tokscan._model.lineage import Kinship
from tokscan._model.records import Finding
from tokscan._rules.engine.verdict import is_own_failure


class UncomparableError(Exception):
    def __init__(self, problem: str, *, of_base: bool) -> None:
        self.kinship = Kinship("unknown", "base-not-loaded" if of_base else "not-loaded", problem)


def kinship_by(findings: Sequence[Finding], *, replaced: str) -> Kinship | None:
    """`replaced` is the rule that finds another vocabulary. Return None if there are only other notes."""
    for finding in filter(is_own_failure, findings):
        return Kinship("unknown", "unfinished", finding.message)
    for finding in findings:
        if finding.rule == replaced:
            return Kinship("replaced", finding.cause, finding.message)
        if finding.severity != "note":
            return Kinship("changed", finding.cause, finding.message)
    return None
