"""The commands that people wait for."""

import json
from collections.abc import Iterator
from statistics import median
from typing import Any

from benchmarks import large_store
from benchmarks.harness import Figure, note, scratch, timed
from benchmarks.workload import modern_file, real_file


def interactive() -> Iterator[Figure]:
    seconds = median(timed("--help").seconds for _ in range(9))
    yield Figure("`tokscan --help`", f"{seconds:.2f} s")
    with scratch() as folder:
        path = folder / "tokenizer.json"
        path.write_bytes(real_file("openai-community/gpt2"))
        seconds = median(timed("check", path).seconds for _ in range(7))
        yield Figure("`check` of gpt2's file in seven versions", f"{seconds:.2f} s")

        for name, title in (("qwen3", "Qwen3"), ("gemma3", "Gemma 3")):
            (folder / name).mkdir()
            for file in ("tokenizer.json", "tokenizer_config.json"):
                (folder / name / file).write_bytes(modern_file(name, file))
            seconds = median(timed("check", folder / name).seconds for _ in range(3))
            yield Figure(f"`check` of {title}'s folder", f"{seconds:.1f} s")

        large = json.loads(real_file("FacebookAI/xlm-roberta-base"))
        large["normalizer"] = {"type": "Sequence", "normalizers": [large["normalizer"], {"type": "Unknown"}]}
        path.write_text(json.dumps(large, ensure_ascii=False), encoding="utf-8")
        seconds = timed("shrink", path, "--out", folder / "small").seconds
        size = (folder / "small" / "tokenizer.json").stat().st_size
        yield Figure("`shrink` of a 9 MB file with a bad component", f"{size} bytes in {seconds:.1f} s")


def on_a_large_store() -> Iterator[Figure]:
    with scratch() as folder:
        figures = large_store.measure(folder)
    note(", ".join(f"{name} {each['seconds']} s" for name, each in figures["queries"].items()))
    query, report = figures["slowest_query_seconds"], figures["report_seconds"]
    gigabytes = figures["peak_memory_bytes"] / 10**9
    yield Figure(
        "A store of 3.3 million repos",
        f"slowest query {query:.1f} s, report {report:.0f} s, {gigabytes:.1f} GB",
    )
    yield from _report_figures(figures["report"])


def _report_figures(report: dict[str, Any]) -> Iterator[Figure]:
    yield Figure(
        "Its report",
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
