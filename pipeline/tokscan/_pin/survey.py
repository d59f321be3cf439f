"""Holds every version against the distinct behaviours among the selected files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import pyarrow as pa

from tokscan._pin.obstacles import Candidate, Obstacle, Specimen
from tokscan._readers import REFERENCE
from tokscan._resources import sql_beside
from tokscan._store.alike import examples_in, group_alike
from tokscan._store.reader import Connection, TableName, fetch, keep, keep_arrow

statement = sql_beside(__file__)
_COLUMNS = ("example", "version", "effect", "cause")


def candidates_of(connection: Connection, library: str) -> list[Candidate]:
    """Oldest first, with the builds last."""
    query = "FROM versions WHERE library = $library ORDER BY position"
    return msgspec.convert(fetch(connection, query, {"library": library}), list[Candidate])


@dataclass(frozen=True)
class Survey:
    files: TableName
    """The selected files, and the repos whose files are unknown. `fleet.sql` has the columns."""
    specimens: dict[str, Specimen]
    """By `example`."""
    unexamined: list[str]
    """The other values of `example`, each of which is the reason that there is no examination."""
    candidates: list[Candidate]
    origin: Candidate | None

    @classmethod
    def of(cls, connection: Connection, origin: Candidate | None) -> Self:
        files = keep(connection, statement("fleet"), {"alike": group_alike(connection)})
        random = {row["content"] for row in fetch(connection, "FROM stored.random_ids")}
        specimens = {}
        for row, examination in examples_in(connection, files):
            specimens[row.content] = Specimen(examination, row.content in random)
        examples = fetch(connection, f"SELECT DISTINCT example FROM {files}")
        unexamined = [row["example"] for row in examples if row["example"] not in specimens]
        # A version that was only ever run on other repos is like any release that was not scanned.
        candidates = []
        for candidate in candidates_of(connection, REFERENCE.name):
            if any(specimen.result_of(candidate) for specimen in specimens.values()):
                candidates.append(candidate)
        return cls(files, specimens, unexamined, candidates, origin)

    def obstacles(self, candidate: Candidate) -> Iterator[tuple[str, Obstacle]]:
        """Yield each `example` that the version does not suit, or may not."""
        for example, specimen in self.specimens.items():
            obstacle = specimen.obstacle_to_loading(candidate)
            if obstacle is None and self.origin:
                obstacle = specimen.obstacle_to_moving(self.origin, candidate)
            if obstacle:
                yield example, obstacle
        for reason in self.unexamined:
            yield reason, Obstacle("untested", reason)

    def keep_obstacles(self, connection: Connection) -> TableName:
        """Return a row for each selected file and each version that does not suit it, or may not."""
        rows: list[tuple[str, str | None, str, str]] = []
        for candidate in self.candidates:
            rows += [
                (example, candidate.version, *obstacle) for example, obstacle in self.obstacles(candidate)
            ]
        if not self.candidates:
            rows += [(reason, None, "untested", reason) for reason in self.unexamined]
        schema = pa.schema(dict.fromkeys(_COLUMNS, pa.string()))
        table = pa.Table.from_pylist([dict(zip(_COLUMNS, row, strict=True)) for row in rows], schema)
        arguments = {"files": self.files, "obstacles": keep_arrow(connection, table)}
        return keep(connection, statement("obstacles"), arguments)

    def loads_all(self, candidate: Candidate) -> bool:
        obstacles = [specimen.obstacle_to_loading(candidate) for specimen in self.specimens.values()]
        return not self.unexamined and not any(obstacles)

    def disagreeing(self, candidates: Sequence[Candidate]) -> list[str]:
        """Return the examples whose output is not the same in all of these."""
        return [example for example, each in self.specimens.items() if each.disagrees_within(candidates)]

    def failing_on(self, candidate: Candidate) -> list[str]:
        obstacles = {example: each.obstacle_to_loading(candidate) for example, each in self.specimens.items()}
        return [example for example, obstacle in obstacles.items() if obstacle and obstacle.effect == "fails"]
