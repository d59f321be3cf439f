"""Opens pull requests: few, wanted, and never twice."""

import logging
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Literal

from msgspec.structs import replace

from tokscan._errors import IncompleteError
from tokscan._fix.candidates import Candidate, open_stored
from tokscan._fix.planning import Planner
from tokscan._fix.policy import Policy, owner_of
from tokscan._fix.records import Delivery, RepoFix
from tokscan._hub import Repo, Snapshot, Unavailable
from tokscan._hub.listing import describe
from tokscan._hub.writes import Proposal, WriteBrake, WriteError
from tokscan._propose import message
from tokscan._propose.ledger import Ledger, owner_objection, repo_objection
from tokscan._propose.twins import Twins
from tokscan._propose.worth import is_worth_proposing, why_not_proposed
from tokscan._quantities import counted
from tokscan._store.ledger import PullRequest
from tokscan._store.rows import now

logger = logging.getLogger(__name__)

Confirm = Callable[[Sequence[RepoFix], str], bool]
"""Is shown the planned repos and the account's name, and says whether to open their pull requests."""


class _Skip(Exception):
    """The repo gets no pull request, for the reason in the message."""


@dataclass
class Campaign:
    planner: Planner
    ledger: Ledger
    policy: Policy
    account: str
    confirm: Confirm
    _spent: int = 0
    _brake: WriteBrake = field(default_factory=WriteBrake)
    _unreported: str | None = None
    """The address of a pull request that is open, while the caller has not dealt with its result."""
    _refreshed: set[str] = field(default_factory=set)

    @property
    def _twins(self) -> Twins:
        return Twins(self.ledger, self.planner.files.client, self.account)

    def run(self, candidates: Sequence[Candidate]) -> Iterator[RepoFix]:
        """A repo that is skipped at the last moment gives its place to the next, in a further plan."""
        queue = deque(candidates)
        while queue and self._spent < self.policy.max_prs and not self._brake.is_on:
            plan: list[RepoFix] = []
            yield from self._fill(plan, queue)
            if plan and not self.confirm(plan, self.account):
                for fix in plan:
                    yield _ended(fix, "declined", "The plan was declined.")
                return
            for fix in plan:
                yield from self._deliver_or_log(fix)
        if queue:
            cause = "" if self._brake.is_on else f"--max-prs {self.policy.max_prs} is reached. "
            logger.info(f"{cause}Left for a later run: {counted(len(queue), 'repo')}.")

    def _fill(self, plan: list[RepoFix], queue: deque[Candidate]) -> Iterator[RepoFix]:
        """Move repos from the queue into the plan, and yield those that are skipped."""
        waiting = []
        while queue and self._spent + len(plan) < self.policy.max_prs:
            candidate = queue.popleft()
            repo = candidate.repo if isinstance(candidate, Snapshot) else candidate
            if self._plan_fills_allowance(plan, owner_of(repo.name)):
                waiting.append(candidate)
                continue
            fix = self._prepare(candidate, repo)
            if fix.pull_request:
                yield fix
            elif all(each.repo.name != fix.repo.name for each in plan):
                plan.append(fix)
        queue.extendleft(reversed(waiting))

    def _plan_fills_allowance(self, plan: list[RepoFix], owner: str) -> bool:
        planned = sum(owner_of(fix.repo.name) == owner for fix in plan)
        if not planned:
            return False
        return planned + len(self.ledger.pending_of_owner(owner)) >= self.policy.max_per_owner

    def _prepare(self, candidate: Candidate, repo: Repo) -> RepoFix:
        """The cheap reasons to skip come before the repair, and the costly ones after it."""
        fix = RepoFix(repo=repo)
        named = isinstance(candidate, Snapshot)
        try:
            self._require_eligible(repo, named=named)
            self._refresh_once(owner_of(repo.name))
            self._require_welcome(fix)
            snapshot = self._snapshot_of(candidate)
            # The repo may have been renamed or made private since the scan.
            self._require_eligible(snapshot.repo, named=named)
            self.ledger.consult(snapshot.repo.name)
            self._require_welcome(RepoFix(repo=snapshot.repo))
            fix = self.planner.plan(snapshot)
            if fix.errors:
                return _ended(fix, "failed", fix.errors[0])
            if not fix.fixes:
                raise _Skip(self.planner.why_nothing(snapshot))
            fix = self._worth_proposing(fix)
            self._require_welcome(fix)
            self.ledger.survey_owner(fix.repo.name.partition("/")[0])
            self._require_welcome(fix)
        except (_Skip, Unavailable) as error:
            return _refused(fix, error)
        return fix

    def _worth_proposing(self, fix: RepoFix) -> RepoFix:
        named_rules = self.planner.scope.named
        chosen = tuple(tokenizer for tokenizer in fix.fixes if is_worth_proposing(tokenizer, named_rules))
        if not chosen:
            raise _Skip(why_not_proposed(fix, named_rules))
        return replace(fix, fixes=chosen)

    def _refresh_once(self, owner: str) -> None:
        if owner not in self._refreshed:
            self.ledger.refresh_owner(owner)
            self._twins.close_leftovers(owner)
            self._refreshed.add(owner)

    def _snapshot_of(self, candidate: Candidate) -> Snapshot:
        if isinstance(candidate, Snapshot):
            return candidate
        return open_stored(self.planner.files.client, candidate)[0]

    def _require_eligible(self, repo: Repo, *, named: bool) -> None:
        if repo.source != "hub":
            raise _Skip("Only the default branch of a Hub repo gets a pull request.")
        if repo.private and not named:
            raise _Skip("It is private, so it gets a pull request only when it is named.")
        objection = self.policy.objection(repo.name)
        if objection:
            raise _Skip(objection)

    def _require_welcome(self, fix: RepoFix) -> None:
        owner = owner_of(fix.repo.name)
        objection = owner_objection(self.ledger.of_owner(owner))
        objection = objection or repo_objection(self.ledger.of_repo(fix.repo.name), fix.rules)
        if objection:
            raise _Skip(objection)
        pending = self.ledger.pending_of_owner(owner)
        if len(pending) >= self.policy.max_per_owner:
            where = f" in {pending[0].repo_id}" if pending else ""
            raise _Skip(f"Its owner already has {counted(len(pending), 'open pull request')}{where}.")

    def _deliver_or_log(self, fix: RepoFix) -> Iterator[RepoFix]:
        """The result announces a pull request. The log does so only if the run ends before that."""
        try:
            yield self._deliver(fix)
        except BaseException:
            if self._unreported:
                logger.warning(f"The run was cut short after it opened {self._unreported}")
            raise
        self._unreported = None

    def _deliver(self, fix: RepoFix) -> RepoFix:
        if self._brake.is_on:
            return _ended(fix, "failed", "The run stopped before it. Run again later.")
        try:
            return _delivered(fix, self._open(fix))
        except (_Skip, Unavailable) as error:
            return _refused(fix, error)
        except WriteError as error:
            self._brake.failed(error)
            return _ended(fix, "failed", _explain(error))

    def _open(self, fix: RepoFix) -> Delivery:
        name = fix.repo.name
        self._require_welcome(fix)
        files = {file.path: file.data for file in fix.files}
        proposal = Proposal(self.planner.files.client.access, name, files)
        proposal.upload()
        if proposal.ignored_paths:
            raise _Skip(
                f"Its .gitignore covers {proposal.ignored_paths[0]}, so the Hub would leave that out."
            )
        # Any time may have passed at the prompt and in the upload, so everything is asked again.
        self.ledger.refresh_owner(owner_of(name))
        expected = self.ledger.consult(name)
        self._require_welcome(fix)
        head = self._unchanged_head(fix)
        row = self._commit(replace(fix, repo=head), proposal, expected)
        self._unreported = row.url
        self._brake.succeeded()
        as_duplicate = self._twins.give_way(row)
        if as_duplicate:
            return as_duplicate
        if row.number and row.number != expected:
            with suppress(WriteError):
                proposal.comment(row.number, message.correction(row.number))
        return Delivery(status="opened", number=row.number, url=row.url)

    def _unchanged_head(self, fix: RepoFix) -> Repo:
        files = self.planner.files
        head = describe(files.client, fix.repo.name)
        if head.name != fix.repo.name or head.private != fix.repo.private:
            raise _Skip("It was renamed, or its visibility changed, after the plan was made.")
        inputs: list[str] = []
        for tokenizer in fix.fixes:
            inputs += tokenizer.inputs
        changed = files.changed_since(head, fix.repo.revision or "", inputs)
        if changed:
            raise _Skip(
                f"{changed[0]} changed after its repair was verified. Run again to repair the new file."
            )
        return head

    def _commit(self, fix: RepoFix, proposal: Proposal, expected: int) -> PullRequest:
        """The attempt is on disk before the Hub hears of it, so no crash can lose a pull request."""
        parent = fix.repo.revision or ""
        title = message.title(fix)
        text = message.description(fix, self.account, expected)
        attempt = PullRequest(
            key=uuid.uuid4().hex,
            repo_id=fix.repo.name,
            state="opening",
            author=self.account,
            revision=parent,
            paths=tuple(file.path for file in fix.files),
            rules=fix.rules,
            opened_at=now(),
            checked_at=now(),
        )
        self.ledger.record(attempt)
        self._spent += 1
        try:
            return self.ledger.opened(attempt, proposal.open(parent, title, text))
        except WriteError as error:
            opened = self._opened_despite(error, attempt)
            if opened:
                return opened
            if error.settled:
                self.ledger.record(replace(attempt, state="withdrawn"))
                self._spent -= 1
            raise

    def _opened_despite(self, error: WriteError, attempt: PullRequest) -> PullRequest | None:
        """A lost answer or a server's error does not show that nothing was opened."""
        status = error.status or 0
        if error.settled and status < HTTPStatus.INTERNAL_SERVER_ERROR:
            return None
        try:
            self.ledger.consult(attempt.repo_id)
        except Unavailable:
            raise WriteError(str(error), error.status, settled=False) from None
        for row in self.ledger.of_repo(attempt.repo_id):
            if row.key == attempt.key and row.number is not None:
                return row
        return None


def _ended(fix: RepoFix, status: Literal["skipped", "declined", "failed"], reason: str) -> RepoFix:
    return _delivered(fix, Delivery(status=status, reason=reason))


def _delivered(fix: RepoFix, delivery: Delivery) -> RepoFix:
    exit_code = IncompleteError.exit_code if delivery.status == "failed" else fix.exit_code
    return replace(fix, pull_request=delivery, exit_code=exit_code)


def _refused(fix: RepoFix, error: _Skip | Unavailable) -> RepoFix:
    lasting = isinstance(error, _Skip) or error.status in ("missing", "disabled")
    if lasting:
        return _ended(fix, "skipped", str(error))
    return _ended(fix, "failed", str(error))


def _explain(error: WriteError) -> str:
    if error.status == HTTPStatus.TOO_MANY_REQUESTS:
        return f"The Hub's rate limit is reached ({error}). Run again later."
    if error.is_forbidden:
        return f"The Hub refused it ({error}). Check that the token may open pull requests in this repo."
    if error.settled:
        return f"It was not opened ({error}). Run again later."
    return f"The Hub did not confirm it ({error}). Run again later: that looks first, and opens no duplicate."
