"""A JSON file, parsed once and as strictly as Rust parses it, with as much recovered as can be."""

import codecs
import contextlib
import json
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec

from tokscan._formats.json.spans import Span, Spans, split
from tokscan._formats.json.syntax import MAX_DEPTH, Flaw, find_flaws

UNPARSABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_SMALL_FILE_BYTES = 2**20
_HEAD_BYTES = 2**14
# Small enough to stay in the processor's cache. A whole file as text takes four times its size.
_CHUNK_BYTES = 2**16
_MAX_OBJECTS = 1_000_000
_MIN_BYTES_PER_CONTAINER = 8
_MAX_SALVAGED = 100
_BULK_KEYS = ("vocab", "merges")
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
            flaws_of_head = find_flaws(data[:_HEAD_BYTES])
            self.flaws = [flaw for flaw in flaws_of_head if flaw.kind != "cut_off"]
            self.complete = False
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

    def offset_of(self, pointer: str) -> int:
        """Return where the value starts, or its nearest parent if it is missing."""
        if not pointer:
            return 0
        keys = split(pointer)
        # Looking for a key that is known to be missing would mean reading the whole vocabulary.
        if keys and self._is_known_missing(pointer):
            keys.pop()
        return self.spans.start_of(keys)

    def member_at(self, line: int, column: int) -> str | None:
        """Return the top-level key in or after whose value a position lies, with the column in bytes."""
        offset = self._start_of_line(line) + column
        last_key = self._last_key()
        root_start = self.spans.start_of([])
        found = None
        for index, opening in enumerate(self.spans.openings(root_start)):
            if index == _MAX_SALVAGED:
                return None
            if opening.key_start >= offset:
                break
            found = opening.name
            # The last member is usually the model, and going on would mean skipping all of it.
            if found == last_key:
                break
        return found

    def position_at(self, offset: int) -> tuple[int, int]:
        """Both count from 1, and the column counts characters, as editors do."""
        line = self.data.count(b"\n", 0, offset) + 1
        line_start = self.data.rfind(b"\n", 0, offset) + 1
        text_before = self.data[line_start:offset].decode(errors="replace")
        return line, len(text_before) + 1

    def _is_known_missing(self, pointer: str) -> bool:
        parent_pointer, _, _ = pointer.rpartition("/")
        parent = self.get(parent_pointer)
        key = split(pointer)[-1]
        return self.complete and isinstance(parent, dict) and key not in parent

    def _start_of_line(self, line: int) -> int:
        """A line that the file does not have starts at its end."""
        lines_left = max(line - 1, 0)
        for start in range(0, len(self.data), _CHUNK_BYTES):
            lines_here = self.data.count(b"\n", start, start + _CHUNK_BYTES)
            if lines_here >= lines_left:
                lines = self.data[start : start + _CHUNK_BYTES].split(b"\n", lines_left)
                return start + sum(len(each) + 1 for each in lines[:lines_left])
            lines_left -= lines_here
        return len(self.data)

    def _last_key(self) -> str | None:
        if not self.complete:
            return None
        return next(reversed(self.root), None)

    def _recover(self) -> None:
        encoding = _wide_encoding(self.data)
        if encoding:
            self._read_as_utf8(encoding)
            return
        readable = self._note_flaws()
        try:
            self.root = _parse(readable)
        except UNPARSABLE as error:
            if self._is_unnoted_cut(readable, error):
                self.flaws.append(Flaw("cut_off", len(self.data), len(self.data)))
            self.root = _salvage(readable)
            self.complete = False

    def _read_as_utf8(self, encoding: str) -> None:
        text = self.data.decode(encoding).removeprefix("\ufeff")
        converted = Document(text.encode())
        self.flaws = [Flaw("encoding", 0, len(self.data), encoding, converted.data)]
        self.root = converted.root
        self.complete = converted.complete

    def _note_flaws(self) -> bytes:
        """Return the bytes with a stand-in for each flaw that has one."""
        start = 0
        bom = _BOMS.match(self.data)
        if bom:
            start = bom.end()
            self.flaws.append(Flaw("bom", 0, start, stand_in=b""))
        self.flaws += find_flaws(self.data, start)
        readable = _with_stand_ins(self.data, self.flaws)
        try:
            codecs.utf_8_decode(self.data, "strict", False)
        except UnicodeDecodeError as error:
            bad_byte = self.data[error.start]
            self.flaws.append(Flaw("utf8", error.start, error.end, f"0x{bad_byte:02X}"))
            return readable.decode(errors="replace").encode()
        return readable

    def _is_unnoted_cut(self, readable: bytes, error: Exception) -> bool:
        """The search for flaws gives up on a very long list of objects, such as added tokens."""
        if "truncated" not in str(error):
            return False
        if any(flaw.stand_in is None for flaw in self.flaws):
            return False
        return bool(readable.strip())


