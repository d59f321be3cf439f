"""The words that the page, its scripts and the Markdown share."""

from tokscan._rules.catalogue import RULES
from tokscan._rules.engine.causes import describe_cause

VERDICTS = {
    "broken": "Works on no version",
    "regressed": "Works on one version and fails on a later one",
    "faulty": "Works somewhere, but has an error of its own",
    "diverges": "Everyday text gives other output on some versions",
    "foreign": "Another library's format under this name",
    "untested": "Could not be tested: neither a pass nor a failure",
    "needs_newer": "Sound, but old versions refuse or ignore a feature",
    "healthy": "Works on every tested tokenizers version, with the same output on everyday text",
}
"""The gravest comes first."""

REASONS = {
    "gated": "gated",
    "missing": "not found",
    "disabled": "disabled",
    "too_large": "too large",
    "unreachable": "unreachable",
    "pending": "not reached yet",
    "not-scanned": "not in the store",
    "inconclusive": "without a result on every version",
}
"""Why a repo or a file is untested."""


def cause_words(cause: str) -> dict[str, object]:
    rule = RULES.get(cause)
    return {**describe_cause(cause)._asdict(), "repairable": bool(rule and rule.repair)}
