"""Gathers what the page shows from the report's lists."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from itertools import pairwise

from tokscan._formats.tokenizer.components import SLOTS
from tokscan._render.scope import scan_scope
from tokscan._render.templates import render
from tokscan._report.addresses import list_address, repo_address
from tokscan._report.causes import ShownCause, read_causes
from tokscan._report.data import DataList, statement
from tokscan._report.lineage import ShownLineage, read_lineage
from tokscan._report.trend import Trend, lay_out
from tokscan._report.words import REASONS, VERDICTS
from tokscan._rules.engine.causes import describe_cause
from tokscan._store.capabilities import CapabilityChange, capability_change
from tokscan._store.reader import Connection, Row, TableName, fetch
from tokscan._store.staleness import newer_release_notice, older_rules_notice

LONGEST_TYPE = 200
"""A file may call a component anything, and the name is part of an address."""
_MOST_DOWNLOADED = 8


@dataclass(frozen=True)
class Page:
    public: bool
    partial: bool
    tokscan: str
    summary: Row
    versions: list[Row]
    """The rows of `compatibility`."""
    capabilities: list[CapabilityChange]
    """Between neighbouring versions."""
    scope: str
    notices: list[str]
    """Why the verdicts may be out of date."""
    verdicts: list[Row]
    untested: list[Row]
    causes: list[ShownCause]
    warnings: list[Row]
    lineage: ShownLineage | None
    components: dict[str, list[Row]]
    trend: Trend | None
    most_downloaded: list[Row]
    lists: dict[str, DataList]

    @property
    def has_results(self) -> bool:
        return bool(self.verdicts or self.causes or self.lineage or self.summary["attachments"])


def read_page(connection: Connection, lists: dict[str, DataList], *, public: bool, partial: bool) -> Page:
    tables = {name: each.table for name, each in lists.items()}
    versions = fetch(connection, statement("version_rows"), {"compatibility": tables["compatibility"]})
    warnings = fetch(connection, f"FROM {tables['findings']} WHERE severity = 'warning'")
    verdicts = fetch(connection, f"FROM {tables['verdicts']}")
    judged = {"models": tables["models"], "verdicts": tables["verdicts"]}
    untested = fetch(connection, statement("untested_reasons"), {**judged, "untested": tables["untested"]})
    return Page(
        public=public,
        partial=partial,
        tokscan=version("tokscan"),
        summary=_read_summary(connection, tables),
        versions=versions,
        capabilities=list(_capability_changes(connection, versions)),
        scope=scan_scope(fetch(connection, statement("examined"))[0]),
        notices=list(filter(None, [newer_release_notice(connection), older_rules_notice(connection)])),
        verdicts=[row | {"meaning": VERDICTS[row["verdict"]]} for row in verdicts],
        untested=[row | {"words": REASONS.get(row["reason"], row["reason"])} for row in untested],
        causes=read_causes(connection, tables["causes"], tables["cause-models"], versions),
        warnings=[row | {"words": describe_cause(row["rule"])} for row in warnings],
        lineage=read_lineage(connection, tables),
        components=_by_slot(fetch(connection, f"FROM {tables['components']}")),
        trend=lay_out(fetch(connection, f"FROM {tables['trend']}")),
        most_downloaded=fetch(
            connection, statement("most_downloaded"), {**judged, "count": _MOST_DOWNLOADED}
        ),
        lists=lists,
    )


def _capability_changes(connection: Connection, versions: list[Row]) -> Iterator[CapabilityChange]:
    for before, after in pairwise(versions):
        if before["library"] == after["library"]:
            change = capability_change(connection, after["library"], before["version"], after["version"])
            if change.lost or change.gained:
                yield change


def _read_summary(connection: Connection, tables: Mapping[str, TableName]) -> Row:
    arguments = {
        "coverage": tables["coverage"],
        "verdicts": tables["verdicts"],
        "rare_divergences": tables["rare-divergences"],
    }
    return fetch(connection, statement("summary"), arguments)[0]


def _by_slot(components: list[Row]) -> dict[str, list[Row]]:
    slots: dict[str, list[Row]] = {slot: [] for slot in SLOTS}
    for row in components:
        slots[row["slot"]].append(row)
    return {slot: rows for slot, rows in slots.items() if rows}


def render_html(page: Page, stamp: str) -> str:
    links = {"list_address": list_address, "repo_address": repo_address}
    return render("report.html", page=page, stamp=stamp, longest_type=LONGEST_TYPE, **links) + "\n"
