"""What keeps one version from suiting one file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

from tokscan._model.comparison import Comparison
from tokscan._model.records import Examination, Result
from tokscan._readers import REFERENCE
from tokscan._rules.engine.pin import known_edge
from tokscan._rules.engine.verdict import ignored_features, is_own_failure

Hindrance = Literal["fails", "ignores", "differs", "untested"]


class Contender(msgspec.Struct, frozen=True):
    """A version that the store has results for."""

    library: str
    version: str
    runtime: str
    published: bool
    tokenizers: str | None


class Obstacle(NamedTuple):
    effect: Hindrance
    cause: str


NOT_SCANNED = Obstacle("untested", "not-run")


@dataclass(frozen=True)
class Representative:
    """One file, which stands for all that behave as it does."""

    examination: Examination
    random_ids: bool

    def result_of(self, contender: Contender) -> Result | None:
        for result in self.examination.results:
            if (result.id, result.runtime) == (
                (REFERENCE.name, contender.version, "default"),
                contender.runtime,
            ):
                return result
        return None

    def obstacle_to_loading(self, contender: Contender) -> Obstacle | None:
        result = self.result_of(contender)
        if result is None:
            return NOT_SCANNED
        if not result.conclusive:
            return Obstacle("untested", result.cause or "limit-reached")
        if not result.works:
            return Obstacle("fails", result.cause or "unexplained-failure")
        findings = self.examination.findings
        for finding in ignored_features(result, findings):
            return Obstacle("ignores", finding.cause)
        # Only the rules know which releases skip a feature, so they must have had their say.
        for finding in filter(is_own_failure, findings):
            return Obstacle("untested", finding.cause)
        return None

    def obstacle_to_moving(self, origin: Contender, contender: Contender) -> Obstacle | None:
        """For a contender that loads the file. Where the origin gives no ids, there are none to keep."""
        before = self.result_of(origin)
        after = self.result_of(contender)
        if before is None or after is None:
            return Obstacle("untested", "not-scanned")
        if before == after:
            return None
        changes = Comparison.recorded(self.examination, before, after).changes()
        causes = [change.cause or "output-differs" for change in changes if change.change == "changed"]
        if causes:
            return Obstacle("differs", min(causes))
        for change in changes:
            if change.change == "untested":
                return Obstacle("untested", change.cause or "not-scanned")
        return Obstacle("untested", "random-ids") if self.random_ids and before.works else None

    def disagrees_within(self, contenders: Sequence[Contender]) -> bool:
        versions = {contender.version for contender in contenders}
        for row in self.examination.divergences:
            is_own = row.library == row.other_library == REFERENCE.name
            if is_own and row.everyday and {row.version, row.other_version} <= versions:
                return True
        return False

    def edge(self, outside: Contender, inside: Contender, cause: str) -> str | None:
        """Return the release between the two at which this cause is known to begin or end."""
        findings = [finding for finding in self.examination.findings if finding.library == REFERENCE.name]
        return known_edge(findings, outside.version, inside.version, cause)
