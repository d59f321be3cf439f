"""Holds every version against the distinct behaviours among the selected files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import msgspec
import pyarrow as pa

from tokscan._pin.obstacles import Contender, Obstacle, Representative
from tokscan._readers import REFERENCE
from tokscan._resources import sql_beside
from tokscan._store.alike import examples_in, group_alike
from tokscan._store.reader import Connection, TableName, fetch, keep, keep_arrow

statement = sql_beside(__file__)
_COLUMNS = ("example", "version", "effect", "cause")


def contenders_of(connection: Connection, library: str) -> list[Contender]:
    """Oldest first, with the builds last."""
    query = "FROM versions WHERE library = $library ORDER BY position"
    return msgspec.convert(fetch(connection, query, {"library": library}), list[Contender])


@dataclass(frozen=True)
class Fleet:
    files: TableName
    """The selected files, and the repos whose files are unknown. `fleet.sql` has the columns."""
    representatives: dict[str, Representative]
    """By `example`."""
    unexamined: list[str]
    """The other values of `example`, each of which is the reason that there is no examination."""
    contenders: list[Contender]
    origin: Contender | None
    has_own_text: bool

    @classmethod
    def of(cls, connection: Connection, origin: Contender | None, *, has_own_text: bool) -> Self:
        files = keep(connection, statement("fleet"), {"alike": group_alike(connection)})
        random = {row["content"] for row in fetch(connection, "FROM stored.random_ids")}
        representatives = {}
        for row, examination in examples_in(connection, files):
            representatives[row.content] = Representative(examination, row.content in random)
        examples = fetch(connection, f"SELECT DISTINCT example FROM {files}")
        unexamined = [row["example"] for row in examples if row["example"] not in representatives]
        # A version that was only ever run on other repos is like any release that was not scanned.
        contenders = []
        for contender in contenders_of(connection, REFERENCE.name):
            if any(representative.result_of(contender) for representative in representatives.values()):
                contenders.append(contender)
        return cls(files, representatives, unexamined, contenders, origin, has_own_text)

    def obstacles(self, contender: Contender) -> Iterator[tuple[str, Obstacle]]:
        """Yield each `example` that the version does not suit, or may not."""
        for example, representative in self.representatives.items():
            obstacle = representative.obstacle_to_loading(contender)
            if obstacle is None and self.origin:
                obstacle = representative.obstacle_to_moving(self.origin, contender)
            if obstacle:
                yield example, obstacle
        for reason in self.unexamined:
            yield reason, Obstacle("untested", reason)

    def keep_obstacles(self, connection: Connection) -> TableName:
        """Return a row for each selected file and each version that does not suit it, or may not."""
        rows: list[tuple[str, str | None, str, str]] = []
        for contender in self.contenders:
            rows += [
                (example, contender.version, *obstacle) for example, obstacle in self.obstacles(contender)
            ]
        if not self.contenders:
            rows += [(reason, None, "untested", reason) for reason in self.unexamined]
        schema = pa.schema(dict.fromkeys(_COLUMNS, pa.string()))
        table = pa.Table.from_pylist([dict(zip(_COLUMNS, row, strict=True)) for row in rows], schema)
        arguments = {"files": self.files, "obstacles": keep_arrow(connection, table)}
        return keep(connection, statement("obstacles"), arguments)

    def loads_all(self, contender: Contender) -> bool:
        obstacles = [
            representative.obstacle_to_loading(contender) for representative in self.representatives.values()
        ]
        return not self.unexamined and not any(obstacles)

    def disagreeing(self, contenders: Sequence[Contender]) -> list[str]:
        """Return the examples whose output is not the same in all of these."""
        return [
            example for example, each in self.representatives.items() if each.disagrees_within(contenders)
        ]

    def failing_on(self, contender: Contender) -> list[str]:
        obstacles = {
            example: each.obstacle_to_loading(contender) for example, each in self.representatives.items()
        }
        return [example for example, obstacle in obstacles.items() if obstacle and obstacle.effect == "fails"]
