"""Gives each repo, distinct content and runtime the number by which the explorer knows it."""

from dataclasses import dataclass

from tokscan._report.data import statement
from tokscan._store.reader import Connection, TableName, keep


@dataclass(frozen=True)
class Numbering:
    repos: TableName
    units: TableName
    runtimes: TableName
    holdings: TableName
    """What each repo holds."""
    members: TableName
    """The same, as just `repo`, `unit` and `subject`."""
    repo_count: int
    unit_count: int


def number_everything(connection: Connection) -> Numbering:
    repos = keep(connection, statement("numbered_repos"))
    holdings = keep(connection, statement("holdings"), {"repos": repos})
    units = keep(connection, statement("numbered_units"), {"repos": repos, "holdings": holdings})
    return Numbering(
        repos=repos,
        units=units,
        runtimes=keep(connection, statement("numbered_runtimes")),
        holdings=holdings,
        members=keep(connection, statement("members"), {"holdings": holdings, "units": units}),
        repo_count=count_rows(connection, repos),
        unit_count=count_rows(connection, units),
    )


def count_rows(connection: Connection, table: TableName) -> int:
    [(count,)] = connection.execute(f"SELECT count(*) FROM {table}").fetchall()
    return int(count)
