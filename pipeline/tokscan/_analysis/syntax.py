"""Says where and why Rust's JSON reader refuses a file. Slow, so a fast parser goes first."""

import math
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

MAX_DEPTH = 127
"""serde_json refuses the 128th level."""
_MAX_FLAWS = 10_000
# A run of vocabulary entries takes one step, and an added token three.
_MAX_STEPS = 300_000

FlawKind = Literal[
    "bom", "encoding", "utf8", "non_finite", "surrogate", "trailing_comma", "cut_off", "depth", "syntax"
]


class Flaw(NamedTuple):
    kind: FlawKind
    start: int
    end: int
    detail: str = ""
    stand_in: bytes | None = None
    """What to read in its place, so that the rest can be checked. None if reading stops here."""


_SPACE = rb"[ \t\r\n]*+"
_PLAIN = rb'[^"\\\x00-\x1f]*+'
_ESCAPE = (
    rb'\\(?:["\\/bfnrt]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}'
    rb"|u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})"
)
_BODY = rb"%s(?:%s%s)*+" % (_PLAIN, _ESCAPE, _PLAIN)
_ORDINARY = rb'%s(?:"%s"|true|false|null|-?(?:0|[1-9]\d{0,30})(?:\.\d++)?(?:[eE][-+]?\d\d?)?)%s' % (
    _SPACE,
    _BODY,
    _SPACE,
)
# Runs of sound vocabulary entries and merges, each skipped in one match.
_ITEMS = re.compile(rb"(?:(?:%s|%s\[%s,%s\]%s),)*+" % (_ORDINARY, _SPACE, _ORDINARY, _ORDINARY, _SPACE))
_MEMBERS = re.compile(rb'(?:%s"%s"%s:%s,)*+' % (_SPACE, _BODY, _SPACE, _ORDINARY))
_SPACES, _STRING_BODY = re.compile(_SPACE), re.compile(_BODY)
_SCALAR = re.compile(rb"true|false|null|(NaN|-?Infinity)|(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
_UNFINISHED = re.compile(rb"(?:\\(?:u[0-9a-fA-F]{0,3})?|[-+.eE]{1,2}|t(?:ru?)?|f(?:a(?:ls?)?)?|n(?:ul?)?)?\Z")


def find_flaws(data: bytes, start: int = 0) -> list[Flaw]:
    """Return the flaws in order. Only the last can be one that stops the reading."""
    flaws = []
    for flaw in _Scanner(data, start).scan():
        flaws.append(flaw)
        if flaw.stand_in is None or len(flaws) == _MAX_FLAWS:
            break
    return flaws


class _Scanner:
    def __init__(self, data: bytes, start: int) -> None:
        self.data, self.at = data, start
        self.closers: list[bytes] = []

    def scan(self) -> Iterator[Flaw]:
        yield from self._value()
        for _ in range(_MAX_STEPS):
            if not self.closers:
                break
            if self._take(self.closers[-1]):
                self.closers.pop()
            elif self._take(b","):
                yield from self._after_comma()
            else:
                yield self._stop(f"expected `,` or `{self.closers[-1].decode()}`")
        if not self.closers and self._skip(_SPACES) < len(self.data):
            yield Flaw("syntax", self.at, self.at + 1, "more text follows the end of the JSON")

    def _after_comma(self) -> Iterator[Flaw]:
        if len(self.closers) < MAX_DEPTH:
            self._skip(_MEMBERS if self.closers[-1] == b"}" else _ITEMS)
        comma = self.at - 1
        if self.data.startswith(self.closers[-1], self._skip(_SPACES)):
            yield Flaw("trailing_comma", comma, comma + 1, stand_in=b"")
        else:
            yield from self._key()
            yield from self._value()

    def _key(self) -> Iterator[Flaw]:
        if self.closers[-1] == b"}":
            if not self._take(b'"'):
                yield self._stop("expected a key in double quotes")
            yield from self._string()
            if not self._take(b":"):
                yield self._stop("expected `:`")

    def _value(self) -> Iterator[Flaw]:
        """Read as far as the first scalar or empty container, and leave the containers open."""
        while closer := b"}" if self._take(b"{") else b"]" if self._take(b"[") else None:
            self.closers.append(closer)
            if len(self.closers) > MAX_DEPTH:
                yield Flaw("depth", self.at - 1, self.at)
            if self.data.startswith(closer, self._skip(_SPACES)):
                return
            yield from self._key()
        if self._take(b'"'):
            yield from self._string()
        elif scalar := _SCALAR.match(self.data, self.at):
            self.at = scalar.end()
            if scalar[1] or (scalar[2] and math.isinf(float(scalar[2]))):
                yield Flaw("non_finite", *scalar.span(), scalar[0][:20].decode(), b"0")
        else:
            yield self._stop("expected a value")

    def _string(self) -> Iterator[Flaw]:
        while lone := _SURROGATE.match(self.data, self._skip(_STRING_BODY)):
            self.at = lone.end()
            if not _UNFINISHED.match(self.data, self.at):
                yield Flaw("surrogate", *lone.span(), lone[0].decode(), rb"\ufffd")
        if not self.data.startswith(b'"', self.at):
            escape = self.data.startswith(b"\\", self.at)
            yield self._stop("invalid escape in a string" if escape else "raw control character in a string")
        self.at += 1

    def _stop(self, detail: str) -> Flaw:
        if _UNFINISHED.match(self.data, self.at):
            return Flaw("cut_off", len(self.data), len(self.data))
        return Flaw("syntax", self.at, self.at + 1, detail)

    def _take(self, token: bytes) -> bool:
        found = self.data.startswith(token, self._skip(_SPACES))
        self.at += found
        return found

    def _skip(self, pattern: re.Pattern[bytes]) -> int:
        if match := pattern.match(self.data, self.at):
            self.at = match.end()
        return self.at
