"""Cuts an example down for as long as a judge still sees the fault."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Protocol

from tokscan._model.probe import Text
from tokscan._shrink.cutting.minimise import minimise
from tokscan._shrink.example import Example

_SHORTEST_HEAD = 64
_HEAD_GROWTH = 8


class Judge(Protocol):
    def accepts(self, example: Example) -> bool: ...

    @property
    def ids(self) -> Collection[int]:
        """What the text of the last example that it accepted encodes to."""


class _OutOfTimeError(Exception):
    pass


class Reducer(ABC):
    """`example` is always the smallest that the judge has accepted. A subclass knows the files."""

    def __init__(self, example: Example, judge: Judge, seconds: float) -> None:
        self.example = example
        self._judge = judge
        self._deadline = time.monotonic() + seconds
        self._rejected: set[tuple[object, ...]] = set()

    def run(self) -> bool:
        """Return False if the time ran out first."""
        try:
            self._reduce()
        except _OutOfTimeError:
            return False
        return True

    @abstractmethod
    def _reduce(self) -> None: ...

    def _repeat(self, *steps: Callable[[], None]) -> None:
        while True:
            before = self.example
            for step in steps:
                step()
            if self.example == before:
                return

    def _try(self, example: Example) -> bool:
        if example == self.example:
            return True
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError
        digests = [(name, hashlib.sha256(data).digest()) for name, data in example.files.items()]
        key = (*digests, example.text)
        if key in self._rejected or not self._judge.accepts(example):
            self._rejected.add(key)
            return False
        self.example = example
        return True

    def _try_file(self, name: str, data: bytes) -> bool:
        return self._try(self.example.with_file(name, data))

    def _try_text(self, text: Text) -> bool:
        return self._try(self.example._replace(text=text))

    def _cut_text(self) -> None:
        if isinstance(self.example.text, tuple):
            first, second = self.example.text
            one_is_enough = self._try_text(first) or self._try_text(second)
            if not one_is_enough:
                self._cut_pair(first, second)
        if isinstance(self.example.text, str):
            minimise(self.example.text, self._try_text)

    def _cut_pair(self, first: str, second: str) -> None:
        def holds_with_first(rest: str) -> bool:
            return self._try_text((rest, second))

        shortest_first = minimise(first, holds_with_first)

        def holds_with_second(rest: str) -> bool:
            return self._try_text((shortest_first, rest))

        minimise(second, holds_with_second)

    def _cut_as_bytes(self, name: str) -> None:
        def holds_with(rest: bytes) -> bool:
            return self._try_file(name, rest)

        # Most such files go wrong at the very start or are cut off, and a short trial is a quick one.
        whole = self.example.files[name]
        length = _SHORTEST_HEAD
        while length < len(whole) and not holds_with(whole[:length]):
            length *= _HEAD_GROWTH
        minimise(self.example.files[name], holds_with)
