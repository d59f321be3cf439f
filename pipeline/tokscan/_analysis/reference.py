"""Describes the rules, for `tokscan explain` and for the docs."""

import textwrap
from difflib import get_close_matches
from itertools import groupby
from typing import Any

from tokscan._analysis.rule import Rule
from tokscan._analysis.rules import RULES
from tokscan._errors import InputError

_SUBJECTS = {"file": "tokenizer.json", "folder": "Config files and transformers", "gguf": "GGUF"}
_REPAIRS = {
    "safe": "Safe, so `tokscan fix` applies it.",
    "changes": "It changes the output or guesses at intent, so it needs `tokscan fix --rule {id}`.",
    "backport": "It only helps older releases, so it needs `tokscan fix --rule {id}`.",
}
_INTRODUCTION = """\
# Rules

Each finding names one of these rules. `tokscan explain RULE` prints the same text, and
`tokscan explain --format markdown` generates this page. The severity and fault given here are the usual
ones: a finding has its own, which can depend on the file. See [checking](checking.md) for their meaning.
"""


def sorted_rules() -> list[Rule[Any]]:
    return sorted(RULES.values(), key=lambda rule: (list(_SUBJECTS).index(rule.subject), rule.id))


def find_rule(name: str) -> Rule[Any]:
    """Take a rule's id, or a cause, which starts with one."""
    wanted = name.strip().lower().replace("_", "-").partition(".")[0]
    if wanted in RULES:
        return RULES[wanted]
    close = get_close_matches(wanted, RULES, 1) or [
        each for each in sorted(RULES) if wanted and wanted in each
    ]
    hint = f"Did you mean {close[0]}? " if close else ""
    raise InputError(f"There is no rule {name!r}. {hint}`tokscan explain` lists them all.")


def as_record(rule: Rule[Any]) -> dict[str, str | None]:
    return {
        "rule": rule.id,
        "severity": rule.severity,
        "fault": rule.fault,
        "repair": rule.repair.kind if rule.repair else None,
        "title": rule.title,
        "explanation": rule.explanation,
        "remedy": rule.remedy,
    }


def as_text(rule: Rule[Any]) -> str:
    return "\n\n".join(map(_filled, (f"{rule.id}: {rule.title}", *_paragraphs(rule))))


def as_markdown(rule: Rule[Any]) -> str:
    return "\n\n".join((f"### {rule.id}", *map(_filled, (f"**{rule.title}**", *_paragraphs(rule)))))


def reference_page() -> str:
    parts = [_INTRODUCTION.rstrip()]
    for subject, members in groupby(sorted_rules(), lambda rule: rule.subject):
        rules = list(members)
        rows = (
            f"| [{r.id}](#{r.id}) | {r.severity} | {r.repair.kind if r.repair else ''} | {r.title} |"
            for r in rules
        )
        table = "\n".join(("| Rule | Severity | Repair | Finds |", "|---|---|---|---|", *rows))
        parts += [f"## {_SUBJECTS[subject]}", table, *map(as_markdown, rules)]
    return "\n\n".join(parts)


def _paragraphs(rule: Rule[Any]) -> list[str]:
    paragraphs = [
        f"Severity: {rule.severity}. Fault: {rule.fault}.",
        rule.explanation,
        f"Remedy: {rule.remedy}",
    ]
    if rule.repair:
        paragraphs.append(f"Repair: {rule.repair.summary} {_REPAIRS[rule.repair.kind].format(id=rule.id)}")
    return paragraphs


def _filled(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)
