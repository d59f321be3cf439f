"""Finds the repos to fix: those that the user names, or those in which a scan found something."""

import logging
from collections.abc import Collection, Sequence
from itertools import filterfalse

from tokscan._errors import InputError
from tokscan._fix.options import FixOptions
from tokscan._fix.records import RepoFix
from tokscan._fix.scope import Scope, is_config_rule, is_javascript_rule
from tokscan._hub import HubClient, Repo, Snapshot, Unavailable, open_target, parse_target
from tokscan._hub.listing import describe
from tokscan._quantities import counted
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._resources import sql_beside
from tokscan._rules.catalogue import RULES
from tokscan._store import Selection, connect, fetch, select_repos
from tokscan._store.reader import Connection, TableName, keep

logger = logging.getLogger(__name__)

statement = sql_beside(__file__)
Candidate = Repo | Snapshot
"""A repo from the store, or a target that the user named."""


def stored_candidates(options: FixOptions, scope: Scope) -> list[Repo]:
    """Return the selected repos in which a scan found something to repair. Only their ids are reliable."""
    rules = scope.named or {rule for rule in RULES if scope.admits(rule, "error")}
    if not options.asks_for(TOKENIZERS_JS):
        rules = set(filterfalse(is_javascript_rule, rules))
    unverifiable = set()
    if options.open_prs and not options.transformers:
        unverifiable = set(filter(is_config_rule, rules))
    with connect(options.store) as connection:
        selected = _select(connection, options)
        left = _having(connection, selected, unverifiable, scope)
        found = _having(connection, selected, rules - unverifiable, scope)
    if left:
        logger.info(
            f"Config files of {counted(len(left), 'repo')} get a pull request only with --transformers."
        )
    if not found:
        logger.info(f"No repo chosen from {options.store} has a finding to repair.")
    return found


def named_candidates(options: FixOptions, client: HubClient) -> tuple[list[Snapshot], list[RepoFix]]:
    """Return the targets to fix, and those of several that cannot be opened."""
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
    return _narrowed(list(snapshots.values()), options), unreadable


def open_stored(client: HubClient, repo: Repo) -> list[Snapshot]:
    """Return the repo as it is now. Unlike a target, a stored id is never taken for a path."""
    if repo.source == "local":
        try:
            return open_target(client, repo.repo_id)
        except InputError as error:
            raise Unavailable("missing", str(error)) from None
    return [Snapshot(client, describe(client, repo.name, repo.repo_id.partition("@")[2] or None))]


def _having(connection: Connection, selected: TableName, rules: Collection[str], scope: Scope) -> list[Repo]:
    parameters = {"selected": selected, "rules": sorted(rules), "any_severity": bool(scope.named)}
    return [Repo(**row) for row in fetch(connection, statement("candidates"), parameters)]


def _select(connection: Connection, options: FixOptions) -> TableName:
    selected = select_repos(connection, options.selection)
    if not options.condition:
        return selected
    matching = select_repos(connection, Selection(where=options.condition))
    return keep(connection, f"SELECT repo_id FROM {selected} INTERSECT SELECT repo_id FROM {matching}")


def _narrowed(snapshots: Sequence[Snapshot], options: FixOptions) -> list[Snapshot]:
    if not options.selection.is_partial and not options.condition:
        return list(snapshots)
    with connect(options.store) as connection:
        rows = fetch(connection, f"SELECT repo_id FROM {_select(connection, options)}")
    selected = {row["repo_id"] for row in rows}
    chosen = [each for each in snapshots if each.repo.repo_id in selected]
    left_out = len(snapshots) - len(chosen)
    if left_out:
        logger.info(f"--where, --top or --author leaves out {counted(left_out, 'target')}.")
    return chosen
