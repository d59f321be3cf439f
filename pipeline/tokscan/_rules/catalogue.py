"""Every rule, gathered from the modules of the packages that hold rules."""

import hashlib
import pkgutil
from importlib import import_module
from typing import Any

from tokscan._rules import chat, conversion, file, folder, gguf, javascript, leftover, pair
from tokscan._rules.rule import CatchAll, Rule

# Raise this when a rule that keeps its id comes to find something else.
_REVISION = 1


def _declarations() -> list[object]:
    found: list[object] = []
    for package in (file, folder, chat, javascript, gguf, pair, conversion, leftover):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            found += vars(import_module(module.name)).values()
    return found


def _by_id(declarations: list[object]) -> dict[str, Rule[Any]]:
    rules: dict[str, Rule[Any]] = {}
    for value in declarations:
        if isinstance(value, Rule) and rules.setdefault(value.id, value) is not value:
            raise ValueError(f"Two rules have the id {value.id}.")
    return rules


_DECLARED = _declarations()
RULES = _by_id(_DECLARED)
CATCH_ALLS = [value for value in _DECLARED if isinstance(value, CatchAll)]
RULE_SET = hashlib.sha256(f"{_REVISION} {sorted(RULES)}".encode()).hexdigest()[:12]
