"""What has broken, vanished or silently changed since an earlier run."""

import logging
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from tokscan._diff.groups import Count, Group, as_comment, as_text, statement, summarise
from tokscan._errors import IncompleteError, InputError
from tokscan._quantities import counted, parse_duration
from tokscan._store import Selection, connect, fetch
from tokscan._store.narrowing import narrow
from tokscan._store.queries import keep_query
from tokscan._store.reader import Connection, Row, TableName, keep
from tokscan._store.rows import now

log = logging.getLogger(__name__)

REASONS = {
    "new_release": "A new release",
    "changed_file": "A changed file",
    "new_repo": "A new repo",
    "retested": "The same file, tested again",
}
OTHER_ALERTS = {
    "deleted": "Deleted",
    "replaced": "Replaced, with other ids",
    "changed": "Other output in a new release",
    "uncompared": "Changed, and not compared",
}
ALERTS = ("broken", *OTHER_ALERTS)
_SECTIONS = REASONS | OTHER_ALERTS
_WORDS = {"titles": _SECTIONS, "reasons": REASONS, "others": OTHER_ALERTS}
_PREDICATES = {"broken": "newly broken", "changed": "changed by a release", "uncompared": "not compared"}


@dataclass(frozen=True)
class Changes:
    since: Row | None
    """None if there is no earlier run, which makes every repo new."""
    last: Row
    unended: int | None
    """The id of a later run that is under way, or was killed."""
    totals: dict[str, Count]
    """For each reason of the newly broken, and each other alert."""
    groups: list[Group]
    fixed: int
    untested: int
    """Repos with something that has no verdict today."""
    _connection: Connection = field(repr=False)
    _changed: TableName = field(repr=False)

    def rows(self) -> pa.RecordBatchReader:
        return self._connection.sql(f"FROM {self._changed} WHERE alert IS NOT NULL").to_arrow_reader()

    def has_any(self, sections: Iterable[str]) -> bool:
        return any(self.totals[section].paths for section in sections)

    @property
    def broken(self) -> Count:
        return self._repos_with(["broken"])

    @property
    def other_alerts(self) -> str:
        """Such as `2 deleted, 1 replaced`, in repos."""
        counts = {alert: self.totals[alert].repos for alert in OTHER_ALERTS}
        return ", ".join(f"{repos:,} {_predicate(alert)}" for alert, repos in counts.items() if repos)

    def alarm(self, threshold: int | None, fail_on: Collection[str] = ("broken",)) -> str | None:
        """Say why a gate fails. Without a threshold any repo counts: private ones have no downloads."""
        found = [alert for alert in ALERTS if alert in fail_on and self._repos_with([alert]).repos]
        if not found:
            return None
        guarded = self._repos_with(found)
        what = " or ".join(map(_predicate, found))
        if threshold is None:
            return f"{what.capitalize()}: {counted(guarded.repos, 'repo')}."
        if guarded.downloads <= threshold:
            return None
        downloads = counted(guarded.downloads, "download")
        return f"The repos that are {what} have {downloads}, more than --threshold {threshold}."

    def as_text(self) -> str:
        return as_text("changes.txt", changes=self, **_WORDS)

    def as_markdown(self) -> str:
        return as_comment("changes.md", changes=self, **_WORDS)

    def _repos_with(self, alerts: list[str]) -> Count:
        arguments = {"changed": self._changed, "alerts": alerts}
        (row,) = fetch(self._connection, statement("alerted_repos"), arguments)
        return Count(**row)


def _predicate(alert: str) -> str:
    return _PREDICATES.get(alert, alert)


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
    if selection and selection.is_partial and not fetch(connection, "SELECT repo_id FROM repos LIMIT 1"):
        log.warning("No repo in the store matches these selectors, so nothing was looked at. Check them.")
    baseline = earlier[-1] if earlier else None
    baseline_id = baseline["run_id"] if baseline else 0
    changed = keep_query(connection, "changes", {"since": baseline_id})
    untested = keep_query(connection, "untested")
    listed = keep(connection, statement("listed_changes"), {"changed": changed})
    totals, groups = summarise(connection, listed)
    [others] = fetch(connection, statement("other_changes"), {"changed": changed, "untested": untested})
    return Changes(
        since=baseline,
        last=runs[-1],
        unended=_unended_after(connection, runs[-1]["run_id"]),
        totals={section: totals.get(section, Count()) for section in _SECTIONS},
        groups=groups,
        _connection=connection,
        _changed=changed,
        **others,
    )


def _unended_after(connection: Connection, run_id: int) -> int | None:
    (row,) = fetch(
        connection, "SELECT max(run_id) AS run_id FROM runs WHERE run_id > $last", {"last": run_id}
    )
    unended: int | None = row["run_id"]
    return unended


def _runs_until(when: str, runs: list[Row]) -> list[Row]:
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
