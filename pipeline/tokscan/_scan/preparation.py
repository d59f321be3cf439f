"""Turns a scan's options into its targets and goal. Whatever is wrong with them shows before any write."""

from collections.abc import Sequence
from pathlib import Path

from tokscan._corpus import read_corpus
from tokscan._errors import InputError
from tokscan._examine.lab import runtimes_reading
from tokscan._hub import Access, HubClient, Target, parse_target, read_targets
from tokscan._hub.listing import check_token
from tokscan._model.layout import kind_of
from tokscan._model.records import Corpus
from tokscan._model.runtime import Runtime
from tokscan._model.unit import UnitKind
from tokscan._readers import reader_named
from tokscan._scan.goal import Goal
from tokscan._scan.options import ScanOptions
from tokscan._store import Selection, connect, fetch, select_repos


def prepare(options: ScanOptions) -> tuple[list[Target], Goal]:
    targets = _named(options)
    if options.where:
        targets += _selected(options)
    corpus = read_corpus(options.texts, options.text_field, keep_chats=True) if options.texts else None
    runtimes = options.wanted().provide()
    layers = _layers(options, targets, runtimes, corpus)
    return targets, Goal(runtimes, layers, options.limits, corpus, options.refresh, options.round_trip)


def hub_client(options: ScanOptions, targets: list[Target]) -> HubClient:
    """A scan of local folders alone asks the Hub nothing, not even about the token."""
    client = HubClient(Access.from_environment(retries=options.retries, reserve=options.reserve))
    asks_the_hub = options.crawls or options.top or any(target.name for target in targets)
    if asks_the_hub and not options.stays_in_the_store(client):
        check_token(client)
    return client


def _named(options: ScanOptions) -> list[Target]:
    targets = [parse_target(text) for text in options.targets]
    if options.from_file:
        targets += read_targets(options.from_file)
    for target in targets:
        if target.local and not target.local.is_dir():
            raise InputError(f"{target.local} is a file. Scan its folder, or run `tokscan check` on it.")
    return targets


def _selected(options: ScanOptions) -> list[Target]:
    selection = Selection(top=options.top, author=options.author, where=options.where)
    query = "SELECT repo_id, root FROM stored.repos SEMI JOIN query_table($selected) USING (repo_id)"
    with connect(options.store) as connection:
        rows = fetch(connection, query, {"selected": select_repos(connection, selection)})
    return [_target(row["repo_id"], row["root"]) for row in rows]


def _target(repo_id: str, root: str | None) -> Target:
    name, _, revision = repo_id.partition("@")
    return Target(local=Path(root)) if root else Target(name, revision or None)


def _layers(
    options: ScanOptions, targets: list[Target], runtimes: Sequence[Runtime], corpus: Corpus | None
) -> tuple[UnitKind, ...]:
    layers = []
    if runtimes_reading(UnitKind.CONFIGURED, runtimes):
        layers.append(UnitKind.CONFIGURED)
    if runtimes_reading(UnitKind.FOLDER, runtimes):
        layers += [UnitKind.CONFIGS, UnitKind.FOLDER]
    elif options.reads_configs or (corpus and corpus.chats):
        layers.append(UnitKind.CONFIGS)
    names_a_gguf = any(kind_of(target.file or "") == "gguf" for target in targets)
    # A reader of nothing else would have nothing to do.
    has_a_gguf_reader = any(reader_named(each.library).kinds == (UnitKind.GGUF,) for each in runtimes)
    if options.gguf or names_a_gguf or has_a_gguf_reader:
        layers.append(UnitKind.GGUF)
    return tuple(layers)
