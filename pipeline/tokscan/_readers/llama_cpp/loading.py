"""Gives a GGUF header to builds of llama.cpp, and turns the answers into results."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.header import without_tensors
from tokscan._formats.gguf.keys import TokenType
from tokscan._model.probe import Probe
from tokscan._model.records import Result
from tokscan._model.runtime import Runtime
from tokscan._readers.probing import to_result
from tokscan._runtimes.prober import Outcome, Prober

# For the limits, starting the program counts as a file of 5 MB, and the header is loaded a few times over.
_START_SIZE = 5 * 10**6
_LOADS = 3
_MAX_SEPARATORS = 3


def files_of(file: GgufFile) -> dict[str, bytes]:
    return {
        "model.gguf": without_tensors(file.data, file.header),
        "separators.json": msgspec.json.encode(_separators(file)),
    }


def load_header(
    file: GgufFile, runtimes: Sequence[Runtime], probes: Sequence[Probe], prober: Prober
) -> list[Result]:
    if file.header.tokens:
        outcomes = prober.probe(runtimes, files_of(file), {"texts": [probe.text for probe in probes]})
    else:
        outcomes = [Outcome("error", "load", "no tokenizer could be read from the header")] * len(runtimes)
    size = _START_SIZE + _LOADS * file.header.size
    results = []
    for runtime, outcome in zip(runtimes, outcomes, strict=True):
        result = to_result(runtime, outcome, probes, prober.limits, size)
        was_tried = result.conclusive and bool(file.header.tokens)
        results.append(replace(result, variant="gguf", conclusive=was_tried))
    return results


def _separators(file: GgufFile) -> dict[str, int]:
    """Return control tokens that may keep texts apart in one call, the likeliest first."""
    found: dict[str, int] = {}
    for number in (*file.special_ids.values(), *range(len(file.header.tokens))):
        if file.token_type(number) == TokenType.CONTROL and file.token(number):
            found[file.token(number)] = number
        if len(found) == _MAX_SEPARATORS:
            break
    return found
