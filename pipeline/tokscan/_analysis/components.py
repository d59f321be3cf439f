"""The steps of a tokenizer's pipeline, read from the JSON itself so that files that never load count too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from tokscan._records import Component

SEQUENCE_KEYS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "piece_normalizer": "piece_normalizers",
    "post_processor": "processors",
    "decoder": "decoders",
}
SLOTS = ("model", *SEQUENCE_KEYS, "truncation", "padding", "role_to_token")
_MAX_STEPS = 1000
_MAX_OPTION = 2000
_FIRST_ITEM = re.compile(rb"\[\s*(.)")
# The fields by which 0.x recognises a step that has no `type`, in the order in which it tries them.
_UNTAGGED = {
    "normalizer": {
        "BertNormalizer": {"clean_text", "handle_chinese_chars", "lowercase"},
        "Strip": {"strip_left", "strip_right"},
        "Sequence": {"normalizers"},
        "Precompiled": {"precompiled_charsmap"},
        "Replace": {"pattern", "content"},
        "Prepend": {"prepend"},
    },
    "post_processor": {
        "RobertaProcessing": {"sep", "cls", "trim_offsets", "add_prefix_space"},
        "BertProcessing": {"sep", "cls"},
        "TemplateProcessing": {"single", "special_tokens"},
    },
    "decoder": {
        "BPEDecoder": {"suffix"},
        "WordPiece": {"prefix", "cleanup"},
        "CTC": {"pad_token", "word_delimiter_token", "cleanup"},
    },
    "model": {"BPE": {"merges"}, "WordPiece": {"max_input_chars_per_word"}, "Unigram": {"unk_id"}},
}


@dataclass(frozen=True)
class Step:
    slot: str
    pointer: str
    type: str | None
    """As declared, or else as its fields imply."""
    fields: dict[str, Any]

    def get(self, name: str, default: Any = None) -> Any:
        return self.fields.get(name, default)

    def pattern(self, kind: str) -> str | None:
        """Return the text of a Split's or Replace's pattern, if it is of this kind: `String` or `Regex`."""
        pattern = self.get("pattern")
        text = pattern.get(kind) if isinstance(pattern, dict) else None
        # Format 2.0 names the syntax beside the text.
        text = text.get("pattern") if isinstance(text, dict) else text
        return text if isinstance(text, str) else None


def read_steps(root: dict[str, Any]) -> list[Step]:
    """Return every component. A Sequence comes before its members."""
    steps: list[Step] = []
    for slot in SLOTS:
        walk = _walk(slot, f"/{slot}", root.get(slot))
        steps += (step for step, _ in zip(walk, range(_MAX_STEPS), strict=False))
    return steps


def _walk(slot: str, pointer: str, value: object) -> Iterator[Step]:
    if not isinstance(value, dict):
        return
    step = Step(slot, pointer, _type_of(slot, value), value)
    yield step
    key = SEQUENCE_KEYS.get(slot)
    if step.type == "Sequence" and isinstance(members := value.get(key), list):
        for index, member in enumerate(members):
            yield from _walk(slot, f"{pointer}/{key}/{index}", member)


def _type_of(slot: str, fields: dict[str, Any]) -> str | None:
    if "type" in fields:
        return fields["type"][:100] if isinstance(fields["type"], str) else None
    implied = next((name for name, keys in _UNTAGGED.get(slot, {}).items() if keys <= fields.keys()), None)
    if implied is None and slot == "model" and "vocab" in fields:
        return "Unigram" if memoryview(fields["vocab"])[0] == ord("[") else "WordLevel"
    return implied


def merges_form(model: Step) -> str | None:
    """Return `strings`, `pairs` or `empty`, judged by the first entry."""
    merges = model.get("merges")
    first = _FIRST_ITEM.match(memoryview(merges)) if merges is not None else None
    return {b'"': "strings", b"[": "pairs", b"]": "empty"}.get(bytes(first[1])) if first else None


def describe(step: Step) -> Component:
    left_out = ("type", "vocab", "merges", SEQUENCE_KEYS.get(step.slot))
    options = {name[:100]: _bounded(value) for name, value in step.fields.items() if name not in left_out}
    options = dict(sorted(options.items())[:50])
    if step.slot == "model" and (form := merges_form(step)):
        options["merges"] = form
    if step.type and "type" not in step.fields:
        options["untyped"] = True
    encoded = msgspec.json.encode(options, order="sorted").decode()
    return Component(slot=step.slot, type=step.type, pointer=step.pointer, options=encoded)


def _bounded(value: object) -> object:
    """A character map alone is 300 kB."""
    size = len(value) if isinstance(value, str) else len(msgspec.json.encode(value))
    return value if size <= _MAX_OPTION else f"({size} characters)"
