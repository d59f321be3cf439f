"""Reads the metadata at the front of a GGUF file, forwards only, and never its weights."""

import contextlib
import struct
from collections.abc import Callable, Collection
from typing import Literal

from tokscan._formats.gguf.keys import MERGES, SHARD_COUNT, TOKEN_TYPES, TOKENS
from tokscan._formats.gguf.metadata import Array, Header, Value
from tokscan._quantities import format_size

# Twice and more what the largest vocabularies need: 262,000 tokens with their merges take 16 MB.
MAX_HEADER = 64 * 10**6
MAX_STRINGS = 4_000_000
MAX_ENTRIES = 20_000
"""Keys, and arrays inside arrays."""
MAX_DEPTH = 8
# No writer makes one value this large, so such a length is damage and not a large header.
_IMPOSSIBLE = 10**9
# Small steps cost requests; large ones read into the weights.
_FIRST_STEP = 2**20
_LARGEST_STEP = 2**22
_MAX_QUOTED_KEY = 80
# How much is kept of a file that is not GGUF, to tell what it is.
_FOREIGN_BYTES = 200

_KEPT_ARRAYS = (TOKENS, MERGES, TOKEN_TYPES)

# A file starts with the magic, a version of 4 bytes, a count of tensors and a count of keys.
_MAGIC = b"GGUF"
_COUNT_SIZE = 8
_TENSOR_COUNT_START = 8
_KEY_COUNT_START = 16
_PREAMBLE_SIZE = 24
_VERSIONS = (2, 3)
# Nothing else marks a big-endian file.
_BYTE_SWAPPED_VERSIONS = (2 << 24, 3 << 24)
# The length of a key, the type of a value, and one byte of it.
_SMALLEST_ENTRY = 13
_GGML_MAGICS = (b"lmgg", b"fmgg", b"tjgg")

# The types of value. Each type of number has its code for `struct`.
_STRING = 8
_ARRAY = 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_UINT32 = "I"
_UINT64 = "Q"

ReadRange = Callable[[int, int], bytes]
Problem = Literal["not_gguf", "version", "cut_off", "corrupt", "too_large"]


class HeaderError(Exception):
    def __init__(self, problem: Problem, message: str) -> None:
        super().__init__(message)
        self.problem = problem


def read_header(read_range: ReadRange) -> bytes:
    """Return the file up to the end of its metadata, or up to the place where that goes wrong.

    `read_range(start, end)` gives the bytes `[start, end)`, and fewer at the end of the file.
    `parse_header` says of the result what it would say of the whole file.
    """
    reader = _HeaderReader(read_range)
    with contextlib.suppress(HeaderError):
        reader.read_metadata()
    return bytes(reader.data[: reader.position])


def parse_header(data: bytes) -> Header:
    """Raise `HeaderError` unless `data` starts with whole, sound metadata."""

    def read_range(start: int, end: int) -> bytes:
        return data[start:end]

    return _HeaderReader(read_range, _KEPT_ARRAYS).read_metadata()


def without_tensors(data: bytes, header: Header) -> bytes:
    """Return a complete GGUF file with this metadata and no tensors, which any reader can open."""
    front = bytearray(data[: max(header.size, _KEY_COUNT_START)])
    front[_TENSOR_COUNT_START:_KEY_COUNT_START] = bytes(_COUNT_SIZE)
    # llama.cpp would look for the other shards of a split model.
    if header.integer(SHARD_COUNT):
        count = header.spans[SHARD_COUNT]
        front[count] = bytes(count.stop - count.start)
    return bytes(front)


