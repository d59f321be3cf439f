"""Closes our pull request where another run opened one at the same moment.

The Hub cannot open one only if there is none. Every run keeps the lowest number, so exactly one stays.
"""

import logging
from dataclasses import dataclass

from tokscan._fix.records import Delivery
from tokscan._hub import HubClient, Unavailable
from tokscan._hub.discussions import read_discussion
from tokscan._hub.writes import WriteError, close_pull_request
from tokscan._propose import marks
from tokscan._propose.ledger import Ledger, repo_objection
from tokscan._store.ledger import PullRequest

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Twins:
    ledger: Ledger
    client: HubClient
    account: str

    def give_way(self, opened: PullRequest) -> Delivery | None:
        """Look again after opening. Return what became of ours, unless it stands."""
        try:
            self.ledger.consult(opened.repo_id, just_opened=opened.number)
        except Unavailable as error:
            logger.warning(f"{error} The next run checks that {opened.url} is no duplicate.")
            return None
        twin = _older_twin(opened, self.ledger.of_repo(opened.repo_id))
        if twin is None:
            return None
        race = f"Another run opened #{twin} at the same moment"
        try:
            self._close(opened, twin)
        except WriteError as error:
            reason = f"{race}, and closing {opened.url} failed ({error}). Run again: that closes it."
            return Delivery(status="failed", reason=reason)
        return Delivery(status="skipped", reason=f"{race}, so #{opened.number} was closed as its duplicate.")

    def close_leftovers(self, owner: str) -> None:
        """Finish what an earlier run could not. The owner's rows must be up to date."""
        for row in self.ledger.of_owner(owner):
            # Only tokscan's own description gives a row its rules.
            is_ours = row.author == self.account and bool(row.rules)
            if row.state != "open" or not is_ours:
                continue
            # An owner who has closed the older one may have done so to keep ours.
            standing = [each for each in self.ledger.of_repo(row.repo_id) if each.state in ("open", "merged")]
            twin = _older_twin(row, standing)
            if twin is None or self._was_reopened(row):
                continue
            try:
                self._close(row, twin)
            except WriteError as error:
                logger.warning(f"Cannot close {row.url}, a duplicate of #{twin} ({error}). Run again later.")
            else:
                logger.info(f"Closed {row.url}, a duplicate of #{twin}")

    def _was_reopened(self, row: PullRequest) -> bool:
        """Whoever did that wants it open."""
        return read_discussion(self.client, row.repo_id, _number_of(row)).was_reopened

    def _close(self, ours: PullRequest, twin: int) -> None:
        close_pull_request(self.client.access, ours.repo_id, _number_of(ours), marks.duplicate_notice(twin))
        self.ledger.closed(ours, "duplicate")


def _older_twin(ours: PullRequest, rows: list[PullRequest]) -> int | None:
    """Return the first pull request that would have stopped ours, had it been seen in time."""
    twins = []
    for row in rows:
        if row.number is None or row.number >= _number_of(ours):
            continue
        if repo_objection([row], ours.rules):
            twins.append(row.number)
    return min(twins, default=None)


def _number_of(row: PullRequest) -> int:
    assert row.number is not None, "Only an attempt lacks a number."
    return row.number
