"""Which findings to repair."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from tokscan._errors import InputError
from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.pair.pair import FolderPair
from tokscan._model.records import Severity
from tokscan._readers import REFERENCE
from tokscan._rules.catalogue import RULES


@dataclass(frozen=True)
class Scope:
    named: frozenset[str] = frozenset()
    """With any, a tokenizer is changed only if one of them is repaired."""
    errors_only: bool = False
    """Whether a safe repair that is not named needs an error to run."""
    for_pull_requests: bool = False
    """Whether a repair must have been run by a release of the library that it is for."""

    @classmethod
    def of(cls, rules: Iterable[str], *, errors_only: bool, for_pull_requests: bool) -> Self:
        named = frozenset(rules)
        for name in sorted(named):
            if name not in RULES:
                raise _not_repairable(f"There is no rule {name}")
            if RULES[name].repair is None:
                raise _not_repairable(f"The rule {name} has no repair")
        return cls(named, errors_only or bool(named), for_pull_requests)

    def admits(self, rule: str, severity: Severity) -> bool:
        if rule in self.named:
            return True
        repair = RULES[rule].repair
        if repair is None or all(way.kind != "safe" for way in repair.ways):
            return False
        return severity == "error" or not self.errors_only


def is_config_rule(rule: str) -> bool:
    """Whether it is about the files around a `tokenizer.json`."""
    return RULES[rule].library != REFERENCE.name and not is_javascript_rule(rule)


def is_javascript_rule(rule: str) -> bool:
    return RULES[rule].subject is ConfiguredFile


def is_pair_rule(rule: str) -> bool:
    return RULES[rule].subject is FolderPair


def _not_repairable(problem: str) -> InputError:
    repairable = ", ".join(sorted(rule.id for rule in RULES.values() if rule.repair))
    return InputError(f"{problem}. --rule takes: {repairable}.")
