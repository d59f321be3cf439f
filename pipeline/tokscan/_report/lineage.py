"""The report's section on base models."""

import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from tokscan._render.commands import target_of
from tokscan._report.data import statement
from tokscan._rules.engine.causes import describe_cause
from tokscan._store.reader import Connection, Row, TableName, fetch

ORIGINS = 50


@dataclass(frozen=True)
class ShownLineage:
    counts: Counter[str]
    """How many repos have each change."""
    causes: list[Row]
    origins: list[Row]


def read_lineage(connection: Connection, tables: Mapping[str, TableName]) -> ShownLineage | None:
    """Return None if no repo declares a base model."""
    counts: Counter[str] = Counter()
    causes = []
    for row in fetch(connection, statement("lineage_rows"), {"totals": tables["lineage"]}):
        counts[row["change"]] += row["repos"]
        if row["cause"] is not None:
            causes.append(row | {"words": describe_cause(row["cause"]), "reproduction": _reproduction(row)})
    if not counts:
        return None
    arguments = {"inherited": tables["inherited"], "count": ORIGINS}
    origins = fetch(connection, statement("fault_origins"), arguments)
    return ShownLineage(counts, causes, [row | {"words": describe_cause(row["cause"])} for row in origins])


def _reproduction(row: Row) -> str:
    return shlex.join(["tokscan", "check", target_of(row["top_repo"], row["path"])])
