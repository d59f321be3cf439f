"""The commands that people wait for."""

import json
from collections.abc import Iterator
from statistics import median

from benchmarks.harness import Figure, scratch, timed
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
