"""What each further reader adds to a check and to a scan."""

import json
import shutil
from collections.abc import Iterator
from statistics import median

from benchmarks import workload
from benchmarks.harness import ROUNDS, Figure, note, scratch, timed
from conversions import converted
from ggufs import gguf
from testhub import Hub
from tokscan._readers.llama_cpp import LLAMA_CPP

_JAVASCRIPT = ("--readers", "tokenizers.js@0.2.0")
_LLAMA_CPP = ("--readers", LLAMA_CPP.name)
_REPOS = 1000
_FILES = 36


def _against_plain(plain: float, with_reader: float) -> str:
    return f"{with_reader:.1f} s, against {plain:.1f} s without it"


def _check(target: object, reader: tuple[str, ...]) -> str:
    """The first run, which is not timed, installs the reader."""
    timed("check", target, *reader)
    seconds = [median(timed("check", target, *each).seconds for _ in range(ROUNDS)) for each in ((), reader)]
    return _against_plain(*seconds)


def _qwen() -> dict[str, bytes]:
    return {name: workload.modern_file("qwen3", name) for name in ("tokenizer.json", "tokenizer_config.json")}


def qwen_header() -> bytes:
    files = _qwen()
    settings = json.loads(files["tokenizer_config.json"])
    stated = json.dumps({key: value for key, value in settings.items() if value is not None})
    return gguf(
        converted(files | {"tokenizer_config.json": stated.encode()}, {"tokenizer.ggml.pre": "qwen2"})
    )


def further_readers() -> Iterator[Figure]:
    with scratch() as folder:
        for name, data in _qwen().items():
            (folder / name).write_bytes(data)
        yield Figure("`check` of Qwen3's folder with tokenizers.js", _check(folder, _JAVASCRIPT))

    with Hub() as hub, scratch() as folder:
        workload.serve(hub, workload.fine_tunes(_FILES), _REPOS)
        rounds = []
        for number in range(ROUNDS):
            scan = "scan", "--all", "--store"
            plain = timed(*scan, folder / f"plain-{number}", hub=hub).seconds
            rounds.append((plain, timed(*scan, folder / f"js-{number}", *_JAVASCRIPT, hub=hub).seconds))
        yield Figure("A scan with tokenizers.js", _against_plain(*map(median, zip(*rounds, strict=True))))

    if not shutil.which(LLAMA_CPP.program):
        note(f"{LLAMA_CPP.program} is not on the PATH, so llama.cpp is not measured.")
        return
    with scratch() as folder:
        header = folder / "model.gguf"
        header.write_bytes(qwen_header())
        yield Figure("`check` of Qwen3's GGUF header with llama.cpp", _check(header, _LLAMA_CPP))
