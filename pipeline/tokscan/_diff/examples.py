"""Works out a few of the user's lines before and after. The store holds neither the text nor its ids."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tokscan._archive.claimant import Claimant
from tokscan._archive.fetching import Fetcher, open_fetcher
from tokscan._diff.groups import statement
from tokscan._errors import IncompleteError, TokscanError
from tokscan._examine.line_examples import line_examples
from tokscan._formats.gguf.header import read_header
from tokscan._hub import HubClient
from tokscan._hub.local import LocalFile
from tokscan._hub.remote import RemoteFile
from tokscan._hub.repo import repo_name
from tokscan._model.layout import kind_of
from tokscan._model.line_example import LineExample
from tokscan._model.records import Corpus
from tokscan._model.runtime import Runtime
from tokscan._model.unit import Unit, UnitKind, units_of
from tokscan._readers import reader_named
from tokscan._readers.provision import provide
from tokscan._runtimes.prober import Prober
from tokscan._settings import ArchiveFlags, Limits
from tokscan._store.reader import Connection, TableName, fetch
from tokscan._store.rows import RepoRow
from tokscan._store.versions import StoredVersion

log = logging.getLogger(__name__)

FILES_SHOWN = 10
Examples = dict[tuple[str, str], list[LineExample]]
"""By repo and path."""


def work_out(
    connection: Connection, listed: TableName, corpus: Corpus, pair: Sequence[StoredVersion], count: int
) -> Examples:
    """An example that cannot be had is a warning. The comparison stands without it."""
    rows = fetch(connection, statement("example_files"), {"listed": listed, "count": FILES_SHOWN})
    if not rows:
        return {}
    try:
        before, after = (provide(reader_named(each.library), each.argument) for each in pair)
    except TokscanError as error:
        log.warning("No examples: %s", error)
        return {}
    examples: Examples = {}
    limits = Limits()
    with (
        HubClient() as client,
        open_fetcher(ArchiveFlags(), limits.max_file_size) as fetcher,
        Prober(limits) as prober,
    ):
        assert fetcher is not None
        bench = _ExampleBench(client, fetcher, prober, before, after)
        for row in rows:
            place = row["repo_id"], row["changed_path"]
            try:
                lines = corpus.only(row["lines"][:count])
                examples[place] = bench.run(msgspec.convert(row, RepoRow), row["changed_path"], lines)
            except TokscanError as error:
                log.warning("No examples for %s: %s", row["repo_id"], error)
    return examples


@dataclass(frozen=True)
class _ExampleBench:
    client: HubClient
    fetcher: Fetcher
    prober: Prober
    before: Runtime
    after: Runtime

    def run(self, repo: RepoRow, path: str, corpus: Corpus) -> list[LineExample]:
        ids = {entry.path: entry.content_id for entry in repo.entries if entry.content_id}
        unit = self._unit_at(path, [entry.path for entry in repo.entries], corpus).narrowed_to(ids)
        contents = [self._read(repo, each, ids.get(each)) for each in unit.paths]
        return self.prober.analyse(
            line_examples, unit, contents, corpus, self.before, self.after, self.prober
        )

    def _unit_at(self, path: str, paths: Sequence[str], corpus: Corpus) -> Unit:
        """Of the units there, the one with the most files that either reader needs is the last."""
        kinds = {*reader_named(self.before.library).kinds, *reader_named(self.after.library).kinds}
        if corpus.chats:
            kinds.add(UnitKind.CONFIGS)
        named = path if kind_of(path) == "gguf" else None
        return [unit for unit in units_of(paths, kinds, named) if unit.path == path][-1]

    def _read(self, repo: RepoRow, path: str, content_id: str | None) -> bytes:
        """Return the bytes that were scanned, whatever the repo holds now."""
        if content_id is None:
            raise IncompleteError(f"{path} was not read by the scan.")
        if repo.root is None:
            remote = RemoteFile(self.client, repo_name(repo.repo_id), repo.revision or "main", path)
            return self.fetcher.fetch(remote, content_id, Claimant.of(repo)).data
        local = LocalFile(Path(repo.root), path)
        if local.identify().content_id != content_id:
            raise IncompleteError(f"{path} has changed since the scan. Scan it again.")
        if kind_of(path) == "gguf":
            return read_header(local.read_range)
        return local.read(content_id, self.prober.limits.max_file_size)
