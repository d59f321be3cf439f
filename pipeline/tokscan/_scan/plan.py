"""The work that a scan has: what its goal wants, minus what the store holds."""

import tempfile
from collections.abc import Iterator

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from tokscan._analysis.probes import PROBE_SET
from tokscan._analysis.rules import RULE_SET
from tokscan._scan.goal import Goal
from tokscan._scan.statements import statement
from tokscan._scan.subjects import Member, Subject
from tokscan._store.reader import Connection
from tokscan._store.rows import RepoRow

_BATCH = 2000


class Plan:
    """Needs the table `scope`. Repos wait on disk; only the hashes of distinct contents are in memory."""

    def __init__(self, connection: Connection, goal: Goal) -> None:
        self._goal = goal
        connection.execute(statement("claims"), _parameters(goal))
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the plan
        self.repo_count = self._spool(connection)
        self.done: set[str] = set()
        """The claims and contents that need nothing more."""
        self.outdated: dict[str, str] = {}
        """The content of each claim and content that is stored, but lacks something."""
        self.sizes: dict[str, int] = {}
        self.downloaded: set[str] = set()
        if self.repo_count:
            self._index(connection)

    def repos(self) -> Iterator[tuple[RepoRow, frozenset[str]]]:
        """Yield each repo, most downloaded first, with the statuses of the entries to ask about again."""
        usual = frozenset({"pending", "unreachable"})
        thorough = usual | {"gated", "missing"}
        for batch in pq.ParquetFile(self._file).iter_batches(_BATCH):
            for row in batch.to_pylist():
                yield msgspec.convert(row, RepoRow), thorough if row["asked"] or self._goal.refresh else usual

    def too_large(self, subject: Subject) -> list[tuple[Member, int]]:
        """Return each member that is known to be over the limit, with its size."""
        sizes = ((each, each.size or self.sizes.get(each.content_id, 0)) for each in subject.members)
        limit = self._goal.limits.max_file_size
        return [] if subject.kind == "gguf" else [(each, size) for each, size in sizes if size > limit]

    def _spool(self, connection: Connection) -> int:
        parameters = {"layers": list(self._goal.layers), "refresh": self._goal.refresh}
        batches: pa.RecordBatchReader
        batches = connection.sql(statement("repos_with_work"), params=parameters).to_arrow_reader(10 * _BATCH)
        count = 0
        with pq.ParquetWriter(self._file, batches.schema) as spool:
            for batch in batches:
                spool.write_batch(batch)
                count += len(batch)
        return count

    def _index(self, connection: Connection) -> None:
        cursor = connection.execute("SELECT claim, content, size, downloaded, done FROM claims")
        for claim, content, size, downloaded, done in iter(cursor.fetchone, None):
            if downloaded:
                self.downloaded.add(claim)
            if size and size > self._goal.limits.max_file_size:
                self.sizes[claim] = size
            if done:
                self.done.update((claim, content or claim))
            elif content:
                self.outdated[claim] = self.outdated[content] = content


def _parameters(goal: Goal) -> dict[str, object]:
    return {
        "keys": [runtime.key for runtime in goal.runtimes],
        "file_runtimes": goal.signatures("file"),
        "file_corpora": goal.corpora("file"),
        "other_runtimes": goal.signatures("transformers"),
        "other_corpora": goal.corpora("transformers"),
        "timeout": goal.limits.timeout,
        "max_memory": goal.limits.max_memory,
        "max_file_size": goal.limits.max_file_size,
        "refresh": goal.refresh,
        "probe_set": PROBE_SET,
        "rule_set": RULE_SET,
    }
