"""The work that a scan has: what its goal wants, minus what the store holds."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import msgspec

from tokscan._model.records import UNANALYSED
from tokscan._model.unit import UnitKey, UnitKind
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.probe_set import PROBE_SET
from tokscan._rules.catalogue import RULE_SET
from tokscan._rules.leftover.unexplained import tokscan_failed
from tokscan._scan.goal import Goal
from tokscan._scan.member import BlobKey, Member
from tokscan._scan.pairs import PairPlan
from tokscan._scan.spool import Spool
from tokscan._scan.statements import statement
from tokscan._scan.tasks import Task
from tokscan._store.reader import Connection, TableName, discard, keep
from tokscan._store.rows import RepoRow


class PlannedRepo(NamedTuple):
    row: RepoRow
    asked: bool
    """Whether the user named it, or asked for a refresh."""


class WorkPlan:
    """Repos wait on disk; only the hashes of distinct contents are in memory."""

    def __init__(self, connection: Connection, goal: Goal, scope: Callable[[], TableName]) -> None:
        self._goal = goal
        self.done: set[UnitKey] = set()
        """The claims and stored keys that need nothing more."""
        self.outdated: dict[UnitKey, UnitKey] = {}
        """The stored key for each claim and key that is in the store, but lacks something."""
        self.sizes: dict[str, int] = {}
        """By content id, for those that are over the limit."""
        self.downloaded: set[BlobKey] = set()
        claims = keep(connection, statement("claims"), _parameters(goal))
        self._repos = self._spool(connection, scope(), claims)
        self.pairs = PairPlan(connection, claims, scope)
        self.repo_count = self._repos.count
        self.has_work = bool(self.repo_count) or self.pairs.has_work(connection)
        if self.has_work:
            self._index(connection, claims)
        discard(connection, claims)

    def repos(self) -> Iterator[PlannedRepo]:
        """Yield each repo, most downloaded first."""
        for row in chain.from_iterable(self._repos.batches()):
            yield PlannedRepo(msgspec.convert(row, RepoRow), row["asked"] or self._goal.refresh)

    def too_large(self, task: Task) -> dict[Member, int]:
        """Return the size of each member that is known to be over the limit. No header is."""
        oversized = {}
        for member in task.members:
            size = member.size or self.sizes.get(member.content_id, 0)
            if size > self._goal.limits.max_file_size and not member.blob.header:
                oversized[member] = size
        return oversized

    def _spool(self, connection: Connection, scope: TableName, claims: TableName) -> Spool:
        layers = [str(layer) for layer in self._goal.layers]
        parameters = {"scope": scope, "claims": claims, "layers": layers, "refresh": self._goal.refresh}
        repos = Spool(connection, statement("repos_with_work"), parameters)
        discard(connection, scope)
        return repos

    def _index(self, connection: Connection, claims: TableName) -> None:
        cursor = connection.execute(f"SELECT kind, claim, content, size, downloaded, done FROM {claims}")
        for name, digest, content, size, downloaded, done in iter(cursor.fetchone, None):
            kind = UnitKind(name)
            claim = UnitKey(kind, digest)
            stored = UnitKey(kind, content) if content else claim
            if downloaded:
                self.downloaded.add(BlobKey(digest, header=kind is UnitKind.GGUF))
            if size and size > self._goal.limits.max_file_size:
                self.sizes[digest] = size
            if done:
                self.done.update((claim, stored))
            elif content:
                self.outdated[claim] = self.outdated[stored] = stored


def _parameters(goal: Goal) -> dict[str, object]:
    wanted = []
    for kind in UnitKind:
        lists = {"runtimes": goal.signatures(kind), "corpora": goal.corpora(kind), "trips": goal.trips(kind)}
        wanted.append({"kind": str(kind), **lists})
    return {
        "keys": [f"{runtime.library} {runtime.key}" for runtime in goal.runtimes],
        "wanted": wanted,
        "builds": [runtime.key for runtime in goal.runtimes_of(LLAMA_CPP)],
        "trips": goal.trips(UnitKind.FILE),
        "timeout": goal.limits.timeout,
        "max_memory": goal.limits.max_memory,
        "max_file_size": goal.limits.max_file_size,
        "refresh": goal.refresh,
        "probe_set": PROBE_SET,
        "unanalysed": UNANALYSED,
        "corpus": goal.corpus.sha256 if goal.corpus else "",
        "rule_set": RULE_SET,
        "own_failure": tokscan_failed.id,
    }
