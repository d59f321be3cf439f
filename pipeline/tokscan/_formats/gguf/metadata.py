"""The metadata of a GGUF file, once it is read."""

from dataclasses import dataclass, field

from tokscan._formats.gguf.keys import MERGES, TOKEN_TYPES, TOKENS

_MAX_TEXT = 200


@dataclass(frozen=True)
class Array:
    """The tokens, their types and the merges are kept; of other arrays, the length is enough."""

    length: int
    strings: tuple[bytes, ...] = ()
    numbers: tuple[int, ...] = ()


Value = str | int | float | bool | Array


@dataclass(frozen=True)
class Header:
    metadata: dict[str, Value]
    size: int
    """The bytes from the start of the file to the end of its metadata."""
    spans: dict[str, slice] = field(default_factory=dict)
    """Where each key's value lies in the file."""

    @property
    def tokens(self) -> tuple[bytes, ...]:
        return self._array(TOKENS).strings

    @property
    def merges(self) -> tuple[bytes, ...]:
        """Each is two tokens with a space between them."""
        return self._array(MERGES).strings

    @property
    def token_types(self) -> tuple[int, ...]:
        """As the file lists them, which may not be one for each token."""
        return self._array(TOKEN_TYPES).numbers

    def text(self, key: str) -> str | None:
        value = self.metadata.get(key)
        return value[:_MAX_TEXT] if isinstance(value, str) else None

    def integer(self, key: str) -> int | None:
        value = self.metadata.get(key)
        return value if type(value) is int else None

    def flag(self, key: str) -> bool | None:
        value = self.metadata.get(key)
        return value if isinstance(value, bool) else None

    def _array(self, key: str) -> Array:
        value = self.metadata.get(key)
        return value if isinstance(value, Array) else Array(0)
