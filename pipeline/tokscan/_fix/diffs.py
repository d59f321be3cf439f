"""A diff to read: short, and quick even where every merge of a large file has changed."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import count, islice

_SHOWN_LINES = 40
_CONTEXT = 2
_WIDTH = 160
_PIECE_END = re.compile(rb"(?<=,)(?![\r\n])|(?<=\n)")
_ANCHOR = 3
_MAX_REFINED = 200
Block = tuple[int, int, int]


def short_diff(old: bytes, new: bytes) -> str:
    """Return the first hunks of a unified diff, and how much is left out."""
    before, after = old.split(b"\n"), new.split(b"\n")
    first = next((line for line, other in zip(before, after, strict=False) if line != other), b"")
    # Where many members share a line, the change could lie beyond what is shown of it.
    if unbroken := len(first) > _WIDTH and first.count(b",") > 1:
        before, after = _PIECE_END.split(old), _PIECE_END.split(new)
    hunks = list(_Matcher(before, after).get_grouped_opcodes(_CONTEXT))

    def lines() -> Iterator[str]:
        for hunk in hunks:
            (_, i, _, j, _), (_, _, i_end, _, j_end) = hunk[0], hunk[-1]
            place = (
                f"byte {sum(map(len, before[:i]))}"
                if unbroken
                else f"-{i + 1},{i_end - i} +{j + 1},{j_end - j}"
            )
            yield f"@@ {place} @@"
            for tag, i, i_end, j, j_end in hunk:
                if tag == "equal":
                    yield from _marked(" ", before[i:i_end])
                else:
                    yield from _marked("-", before[i:i_end])
                    yield from _marked("+", after[j:j_end])

    shown = list(islice(lines(), _SHOWN_LINES + 1))
    if len(shown) > _SHOWN_LINES or any(line.startswith("…") for line in shown):
        changes = [code for hunk in hunks for code in hunk if code[0] != "equal"]
        removed = sum(end - start for _, start, end, _, _ in changes)
        added = sum(end - start for _, _, _, start, end in changes)
        noun = "pieces" if unbroken else "lines"
        shown[_SHOWN_LINES:] = [f"… in all, {removed:,} {noun} removed and {added:,} added"]
    return "\n".join(shown)


def _marked(mark: str, lines: list[bytes]) -> Iterator[str]:
    """A long run is cut, so that what replaces it shows too."""
    most = _SHOWN_LINES // 2 - _CONTEXT - 2
    for line in lines[:most]:
        text = line[: 4 * _WIDTH + 1].decode(errors="backslashreplace").rstrip("\r\n")
        yield mark + (text if len(text) <= _WIDTH else text[:_WIDTH] + "…")
    if len(lines) > most:
        yield "…"


class _Matcher(SequenceMatcher[bytes]):
    """difflib alone is quadratic. This goes through the files once, and leaves it only the short gaps."""

    def __init__(self, before: list[bytes], after: list[bytes]) -> None:
        super().__init__(None, [], [])
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Block]:  # type: ignore[override]
        before, after = self._before, self._after
        blocks: list[Block] = []
        i = j = 0
        while i < len(before) and j < len(after):
            size, most = 0, min(len(before) - i, len(after) - j)
            while size < most and before[i + size] == after[j + size]:
                size += 1
            blocks += [(i, j, size)] if size else []
            i, j = i + size, j + size
            i_next, j_next = self._next_anchor(i, j)
            if max(i_next - i, j_next - j) <= _MAX_REFINED:
                gap = SequenceMatcher(None, before[i:i_next], after[j:j_next], autojunk=False)
                blocks += [(i + a, j + b, size) for a, b, size in gap.get_matching_blocks() if size]
            else:
                pairs = enumerate(zip(before[i:i_next], after[j:j_next], strict=False))
                blocks += [(i + k, j + k, 1) for k, (a, b) in pairs if a == b]
            i, j = i_next, j_next
        return [*blocks, (len(before), len(after), 0)]

    def _next_anchor(self, i: int, j: int) -> tuple[int, int]:
        """Return the nearest place where a few lines in a row are the same again."""
        seen_before: dict[tuple[bytes, ...], int] = {}
        seen_after: dict[tuple[bytes, ...], int] = {}
        for step in count():
            old = tuple(self._before[i + step : i + step + _ANCHOR])
            new = tuple(self._after[j + step : j + step + _ANCHOR])
            seen_before.setdefault(old, min(i + step, len(self._before)))
            seen_after.setdefault(new, min(j + step, len(self._after)))
            if old in seen_after:
                return seen_before[old], seen_after[old]
            if new in seen_before:
                return seen_before[new], seen_after[new]
        raise AssertionError("both files end in the same empty run")
