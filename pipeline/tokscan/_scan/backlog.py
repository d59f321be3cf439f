"""The subjects that wait for a worker, each distinct one once, in the order in which they were found."""

import asyncio
from collections import Counter
from itertools import islice

from tokscan._scan.plan import Plan
from tokscan._scan.recording import Stored
from tokscan._scan.subjects import Subject
from tokscan._store import Writer
from tokscan._store.examinations import load_examinations

# One repo may be deleted or gated while its copies are not, so a few of those are tried too.
_COPIES_TRIED = 3
# A lookup reads whole Parquet columns, so it is made for many subjects at once.
_LOOKUP = 400


class Backlog:
    def __init__(self, plan: Plan, writer: Writer) -> None:
        self._plan, self._writer = plan, writer
        self.queue: asyncio.Queue[Subject] = asyncio.Queue()
        self._copies: dict[str, list[Subject]] = {}
        """Has a key for each claim that is queued or under way."""
        self._failures: Counter[str] = Counter()
        self._upcoming: dict[str, None] = {}
        self._stored: dict[str, Stored] = {}

    def offer(self, subject: Subject) -> bool:
        """Return whether it is new work."""
        claim = subject.claim
        if claim in self._plan.done or self._failures[claim] >= _COPIES_TRIED:
            return False
        if claim in self._copies:
            if len(self._copies[claim]) < _COPIES_TRIED:
                self._copies[claim].append(subject)
            return False
        self._copies[claim] = []
        if claim in self._plan.outdated:
            self._upcoming[self._plan.outdated[claim]] = None
        self.queue.put_nowait(subject)
        return claim not in self._failures

    def finish(self, subject: Subject) -> None:
        self._plan.done.add(subject.claim)
        del self._copies[subject.claim]

    def try_a_copy(self, subject: Subject) -> bool:
        """After a failure, queue the same content from another repo, if there is one to try."""
        self._failures[subject.claim] += 1
        copies = self._copies[subject.claim]
        if copies and self._failures[subject.claim] < _COPIES_TRIED:
            self.queue.put_nowait(copies.pop(0))
            return True
        del self._copies[subject.claim]
        return False

    def stored(self, content: str) -> Stored | None:
        """Return what the store already holds for this content."""
        if content not in self._plan.outdated:
            return None
        if content not in self._stored:
            wanted = {content, *islice(self._upcoming, _LOOKUP)}
            for each in wanted:
                self._upcoming.pop(each, None)
            self._stored |= load_examinations(self._writer.sql, wanted)
        return self._stored.pop(content)
