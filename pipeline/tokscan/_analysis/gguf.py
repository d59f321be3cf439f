"""Reads the metadata at the front of a GGUF file, forwards only, and never its weights."""

import contextlib
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from tokscan._units import format_size

# Twice and more what the largest vocabularies need: 262,000 tokens with their merges take 16 MB.
MAX_HEADER = 64 * 10**6
MAX_STRINGS = 4_000_000
MAX_ENTRIES = 20_000
"""Keys, and arrays inside arrays."""
MAX_DEPTH = 8
# No writer makes one value this large, so such a length is damage and not a large header.
_IMPOSSIBLE = 10**9
# Small steps cost requests; large ones read into the weights.
_FIRST_STEP, _LARGEST_STEP = 2**20, 2**22

TOKENS = "tokenizer.ggml.tokens"
_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}

ReadRange = Callable[[int, int], bytes]
Problem = Literal["not_gguf", "version", "cut_off", "corrupt", "too_large"]


class HeaderError(Exception):
    def __init__(self, problem: Problem, message: str) -> None:
        super().__init__(message)
        self.problem = problem


@dataclass(frozen=True)
class Array:
    """Only the tokens are kept; of other arrays, the length is enough."""

    length: int
    strings: tuple[bytes, ...] = ()


Value = str | int | float | bool | Array


@dataclass(frozen=True)
class Header:
    metadata: dict[str, Value]
    size: int
    """The bytes from the start of the file to the end of its metadata."""

    @property
    def tokens(self) -> tuple[bytes, ...]:
        value = self.metadata.get(TOKENS)
        return value.strings if isinstance(value, Array) else ()

    def text(self, key: str) -> str | None:
        value = self.metadata.get(key)
        return value[:200] if isinstance(value, str) else None

    def integer(self, key: str) -> int | None:
        value = self.metadata.get(key)
        return value if type(value) is int else None


def read_header(read_range: ReadRange) -> bytes:
    """Return the file up to the end of its metadata, or up to the place where that goes wrong.

    `read_range(start, end)` gives the bytes `[start, end)`, and fewer at the end of the file.
    `parse_header` says of the result what it would say of the whole file.
    """
    reader = _Reader(read_range)
    with contextlib.suppress(HeaderError):
        reader.header()
    return bytes(reader.data[: reader.position])


def parse_header(data: bytes) -> Header:
    """Raise `HeaderError` unless `data` starts with whole, sound metadata."""
    return _Reader(lambda start, end: data[start:end]).header()


def without_tensors(data: bytes, header: Header) -> bytes:
    """Return a complete GGUF file with this metadata and no tensors, which any reader can open."""
    return data[:8] + bytes(8) + data[16 : header.size]


