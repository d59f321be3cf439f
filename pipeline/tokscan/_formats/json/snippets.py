"""Quotes a file at the place of a finding. It reads only the bytes around that place."""

import re

from tokscan._model.records import Excerpt

_CONTEXT = 40
"""In characters."""
# More than can be shown on either side, at four bytes a character.
_REACH = 8 * _CONTEXT
_VALUE = re.compile(r'"(?:[^"\\]|\\.)*"?|[-+.\w]+|.?')


def snippet_at(data: bytes, offset: int) -> Excerpt | None:
    """Return None for an empty line."""
    left = data[max(0, offset - _REACH) : offset].rpartition(b"\n")[2]
    right = data[offset : offset + _REACH].partition(b"\n")[0]
    before = left.decode(errors="replace").lstrip()
    rest = right.decode(errors="replace").rstrip("\r")
    if not before and not rest:
        return None
    value = _VALUE.match(rest[:_CONTEXT])
    marked = value[0] if value else ""
    after = rest[len(marked) :]
    if len(before) > _CONTEXT:
        before = "…" + before[-_CONTEXT:]
    if len(after) > _CONTEXT // 2:
        after = after[: _CONTEXT // 2] + "…"
    return Excerpt(before, marked, after)
