"""Lays out the trend as one small chart for each version, all on one scale."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

Row = dict[str, Any]
_MAX_RUNS = 120


@dataclass(frozen=True)
class Chart:
    version: str
    first: Row
    last: Row
    by_repos: str
    """SVG points in a box of 100 by 100."""
    by_downloads: str


@dataclass(frozen=True)
class Trend:
    runs: int
    start: datetime
    end: datetime
    floor: float
    """The share at the foot of every chart."""
    charts: list[Chart]


def lay_out(rows: list[Row]) -> Trend | None:
    """Return None for fewer than two runs."""
    runs = sorted({row["run_id"] for row in rows})
    if len(runs) < 2:
        return None
    shares = [row[key] for row in rows for key in ("share_of_repos", "share_of_downloads")]
    floor = min(math.floor(10 * min(share for share in shares if share is not None)) / 10, 0.9)
    drawn = {*runs[:: math.ceil(len(runs) / _MAX_RUNS)], runs[-1]}
    across = {run: 100 * index / (len(runs) - 1) for index, run in enumerate(runs)}

    def points(own: list[Row], key: str) -> str:
        known = [row for row in own if row[key] is not None and (row["run_id"] in drawn or row is own[-1])]
        pairs = [f"{across[row['run_id']]:.1f},{100 * (1 - row[key]) / (1 - floor):.1f}" for row in known]
        # A line of one point draws nothing, and one of the same point twice draws a dot.
        return " ".join(pairs + pairs[-1:])

    # The last run lists the versions in order; any that it lacks follow.
    latest_first = sorted(rows, key=lambda row: -row["run_id"])
    charts = []
    for version in dict.fromkeys(row["version"] for row in latest_first):
        own = [row for row in rows if row["version"] == version]
        lines = points(own, "share_of_repos"), points(own, "share_of_downloads")
        charts.append(Chart(version, own[0], own[-1], *lines))
    return Trend(len(runs), rows[0]["ended_at"], rows[-1]["ended_at"], floor, charts)
