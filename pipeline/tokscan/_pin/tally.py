"""How many repos stand in the way of each version."""

from collections.abc import Sequence

import msgspec

from tokscan._pin.fleet import statement
from tokscan._pin.obstacles import Contender
from tokscan._store.reader import Connection, TableName, fetch


class Tally(msgspec.Struct, frozen=True):
    """The numbers count repos. One with several files can be under more than one."""

    library: str
    version: str
    published: bool
    tokenizers: str | None
    """The version of `tokenizers` that it ran on."""
    fails: int = 0
    ignores: int = 0
    differs: int = 0
    untested: int = 0
    blockers: int = 0
    """Those under `fails`, `ignores` or `differs`."""

    @property
    def suits(self) -> bool:
        return not self.blockers and not self.untested


def tallies_of(connection: Connection, obstacles: TableName, contenders: Sequence[Contender]) -> list[Tally]:
    counts = {row["version"]: row for row in fetch(connection, statement("tally"), {"obstacles": obstacles})}
    rows = [msgspec.structs.asdict(each) | counts.get(each.version, {}) for each in contenders]
    return msgspec.convert(rows, list[Tally])
