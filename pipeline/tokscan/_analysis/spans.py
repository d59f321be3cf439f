"""Finds where a JSON Pointer leads in a file's own bytes, even if they are cut off or hold NaN."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_FILLER = rb'[^"\[\]{}]*+'
_FLAT = rb"%s(?:%s%s)*+" % (_FILLER, _STRING, _FILLER)
# Swallows whole containers of scalars, so that skipping a vocabulary takes one match, not one a token.
_TO_BRACKET = re.compile(rb"%s(?:[\[{]%s[\]}]%s)*+" % (_FLAT, _FLAT, _FLAT), re.DOTALL)
_SIMPLE = re.compile(rb'%s|\[%s\]|[^\s,:"\[\]{}]++' % (_STRING, _FLAT), re.DOTALL)
_KEY = re.compile(rb"(%s)\s*:\s*" % _STRING, re.DOTALL)
_GAP = re.compile(rb"[\s,]*")
_LEAD = re.compile(rb"(?:\xef\xbb\xbf)*\s*")
# No reader goes this deep, and following a file of nothing but brackets would take minutes.
_HOPELESS_DEPTH = 10_000
# More than any real vocabulary or list of merges has. Beyond it, a place is given as its container.
_MAX_WALK = 1_000_000


class Span(NamedTuple):
    start: int
    end: int
    key_start: int
    """Where the member's key begins; the same as `start` for an item of an array."""


def join(*keys: str | int) -> str:
    """Return the pointer to these keys. Append it to a parent's pointer to go deeper."""
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in keys)


def split(pointer: str) -> list[str]:
    return [key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]


class Spans:
    """Reads a container only when a pointer goes through it, and then only once."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._children: dict[int, dict[str, Span]] = {}
        self._walks: dict[int, tuple[dict[str, int], Iterator[tuple[str, int, int]]]] = {}
        self._last = -1, -1
        start = self._skip(_LEAD, 0)
        self._root = Span(start, len(data), start)

    def find(self, pointer: str) -> Span | None:
        """Of two members with one key, return the later, which is the one that readers keep."""
        if not pointer:
            return self._root._replace(end=self._end_of(self._root.start))
        span, exact = self._follow(pointer)
        return span if exact else None

    def nearest(self, pointer: str) -> Span:
        """Return the value, or where it is missing, the deepest parent that exists."""
        return self._follow(pointer)[0]

    def children(self, span: Span) -> dict[str, Span]:
        """Return an object's members by key, or an array's items by index, in the file's order."""
        if span.start not in self._children:
            self._children[span.start] = dict(self.members(span))
        return self._children[span.start]

    def members(self, span: Span) -> Iterator[tuple[str, Span]]:
        """Like `children`, but lazy, and with every member of a repeated key."""
        return ((name, Span(start, self._end_of(start), at)) for name, at, start in self.openings(span.start))

    def openings(self, container: int) -> Iterator[tuple[str, int, int]]:
        """Yield each member's name and the starts of its key and value, before skipping that value."""
        data, opener = self._data, self._data[container : container + 1]
        if opener not in (b"{", b"["):
            return
        at, index = self._skip(_GAP, container + 1), 0
        while at < len(data) and data[at] not in b"]}":
            name, start = str(index), at
            if opener == b"{":
                if not (key := _KEY.match(data, at)):
                    return
                name, start = _key_text(key[1]), key.end()
            yield name, at, start
            at, index = self._skip(_GAP, self._end_of(start)), index + 1

    def start_of(self, keys: Sequence[str]) -> int:
        """Like `nearest(...).start`, but stops at the first member with each key, and so reads no further."""
        at = self._root.start
        for key in keys:
            if (start := self._first_start(at, key)) is None:
                break
            at = start
        return at

    def pointer_at(self, offset: int, depth: int = 8) -> str:
        """Return the pointer, of at most `depth` keys, to the innermost value around this byte."""
        at, keys = self._root.start, list[str]()
        while len(keys) < depth:
            openings = islice(self.openings(at), _MAX_WALK)
            last = deque(takewhile(lambda opening: opening[1] <= offset, openings), maxlen=1)
            if not last or offset > self._end_of(last[0][2]):
                break
            key, _, at = last[0]
            keys.append(key)
        return join(*keys)

    def _first_start(self, container: int, key: str) -> int | None:
        """Resumes the last walk through the container, so that many findings cost one."""
        seen, rest = self._walks.setdefault(container, ({}, islice(self.openings(container), _MAX_WALK)))
        while key not in seen and (opening := next(rest, None)):
            seen.setdefault(opening[0], opening[2])
        return seen.get(key)

    def _follow(self, pointer: str) -> tuple[Span, bool]:
        span = self._root
        for key in split(pointer):
            if (child := self.children(span).get(key)) is None:
                return span, False
            span = child
        return span, True

    def _end_of(self, start: int) -> int:
        """A value that never ends runs to the end of the file."""
        if start != self._last[0]:
            self._last = start, self._measure(start)
        return self._last[1]

    def _measure(self, start: int) -> int:
        data = self._data
        if simple := _SIMPLE.match(data, start):
            return simple.end()
        at, depth = start, 0
        while at < len(data) and data[at] in b"[]{}":
            depth += 1 if data[at] in b"[{" else -1
            if depth <= 0:
                return at + 1
            if depth > _HOPELESS_DEPTH:
                break
            at = self._skip(_TO_BRACKET, at + 1)
        return len(data)

    def _skip(self, pattern: re.Pattern[bytes], at: int) -> int:
        match = pattern.match(self._data, at)
        return match.end() if match else at


def _key_text(quoted: bytes) -> str:
    text = quoted.decode(errors="replace")
    if "\\" not in text:
        return text[1:-1]
    try:
        return str(json.loads(text, strict=False))
    except ValueError:
        return text[1:-1]
