"""What tokscan has already proposed, from the store's ledger and from the Hub itself."""

import logging
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Literal

from msgspec import convert
from msgspec.structs import replace

from tokscan._fix.policy import owner_of
from tokscan._fix.reading import RepoFiles
from tokscan._hub import Unavailable
from tokscan._hub.discussions import Discussion, discussion_url, list_discussions, read_discussion
from tokscan._hub.errors import DiscussionsOffError
from tokscan._hub.listing import describe, listing_url, read_page
from tokscan._propose import history, marks
from tokscan._store import Writer, fetch
from tokscan._store.ledger import PullRequest
from tokscan._store.rows import now

logger = logging.getLogger(__name__)

# How long the Hub may still be at work on a request whose answer was lost.
GRACE = timedelta(minutes=10)
# The public view leaves the keys out.
_WITH_KEYS = "FROM stored.pull_requests WHERE state <> 'withdrawn' ORDER BY opened_at, repo_id"
_PENDING = ("open", "opening")
_SURVEY_THREADS = 4
_LARGEST_SILENT_SURVEY = 50


class Ledger:
    """Every method that asks the Hub raises `Unavailable` when the answer could hide a pull request."""

    def __init__(self, writer: Writer, files: RepoFiles, account: str | None) -> None:
        self._writer = writer
        self._files = files
        self._client = files.client
        self._account = account
        rows = fetch(writer.sql, _WITH_KEYS)
        self._rows = {row["key"]: convert(row, PullRequest) for row in rows}
        self._surveyed: set[str] = set()

    @property
    def rows(self) -> list[PullRequest]:
        return [row for row in self._rows.values() if row.state != "withdrawn"]

    def of_repo(self, name: str) -> list[PullRequest]:
        return [row for row in self.rows if row.repo_id.lower() == name.lower()]

    def of_owner(self, owner: str) -> list[PullRequest]:
        return [row for row in self.rows if owner_of(row.repo_id) == owner]

    def pending_of_owner(self, owner: str) -> list[PullRequest]:
        return [row for row in self.of_owner(owner) if row.state in _PENDING]

    def record(self, row: PullRequest) -> PullRequest:
        """It is on disk when this returns, unless all that is new is the time: that waits for `save`."""
        known = self._rows.get(row.key)
        self._rows[row.key] = row
        self._writer.add("pull_requests", [row])
        if known is None or replace(known, checked_at=row.checked_at) != row:
            self.save()
        return row

    def save(self) -> None:
        if self._writer.pending_rows:
            self._writer.commit()

    def opened(self, attempt: PullRequest, number: int) -> PullRequest:
        url = discussion_url(self._client, attempt.repo_id, number)
        return self.record(replace(attempt, state="open", number=number, url=url))

    def closed(self, row: PullRequest, state: Literal["closed", "duplicate"]) -> None:
        """Record that this account has closed it."""
        self.record(replace(row, state=state, stale=False, closed_by=self._account, checked_at=now()))

    def refresh(self, name: str) -> None:
        """Bring a repo's rows up to date. Those of a repo that is deleted or shut end as `gone`."""
        try:
            self.consult(name)
        except Unavailable as error:
            if error.status == "unreachable":
                raise
            if error.status == "gated":
                # Its owner still sees the pull request, so it still counts.
                return
            # Turning discussions off puts a pull request away, and hides whether it was closed first.
            is_shut_out = isinstance(error, DiscussionsOffError)
            for row in self.of_repo(name):
                if row.state in _PENDING:
                    refused = is_shut_out and row.state == "open"
                    self.record(replace(row, state="gone", stale=False, refused=refused, checked_at=now()))

    def refresh_all(self) -> dict[str, str]:
        """Return the repos whose rows could not be brought up to date, and why."""
        problems = {}
        for name in dict.fromkeys(row.repo_id for row in self.rows):
            try:
                self.refresh(name)
            except Unavailable as error:
                problems[name] = str(error)
        return problems

    def refresh_owner(self, owner: str) -> None:
        """Closed and merged ones too, since an opt-out can be written on those."""
        for name in dict.fromkeys(row.repo_id for row in self.of_owner(owner)):
            self.refresh(name)

    def survey_owner(self, owner: str) -> None:
        """Look for pull requests that the ledger lacks in the owner's most downloaded repos, once a run."""
        if owner.lower() in self._surveyed:
            return
        repos = read_page(self._client, listing_url(self._client, "downloads", owner)).repos
        with_tokenizers = [repo.name for repo in repos if repo.paths]
        names = [name for name in with_tokenizers if not self.of_repo(name)]
        if len(names) > _LARGEST_SILENT_SURVEY:
            logger.info(f"Looking for earlier pull requests in {len(names):,} repos of {owner}")
        pool = ThreadPoolExecutor(_SURVEY_THREADS)
        try:
            answers = pool.map(self._may_hold_ours, names)
            found = [name for name, may_hold in zip(names, answers, strict=True) if may_hold]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        for name in found:
            self.refresh(name)
        self._surveyed.add(owner.lower())

    def consult(self, name: str, *, just_opened: int | None = None) -> int:
        """Bring the ledger in line with the repo's discussions. Return the next one's number.

        The row of `just_opened` stays as it is: a list that lags would make it `gone`.
        """
        listed = list_discussions(self._client, name, "all")
        rows = self.of_repo(name)
        by_number = {row.number: row for row in rows if row.number not in (None, just_opened)}
        attempts = [row for row in rows if row.number is None]
        updates = []
        for summary in listed:
            if summary.num == just_opened:
                continue
            known = by_number.pop(summary.num, None)
            if known is None and not self._may_be_ours(summary):
                continue
            discussion = read_discussion(self._client, name, summary.num)
            marker = history.marker_of(discussion)
            if known is None and marker is None and not marks.has_our_title(summary.title):
                continue
            row = known or _claim(attempts, discussion, marker) or _adopt(name, discussion, marker)
            updates.append(self._updated(row, discussion))
        # What is left of both is not among the repo's discussions.
        for row in by_number.values():
            if row.state in ("open", "gone"):
                updates.append(replace(row, state="gone", stale=False, refused=True))
        for row in attempts:
            if now() - row.opened_at > GRACE:
                updates.append(replace(row, state="withdrawn"))
        for row in updates:
            self.record(replace(row, checked_at=now()))
        return max((each.num for each in listed), default=0) + 1

    def _may_be_ours(self, summary: Discussion) -> bool:
        """Another operator's counts too, and an owner may have retitled one from this account."""
        if not summary.is_pull_request:
            return False
        own = self._account is not None and summary.opened_by == self._account
        return own or marks.has_our_title(summary.title)

    def _may_hold_ours(self, name: str) -> bool:
        try:
            return any(map(self._may_be_ours, list_discussions(self._client, name, "pull_request")))
        except Unavailable as error:
            if error.status == "unreachable":
                raise
            return False

    def _updated(self, row: PullRequest, discussion: Discussion) -> PullRequest:
        state = history.state_of(discussion)
        return replace(
            row,
            number=discussion.num,
            url=discussion_url(self._client, row.repo_id, discussion.num),
            state=state,
            stale=state == "open" and self._is_stale(row),
            opted_out=row.opted_out or history.has_opt_out(discussion, owner_of(row.repo_id)),
            closed_by=discussion.closed_by,
            refused=history.was_refused(discussion),
        )

    def _is_stale(self, row: PullRequest) -> bool:
        try:
            head = describe(self._client, row.repo_id)
            return bool(row.revision and self._files.changed_since(head, row.revision, row.paths))
        except Unavailable as error:
            if error.status == "unreachable":
                raise
            return row.stale