def _mostly_brackets(data: bytes) -> bool:
    """No tokenizer is, and millions of empty arrays would take gigabytes to parse."""
    if len(data) <= _SMALL_FILE_BYTES:
        return False
    objects = data.count(b"{")
    if objects > _MAX_OBJECTS:
        return True
    containers = objects + data.count(b"[")
    return containers * _MIN_BYTES_PER_CONTAINER > len(data)


def _check_utf8(data: bytes) -> None:
    """Let a character that the end of the file cuts in two pass: that is the cut's fault."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    for start in range(0, len(data), _CHUNK_BYTES):
        decoder.decode(data[start : start + _CHUNK_BYTES])


def _parse(data: bytes) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for key, raw in _MEMBERS.decode(data).items():
        if key == "model" and memoryview(raw)[0] == ord("{"):
            root[key] = _parse_model(raw)
        else:
            root[key] = msgspec.json.decode(raw)
    _check_depth(root)
    return root


def _parse_model(raw_model: msgspec.Raw) -> dict[str, Any]:
    model: dict[str, Any] = {}
    for key, raw in _MEMBERS.decode(raw_model).items():
        model[key] = raw if key in _BULK_KEYS else msgspec.json.decode(raw)
    return model


def _check_depth(root: dict[str, Any]) -> None:
    level: list[Any] = [root]
    for _ in range(MAX_DEPTH):
        level = _containers_inside(level)
        if not level:
            return
    raise RecursionError


def _containers_inside(containers: list[Any]) -> list[Any]:
    inner = []
    for container in containers:
        values = container.values() if type(container) is dict else container
        for value in values:
            if type(value) in (dict, list):
                inner.append(value)
    return inner


def _wide_encoding(data: bytes) -> str | None:
    """Return the kind of UTF-16 or UTF-32 in which the bytes start an object, if any."""
    encoding = json.detect_encoding(data[:4])
    if encoding.startswith("utf-8"):
        return None
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        return None
    starts_object = text.lstrip("\ufeff \t\r\n").startswith("{")
    return encoding if starts_object else None


def _with_stand_ins(data: bytes, flaws: list[Flaw]) -> bytes:
    parts = []
    copied_to = 0
    for flaw in flaws:
        if flaw.stand_in is not None:
            parts.append(data[copied_to : flaw.start])
            parts.append(flaw.stand_in)
            copied_to = flaw.end
    parts.append(data[copied_to:])
    return b"".join(parts)


def _salvage(data: bytes) -> dict[str, Any]:
    """Return the members of a damaged file that are whole, and likewise those of its model."""
    spans = Spans(data)
    root: dict[str, Any] = {}
    for key, span in _first_members(data, spans, spans.nearest("")):
        if key == "model":
            root[key] = _salvage_model(data, spans, span)
        else:
            _keep_if_whole(root, key, data[span.start : span.end], Any)
    return root


def _salvage_model(data: bytes, spans: Spans, model_span: Span) -> dict[str, Any]:
    model: dict[str, Any] = {}
    for key, span in _first_members(data, spans, model_span):
        kind = msgspec.Raw if key in _BULK_KEYS else Any
        _keep_if_whole(model, key, data[span.start : span.end], kind)
    return model


def _first_members(data: bytes, spans: Spans, parent: Span) -> Iterator[tuple[str, Span]]:
    if not data.startswith(b"{", parent.start):
        return
    for key, span in islice(spans.members(parent), _MAX_SALVAGED):
        key_without_surrogates = key.encode(errors="replace").decode()
        yield key_without_surrogates, span


def _keep_if_whole(members: dict[str, Any], key: str, text: bytes, kind: Any) -> None:
    with contextlib.suppress(*UNPARSABLE):
        value = msgspec.json.decode(text, type=kind)
        _check_depth({key: value})
        members[key] = value
