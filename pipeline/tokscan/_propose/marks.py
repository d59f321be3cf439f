"""The words that a later run reads back from a pull request.

Runs that have no ledger know a pull request by these, so they can never change.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from tokscan._model.layout import kind_of

TITLE_MARK = "(tokscan)"
_MARKER = re.compile(
    r"<!-- tokscan base=([0-9a-f]{40}|[0-9a-f]{64}) rules=([\w,.-]*) paths=([\w,./%~-]*) -->"
)
_DUPLICATE_MARK = "<!-- tokscan duplicate -->"
_THANKS = "Thank you! The main branch no longer has the fault that this repairs"
_SHORT_COMMIT = 7
_OPT_OUT = re.compile(r"\bopt(?:ing|ed)?[\s_-]*(?:(?:me|us)\s+)?out\b|\bunsubscribe\b", re.IGNORECASE)
_QUOTED = re.compile(r"^\s*>.*", re.MULTILINE)


class Marker(NamedTuple):
    revision: str
    rules: tuple[str, ...]
    paths: tuple[str, ...]


def has_our_title(text: str) -> bool:
    return TITLE_MARK in text.lower()


def first_line(account: str) -> str:
    return f"This is an automated pull request from tokscan, run by @{account}."


def last_line(revision: str | None, rules: Sequence[str], paths: Sequence[str]) -> str:
    return f"<!-- tokscan base={revision} rules={','.join(rules)} paths={','.join(map(quote, paths))} -->"


def is_our_description(text: str, account: str) -> bool:
    """One that only quotes tokscan's does not both start and end as it does."""
    first, _, rest = text.strip().partition("\n")
    last = rest.rpartition("\n")[2]
    return first.rstrip() == first_line(account) and bool(_MARKER.fullmatch(last))


def read_marker(text: str) -> Marker | None:
    """Anyone can write one, so it is held to what tokscan itself would write."""
    found = _MARKER.findall(text)
    if not found:
        return None
    revision, rules, quoted_paths = found[-1]
    paths = [unquote(path) for path in quoted_paths.split(",")]
    known_paths = tuple(path for path in paths if kind_of(path))
    return Marker(revision, tuple(rules.split(",")), known_paths)


def duplicate_notice(twin: int) -> str:
    return f"Closing this as a duplicate of #{twin}, which another run opened first.\n\n{_DUPLICATE_MARK}"


def is_duplicate_notice(comment: str) -> bool:
    return _DUPLICATE_MARK in comment


def thanks(revision: str) -> str:
    return f"{_THANKS} (checked at {revision[:_SHORT_COMMIT]}), so tokscan is closing it."


def is_thanks(comment: str) -> bool:
    return comment.startswith(_THANKS)


def asks_to_opt_out(comment: str) -> bool:
    """Lenient about the wording, but a quote of the description is not a request."""
    return bool(_OPT_OUT.search(_QUOTED.sub("", comment)))
