"""Gathers what the page shows from the report's lists."""

import base64
import hashlib
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from markupsafe import Markup

from tokscan._analysis.causes import describe_cause
from tokscan._analysis.components import SLOTS
from tokscan._report.causes import ShownCause, read_causes
from tokscan._report.data import DataList, statement
from tokscan._report.trend import Trend, lay_out
from tokscan._resources import resource_folder
from tokscan._store.reader import Connection, fetch
from tokscan._templates import render

Row = dict[str, Any]
_MODELS = 1500
_MAX_PAGE = 4_500_000
_VERDICTS = {
    "broken": "Works on no version",
    "regressed": "Works on one version and fails on a later one",
    "faulty": "Works somewhere, but has an error of its own",
    "diverges": "Everyday text gives other output on some versions",
    "foreign": "Another library's format under this name",
    "untested": "Could not be tested: neither a pass nor a failure",
    "needs_newer": "Sound, but old versions refuse or ignore a feature",
    "healthy": "Works on every version, with the same output on everyday text",
}
_UNTESTED = {
    "gated": "gated",
    "missing": "not found",
    "disabled": "disabled",
    "too_large": "too large",
    "unreachable": "unreachable",
    "pending": "not reached yet",
    "not-scanned": "not in the store",
    "inconclusive": "without a result on every version",
}


@dataclass(frozen=True)
class Page:
    public: bool
    partial: bool
    tokscan: str
    summary: Row
    versions: list[Row]
    """The rows of `compatibility`."""
    verdicts: list[Row]
    untested: list[Row]
    causes: list[ShownCause]
    warnings: list[Row]
    components: dict[str, list[Row]]
    trend: Trend | None
    models: list[Row]
    lists: dict[str, DataList]


def read_page(connection: Connection, lists: list[DataList], *, public: bool, partial: bool) -> Page:
    def rows(sql: str, **parameters: object) -> list[Row]:
        return fetch(connection, sql, parameters or None)

    versions = rows(
        "FROM report.compatibility JOIN versions USING (library, version) ORDER BY library, position"
    )
    components = rows("FROM report.components")
    warnings = rows("FROM report.findings WHERE severity = 'warning'")
    return Page(
        public=public,
        partial=partial,
        tokscan=version("tokscan"),
        summary=rows(statement("summary"))[0],
        versions=versions,
        verdicts=[row | {"meaning": _VERDICTS[row["verdict"]]} for row in rows("FROM report.verdicts")],
        untested=[
            row | {"reason": _UNTESTED.get(row["reason"], row["reason"])}
            for row in rows(statement("untested_reasons"))
        ],
        causes=read_causes(connection, versions),
        warnings=[row | {"words": describe_cause(row["rule"])} for row in warnings],
        components={slot: used for slot in SLOTS if (used := [r for r in components if r["slot"] == slot])},
        trend=lay_out(rows("FROM report.trend")),
        models=rows(statement("model_table"), count=_MODELS),
        lists={each.name: each for each in lists},
    )


def render_html(page: Page) -> str:
    """Long names and many versions make long rows, so the table gets fewer until the page is small enough."""
    style, script = (
        (resource_folder("reports/templates") / name).read_text(encoding="utf-8")
        for name in ("report.css", "report.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    while True:
        html = render(
            "report.html", page=page, style=Markup(style), script=Markup(script), script_hash=digest
        )
        if len(html.encode()) <= _MAX_PAGE or not page.models:
            return html + "\n"
        page = replace(page, models=page.models[: len(page.models) * 2 // 3])
