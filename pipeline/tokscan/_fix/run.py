"""`fix` from start to end."""

import dataclasses
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing

from msgspec.structs import replace

from tokscan._corpus import read_corpus
from tokscan._errors import InputError
from tokscan._examine.lab import open_lab
from tokscan._fix import writing
from tokscan._fix.bases import Bases
from tokscan._fix.candidates import Candidate, named_candidates, open_stored, stored_candidates
from tokscan._fix.options import FixOptions
from tokscan._fix.planning import Planner
from tokscan._fix.policy import Policy, read_patterns
from tokscan._fix.reading import open_repo_files
from tokscan._fix.records import RepoFix
from tokscan._fix.scope import Scope, is_javascript_rule
from tokscan._hub import HubClient, Repo, Snapshot, Unavailable, read_targets
from tokscan._readers.tokenizers_js import TOKENIZERS_JS

Carrier = Callable[[Planner, Policy, Sequence[Candidate]], Generator[RepoFix]]
"""Takes the repos through their repairs, and yields each when it is done with it."""


def plan_each(planner: Planner, policy: Policy, candidates: Sequence[Candidate]) -> Generator[RepoFix]:
    """The carrier that only works the repairs out."""
    for candidate in candidates:
        if isinstance(candidate, Snapshot):
            yield _plan_named(planner, candidate, alone=len(candidates) == 1)
        elif not policy.objection(candidate.name):
            yield from _plan_stored(planner, candidate)


def fix(options: FixOptions, carrier: Carrier = plan_each) -> Generator[RepoFix]:
    """Yield each repo once all that is asked for has been done with it."""
    options = _with_listed_targets(options)
    if options.out:
        writing.require_usable(options.out)
    policy = _policy(options)
    errors_only = options.open_prs or not options.targets
    scope = Scope.of(options.rules, errors_only=errors_only, for_pull_requests=options.open_prs)
    _require_a_reader_for(scope, options)
    corpus = read_corpus(options.texts, options.text_field) if options.texts else None
    with open_repo_files(options.limits, options) as files:
        candidates, unreadable = _candidates(options, scope, files.client)
        yield from unreadable
        if not candidates:
            return
        bases = Bases.of(files, scope, options.base)
        alone = len(options.targets) == len(candidates) == 1
        with open_lab(options.wanted(), options.limits, corpus) as lab:
            reads_configs = bool(options.targets) or not options.open_prs
            planner = Planner(files, lab, scope, bases, reads_configs, options.verification_arguments())
            with closing(carrier(planner, policy, candidates)) as results:
                for result in results:
                    yield replace(result, written=_write(result, options, alone))


def _require_a_reader_for(scope: Scope, options: FixOptions) -> None:
    for rule in filter(is_javascript_rule, sorted(scope.named)):
        if not options.asks_for(TOKENIZERS_JS):
            raise InputError(
                f"Only {TOKENIZERS_JS.name} can show {rule}. Add --readers {TOKENIZERS_JS.name}."
            )


def _with_listed_targets(options: FixOptions) -> FixOptions:
    if options.from_file is None:
        return options
    listed = [target.repo_id for target in read_targets(options.from_file)]
    return dataclasses.replace(options, targets=[*options.targets, *listed])


def _policy(options: FixOptions) -> Policy:
    allow = read_patterns("--allow", options.allow)
    deny = read_patterns("--deny", options.deny)
    return Policy(options.max_prs, options.max_per_owner, allow, deny)


def _candidates(
    options: FixOptions, scope: Scope, client: HubClient
) -> tuple[Sequence[Candidate], list[RepoFix]]:
    if not options.targets:
        return stored_candidates(options, scope), []
    snapshots, unreadable = named_candidates(options, client)
    if options.in_place:
        for snapshot in snapshots:
            writing.require_replaceable(snapshot)
    return snapshots, unreadable


def _write(result: RepoFix, options: FixOptions, alone: bool) -> tuple[str, ...]:
    if options.out:
        return writing.write_out(result, options.out, alone=alone)
    if options.in_place:
        return writing.write_in_place(result)
    return ()


def _plan_named(planner: Planner, snapshot: Snapshot, *, alone: bool) -> RepoFix:
    result = planner.plan(snapshot)
    if alone and not result.fixes and not result.errors:
        name = snapshot.repo.repo_id.removeprefix("local:")
        raise InputError(f"{name}: {planner.why_nothing(snapshot)}")
    return result


def _plan_stored(planner: Planner, repo: Repo) -> Iterator[RepoFix]:
    try:
        yield from map(planner.plan, open_stored(planner.files.client, repo))
    except Unavailable as error:
        # A repo that was deleted since the scan leaves nothing undone.
        code = 0 if error.status == "missing" else error.exit_code
        yield RepoFix(repo=repo, errors=(str(error),), exit_code=code)
