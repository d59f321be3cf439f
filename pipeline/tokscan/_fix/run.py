"""`fix` and `prs` from start to end."""

import dataclasses
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tokscan._corpus import read_corpus
from tokscan._errors import InputError
from tokscan._fix import writing
from tokscan._fix.bench import Bench
from tokscan._fix.campaign import Campaign, Candidate, Confirm
from tokscan._fix.history import History
from tokscan._fix.planning import Planner, open_stored, statement, stored_candidates
from tokscan._fix.policy import Policy, read_patterns
from tokscan._fix.reading import Reader
from tokscan._fix.records import RepoFix
from tokscan._fix.repairing import Scope
from tokscan._hub import HubClient, Repo, Snapshot, Unavailable, open_target, parse_target, read_targets
from tokscan._hub.discussions import writing_account
from tokscan._runtimes import Prober, provide_all
from tokscan._settings import DEFAULT_STORE, DEFAULT_VERSIONS, Limits
from tokscan._store import Selection, Writer, connect, fetch, select_repos
from tokscan._store.manifest import read_manifest
from tokscan._store.reader import Connection
from tokscan._units import counted

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class FixOptions:
    targets: Sequence[str] = ()
    from_file: Path | None = None
    store: Path = Path(DEFAULT_STORE)
    selection: Selection = field(default_factory=Selection)
    """Chooses from the store, or with targets, narrows them."""
    condition: str | None = None
    """A job's `[fix] where`. It narrows what `selection` chose, and so never reaches beyond that."""
    rules: Sequence[str] = ()
    versions: Sequence[str] = DEFAULT_VERSIONS
    transformers: Sequence[str] = ()
    texts: Path | None = None
    limits: Limits = field(default_factory=Limits)
    python_download: bool = True
    out: Path | None = None
    in_place: bool = False
    open_prs: bool = False
    max_prs: int = 10
    max_per_owner: int = 1
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()


def fix(options: FixOptions, confirm: Confirm) -> Iterator[RepoFix]:
    """Yield each repo once all that is asked for has been done with it."""
    listed = read_targets(options.from_file) if options.from_file else []
    options = dataclasses.replace(options, targets=[*options.targets, *(each.repo_id for each in listed)])
    _require_consistent(options)
    lists = read_patterns("--allow", options.allow), read_patterns("--deny", options.deny)
    policy = Policy(options.max_prs, options.max_per_owner, *lists)
    errors_only = options.open_prs or not options.targets
    scope = Scope.of(options.rules, errors_only=errors_only, transformers=bool(options.transformers))
    texts = read_corpus(options.texts).lines if options.texts else ()
    with ExitStack() as stack:
        reader = stack.enter_context(_reader(options.limits))
        account = writing_account(reader.client) if options.open_prs else None
        candidates, unreadable = _candidates(options, scope, reader.client)
        yield from unreadable
        if not candidates:
            return
        history = History(stack.enter_context(Writer(options.store)), reader, account) if account else None
        bench = Bench(
            stack.enter_context(Prober(options.limits)),
            provide_all("tokenizers", options.versions, python_download=options.python_download),
            provide_all("transformers", options.transformers, python_download=options.python_download),
            texts,
        )
        planner = Planner(reader, bench, scope, config_hints=bool(options.targets))
        if account and history:
            stack.callback(history.save)
            results = Campaign(planner, history, policy, account, confirm).run(candidates)
        else:
            results = _plan_each(planner, policy, candidates)
        alone = len(options.targets) == len(candidates) == 1
        for result in results:
            if options.out:
                result = replace(result, written=writing.write_out(result, options.out, alone=alone))
            elif options.in_place:
                result = replace(result, written=writing.write_in_place(result))
            yield result


def refresh_pull_requests(store: Path) -> list[str]:
    """Bring every row of the ledger up to date. Return why some could not be."""
    read_manifest(store)
    problems = []
    with _reader(Limits()) as reader, Writer(store) as writer:
        history = History(writer, reader, None)
        for name in dict.fromkeys(row.repo_id for row in history.rows):
            try:
                history.refresh(name)
            except Unavailable as error:
                problems.append(str(error))
        history.save()
    return problems


