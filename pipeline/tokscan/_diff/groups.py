"""Sums up rows by section and cause, and prints them within a size."""

from dataclasses import dataclass
from typing import Any

from tokscan._analysis.causes import Cause
from tokscan._diff.reasons import explain
from tokscan._resources import sql_beside
from tokscan._store.reader import Connection, fetch
from tokscan._templates import render

# GitHub refuses a comment of more than 65,536 characters.
_COMMENT = 60_000
_EXAMPLES = 20
_CAUSES = 200


@dataclass(frozen=True)
class Count:
    files: int = 0
    """Distinct files."""
    repos: int = 0
    downloads: int = 0
    paths: int = 0


@dataclass(frozen=True)
class Group:
    section: str
    cause: Cause
    accepted: bool
    count: Count
    examples: list[dict[str, Any]]
    """The most downloaded rows."""


statement = sql_beside(__file__)


def summarise(connection: Connection) -> tuple[dict[str | None, Count], list[Group]]:
    """Return the totals of the view `listed` by section, with None for all, and its groups by downloads."""
    totals, groups = {}, []
    examples: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in fetch(connection, statement("examples"), {"examples": _EXAMPLES}):
        examples.setdefault((row["section"], row["cause"]), []).append(row)
    for row in fetch(connection, statement("totals")):
        count = Count(row["files"], row["repos"], row["downloads"], row["paths"])
        if not row["by_cause"]:
            totals[row["section"]] = count
        elif shown := examples.get((row["section"], row["cause"])):
            groups.append(Group(row["section"], explain(row["cause"]), shown[0]["accepted"], count, shown))
    return totals, groups


def as_text(template: str, **values: object) -> str:
    return render(template, max_causes=_CAUSES, max_examples=_EXAMPLES, **values).strip()


def as_comment(template: str, **values: object) -> str:
    """Show less of each section until the text fits a pull request comment."""
    for causes, examples in ((40, 10), (20, 5), (10, 3), (5, 1), (1, 1)):
        text = render(template, max_causes=causes, max_examples=examples, **values).strip()
        if len(text.encode()) <= _COMMENT:
            break
    return text
