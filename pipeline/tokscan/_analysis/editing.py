"""Applies edits to a JSON file's own bytes. Whatever no edit names stays exactly as it was."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tokscan._analysis.repair import Edit, InsertValue, RemoveValue, ReplaceBytes, SetValue
from tokscan._analysis.spans import Span, Spans, split

_ESCAPE = re.compile(
    rb"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}|\\[\"\\/bfnrt]", re.IGNORECASE
)
_ESCAPED_LETTER = re.compile(rb"(?<!\\)\\u(?!00[0-7])")
_LINE_START = re.compile(rb"\r?\n[ \t]*")
_FIRST_MEMBER = re.compile(rb'[^{]*+\{(\s*+)"(?:[^"\\]|\\.)*+"([ \t]*:[ \t]*)')
_ENCODERS = {flag: json.JSONEncoder(ensure_ascii=flag, allow_nan=False).encode for flag in (False, True)}


class EditError(ValueError):
    """The edits do not fit these bytes."""


class _Splice(NamedTuple):
    start: int
    end: int
    data: bytes


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Return the edited bytes. New values are laid out and escaped like their neighbours."""
    parts, at = [], 0
    for start, end, new in sorted(_splices(data, edits), key=lambda splice: splice[:2]):
        if not at <= start <= end <= len(data):
            raise EditError(f"the edit at byte {start} overlaps another, or lies outside the file")
        parts += [data[at:start], new]
        at = end
    return b"".join([*parts, data[at:]])


def _splices(data: bytes, edits: Iterable[Edit]) -> Iterator[_Splice]:
    spans, style = Spans(data), _Style(data)
    containers: dict[str, _Container] = {}
    for edit in edits:
        if isinstance(edit, ReplaceBytes):
            yield _Splice(edit.start, edit.end, edit.data)
            continue
        parent, slash, key = edit.pointer.rpartition("/")
        if not slash:
            raise EditError("the whole file can only be replaced as bytes")
        if parent not in containers:
            span = spans.find(parent)
            if span is None or data[span.start : span.start + 1] not in (b"{", b"["):
                raise EditError(f"there is no object or array at {parent!r}")
            containers[parent] = _Container(data, spans, span, style)
        containers[parent].add(split(slash + key)[0] if "~" in key else key, edit)
    for container in containers.values():
        yield from container.splices()


class _Style:
    """How the file's writer spelled things."""

    def __init__(self, data: bytes) -> None:
        first = _FIRST_MEMBER.match(data)
        lead, self.colon = (first[1].decode(), first[2].decode()) if first else ("", ": ")
        self.comma = ", " if self.colon.endswith(" ") else ","
        self.indent = lead.rpartition("\n")[2] if "\n" in lead else None
        self.newline = "\r\n" if "\r\n" in lead else "\n"
        self.scalar = _ENCODERS[data.isascii() and bool(_ESCAPED_LETTER.search(data))]

    def spell(self, value: object, margin: str | None, escapes: dict[int, str]) -> str:
        """`margin` starts each of the value's further lines. With None, it takes one line."""
        if not isinstance(value, dict | list | tuple):
            if escapes and isinstance(value, str):
                return '"' + "".join(escapes.get(ord(c)) or self.scalar(c)[1:-1] for c in value) + '"'
            return self.scalar(value)
        inner = None if margin is None else margin + (self.indent or "")
        if isinstance(value, dict):
            opener, closer = "{", "}"
            items = [self.scalar(k) + self.colon + self.spell(v, inner, escapes) for k, v in value.items()]
        else:
            opener, closer = "[", "]"
            items = [self.spell(item, inner, escapes) for item in value]
        if inner is None or not items:
            return opener + self.comma.join(items) + closer
        return f"{opener}{inner}{f',{inner}'.join(items)}{margin}{closer}"