class _Reader:
    def __init__(self, read_range: ReadRange) -> None:
        self.data = bytearray()
        self.position = 0
        self._read_range = read_range
        self._order = "<"
        self._place = "its first bytes"
        self._strings = self._entries = 0

    def header(self) -> Header:
        metadata: dict[str, Value] = {}
        for _ in range(self._preamble()):
            key = self._string()
            if not key or key in metadata:
                raise self._corrupt("a key is repeated" if key else "a key is empty")
            self._place = f"the value of {key[:80]}"
            metadata[key] = self._value(self._number("I"), key == TOKENS, 0)
            self._place = f"the key after {key[:80]}"
        return Header(metadata, self.position)

    def _preamble(self) -> int:
        """Return the number of keys."""
        with contextlib.suppress(HeaderError):
            self._advance(24)
        if not self.data or not b"GGUF".startswith(self.data[:4]):
            self.position = 200
            raise HeaderError("not_gguf", _what_else(bytes(self.data[:200])))
        self.position = 4
        version = self._number("I")
        if version in (2 << 24, 3 << 24):
            self._order = ">"
        elif version not in (2, 3):
            raise HeaderError("version", f"The file is in GGUF version {version}; readers know 2 and 3.")
        self._advance(8)
        keys = self._length(13)
        self._count(entries=keys)
        self._place = "the first key"
        return keys

    def _value(self, kind: int, keep: bool, depth: int) -> Value:
        if kind in _NUMBERS:
            return self._number(_NUMBERS[kind])
        if kind == _STRING:
            return self._string()
        if kind != _ARRAY:
            raise self._corrupt(f"{kind} is not a type of value")
        kind = self._number("I")
        if kind in _NUMBERS:
            width = struct.calcsize(self._order + _NUMBERS[kind])
            length = self._length(width)
            self._advance(length * width)
            return Array(length)
        if kind not in (_STRING, _ARRAY):
            raise self._corrupt(f"{kind} is not a type of value")
        length = self._length(8)
        if kind == _STRING:
            return Array(length, self._string_array(length, keep))
        if depth == MAX_DEPTH:
            raise HeaderError("too_large", f"The metadata nests arrays more than {MAX_DEPTH} deep.")
        self._count(entries=length)
        for _ in range(length):
            self._value(_ARRAY, False, depth + 1)
        return Array(length)

    def _string_array(self, length: int, keep: bool) -> tuple[bytes, ...]:
        """Nearly all of a header is here, so strings that have arrived are taken without a call."""
        self._count(strings=length)
        unpack, data, kept = struct.Struct(self._order + "Q").unpack_from, self.data, []
        for _ in range(length):
            start = self.position + 8
            if start <= len(data) and (end := start + unpack(data, start - 8)[0]) <= len(data):
                self.position = end
            else:
                self._advance(self._length(1))
            if keep:
                kept.append(bytes(data[start : self.position]))
        return tuple(kept)

    def _string(self) -> str:
        start = self._advance(self._length(1))
        return self.data[start : self.position].decode(errors="replace")

    def _length(self, width: int) -> int:
        """Read a count of things that take at least `width` bytes each."""
        length = self._number("Q")
        if length * width > _IMPOSSIBLE:
            raise self._corrupt(f"it claims a length of {length:,}")
        return length

    def _number(self, code: str) -> int:
        start = self._advance(struct.calcsize(self._order + code))
        number: int = struct.unpack_from(self._order + code, self.data, start)[0]
        return number

    def _advance(self, size: int) -> int:
        """Fetch and pass `size` bytes, and return where they start."""
        start, end = self.position, self.position + size
        if end > MAX_HEADER:
            raise HeaderError("too_large", f"The metadata claims more than {format_size(MAX_HEADER)}.")
        self.position = end
        if end > (held := len(self.data)):
            step = min(max(held, _FIRST_STEP), _LARGEST_STEP)
            self.data += self._read_range(held, min(max(end, held + step), MAX_HEADER))
        if end > len(self.data):
            raise HeaderError("cut_off", f"The file ends at byte {len(self.data):,}, within {self._place}.")
        return start

    def _count(self, strings: int = 0, entries: int = 0) -> None:
        self._strings += strings
        self._entries += entries
        if self._strings > MAX_STRINGS:
            raise HeaderError("too_large", f"The metadata claims more than {MAX_STRINGS:,} strings.")
        if self._entries > MAX_ENTRIES:
            raise HeaderError("too_large", f"The metadata claims more than {MAX_ENTRIES:,} entries.")

    def _corrupt(self, what: str) -> HeaderError:
        return HeaderError("corrupt", f"The metadata is damaged in {self._place}: {what}.")


def _what_else(start: bytes) -> str:
    if not start:
        return "The file is empty."
    if start.startswith(b"version https://git-lfs"):
        return "The file is a Git LFS pointer, not the model that it points to."
    if start[:4] in (b"lmgg", b"fmgg", b"tjgg"):
        return "The file is in a GGML format that came before GGUF."
    return "The file does not start with the bytes GGUF."
