"""`fix --open-prs` and `prs` from start to end."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from tokscan._examine.lab import open_lab
from tokscan._fix.candidates import Candidate
from tokscan._fix.options import FixOptions
from tokscan._fix.planning import Planner
from tokscan._fix.policy import Policy
from tokscan._fix.reading import RepoFiles, open_repo_files
from tokscan._fix.records import RepoFix
from tokscan._fix.run import fix
from tokscan._hub import HubClient
from tokscan._hub.discussions import writing_account
from tokscan._propose.aftercare import Aftercare, Review
from tokscan._propose.campaign import Campaign, Confirm
from tokscan._propose.ledger import Ledger
from tokscan._readers.provision import Wanted
from tokscan._settings import ArchiveFlags, Limits
from tokscan._store import Writer, connect, fetch
from tokscan._store.reader import Row


def propose(options: FixOptions, confirm: Confirm) -> Generator[RepoFix]:
    """Repair the repos, and open the pull requests that are confirmed."""
    with HubClient() as client:
        account = writing_account(client, "open")

    def campaign(planner: Planner, policy: Policy, candidates: Sequence[Candidate]) -> Generator[RepoFix]:
        with Writer(options.store) as writer:
            ledger = Ledger(writer, planner.files, account)
            try:
                yield from Campaign(planner, ledger, policy, account, confirm).run(candidates)
            finally:
                ledger.save()

    yield from fix(options, campaign)


def refresh_pull_requests(store: Path) -> list[str]:
    """Bring every row of the ledger up to date. Return why some could not be."""
    _, rows = list_pull_requests(store)
    if not rows:
        return []
    with _open_ledger(store, Limits(), None) as (ledger, _):
        return list(ledger.refresh_all().values())


def close_stale_pull_requests(
    store: Path, wanted: Wanted, limits: Limits, tell: Callable[[Review], None]
) -> list[str]:
    """Refresh the ledger, and review each open pull request. Return why some rows could not be refreshed."""
    _, rows = list_pull_requests(store)
    with HubClient() as client:
        account = writing_account(client, "close")
    if not rows:
        return []
    with _open_ledger(store, limits, account) as (ledger, files), ExitStack() as stack:
        problems = ledger.refresh_all()
        lab = cache(lambda: stack.enter_context(open_lab(wanted, limits)))
        aftercare = Aftercare(ledger, files, account, lab)
        for row in ledger.rows:
            if row.state == "open" and row.repo_id in problems:
                tell(Review(row.url, "undecided", problems[row.repo_id]))
            elif row.state == "open":
                tell(aftercare.review(row))
    return list(problems.values())


def list_pull_requests(store: Path) -> tuple[list[str], list[Row]]:
    """Return the view's columns, and its rows with the newest first."""
    with connect(store) as connection:
        rows = fetch(connection, "FROM pull_requests ORDER BY opened_at DESC, repo_id")
        return [column[0] for column in connection.description], rows


@contextmanager
def _open_ledger(store: Path, limits: Limits, account: str | None) -> Iterator[tuple[Ledger, RepoFiles]]:
    with open_repo_files(limits, ArchiveFlags(no_archive=True)) as files, Writer(store) as writer:
        ledger = Ledger(writer, files, account)
        try:
            yield ledger, files
        finally:
            ledger.save()
