"""Times the stock queries and the report on a generated store the size of the Hub.

    python benchmarks/large_store.py FOLDER [QUERY...]

The store is made in FOLDER once, and kept. Each figure comes from a process of its own, and covers opening
the store and fetching every row, but not starting Python. The report is also opened from disk in Chromium, if
that is on the PATH.
"""

import json
import resource
import shutil
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import sync_playwright

from tokscan._report import write_report
from tokscan._settings import DEFAULT_VERSIONS
from tokscan._store import Writer, connect
from tokscan._store.compaction import compact
from tokscan._store.queries import run_query, stock_queries

SIZE = {"repos": 3_300_000, "files": 1_200_000, "distinct": 150_000}
A_MILLION = {"repos": 1_000_000, "files": 1_000_000, "distinct": 125_000}
# History is made from the `files` view, so it comes after what that reads.
_TABLES = (
    *("runtimes", "repos", "blobs", "contents", "results", "components"),
    *("findings", "divergences", "runs", "history", "trend"),
)
_ARGUMENTS = {
    "component-users": {"type": "Type2", "option": "byte_fallback"},
    "deprecation": {"type": "Type2", "option": "byte_fallback"},
    "diff": {"baseline": "0.23.3", "candidate": "1.0.0"},
}
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def generate(store: Path, size: dict[str, int] = SIZE) -> None:
    with Writer(store) as writer:
        writer.manifest.reference = DEFAULT_VERSIONS
        writer.sql.execute("SET memory_limit = '3GB'")
        for name, count in size.items():
            writer.sql.execute(f'SET VARIABLE "{name}" = {count}')
        writer.sql.execute(Path(__file__).with_suffix(".sql").read_text())
        for table in _TABLES:
            every_column = f"SELECT * EXCLUDE (seq) FROM stored.{table} LIMIT 0"
            writer.add_query(table, f"({every_column}) UNION ALL BY NAME FROM made.{table}")
        compact(writer)


def measure(folder: Path, only: Sequence[str] = (), size: dict[str, int] = SIZE) -> dict[str, Any]:
    """Return `queries` (figures by name), `report`, and the slowest query."""
    store = folder / "large-store"
    if not store.exists():
        draft = folder / f"large-store-{time.time_ns()}"
        _in_new_process(generate, draft, size)
        draft.rename(store)
    figures = {name: _median_run(store, name) for name in only or (*stock_queries(), "report")}
    report = figures.pop("report", None)
    if report:
        report["seconds_to_view"] = _time_views(store, _report_beside(store))
    slowest = max(figures, key=lambda name: figures[name]["seconds"], default=None)
    return {
        "queries": figures,
        "report": report,
        "slowest_query": slowest,
        "slowest_query_seconds": slowest and figures[slowest]["seconds"],
    }


def _median_run(store: Path, name: str) -> dict[str, float]:
    runs = sorted((_in_new_process(_time, store, name) for _ in range(3)), key=lambda run: run["seconds"])
    return runs[1] | {"peak_memory_bytes": max(run["peak_memory_bytes"] for run in runs)}


def _in_new_process(function: Any, *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _time(store: Path, name: str) -> dict[str, float]:
    started, cpu = time.perf_counter(), time.process_time()
    if name == "report":
        made = _sizes_of(write_report(store, _report_beside(store)))
    elif name == "public-report":
        made = _sizes_of(write_report(store, store.with_name("public-report"), public=True))
    else:
        connection = connect(store)
        made = {"rows": sum(map(len, run_query(connection, name, _ARGUMENTS.get(name, {}))))}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return made | {
        "seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(time.process_time() - cpu, 2),
        "peak_memory_bytes": peak,
    }


def _report_beside(store: Path) -> Path:
    return store.with_name("large-report")


def _sizes_of(page: Path) -> dict[str, int]:
    sizes = {path: path.stat().st_size for path in page.parent.rglob("*") if path.is_file()}
    explorer = [size for path, size in sizes.items() if path.is_relative_to(page.with_name("explorer"))]
    return {
        "html_bytes": sizes[page],
        "bytes": sum(sizes.values()),
        "files": len(sizes),
        "explorer_bytes": sum(explorer),
        "largest_piece_bytes": max(explorer),
    }


def _views(store: Path) -> dict[str, tuple[str, str]]:
    """Return each view's address, and what it shows once it is whole."""
    with connect(store) as connection:
        query = "SELECT repo_id FROM files ORDER BY downloads, repo_id DESC LIMIT 1"
        [(obscure,)] = connection.execute(query).fetchall()
    return {
        "overview": ("#overview", ".tiles"),
        "filtered_list": ("#repos?verdict=regressed", ".matrix"),
        "comparison": ("#compare", ".changes"),
        "search_by_name": (f"#find?q={obscure}", ".cells"),
        "search_common_part": ("#find?q=model-ab", ".matrix"),
        # Only this one has to read every name.
        "search_rare_part": (f"#find?q={obscure[-10:]}", ".matrix"),
    }


def _time_views(store: Path, report: Path) -> dict[str, float] | None:
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        return None
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)

        def seconds_to(address: str, shown: str) -> float:
            """Each is the first view of a new tab, with nothing cached."""
            with browser.new_page() as page:
                started = time.perf_counter()
                page.goto((report / "index.html").absolute().as_uri() + address, wait_until="commit")
                page.wait_for_function(
                    "(whole) => document.querySelector(whole)",
                    arg=f"main:has(#app[aria-busy=false]) {shown}",
                    timeout=600_000,
                )
                return round(time.perf_counter() - started, 2)

        return {name: median(seconds_to(*view) for _ in range(3)) for name, view in _views(store).items()}


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(json.dumps(measure(Path(sys.argv[1]), sys.argv[2:]), indent=2))