class _HeaderReader:
    def __init__(self, read_range: ReadRange, kept_arrays: Collection[str] = ()) -> None:
        self.data = bytearray()
        self.position = 0
        self._read_range = read_range
        self._kept_arrays = kept_arrays
        self._byte_order = "<"
        self._place = "its first bytes"
        self._strings = 0
        self._entries = 0

    def read_metadata(self) -> Header:
        self._read_magic()
        self._read_version()
        self._advance(_COUNT_SIZE)  # past the count of tensors
        key_count = self._read_length(_SMALLEST_ENTRY)
        self._count_entries(key_count)
        self._place = "the first key"
        metadata: dict[str, Value] = {}
        spans = {}
        for _ in range(key_count):
            key = self._read_string()
            if not key:
                raise self._corrupt("a key is empty")
            if key in metadata:
                raise self._corrupt("a key is repeated")
            self._place = f"the value of {key[:_MAX_QUOTED_KEY]}"
            kind = self._read_kind()
            start = self.position
            metadata[key] = self._read_value(kind, keep=key in self._kept_arrays)
            spans[key] = slice(start, self.position)
            self._place = f"the key after {key[:_MAX_QUOTED_KEY]}"
        return Header(metadata, self.position, spans)

    def _read_magic(self) -> None:
        """A file that ends inside the magic passes here, and is then found to be cut off."""
        with contextlib.suppress(HeaderError):
            self._advance(_PREAMBLE_SIZE)
        magic = self.data[: len(_MAGIC)]
        if not magic or not _MAGIC.startswith(magic):
            self.position = _FOREIGN_BYTES
            raise HeaderError("not_gguf", _what_else(bytes(self.data[:_FOREIGN_BYTES])))
        self.position = len(_MAGIC)

    def _read_version(self) -> None:
        version = self._read_number(_UINT32)
        if version in _BYTE_SWAPPED_VERSIONS:
            self._byte_order = ">"
        elif version not in _VERSIONS:
            raise HeaderError("version", f"The file is in GGUF version {version}; readers know 2 and 3.")

    def _read_value(self, kind: int, *, keep: bool) -> Value:
        if kind == _STRING:
            return self._read_string()
        if kind == _ARRAY:
            return self._read_array(keep=keep, depth=0)
        return self._read_number(_NUMBERS[kind])

    def _read_kind(self) -> int:
        kind = self._read_number(_UINT32)
        if kind not in _NUMBERS and kind not in (_STRING, _ARRAY):
            raise self._corrupt(f"{kind} is not a type of value")
        return kind

    def _read_array(self, *, keep: bool, depth: int) -> Array:
        item_kind = self._read_kind()
        if item_kind == _STRING:
            return self._read_strings(keep=keep)
        if item_kind == _ARRAY:
            return self._skip_arrays(depth)
        return self._read_numbers(_NUMBERS[item_kind], keep=keep)

    def _read_numbers(self, code: str, *, keep: bool) -> Array:
        width = struct.calcsize(self._byte_order + code)
        length = self._read_length(width)
        start = self._advance(length * width)
        if not keep or length > MAX_STRINGS:
            return Array(length)
        return Array(
            length, numbers=struct.unpack_from(f"{self._byte_order}{length}{code}", self.data, start)
        )

    def _skip_arrays(self, depth: int) -> Array:
        length = self._read_length(_COUNT_SIZE)
        if depth == MAX_DEPTH:
            raise HeaderError("too_large", f"The metadata nests arrays more than {MAX_DEPTH} deep.")
        self._count_entries(length)
        for _ in range(length):
            self._read_array(keep=False, depth=depth + 1)
        return Array(length)

    def _read_strings(self, *, keep: bool) -> Array:
        """Nearly all of a header is here, so strings that have arrived are taken without a call."""
        length = self._read_length(_COUNT_SIZE)
        self._count_strings(length)
        unpack_size = struct.Struct(self._byte_order + _UINT64).unpack_from
        data = self.data
        kept = []
        for _ in range(length):
            start = self.position + _COUNT_SIZE
            end = start
            if start <= len(data):
                end += unpack_size(data, self.position)[0]
            if end <= len(data):
                self.position = end
            else:
                self._advance(self._read_length(1))
            if keep:
                kept.append(bytes(data[start : self.position]))
        return Array(length, tuple(kept))

    def _read_string(self) -> str:
        size = self._read_length(1)
        start = self._advance(size)
        return self.data[start : self.position].decode(errors="replace")

    def _read_length(self, width: int) -> int:
        """Read a count of things that take at least `width` bytes each."""
        length = self._read_number(_UINT64)
        if length * width > _IMPOSSIBLE:
            raise self._corrupt(f"it claims a length of {length:,}")
        return length

    def _read_number(self, code: str) -> int:
        layout = self._byte_order + code
        start = self._advance(struct.calcsize(layout))
        number: int = struct.unpack_from(layout, self.data, start)[0]
        return number

    def _advance(self, size: int) -> int:
        """Fetch and pass `size` bytes, and return where they start."""
        start = self.position
        end = start + size
        if end > MAX_HEADER:
            raise HeaderError("too_large", f"The metadata claims more than {format_size(MAX_HEADER)}.")
        self.position = end
        if end > len(self.data):
            self._fetch_past(end)
        if end > len(self.data):
            raise HeaderError("cut_off", f"The file ends at byte {len(self.data):,}, within {self._place}.")
        return start

    def _fetch_past(self, end: int) -> None:
        held = len(self.data)
        step = min(max(held, _FIRST_STEP), _LARGEST_STEP)
        wanted = max(end, held + step)
        self.data += self._read_range(held, min(wanted, MAX_HEADER))

    def _count_strings(self, count: int) -> None:
        self._strings += count
        if self._strings > MAX_STRINGS:
            raise HeaderError("too_large", f"The metadata claims more than {MAX_STRINGS:,} strings.")

    def _count_entries(self, count: int) -> None:
        self._entries += count
        if self._entries > MAX_ENTRIES:
            raise HeaderError("too_large", f"The metadata claims more than {MAX_ENTRIES:,} entries.")

    def _corrupt(self, what: str) -> HeaderError:
        return HeaderError("corrupt", f"The metadata is damaged in {self._place}: {what}.")


def _what_else(start: bytes) -> str:
    if not start:
        return "The file is empty."
    if start.startswith(b"version https://git-lfs"):
        return "The file is a Git LFS pointer, not the model that it points to."
    if start.startswith(_GGML_MAGICS):
        return "The file is in a GGML format that came before GGUF."
    return "The file does not start with the bytes GGUF."