def _claim(attempts: list[PullRequest], found: Discussion, marker: marks.Marker | None) -> PullRequest | None:
    """Take out the attempt that opened this pull request, if one did."""
    if marker is None:
        return None
    for row in attempts:
        same_change = row.revision == marker.revision and row.rules == marker.rules
        if same_change and row.author == found.opened_by:
            attempts.remove(row)
            return row
    return None


def _adopt(name: str, discussion: Discussion, marker: marks.Marker | None) -> PullRequest:
    row = PullRequest(
        key=f"{name.lower()}#{discussion.num}",
        repo_id=name,
        state="open",
        author=discussion.opened_by,
        revision=None,
        paths=(),
        rules=(),
        opened_at=discussion.opened_at,
        checked_at=now(),
    )
    if marker is None:
        return row
    return replace(row, revision=marker.revision, paths=marker.paths, rules=marker.rules)


def repo_objection(rows: Collection[PullRequest], rules: Collection[str]) -> str | None:
    """Say why a repo with these pull requests gets none for these rules."""
    for row in rows:
        if row.state == "duplicate":
            continue
        if row.state == "opening":
            wait = f"{GRACE.seconds // 60} minutes"
            return (
                f"An earlier attempt got no answer and may yet appear. It is tried again {wait} after that."
            )
        if row.state == "open":
            return f"Pull request #{row.number} is already open."
        if row.refused or row.state == "gone":
            return f"An earlier pull request was {_fate(row)}, which is a lasting no."
        # An owner who undid a repair has decided, and so has an operator who took one back.
        if not row.rules or set(row.rules) & set(rules):
            return f"Pull request #{row.number} already made this repair, and was {_fate(row)}."
    return None


def owner_objection(rows: Collection[PullRequest]) -> str | None:
    """Say why an owner with these pull requests gets no more, in any repo."""
    for row in rows:
        if row.opted_out:
            return f"Its owner opted out, in {row.url}."
    for row in rows:
        if row.refused:
            return f"{row.url} was {_fate(row)}, which is a lasting no for all of its owner's repos."
    return None


def _fate(row: PullRequest) -> str:
    if row.state == "gone":
        return "removed"
    return f"closed by {row.closed_by}" if row.closed_by else row.state
