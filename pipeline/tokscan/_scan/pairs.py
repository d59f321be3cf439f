"""The comparisons with base models that a scan lacks. They are known only once both sides have been read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal

import msgspec

from tokscan._model.layout import beside
from tokscan._model.pairing import conversion, is_compared_config
from tokscan._model.unit import Unit, UnitKey, UnitKind
from tokscan._scan.spool import Spool
from tokscan._scan.statements import statement
from tokscan._scan.tasks import Task, members_of
from tokscan._store import Writer
from tokscan._store.lineage import has_heirs
from tokscan._store.reader import Connection, TableName, discard, fetch, keep
from tokscan._store.rows import RepoRow


class _LackingPair(msgspec.Struct):
    content: str
    part: Literal["file", "configs", "gguf"]
    repo_id: str
    path: str
    base_id: str
    base_path: str
    with_configs: bool

    def task(self, repos: Mapping[str, RepoRow]) -> Task:
        own, base = repos[self.repo_id], repos[self.base_id]
        unit = self._unit(own, base)
        assert unit.base is not None
        members = [members_of(own)[path] for path in unit.paths]
        members += [members_of(base)[path] for path in unit.base.paths]
        return Task(unit, tuple(members), UnitKey(UnitKind.PAIR, self.content))

    def _unit(self, own: RepoRow, base: RepoRow) -> Unit:
        if self.part == "gguf":
            folder = _neighbours(base, self.base_path) if self.with_configs else None
            return conversion(self.path, self.base_path, folder)
        theirs = Unit(UnitKind.PAIR, self.base_path, self._paths(base, self.base_path))
        return Unit(UnitKind.PAIR, self.path, self._paths(own, self.path), base=theirs)

    def _paths(self, row: RepoRow, anchor: str) -> tuple[str, ...]:
        if self.part == "file":
            return (anchor,)
        return tuple(filter(is_compared_config, _neighbours(row, anchor)))


def _neighbours(row: RepoRow, anchor: str) -> list[str]:
    return [entry.path for entry in row.others if beside(entry.path, "") == beside(anchor, "")]


class PairPlan:
    """Holds what was settled when it was made against the repos as they are when it is asked."""

    def __init__(self, connection: Connection, claims: TableName, scope: Callable[[], TableName]) -> None:
        self._settled = keep(connection, f"SELECT content FROM {claims} WHERE kind = 'pair' AND done")
        self._scope = scope

    def has_work(self, connection: Connection) -> bool:
        return has_heirs(connection) and self._spool(connection).count > 0

    def tasks(self, writer: Writer) -> Iterator[Task]:
        """The writer may commit while they are taken."""
        if not has_heirs(writer.sql):
            return
        for batch in self._spool(writer.sql).batches():
            pairs = msgspec.convert(batch, list[_LackingPair])
            repos = _rows_of(writer.sql, pairs)
            for pair in pairs:
                yield pair.task(repos)

    def _spool(self, connection: Connection) -> Spool:
        lacking = keep(connection, statement("lacking_pairs"), {"settled": self._settled})
        scope = self._scope()
        spool = Spool(connection, statement("pairs_with_work"), {"lacking": lacking, "scope": scope})
        discard(connection, scope)
        discard(connection, lacking)
        return spool


def _rows_of(connection: Connection, pairs: Sequence[_LackingPair]) -> dict[str, RepoRow]:
    names = {pair.repo_id for pair in pairs} | {pair.base_id for pair in pairs}
    query = "FROM stored.repos WHERE repo_id IN (SELECT unnest($names))"
    rows = msgspec.convert(fetch(connection, query, {"names": list(names)}), list[RepoRow])
    return {row.repo_id: row for row in rows}
