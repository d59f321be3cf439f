"""Every rule, gathered from the modules of this package."""

import hashlib
import pkgutil
from importlib import import_module
from typing import Any

from tokscan._analysis.rule import Rule

# Raise this when a rule that keeps its id comes to find something else.
_REVISION = 1


def _discover() -> dict[str, Rule[Any]]:
    rules: dict[str, Rule[Any]] = {}
    for module in pkgutil.iter_modules(__path__):
        for value in vars(import_module(f"{__name__}.{module.name}")).values():
            if isinstance(value, Rule) and rules.setdefault(value.id, value) is not value:
                raise ValueError(f"Two rules have the id {value.id}.")
    return rules


RULES = _discover()
RULE_SET = hashlib.sha256(f"{_REVISION} {sorted(RULES)}".encode()).hexdigest()[:12]
