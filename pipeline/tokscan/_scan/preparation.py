"""Turns a scan's options into its targets and goal. Whatever is wrong with them shows before any write."""

from pathlib import Path

from tokscan._corpus import read_corpus
from tokscan._errors import InputError
from tokscan._hub import Access, HubClient, Target, parse_target, read_targets
from tokscan._hub.listing import check_token
from tokscan._layout import kind_of
from tokscan._runtimes import provide_all
from tokscan._scan.goal import Goal
from tokscan._scan.options import ScanOptions
from tokscan._store import Selection, connect, fetch, select_repos
from tokscan._store.rows import SubjectKind


def prepare(options: ScanOptions) -> tuple[list[Target], Goal]:
    targets = [*map(parse_target, options.targets)]
    targets += read_targets(options.from_file) if options.from_file else []
    for target in targets:
        if target.local and not target.local.is_dir():
            raise InputError(f"{target.local} is a file. Scan its folder, or run `tokscan check` on it.")
    targets += _selected(options) if options.where else []
    layers: dict[SubjectKind, object] = {
        "configs": options.configs or options.transformers,
        "transformers": options.transformers,
        "gguf": options.gguf or any(kind_of(target.file or "") == "gguf" for target in targets),
    }
    corpus = read_corpus(options.texts) if options.texts else None
    runtimes = [
        *provide_all("tokenizers", options.versions, python_download=options.python_download),
        *provide_all("transformers", options.transformers, python_download=options.python_download),
    ]
    wanted = tuple(layer for layer, asked in layers.items() if asked)
    return targets, Goal(runtimes, wanted, options.limits, corpus, options.refresh)


def hub_client(options: ScanOptions, targets: list[Target]) -> HubClient:
    """A scan of local folders alone asks the Hub nothing, not even about the token."""
    client = HubClient(Access.from_environment(retries=options.retries, reserve=options.reserve))
    if options.crawls or options.top or any(target.name for target in targets):
        check_token(client)
    return client


def _selected(options: ScanOptions) -> list[Target]:
    with connect(options.store) as connection:
        select_repos(connection, Selection(top=options.top, author=options.author, where=options.where))
        rows = fetch(connection, "SELECT repo_id, root FROM stored.repos SEMI JOIN selected USING (repo_id)")
    return [_target(row["repo_id"], row["root"]) for row in rows]


def _target(repo_id: str, root: str | None) -> Target:
    name, _, revision = repo_id.partition("@")
    return Target(local=Path(root)) if root else Target(name, revision or None)
