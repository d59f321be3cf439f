"""Cuts two lists of ids down to the stretch in which they first differ."""

from collections.abc import Sequence

from tokscan._model.outputs import Difference, shared_length
from tokscan._model.records import TokenWindow

_WIDTH = 32
_LEAD = 8
"""Tokens that are kept before the first difference."""
_MAX_SQL_INTEGER = 2**63 - 1


def windows_of(difference: Difference) -> tuple[TokenWindow | None, TokenWindow | None]:
    """Return the later output's, then the earlier's. Both start at one place, and have only ids so far."""
    after, before = difference.after, difference.before
    if difference.kind != "ids" or difference.probe.rare:
        return None, None
    assert isinstance(after, list)
    assert isinstance(before, list)
    longest = max(len(after), len(before))
    start = max(0, min(shared_length(after, before) - _LEAD, longest - _WIDTH))
    return _window(after, start), _window(before, start)


def _window(output: Sequence[object], start: int) -> TokenWindow:
    end = start + _WIDTH
    ends_in_checksum = bool(output) and isinstance(output[-1], int) and output[-1] < 0
    ids = output[:-1] if ends_in_checksum else output
    more = ends_in_checksum or len(ids) > end
    return TokenWindow(start=start, more=more, ids=tuple(map(_id_or_none, ids[start:end])))


def _id_or_none(value: object) -> int | None:
    """tokenizers.js passes on whatever the file holds in place of an id."""
    return value if type(value) is int and 0 <= value <= _MAX_SQL_INTEGER else None
