"""The words for what became of the user's own text."""

from collections.abc import Iterator

from rich.cells import cell_len

from tokscan._model.line_example import Encoding, LineExample
from tokscan._model.outputs import shared_length
from tokscan._model.records import TokenWindow
from tokscan._quantities import counted
from tokscan._render.escaping import printable

_TOKENS_SHOWN = 10
_TOKENS_BEFORE = 3
_CHARACTERS_SHOWN = 80
_CHARACTERS_BEFORE = 20


def token_change(before: int, after: int) -> str:
    if before == after:
        return f"{counted(before, 'token')} in both"
    share = f", {(after - before) / before:+.1%}" if before else ""
    return f"{before:,} → {counted(after, 'token')} ({after - before:+,}{share})"


def without_template(conversations: int, templated: int) -> str:
    """Return nothing where a template wrote every conversation."""
    if templated >= conversations:
        return ""
    return f"{counted(conversations - templated, 'conversation')} that no chat template wrote"


def example_lines(example: LineExample) -> Iterator[str]:
    """Yield the line, and under it each side from just before the first difference."""
    quoted = repr(example.text)
    yield f"line {example.line}: {_from(quoted, _near_the_difference(quoted, example))}"
    sides = example.before, example.after
    names = [printable(f"{side.library} {side.version}") for side in sides]
    width = max(map(cell_len, names))
    for name, side, other in zip(names, sides, reversed(sides), strict=True):
        yield f"  {name:<{width}}  {_outcome(side, other)}"


def _near_the_difference(quoted: str, example: LineExample) -> int:
    """Tokens are not stored with their offsets, so look for the last few that both sides have."""
    old, new = example.before.tokens, example.after.tokens
    if old is None or new is None or len(quoted) <= _CHARACTERS_SHOWN:
        return 0
    shared = [text or "" for text in old.texts[: shared_length(old.ids, new.ids)]]
    for start in range(len(shared)):
        words = repr("".join(shared[start:]).replace("▁", " "))[1:-1]
        if words in quoted:
            return quoted.index(words) + len(words) - 2 * _CHARACTERS_BEFORE
    return 0


def _outcome(side: Encoding, other: Encoding) -> str:
    if side.count is None or side.tokens is None:
        return "raises an error"
    other_ids = other.tokens.ids if other.tokens else ()
    if (side.count, side.tokens.ids) != (other.count, other_ids):
        first = max(shared_length(side.tokens.ids, other_ids) - _TOKENS_BEFORE, 0)
        return f"{counted(side.count, 'token')}: {_tokens(side.tokens, first)}".rstrip(": ")
    if side.decoded != other.decoded:
        ours, theirs = repr(side.decoded), repr(other.decoded)
        return f"the same ids, decoded as {_from(ours, shared_length(ours, theirs) - _CHARACTERS_BEFORE)}"
    return "the same ids and decoded text, with other type ids"


def _tokens(window: TokenWindow, first: int) -> str:
    end = first + _TOKENS_SHOWN
    shown = list(map(_token, window.ids[first:end], window.texts[first:end] or [None] * _TOKENS_SHOWN))
    opening = ["…"] if window.start + first else []
    closing = ["…"] if window.more or end < len(window.ids) else []
    return " ".join([*opening, *shown, *closing])


def _token(number: int | None, text: str | None) -> str:
    if number is None:
        return "undefined"
    return f"{printable(text or '').replace(' ', '␣')}[{number}]"


def _from(text: str, start: int) -> str:
    start = max(start, 0)
    end = start + _CHARACTERS_SHOWN
    return ("…" if start else "") + printable(text[start:end]) + ("…" if end < len(text) else "")
