"""Steps that tokenizers.js lacks or gets wrong, written with others that both readers run alike."""

from collections.abc import Callable
from typing import Any

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.json.edits import Edit, InsertValue, SetValue
from tokscan._formats.tokenizer.components import SEQUENCE_KEYS, Step
from tokscan._rules.repair import CannotRepair, Plan

Spelling = Callable[[Step], list[dict[str, Any]]]
"""Returns the steps that do the same, or none."""

# The Rust library's own definitions, in a syntax that Oniguruma and JavaScript share.
_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200C\u200D"
_PUNCTUATION = r"[\p{P}\u0021-\u002F\u003A-\u0040\u005B-\u0060\u007B-\u007E]"
_NMT_REMOVES = r"[\u0001-\u0008\u000B\u000E-\u001F\u007F\u008F\u009F]"
_NMT_SPACES = r"[\u0009\u000A\u000C\u000D\u1680\u200B-\u200F\u2028\u2029\u2581\uFEFF\uFFFD]"


def _split(pattern: dict[str, object], behavior: str, *, invert: bool = False) -> dict[str, Any]:
    return {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": invert}


def _replace(pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def _nmt(step: Step) -> list[dict[str, Any]]:
    return [_replace(_NMT_REMOVES, ""), _replace(_NMT_SPACES, " ")]


def _delimiter(step: Step) -> list[dict[str, Any]]:
    delimiter = _escaped(step.get("delimiter"))
    # tokenizers.js keeps what a String pattern should remove.
    return [_split({"Regex": delimiter}, "Removed")] if delimiter else []


def _whitespace(step: Step) -> list[dict[str, Any]]:
    return [_split({"Regex": rf"[{_WORD}]+|[^{_WORD}\s]+"}, "Removed", invert=True)]


def _digits(step: Step) -> list[dict[str, Any]]:
    return [_split({"Regex": r"\p{N}" if step.get("individual_digits") else r"\p{N}+"}, "Isolated")]


def _punctuation(step: Step) -> list[dict[str, Any]]:
    behavior = step.get("behavior", "Isolated")
    return [_split({"Regex": _PUNCTUATION}, behavior)] if behavior in ("Isolated", "Removed") else []


def _metaspace(step: Step) -> list[dict[str, Any]]:
    marker = _escaped(step.get("replacement"))
    if marker is None or not step.get("split", True):
        return []
    return [step.fields, _split({"Regex": f"{marker}[^{marker}]*"}, "Isolated")]


def _escaped(character: object) -> str | None:
    if not isinstance(character, str) or len(character) != 1 or ord(character) > 0xFFFF:
        return None
    return rf"\u{ord(character):04X}"


def _respelled(file: ConfiguredFile, spellings: dict[str, Spelling]) -> Plan:
    edits: list[Edit] = []
    for step in file.tokenizer.steps:
        if step.slot in ("normalizer", "pre_tokenizer") and step.type in spellings:
            edits += _replacing(step, spellings[step.type](step))
    return edits or CannotRepair("No other steps do the same in both readers.")


def _replacing(step: Step, others: list[dict[str, Any]]) -> list[Edit]:
    if not others:
        return []
    *first, last = others
    if step.pointer != f"/{step.slot}":
        # 1.0.0 refuses some nested Sequences.
        return [*(InsertValue(step.pointer, each) for each in first), SetValue(step.pointer, last)]
    whole = {"type": "Sequence", SEQUENCE_KEYS[step.slot]: others} if first else last
    return [SetValue(step.pointer, whole)]


def respell_unsupported(file: ConfiguredFile) -> Plan:
    return _respelled(file, {"Nmt": _nmt, "CharDelimiterSplit": _delimiter})


def respell_whitespace(file: ConfiguredFile) -> Plan:
    return _respelled(file, {"Whitespace": _whitespace})


def respell_metaspace(file: ConfiguredFile) -> Plan:
    return _respelled(file, {"Metaspace": _metaspace})


def respell_digits(file: ConfiguredFile) -> Plan:
    return _respelled(file, {"Digits": _digits})


def respell_punctuation(file: ConfiguredFile) -> Plan:
    return _respelled(file, {"Punctuation": _punctuation})
