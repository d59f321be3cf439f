"""Loads a folder or a GGUF file in transformers releases, and turns the answers into results."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace
from packaging.version import Version

from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.folder.paths import confined
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.header import without_tensors
from tokscan._formats.gguf.metadata import Header
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.probe import Probe
from tokscan._model.records import Result, Variant
from tokscan._model.runtime import Runtime
from tokscan._readers.probing import to_result
from tokscan._runtimes.prober import Outcome, Prober

# Failures that come from how tokscan runs transformers: without optional packages, network or remote code.
_NOT_THE_FILES = re.compile(
    r"^(?:Import|ModuleNotFound)Error: .*(?:requires the|to install|pip install|tokscan does not let"
    r"|No module named '(?!transformers))|trust_remote_code|name '(?:nn|torch)' is not defined"
)
# For the limits, importing transformers counts as a file of 8 MB, and each file is loaded a few times over.
_IMPORT_SIZE = 8 * 10**6
_LOADS = 3
_LAST_WITH_SLOW = 4


class _Answer(msgspec.Struct):
    details: msgspec.Raw
    outputs: msgspec.Raw
    slow: bool
    """Whether a slow variant is worth a try."""


@dataclass(frozen=True)
class Trial:
    """One set of files, and what to make of a failure to load them."""

    files: Mapping[str, bytes]
    variant: Variant = "default"
    obstacle: str | None = None
    """Why they are not to be loaded at all."""
    partial: bool = False
    """Whether the repo may hold more that the class needs."""
    seconds: float = 0
    """What a sound load may take, where that is more than the size of the files suggests."""

    def run(self, runtimes: Sequence[Runtime], probes: Sequence[Probe], prober: Prober) -> list[Result]:
        loads = _Loads(self, probes, prober)
        if self.obstacle:
            return [loads.skip(runtime, self.obstacle) for runtime in runtimes]
        outcomes = loads.ask(runtimes, self.variant)
        results = [loads.result(runtime, outcome, self.variant) for runtime, outcome in outcomes.items()]
        if self.variant == "default":
            results += loads.slow_results(outcomes)
        return results


def trial_of(parsed: ParsedUnit) -> Trial:
    if isinstance(parsed, GgufFile):
        return _gguf_trial(parsed)
    assert isinstance(parsed, TokenizerFolder)
    obstacle = "the tokenizer is remote code, which tokscan never runs" if parsed.remote_code else None
    # A probe gets a flat folder, and a load only reads the named templates, which are rendered apart.
    files = {name: data for name, data in parsed.files.items() if "/" not in name}
    return Trial(confined(files), obstacle=obstacle, partial=bool(parsed.unread_files))


def _gguf_trial(file: GgufFile) -> Trial:
    obstacle = None if file.header.tokens else "no tokenizer could be read from the header"
    files = {"model.gguf": without_tensors(file.data, file.header)}
    return Trial(files, "gguf", obstacle, seconds=_conversion_time(file.header))


def _conversion_time(header: Header) -> float:
    """The seconds that v4 may need for a sound file, with room for a busy machine.

    It reads the header several times, slowly, and derives missing merges in quadratic time: a minute
    for 32,000 tokens.
    """
    reading = header.size * 30e-6
    if "tokenizer.ggml.merges" in header.metadata:
        return reading
    return reading + 180 * (len(header.tokens) / 32_000) ** 2


@dataclass(frozen=True)
class _Loads:
    trial: Trial
    probes: Sequence[Probe]
    prober: Prober

    def ask(self, runtimes: Sequence[Runtime], variant: Variant) -> dict[Runtime, Outcome]:
        request = {"texts": [probe.text for probe in self.probes], "variant": variant}
        outcomes = self.prober.probe(runtimes, self.trial.files, request)
        return dict(zip(runtimes, outcomes, strict=True))

    def skip(self, runtime: Runtime, reason: str) -> Result:
        result = self.result(runtime, Outcome("error", "load", reason), self.trial.variant)
        return replace(result, conclusive=False)

    def slow_results(self, fast: Mapping[Runtime, Outcome]) -> list[Result]:
        """Where the fast load failed, nothing says that there is a slow one, so only its success counts."""
        promised = []
        possible = []
        for runtime, outcome in fast.items():
            if Version(runtime.release).major > _LAST_WITH_SLOW:
                continue
            answer = _answer(outcome)
            if answer is not None and answer.slow:
                promised.append(runtime)
            elif outcome.status != "ok" and not outcome.limit_hit and not outcome.disturbed:
                possible.append(runtime)
        results = []
        for runtime, outcome in self.ask(promised + possible, "slow").items():
            broke_a_promise = outcome.status != "ok" and runtime in promised
            result = self.result(runtime, outcome, "slow")
            if broke_a_promise or result.unsettled or _answer(outcome):
                results.append(result)
        return results

    def result(self, runtime: Runtime, outcome: Outcome, variant: Variant) -> Result:
        size = _IMPORT_SIZE + _LOADS * sum(map(len, self.trial.files.values()))
        result = to_result(runtime, outcome, self.probes, self.prober.limits, size)
        result = replace(result, variant=variant)
        answer = _answer(outcome)
        if answer is not None:
            return replace(result, details=bytes(answer.details).decode(), outputs=bytes(answer.outputs))
        if self._is_excused(result):
            return replace(result, conclusive=False)
        return result

    def _is_excused(self, failure: Result) -> bool:
        hurried = failure.limit_hit == "time" and failure.timeout < self.trial.seconds
        return hurried or self.trial.partial or bool(_NOT_THE_FILES.search(failure.error or ""))


def _answer(outcome: Outcome) -> _Answer | None:
    answer: _Answer | None = msgspec.json.decode(outcome.answer or b"null", type=_Answer | None)
    return answer
