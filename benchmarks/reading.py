"""Queries and the report, on generated stores."""

from collections.abc import Iterator
from typing import Any

from benchmarks import large_store
from benchmarks.harness import Figure, note, scratch


def size_of_the_hub() -> Iterator[Figure]:
    with scratch() as folder:
        figures = large_store.measure(folder)
    note(", ".join(f"{name} {each['seconds']} s" for name, each in figures["queries"].items()))
    slowest = f"{figures['slowest_query']}, {figures['slowest_query_seconds']:.1f} s"
    yield Figure("The slowest stock query on a store of 3.3 million repos", slowest)
    yield from _report_figures("Its report", figures["report"])


def report_of_a_million() -> Iterator[Figure]:
    with scratch() as folder:
        figures = large_store.measure(folder, ["report", "public-report"], large_store.A_MILLION)
    yield from _report_figures("The report of a million repos", figures["report"])
    yield Figure("With `--public`", _cost(figures["queries"]["public-report"]))


def _cost(build: dict[str, Any]) -> str:
    return f"{build['seconds']:.0f} s, {build['peak_memory_bytes'] / 10**9:.1f} GB of memory"


def _report_figures(title: str, report: dict[str, Any]) -> Iterator[Figure]:
    yield Figure(title, _cost(report))
    yield Figure(
        "Its size",
        f"{report['bytes'] / 10**6:,.0f} MB in {report['files']:,} files, of which the page is "
        f"{report['html_bytes'] / 10**3:,.0f} kB and its pieces {report['explorer_bytes'] / 10**6:,.0f} MB",
    )
    seconds = report["seconds_to_view"]
    if seconds is None:
        note("Chromium is not on the PATH, so the report was not opened.")
        return
    yield Figure(
        "Its first view, from disk",
        f"overview {seconds['overview']:.1f} s, a filtered list {seconds['filtered_list']:.1f} s, "
        f"a comparison {seconds['comparison']:.1f} s",
    )
    yield Figure(
        "A search in it",
        f"by name {seconds['search_by_name']:.1f} s, a common part {seconds['search_common_part']:.1f} s, "
        f"a part that one name has {seconds['search_rare_part']:.1f} s",
    )
