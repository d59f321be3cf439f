"""Runs the two files of a pair, and mixtures of them, in one release."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import msgspec

from tokscan._examine.lab import Lab
from tokscan._formats.pair.tokens import all_ids
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import TOKENIZER
from tokscan._model.outputs import Output
from tokscan._model.probe import Text
from tokscan._model.runtime import Runtime
from tokscan._readers.probing import to_result
from tokscan._runtimes.analyst import AnalysisStoppedError
from tokscan._runtimes.prober import Outcome
from tokscan._settings import Limits


class Specimen:
    """A file, with some of its top-level members changed."""

    def __init__(self, file: TokenizerFile, changes: Mapping[str, object] | None = None) -> None:
        self.file = file
        self._changes = dict(changes or {})

    def but(self, changes: Mapping[str, object]) -> "Specimen":
        return Specimen(self.file, self._changes | dict(changes))

    def with_slots_of(self, other: TokenizerFile, slots: Sequence[str]) -> "Specimen":
        return self.but({slot: other.root.get(slot) for slot in slots})

    def data(self) -> bytes:
        root = self.file.root
        changes = {key: value for key, value in self._changes.items() if root.get(key) != value}
        return msgspec.json.encode(root | changes) if changes else self.file.data

    def tokens(self, ids: Sequence[int]) -> list[str | None]:
        return [self._names.get(number) for number in ids]

    @cached_property
    def _names(self) -> dict[int, str]:
        return {number: token for token, number in all_ids(self.file).items()}


class NotLoadedError(Exception):
    def __init__(self, file: TokenizerFile, problem: str) -> None:
        super().__init__(problem)
        self.file = file


class Bench:
    """Each question costs a load, and is asked once. Raises `NotLoadedError`."""

    def __init__(self, lab: Lab, runtime: Runtime) -> None:
        self._prober = lab.prober
        self._runtime = runtime
        self._answers: dict[tuple[Specimen, str, tuple[object, ...]], list[Any]] = {}
        self.release = f"{runtime.library} {runtime.version}"

    def outputs(self, side: Specimen, texts: Sequence[Text]) -> list[Output]:
        """A text that raises has an empty one."""
        return self._ask(side, "texts", texts)

    def plain_ids(self, side: Specimen, texts: Sequence[Text]) -> list[list[int] | None]:
        """Several times quicker than `outputs`. A text that raises has None."""
        return self._ask(side, "plain", texts)

    def lengths(self, side: Specimen, batches: Sequence[tuple[Text, ...]]) -> list[Output]:
        """For the first text of each batch: its `ids`, how many are `padded`, and the `count` of the rest."""
        return self._ask(side, "batches", batches)

    def _ask(self, side: Specimen, question: str, items: Sequence[object]) -> list[Any]:
        key = side, question, tuple(items)
        if key not in self._answers:
            self._answers[key] = self._load(side, {question: items})
        return self._answers[key]

    def _load(self, side: Specimen, request: Mapping[str, object]) -> list[Any]:
        data = side.data()
        (outcome,) = self._prober.probe([self._runtime], {TOKENIZER: data}, request)
        if outcome.answer:
            answer: list[Any] = msgspec.json.decode(outcome.answer)
            return answer
        raise NotLoadedError(side.file, refusal_in(self._runtime, outcome, self._prober.limits, len(data)))


def refusal_in(runtime: Runtime, outcome: Outcome, limits: Limits, size: int) -> str:
    """Say why a probe gave no answer. Raises `AnalysisStoppedError` if a limit or the machine ended it."""
    stop = to_result(runtime, replace(outcome, text=None), (), limits, size).interruption
    problem = f"{runtime.library} {runtime.version}: {' '.join((outcome.error or outcome.status).split())}"
    if stop is not None:
        raise AnalysisStoppedError(f"A probe did not finish in {problem}.", stop)
    return problem
