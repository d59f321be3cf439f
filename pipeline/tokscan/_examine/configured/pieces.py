"""Makes visible, through ids alone, which pieces a reader's normalizer and pre-tokenizer hand to the model.

The model is swapped for one that has a token for each character, and another for each at the end of a piece.
"""

import string
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, Literal, NamedTuple

import msgspec

from tokscan._formats.tokenizer.bytelevel import CHARACTERS
from tokscan._formats.tokenizer.components import SEQUENCE_KEYS, Step
from tokscan._formats.tokenizer.file import AddedToken

STEP_SLOTS = ("normalizer", "pre_tokenizer")

_END = "</w>"
_UNKNOWN = "<unknown>"
_FORMS: tuple[Literal["NFC", "NFD", "NFKC", "NFKD"], ...] = ("NFC", "NFD", "NFKC", "NFKD")
_TEXT_OPTIONS = ("content", "prepend", "replacement", "str_rep")


class TextPiece(NamedTuple):
    text: str
    is_added: bool = False
    """Whether it was found as an added token, and so never reached the model."""


Pieces = tuple[TextPiece, ...]


def bare_file(model: object, added_tokens: object = ()) -> dict[str, Any]:
    """tokenizers.js needs every key, even without a value."""
    empty = dict.fromkeys(("truncation", "padding", *STEP_SLOTS, "post_processor", "decoder"))
    return {"version": "1.0", **empty, "added_tokens": added_tokens, "model": model}


class SeeThroughModel:
    def __init__(self, texts: Iterable[str], steps: Sequence[Step], added: Sequence[AddedToken]) -> None:
        characters = sorted(_alphabet(texts, steps))
        self._tokens = [_UNKNOWN, *characters, *(character + _END for character in characters)]
        self._ids = {token: number for number, token in enumerate(self._tokens)}
        self._added: dict[int, dict[str, Any]] = {}
        """By id. One that is a single character has that character's."""
        free = count(len(self._tokens))
        for token in {token.content: token for token in added if token.content}.values():
            number = self._ids[token.content] if token.content in self._ids else next(free)
            self._added[number] = {**token.fields, "id": number}

    def file_with(self, steps: Sequence[Step], *, added_tokens: bool = False) -> bytes:
        model = {
            "type": "BPE",
            "unk_token": _UNKNOWN,
            "end_of_word_suffix": _END,
            "vocab": self._ids,
            "merges": [],
        }
        root = bare_file(model, list(self._added.values()) if added_tokens else [])
        for slot in STEP_SLOTS:
            members = [step.fields for step in steps if step.slot == slot]
            if members:
                root[slot] = {"type": "Sequence", SEQUENCE_KEYS[slot]: members}
        return msgspec.json.encode(root)

    def pieces(self, ids: Sequence[int | None] | None) -> Pieces | None:
        """Return None where they cannot be told, as for a text that came to hold an unforeseen character."""
        if ids is None:
            return None
        pieces = []
        begun = ""
        for number in ids:
            if number is not None and number in self._added and not begun:
                pieces.append(TextPiece(self._added[number]["content"], is_added=True))
                continue
            if not number or number >= len(self._tokens):
                return None
            begun += self._tokens[number]
            if self._tokens[number].endswith(_END):
                pieces.append(TextPiece(begun.removesuffix(_END)))
                begun = ""
        # 1.0.0 does not mark the ends of byte-level pieces.
        return None if begun else tuple(pieces)


def _alphabet(texts: Iterable[str], steps: Sequence[Step]) -> set[str]:
    options = [step.get(name) for step in steps for name in _TEXT_OPTIONS]
    source = "".join([*texts, *(value for value in options if isinstance(value, str))])
    source += "".join(set(source)).lower() + source.lower() + "σς"
    characters = {*source, *string.printable, *CHARACTERS.values()}
    for form in _FORMS:
        normalized = unicodedata.normalize(form, source)
        characters.update(normalized, normalized.lower())
    return characters
