"""The libraries that read tokenizers. To add one, write a `Reader` and list it in `READERS`."""

from collections.abc import Iterable
from typing import TypeVar

from tokscan._errors import InputError
from tokscan._model.records import Result
from tokscan._model.runtime import Runtime
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.reader import Reader
from tokscan._readers.tokenizers import TOKENIZERS
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._readers.transformers import TRANSFORMERS

READERS: tuple[Reader, ...] = (TOKENIZERS, TRANSFORMERS, TOKENIZERS_JS, LLAMA_CPP)
REFERENCE = TOKENIZERS
"""Verdicts are about this one, and other readers of the same file are compared with it."""

Versioned = TypeVar("Versioned", Runtime, Result)


def reader_named(name: str) -> Reader:
    for reader in READERS:
        if reader.name == name:
            return reader
    names = ", ".join(reader.name for reader in READERS)
    raise InputError(f"There is no reader {name!r}. Name one of {names}.")


def split_reader(text: str) -> tuple[Reader | None, str]:
    """Take `NAME@` off the front of a version. A name alone means its latest release."""
    name, at, version = text.strip().partition("@")
    for reader in READERS:
        if reader.name == name:
            return reader, version if at else "latest"
    return None, text.strip()


def oldest_first(items: Iterable[Versioned]) -> list[Versioned]:
    """Order them reader by reader, with each reader's unreleased builds last."""

    def position(item: Versioned) -> tuple[object, ...]:
        reader = reader_named(item.library)
        variant = item.variant if isinstance(item, Result) else ""
        return READERS.index(reader), not item.published, reader.sort_key(item.release), item.version, variant

    return sorted(items, key=position)
