"""What is newly broken since an earlier run."""

import os
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow as pa

from tokscan._diff.groups import Count, Group, as_comment, as_text, statement, summarise
from tokscan._errors import IncompleteError, InputError
from tokscan._store import Selection, connect, fetch
from tokscan._store.queries import keep_rows
from tokscan._store.reader import Connection
from tokscan._store.rows import now
from tokscan._store.scope import narrow
from tokscan._units import parse_duration

REASONS = {
    "new_release": "A new release",
    "changed_file": "A changed file",
    "new_repo": "A new repo",
    "retested": "The same file, tested again",
}
Run = dict[str, Any]


@dataclass(frozen=True)
class Changes:
    since: Run | None
    """None if there is no earlier run, which makes every repo new."""
    last: Run
    broken: Count
    totals: dict[str, Count]
    """For each reason."""
    groups: list[Group]
    fixed: int
    untested: int
    """Repos with something that has no verdict today."""
    _connection: Connection = field(repr=False)

    def rows(self) -> pa.RecordBatchReader:
        return self._connection.sql("FROM changed WHERE change = 'broken'").to_arrow_reader()

    def as_text(self) -> str:
        return as_text("changes.txt", changes=self, reasons=REASONS)

    def as_markdown(self) -> str:
        return as_comment("changes.md", changes=self, reasons=REASONS)


def find_changes(
    store: str | os.PathLike[str],
    since: str | None = None,
    *,
    selection: Selection | None = None,
    public: bool = False,
) -> Changes:
    """`since` is a run's id, a date or time, or an age. By default it is the run before the last."""
    connection = connect(store)
    runs = fetch(connection, statement("ended_runs"))
    if not runs:
        raise IncompleteError(f"No scan into {store} has ended yet. Run `tokscan scan`, or wait for it.")
    earlier = runs[:-1] if since is None else _runs_until(since.strip(), runs)
    narrow(connection, selection, public=public)
    keep_rows(connection, "changed", "changes", {"since": earlier[-1]["run_id"] if earlier else 0})
    keep_rows(connection, "untested", "untested")
    connection.execute(statement("listed_changes"))
    totals, groups = summarise(connection)
    [others] = fetch(connection, statement("other_changes"))
    return Changes(
        since=earlier[-1] if earlier else None,
        last=runs[-1],
        broken=totals[None],
        totals={reason: totals.get(reason, Count()) for reason in REASONS},
        groups=groups,
        _connection=connection,
        **others,
    )


def _runs_until(when: str, runs: list[Run]) -> list[Run]:
    if re.fullmatch("[0-9]+", when):
        if int(when) > runs[-1]["run_id"]:
            raise InputError(
                f"--since: there is no run {when}; the last is {runs[-1]['run_id']}. "
                "For a time, write it like 7d or 2026-12-01."
            )
        return [run for run in runs if run["run_id"] <= int(when)]
    moment = _moment(when)
    if moment > now():
        raise InputError(f"--since: {when} is in the future. Times are in UTC unless they name a zone.")
    return [run for run in runs if run["ended_at"] <= moment]


def _moment(when: str) -> datetime:
    try:
        moment = datetime.fromisoformat(when)
    except ValueError:
        try:
            return now() - timedelta(seconds=parse_duration(when))
        except (InputError, OverflowError):
            raise InputError(
                f"--since cannot be {when!r}. Give a run's id, a date like 2026-12-01, or an age like 7d."
            ) from None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
