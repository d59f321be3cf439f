"""Closes this account's pull requests that a later commit has made needless. In doubt, they stay open."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tokscan._examine.lab import Lab
from tokscan._fix.bases import NoCounterpartError
from tokscan._fix.reading import RepoFiles
from tokscan._hub import Repo, Unavailable
from tokscan._hub.discussions import Discussion, read_discussion
from tokscan._hub.listing import describe
from tokscan._hub.writes import WriteBrake, WriteError, close_pull_request
from tokscan._propose import history, marks
from tokscan._propose.checkups import CannotTell, Checkups
from tokscan._propose.ledger import Ledger
from tokscan._propose.recheck import Recheck
from tokscan._propose.table import read_table
from tokscan._runtimes.analyst import AnalysisStoppedError
from tokscan._store.ledger import PullRequest


class Review(NamedTuple):
    """What became of one open pull request."""

    url: str | None
    status: Literal["closed", "untouched", "left", "undecided"]
    """`untouched`: no file that bears on it has changed. `undecided`: the check or the closing failed."""
    reason: str


class _LeaveOpen(Exception):
    """For the reason in the message."""


@dataclass(frozen=True)
class Aftercare:
    ledger: Ledger
    files: RepoFiles
    account: str
    open_lab: Callable[[], Lab]
    """Most runs have nothing to test, and then install nothing."""
    _brake: WriteBrake = field(default_factory=WriteBrake)
    _checkups: Checkups = field(default_factory=Checkups)

    def review(self, row: PullRequest) -> Review:
        if self._brake.is_on:
            return Review(row.url, "undecided", "The run stopped before it. Run again later.")
        try:
            return self._close_if_needless(row)
        except _LeaveOpen as reason:
            return Review(row.url, "left", str(reason))
        except WriteError as error:
            self._brake.failed(error)
            return Review(row.url, "undecided", _explain(error))
        except (CannotTell, Unavailable, NoCounterpartError, AnalysisStoppedError) as error:
            return Review(row.url, "undecided", str(error))

    def _close_if_needless(self, row: PullRequest) -> Review:
        recheck = self._recheck_of(row)
        if not recheck.has_changed():
            return Review(row.url, "untouched", "Its files are as they were.")
        self._require_left_alone(row)
        reason = recheck.why_still_needed(self.open_lab)
        if reason:
            raise _LeaveOpen(reason)
        # The check took time, so both are asked again.
        discussion = self._require_left_alone(row)
        self._require_unmoved(recheck.main)
        self._close(row, recheck.main, discussion)
        return Review(row.url, "closed", f"Main no longer has {', '.join(row.rules)}.")

    def _recheck_of(self, row: PullRequest) -> Recheck:
        client = self.files.client
        discussion = self._read(row)
        stranger = history.why_not_ours(discussion, self.account)
        if stranger:
            raise _LeaveOpen(stranger)
        marker = history.marker_of(discussion)
        if marker is None or not marker.paths or marker != (row.revision, row.rules, row.paths):
            raise _LeaveOpen("Its description does not agree with the ledger.")
        main = describe(client, row.repo_id)
        began = describe(client, main.name, marker.revision)
        table = read_table(discussion.description)
        return Recheck(self.files, self._checkups, discussion.num, marker, table, began, main)

    def _require_left_alone(self, row: PullRequest) -> Discussion:
        discussion = self._read(row)
        reason = history.why_taken_up(discussion)
        if reason:
            raise _LeaveOpen(reason)
        return discussion

    def _read(self, row: PullRequest) -> Discussion:
        assert row.number is not None, "Only an attempt lacks a number."
        discussion = read_discussion(self.files.client, row.repo_id, row.number)
        if history.state_of(discussion) != "open":
            self.ledger.refresh(row.repo_id)
            raise _LeaveOpen(f"It is already {discussion.status}.")
        return discussion

    def _require_unmoved(self, main: Repo) -> None:
        if main.revision is None or describe(self.files.client, main.name).revision != main.revision:
            raise CannotTell("Main moved during the check. Run again.")

    def _close(self, row: PullRequest, main: Repo, discussion: Discussion) -> None:
        """It is sent once. An earlier request may have left its comment, and then there is no second."""
        comment = None if history.has_thanks(discussion) else marks.thanks(main.revision or "")
        try:
            close_pull_request(self.files.client.access, main.name, discussion.num, comment)
        except WriteError:
            if not self._is_closed_after_all(main.name, discussion.num):
                raise
        self._brake.succeeded()
        self.ledger.closed(row, "closed")

    def _is_closed_after_all(self, name: str, number: int) -> bool:
        """A lost answer does not show that nothing happened."""
        with suppress(Unavailable):
            discussion = read_discussion(self.files.client, name, number)
            return discussion.is_its_author(discussion.closed_by)
        return False


def _explain(error: WriteError) -> str:
    if error.is_forbidden:
        return f"The Hub refused to close it ({error}). Check that the token may write to its discussions."
    return f"The Hub did not confirm its closing ({error}). Run again later: that looks first."
