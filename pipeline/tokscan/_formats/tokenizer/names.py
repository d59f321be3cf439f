"""The names that a query can ask for, and trust an empty answer: the store would have every use of them."""

from collections.abc import Iterator

from tokscan._formats.tokenizer.components import SEQUENCE_KEYS, SLOTS
from tokscan._formats.tokenizer.schema import SETTINGS, TYPES

# The schema leaves these out, as no rule checks them. `untyped` is tokscan's own.
_UNCHECKED_OPTIONS = ("strip_accents", "precompiled_charsmap", "length", "untyped")
_NOT_KEPT = ("vocab", *SEQUENCE_KEYS.values())


def _options_in_the_schema() -> Iterator[str]:
    for types in (SETTINGS, *TYPES.values()):
        for fields in types.values():
            yield from fields


KNOWN_SLOTS = (*SLOTS, "added_tokens")
KNOWN_TYPES = (*sorted({name for types in TYPES.values() for name in types}), "AddedToken")
KNOWN_OPTIONS = tuple(sorted({*_options_in_the_schema(), *_UNCHECKED_OPTIONS}.difference(_NOT_KEPT)))