def list_pull_requests(store: Path) -> tuple[list[str], list[dict[str, Any]]]:
    """Return the view's columns and rows."""
    with connect(store) as connection:
        rows = fetch(connection, statement("pull_requests"))
        return [column[0] for column in connection.description], rows


@contextmanager
def _reader(limits: Limits) -> Iterator[Reader]:
    with HubClient() as client, tempfile.TemporaryDirectory(prefix="tokscan-fix-") as scratch:
        yield Reader(client, Path(scratch), limits.max_file_size)


def _require_consistent(options: FixOptions) -> None:
    if options.in_place and (options.out or options.open_prs):
        raise InputError(f"--in-place does not go with {'--out' if options.out else '--open-prs'}. Drop one.")
    if any(
        text is not None and not text.strip()
        for text in (options.selection.author, options.selection.where, options.condition)
    ):
        raise InputError("--author or --where is empty, which would mean every repo. Give it a value.")
    if options.in_place and not options.targets:
        raise InputError("--in-place changes only what you name. Add a file or a folder.")
    if options.out:
        writing.require_usable(options.out)


def _candidates(
    options: FixOptions, scope: Scope, client: HubClient
) -> tuple[Sequence[Candidate], list[RepoFix]]:
    """Return the repos to fix, and those of several targets that cannot be opened."""
    if not options.targets:
        with connect(options.store) as connection:
            _select(connection, options)
            found = stored_candidates(connection, scope, configs=bool(options.transformers))
        if not found:
            logger.info(f"No repo chosen from {options.store} has a finding to repair.")
        return found, []
    snapshots: dict[tuple[str, str | None], Snapshot] = {}
    unreadable = []
    for target in options.targets:
        try:
            snapshots |= {(each.repo.repo_id, each.named): each for each in open_target(client, target)}
        except Unavailable as error:
            if len(options.targets) == 1:
                raise
            repo = Repo(repo_id=parse_target(target).repo_id, source="hub")
            unreadable.append(RepoFix(repo=repo, errors=(str(error),), exit_code=error.exit_code))
    chosen = _narrowed(list(snapshots.values()), options)
    for snapshot in chosen if options.in_place else ():
        writing.require_replaceable(snapshot)
    return chosen, unreadable


def _select(connection: Connection, options: FixOptions) -> None:
    """Define `selected(repo_id)`."""
    select_repos(connection, options.selection)
    if options.condition:
        connection.execute("CREATE TEMP TABLE of_job AS FROM selected")
        select_repos(connection, Selection(where=options.condition))
        connection.execute(statement("keep_to_job"))


def _narrowed(snapshots: list[Snapshot], options: FixOptions) -> list[Snapshot]:
    if options.selection == Selection() and not options.condition:
        return snapshots
    with connect(options.store) as connection:
        _select(connection, options)
        selected = {repo_id for (repo_id,) in connection.table("selected").fetchall()}
    chosen = [each for each in snapshots if each.repo.repo_id in selected]
    if left_out := len(snapshots) - len(chosen):
        logger.info(f"--where, --top or --author leaves out {counted(left_out, 'target')}.")
    return chosen


def _plan_each(planner: Planner, policy: Policy, candidates: Sequence[Candidate]) -> Iterator[RepoFix]:
    for candidate in candidates:
        if isinstance(candidate, Snapshot):
            result = planner.plan(candidate)
            if len(candidates) == 1 and not result.fixes and not result.errors:
                name = candidate.repo.repo_id.removeprefix("local:")
                raise InputError(f"{name}: {planner.why_nothing(candidate)}")
            yield result
        elif not policy.objection(candidate.name):
            try:
                yield from map(planner.plan, open_stored(planner.reader.client, candidate))
            except Unavailable as error:
                # A repo that was deleted since the scan leaves nothing undone.
                code = 0 if error.status == "missing" else error.exit_code
                yield RepoFix(repo=candidate, errors=(str(error),), exit_code=code)