class _Container:
    """The edits to the members of one object or array, which share its commas."""

    def __init__(self, data: bytes, spans: Spans, span: Span, style: _Style) -> None:
        self._data, self._spans, self._span, self._style = data, spans, span, style
        self._is_object = data.startswith(b"{", span.start)
        self._children = spans.children(span)
        self._margin = self._find_margin()
        self._replaced: list[_Splice] = []
        self._removed: set[str] = set()
        self._added: list[tuple[int, bytes]] = []
        self._new_keys: set[str] = set()

    def add(self, key: str, edit: SetValue | InsertValue | RemoveValue) -> None:
        old = self._children.get(key)
        if isinstance(edit, RemoveValue):
            if old is None:
                raise EditError(f"there is nothing to remove at {edit.pointer!r}")
            self._removed.add(key)
        elif isinstance(edit, SetValue) and old:
            spelled = self._spell(edit.value, self._data[old.start : old.end])
            self._replaced.append(_Splice(old.start, old.end, spelled))
        elif self._is_object and not old and key not in self._new_keys:
            self._new_keys.add(key)
            member = self._spell(key) + self._style.colon.encode() + self._spell(edit.value)
            self._added.append((0 if isinstance(edit, InsertValue) else len(self._data), member))
        elif not self._is_object and isinstance(edit, InsertValue):
            if not old and key not in ("-", str(len(self._children))):
                raise EditError(f"{edit.pointer!r} is past the end of its array")
            self._added.append((int(key) if old else len(self._children), self._spell(edit.value)))
        else:
            raise EditError(f"no value can be added at {edit.pointer!r}")

    def splices(self) -> Iterator[_Splice]:
        yield from self._replaced
        if not self._removed and not self._added:
            return
        # Every member of a repeated key goes, or the earlier one would take the place of the later.
        keys, members = [], []
        for key, member in self._spans.members(self._span):
            keys.append(key)
            members.append(member)
        last = max((i for i, key in enumerate(keys) if key not in self._removed), default=None)
        added, gap = sorted(self._added, key=lambda each: each[0]), self._gap(members)
        if last is None:
            yield self._refill(members, gap.join(text for _, text in added))
            return
        for index, text in added:
            at = members[index].key_start if index <= last else members[last].end
            yield _Splice(at, at, text + gap if index <= last else gap + text)
        for index, key in enumerate(keys):
            if key in self._removed and index < last:
                yield _Splice(members[index].key_start, members[index + 1].key_start, b"")
            elif key in self._removed:
                yield _Splice(members[index - 1].end, members[index].end, b"")

    def _refill(self, members: list[Span], text: bytes) -> _Splice:
        if members and text:
            return _Splice(members[0].key_start, members[-1].end, text)
        if text and self._margin:
            closing = self._margin.removesuffix(self._style.indent or "")
            text = self._margin.encode() + text + closing.encode()
        return _Splice(self._span.start + 1, self._span.end - 1, text)

    def _gap(self, members: list[Span]) -> bytes:
        if len(members) > 1:
            return self._data[members[-2].end : members[-1].key_start]
        return (f",{self._margin}" if self._margin else self._style.comma).encode()

    def _find_margin(self) -> str | None:
        """Return the line break and indentation before each member, or None if they share a line."""
        data, start = self._data, self._span.start
        if first := next(iter(self._children.values()), None):
            breaks = _LINE_START.findall(data, start, first.key_start)
            return breaks[-1].decode() if breaks else None
        if self._style.indent is None:
            return None
        line = _LINE_START.match(data, max(data.rfind(b"\n", 0, start), 0))
        return self._style.newline + (line[0].lstrip(b"\r\n").decode() if line else "") + self._style.indent

    def _spell(self, value: object, old: bytes = b"") -> bytes:
        """A row of scalars in the place of one line stays one line, so that the diff reads line for line."""
        flat = isinstance(value, list | tuple) and not any(isinstance(v, dict | list | tuple) for v in value)
        margin = None if flat and b"\n" not in old else self._margin
        try:
            escapes = _ESCAPE.findall(old) if b"\\" in old else ()
            spellings = {ord(json.loads(b'"%s"' % each)): each.decode() for each in dict.fromkeys(escapes)}
            return self._style.spell(value, margin, spellings).encode()
        except (ValueError, TypeError) as error:
            raise EditError(f"a new value cannot be written as JSON: {error}") from None
