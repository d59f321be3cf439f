"""The commands that people wait for."""

import json
from collections.abc import Iterator
from statistics import median

from benchmarks import large_store
from benchmarks.harness import Figure, note, scratch, timed
from benchmarks.workload import real_file


def interactive() -> Iterator[Figure]:
    seconds = median(timed("--help").seconds for _ in range(9))
    yield Figure("`tokscan --help`", "under 0.3 s", f"{seconds:.2f} s", seconds < 0.3)
    with scratch() as folder:
        path = folder / "tokenizer.json"
        path.write_bytes(real_file("openai-community/gpt2"))
        seconds = median(timed("check", path).seconds for _ in range(7))
        yield Figure("`check` of gpt2's file in seven versions", "under 2 s", f"{seconds:.2f} s", seconds < 2)

        large = json.loads(real_file("FacebookAI/xlm-roberta-base"))
        large["normalizer"] = {"type": "Sequence", "normalizers": [large["normalizer"], {"type": "Unknown"}]}
        path.write_text(json.dumps(large, ensure_ascii=False), encoding="utf-8")
        seconds = timed("shrink", path, "--out", folder / "small").seconds
        size = (folder / "small" / "tokenizer.json").stat().st_size
        measured, met = f"{size} bytes in {seconds:.1f} s", size < 5000 and seconds < 60
        yield Figure("`shrink` of a 9 MB file with a bad component", "under 5 KB in 60 s", measured, met)


def on_a_large_store() -> Iterator[Figure]:
    with scratch() as folder:
        figures = large_store.measure(folder)
    note(", ".join(f"{name} {each['seconds']} s" for name, each in figures["queries"].items()))
    query, report = figures["slowest_query_seconds"], figures["report_seconds"]
    gigabytes = figures["peak_memory_bytes"] / 10**9
    yield Figure(
        "A store of 3.3 million repos",
        "each query under 2 s, the report under 30 s, under 4 GB",
        f"slowest query {query:.1f} s, report {report:.0f} s, {gigabytes:.1f} GB",
        query < 2 and report < 30 and gigabytes < 4,
    )
