"""Lets a probe that was run a moment ago, or is running, answer for an identical one."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

Finished = TypeVar("Finished")

_KEPT = 1024


class RecentRuns(Generic[Finished]):
    def __init__(self, is_lasting: Callable[[Finished], bool]) -> None:
        self._is_lasting = is_lasting
        self._runs: OrderedDict[Hashable, Future[Finished]] = OrderedDict()
        self._lock = threading.RLock()

    def share(self, key: Hashable, start: Callable[[], Future[Finished]]) -> Future[Finished]:
        with self._lock:
            if key in self._runs:
                self._runs.move_to_end(key)
                return self._runs[key]
            if len(self._runs) >= _KEPT:
                self._runs.popitem(last=False)
            run = self._runs[key] = start()
            run.add_done_callback(lambda _: self._review(key, run))
            return run

    def _review(self, key: Hashable, run: Future[Finished]) -> None:
        if run.exception() or not self._is_lasting(run.result()):
            with self._lock:
                self._runs.pop(key, None)
