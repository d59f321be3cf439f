"""A JSON file, parsed once and as strictly as Rust parses it, with as much recovered as can be."""

import codecs
import contextlib
import json
import re
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec

from tokscan._analysis.spans import Span, Spans, split
from tokscan._analysis.syntax import MAX_DEPTH, Flaw, find_flaws

UNPARSABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_SMALL = 2**20
_HEAD = 2**14
_MAX_OBJECTS = 1_000_000
_MAX_SALVAGED = 100
_BULK = ("vocab", "merges")
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_BOMS = re.compile(rb"(?:\xef\xbb\xbf)+")


class Document:
    """Never raises, whatever the bytes."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.flaws: list[Flaw] = []
        """Why Rust's reader refuses the bytes."""
        self.root: dict[str, Any] = {}
        """The top-level object, as far as it can be read. A model's vocabulary and merges stay `Raw`."""
        self.complete = True
        """Whether `root` is the whole file, perhaps with stand-ins for its flaws."""
        if _mostly_brackets(data):
            self.flaws, self.complete = [f for f in find_flaws(data[:_HEAD]) if f.kind != "cut_off"], False
            return
        try:
            _check_utf8(data)
            self.root = _parse(data)
        except UNPARSABLE:
            self._recover()

    @cached_property
    def spans(self) -> Spans:
        return Spans(self.data)

    def get(self, pointer: str) -> Any:
        """Return the value in `root`, or None where there is none."""
        value: Any = self.root
        for key in split(pointer):
            if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
                value = value[int(key)]
            elif isinstance(value, dict):
                value = value.get(key)
            else:
                return None
        return value

    def position(self, pointer: str) -> tuple[int, int]:
        """Return the line and column of the value, or of its nearest parent if it is missing."""
        keys = split(pointer)
        # Looking for a key that is known to be missing would mean reading the whole vocabulary.
        parent = self.get(pointer.rpartition("/")[0])
        if keys and self.complete and isinstance(parent, dict) and keys[-1] not in parent:
            keys.pop()
        return self.position_at(self.spans.start_of(keys) if pointer else 0)

    def member_at(self, line: int, column: int) -> str | None:
        """Return the top-level key in or after whose value a position lies, with the column in bytes."""
        lines = re.compile(rb"(?:[^\n]*+\n){%d}+" % min(max(line - 1, 0), len(self.data))).match(self.data)
        offset = (lines.end() if lines else len(self.data)) + column
        found, last = None, next(reversed(self.root), None) if self.complete else None
        for index, (name, key_start, _) in enumerate(self.spans.openings(self.spans.start_of([]))):
            if index == _MAX_SALVAGED:
                return None
            if key_start >= offset:
                break
            if (found := name) == last:
                break
        return found

    def position_at(self, offset: int) -> tuple[int, int]:
        """Both count from 1, and the column counts characters, as editors do."""
        line_start = self.data.rfind(b"\n", 0, offset) + 1
        before = self.data[line_start:offset].decode(errors="replace")
        return self.data.count(b"\n", 0, offset) + 1, len(before) + 1

    def _recover(self) -> None:
        if encoding := _wide_encoding(self.data):
            inner = Document(self.data.decode(encoding).removeprefix("\ufeff").encode())
            self.flaws = [Flaw("encoding", 0, len(self.data), encoding, inner.data)]
            self.root, self.complete = inner.root, inner.complete
            return
        if bom := _BOMS.match(self.data):
            self.flaws.append(Flaw("bom", 0, bom.end(), stand_in=b""))
        self.flaws += find_flaws(self.data, bom.end() if bom else 0)
        readable = _with_stand_ins(self.data, self.flaws)
        try:
            _check_utf8(self.data)
        except UnicodeDecodeError as error:
            self.flaws.append(Flaw("utf8", error.start, error.end, f"0x{self.data[error.start]:02X}"))
            readable = readable.decode(errors="replace").encode()
        try:
            self.root = _parse(readable)
        except UNPARSABLE as error:
            # The search for flaws gives up on a very long list of objects, such as added tokens.
            if "truncated" in str(error) and all(flaw.stand_in is not None for flaw in self.flaws):
                self.flaws += [Flaw("cut_off", len(self.data), len(self.data))] if readable.strip() else []
            spans = Spans(readable)
            self.root, self.complete = _salvage(readable, spans, spans.nearest("")), False


def _mostly_brackets(data: bytes) -> bool:
    """No tokenizer is, and millions of empty arrays would take gigabytes to parse."""
    if len(data) <= _SMALL:
        return False
    objects = data.count(b"{")
    return objects > _MAX_OBJECTS or (objects + data.count(b"[")) * 8 > len(data)


def _check_utf8(data: bytes) -> None:
    """Let a character that the end of the file cuts in two pass: that is the cut's fault."""
    if not data.isascii():
        codecs.utf_8_decode(data, "strict", False)


def _parse(data: bytes) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for key, raw in _MEMBERS.decode(data).items():
        if key == "model" and memoryview(raw)[0] == ord("{"):
            members = _MEMBERS.decode(raw).items()
            root[key] = {name: each if name in _BULK else msgspec.json.decode(each) for name, each in members}
        else:
            root[key] = msgspec.json.decode(raw)
    if _too_deep(root):
        raise RecursionError
    return root


def _too_deep(root: dict[str, Any]) -> bool:
    level: list[Any] = [root]
    for _ in range(MAX_DEPTH):
        values = (value for each in level for value in (each.values() if type(each) is dict else each))
        if not (level := [value for value in values if type(value) in (dict, list)]):
            return False
    return True


def _wide_encoding(data: bytes) -> str | None:
    encoding = json.detect_encoding(data[:4])
    with contextlib.suppress(UnicodeDecodeError):
        if not encoding.startswith("utf-8") and data.decode(encoding).lstrip("\ufeff \t\r\n")[:1] == "{":
            return encoding
    return None


def _with_stand_ins(data: bytes, flaws: list[Flaw]) -> bytes:
    parts, at = [], 0
    for flaw in flaws:
        if flaw.stand_in is not None:
            parts += [data[at : flaw.start], flaw.stand_in]
            at = flaw.end
    return b"".join([*parts, data[at:]])


def _salvage(data: bytes, spans: Spans, span: Span, *, top: bool = True) -> dict[str, Any]:
    """Return the members of a damaged object that are whole."""
    found: dict[str, Any] = {}
    if data.startswith(b"{", span.start):
        for key, child in islice(spans.members(span), _MAX_SALVAGED):
            key = key.encode(errors="replace").decode()
            if top and key == "model":
                found[key] = _salvage(data, spans, child, top=False)
                continue
            with contextlib.suppress(*UNPARSABLE):
                kind = msgspec.Raw if not top and key in _BULK else Any
                value = msgspec.json.decode(data[child.start : child.end], type=kind)
                if not _too_deep({key: value}):
                    found[key] = value
    return found
