"""The tokenizer classes of transformers, as measured in 4.57.6 and 5.27.1 by tests/layer/class_table.py."""

import re
from difflib import get_close_matches
from functools import cache
from pathlib import Path

import msgspec

GENERIC = "PreTrainedTokenizerFast"
# What v5 calls the same thing, and what v4 turns into it.
_GENERIC_NAMES = (GENERIC, "TokenizersBackend", "PreTrainedTokenizer")


class TokenizerClass(msgspec.Struct, frozen=True):
    """One class, under its name without `Fast`."""

    slow: bool = False
    """Whether v4 has it under that name."""
    fast: bool = False
    """Whether v4 has it with `Fast` at the end."""
    family: str | None = None
    """The kind of tokenizer that v5 builds for it, whatever `tokenizer.json` says."""
    sentencepiece: str | None = None
    """The file behind `sp_model` in its slow form."""
    files: tuple[str, ...] = ()

    @property
    def in_v4(self) -> bool:
        return self.slow or self.fast


class _Table(msgspec.Struct):
    classes: dict[str, TokenizerClass]
    model_types: dict[str, str]


@cache
def _table() -> _Table:
    return msgspec.json.decode(Path(__file__).with_suffix(".json").read_bytes(), type=_Table)


def find_class(name: str | None) -> TokenizerClass | None:
    return _table().classes.get((name or "").removesuffix("Fast"))


def class_of_model(model_type: str | None) -> str | None:
    """The class that `AutoTokenizer` takes when no file names one."""
    name = _table().model_types.get(model_type or "")
    return GENERIC if name == "PreTrainedTokenizer" else name


def is_generic(name: str | None) -> bool:
    """A generic class brings no roles, limit or steps of its own."""
    return name in _GENERIC_NAMES


def right_spelling(name: str) -> str | None:
    """The known class that differs from an unknown `name` only in case, punctuation or a needless `Fast`.

    Nothing looser is safe: new classes are named like old ones, as Qwen3Tokenizer would be.
    """
    if known := find_class(name):
        return name.removesuffix("Fast") if name.endswith("Fast") and known.slow and not known.fast else None
    for base, known in _table().classes.items():
        for candidate in (base, base + "Fast") if known.fast else (base,):
            if _letters(candidate) == _letters(name):
                return candidate
    return None


def nearest_class(name: str) -> str | None:
    """A guess, good enough for a hint."""
    return next(iter(get_close_matches(name[:100].removesuffix("Fast"), _table().classes, 1, 0.9)), None)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()).replace("tokeniser", "tokenizer")
