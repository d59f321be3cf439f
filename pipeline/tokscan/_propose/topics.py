"""Gathers what the tokenizers of one pull request have in common, so that each thing is said once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tokscan._fix.records import Applied, Fix, VersionChange
from tokscan._propose.table import runtime_of

_POSITION = re.compile(r" at line \d+ column \d+")


@dataclass
class ErrorTopic:
    columns: list[VersionChange]
    """The releases that the repairs bring to work for all of its tokenizers. The last one is quoted."""
    paths: list[str] = field(default_factory=list)

    def add(self, path: str, gained: Sequence[VersionChange]) -> None:
        self.paths.append(path)
        runtimes = set(map(runtime_of, gained))
        self.columns = [column for column in self.columns if runtime_of(column) in runtimes]


@dataclass
class FaultTopic:
    rule: str
    paths: list[str] = field(default_factory=list)
    problems: dict[str, list[str]] = field(default_factory=dict)
    """Each wording, and the tokenizers that it is true of."""
    changes: dict[Applied, list[str]] = field(default_factory=dict)
    """A repair for each way that was taken, and the tokenizers that took it."""

    def add(self, path: str, repair: Applied) -> None:
        self.paths.append(path)
        self.problems.setdefault(repair.problem, []).append(path)
        alike = next((each for each in self.changes if _way(each) == _way(repair)), repair)
        self.changes.setdefault(alike, []).append(path)


def error_topics(fixes: Sequence[Fix]) -> list[ErrorTopic]:
    """An error is the same one wherever in the file it strikes."""
    topics: dict[object, ErrorTopic] = {}
    for fix in fixes:
        gained = [column for column in fix.matrix if column.gained]
        if gained:
            quoted = gained[-1]
            words = _POSITION.sub("", quoted.error or "")
            topics.setdefault((runtime_of(quoted), words), ErrorTopic(gained)).add(fix.path, gained)
    return list(topics.values())


def fault_topics(fixes: Sequence[Fix]) -> list[FaultTopic]:
    topics: dict[str, FaultTopic] = {}
    for fix in fixes:
        for repair in fix.repairs:
            topics.setdefault(repair.rule, FaultTopic(repair.rule)).add(fix.path, repair)
    return list(topics.values())


def _way(repair: Applied) -> object:
    return repair.summary, repair.kind, repair.changes, repair.needs
