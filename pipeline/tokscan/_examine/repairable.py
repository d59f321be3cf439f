"""Finds which repairs fit a file. It runs in an analyst."""

from collections.abc import Sequence
from typing import Literal

from tokscan._formats.parsed import parse_unit
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.unit import Unit
from tokscan._rules.catalogue import RULES
from tokscan._rules.repair import CannotRepair, Repair, Subject

RepairFit = Literal["plain", "named", "none"]
"""Whether plain `fix` is enough for the repair that fits, or it may need `--rule`, or none fits."""


def repair_fits(rules: frozenset[str], data: bytes) -> dict[str, RepairFit]:
    """Leaves out the rules that have no repair of a `tokenizer.json`."""
    subject = TokenizerFile(data)
    fits = {}
    for rule in map(RULES.__getitem__, rules):
        if rule.repair and rule.subject is TokenizerFile:
            fits[rule.id] = _fit(rule.repair, subject)
    return fits


def unit_repair_fits(rules: frozenset[str], unit: Unit, contents: Sequence[bytes]) -> dict[str, RepairFit]:
    subject = parse_unit(unit, contents)
    return {rule.id: _fit(rule.repair, subject) for rule in map(RULES.__getitem__, rules) if rule.repair}


def _fit(repair: Repair[Subject], subject: Subject) -> RepairFit:
    for way in repair.ways:
        plan = way.plan(subject)
        if plan and not isinstance(plan, CannotRepair):
            return "plain" if way.is_always_safe else "named"
    return "none"
