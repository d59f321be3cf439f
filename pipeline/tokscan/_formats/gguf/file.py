"""The subject of the rules about a GGUF file."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType

from tokscan._formats.gguf.header import HeaderError, parse_header
from tokscan._formats.gguf.keys import (
    ARCHITECTURE,
    BPE_MODELS,
    CHAT_TEMPLATE,
    PRE_TOKENIZER,
    ROLE_KEYS,
    SENTENCEPIECE,
    SPECIAL_KEYS,
    TOKENIZER_MODEL,
    TokenType,
)
from tokscan._formats.gguf.metadata import Header
from tokscan._formats.json.document import Document

_MAX_SQL_INTEGER = 2**63 - 1

_VERSION_START = 4


class GgufFile:
    """Any bytes at all. If they cannot be read, `error` says why and `header` is empty."""

    main_place: tuple[str | None, str] = (None, "")
    documents: Mapping[str | None, Document] = MappingProxyType({})
    random_outputs: frozenset[str] = frozenset()

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.error: HeaderError | None = None
        try:
            self.header = parse_header(data)
        except HeaderError as error:
            self.header = Header({}, 0)
            self.error = error
        self.declared_ids: dict[str, int] = {}
        self.special_ids: dict[str, int] = {}
        """Those of the declared ids that name a token."""
        for role, key in SPECIAL_KEYS.items():
            number = self.header.integer(key)
            if number is None:
                continue
            self.declared_ids[role] = number
            if 0 <= number < len(self.header.tokens):
                self.special_ids[role] = number
        self.role_ids = {role: number for role, number in self.special_ids.items() if role in ROLE_KEYS}

    @property
    def byte_order(self) -> str:
        """As in `struct`. The version is small, so only a little-endian file's fills its first byte."""
        return "<" if self.data[_VERSION_START] else ">"

    @property
    def model(self) -> str | None:
        return self.header.text(TOKENIZER_MODEL)

    @property
    def joins_pieces(self) -> bool:
        """Whether a text gets an ordinary token only by way of its parts. Other models look it up."""
        return self.model == SENTENCEPIECE or self.model in BPE_MODELS

    def token(self, number: int) -> str:
        return self.header.tokens[number].decode(errors="replace")

    def token_type(self, number: int) -> int:
        """A token is an ordinary one unless the file says otherwise."""
        types = self.header.token_types
        return types[number] if number < len(types) else TokenType.NORMAL

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each token. Of two that are the same, the last counts."""
        return {token.decode(errors="replace"): number for number, token in enumerate(self.header.tokens)}

    @cached_property
    def templates(self) -> dict[str, str]:
        """The source of each chat template, by its key."""
        found = {}
        for key, value in self.header.metadata.items():
            if isinstance(value, str) and f"{key}.".startswith(f"{CHAT_TEMPLATE}."):
                found[key] = value
        return found

    def details(self) -> dict[str, str | int | None]:
        ids = {role: min(number, _MAX_SQL_INTEGER) for role, number in self.declared_ids.items()}
        return {
            "architecture": self.header.text(ARCHITECTURE),
            "tokenizer_model": self.model,
            "pre_tokenizer": self.header.text(PRE_TOKENIZER),
            **{f"{role}_id": ids.get(role) for role in ROLE_KEYS},
            "vocabulary_size": len(self.header.tokens) or None,
            "has_template": bool(self.templates),
        }
