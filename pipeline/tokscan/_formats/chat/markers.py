"""Tells the turn markers in a stretch of rendered text."""

import re
import unicodedata
from collections.abc import Collection

TAG = r"<[^<>\s]{1,40}>|\[/?[A-Z_]{3,30}\]"
"""Anything shaped like a token, whatever it marks."""

_BAR = "|｜"
# Shapes that only control tokens have. A bare tag, such as <think>, is often meant as text.
_MARKER = re.compile(
    "|".join(
        (
            rf"<[{_BAR}][^<>\n{_BAR}]{{1,40}}[{_BAR}]>",
            rf"<[{_BAR}][^<>\s{_BAR}]{{1,40}}[{_BAR}]?>?",
            rf"<[^<>\s]{{1,40}}[{_BAR}]>",
            r"<(?:(?:start|begin|end)_of_\w{1,30}|/?s|[be]os)>",
            r"\[/?(?:INST|SYSTEM_PROMPT)\]",
        )
    )
)
# Llama 2, Zephyr, Tulu and their kin were trained with these as ordinary text.
_TEXT_BY_CUSTOM = (("[INST]", "[/INST]"), ("<|system|>", "<|user|>", "<|assistant|>", "<|model|>"))


def markers_in(text: str, tokens: Collection[str]) -> list[str]:
    """Return in order the `tokens` in the text, and what is meant as a token but is none of them."""
    present = sorted((token for token in tokens if token in text), key=len, reverse=True)
    anything = re.compile("|".join([*map(re.escape, present), _MARKER.pattern, TAG]))
    markers = []
    for found in anything.findall(text):
        if found in tokens or _MARKER.fullmatch(found) or lookalike(found, tokens):
            markers.append(found)
    return markers


def is_shaped_like_a_token(text: str) -> bool:
    """A run of punctuation, such as `<->`, is not."""
    return bool(_MARKER.fullmatch(text) or re.fullmatch(TAG, text)) and any(map(str.isalpha, text))


def lookalike(marker: str, tokens: Collection[str]) -> str | None:
    """Return another token that differs from it only in case, bars or spacing."""
    letters = _letters(marker)
    for token in tokens:
        if token != marker and token[0] == marker[0] and _letters(token) == letters:
            return token
    return None


def is_text_by_custom(marker: str, tokens: Collection[str]) -> bool:
    """A vocabulary that has one of its kind, or a near miss, shows that a token was meant."""
    for kind in _TEXT_BY_CUSTOM:
        if marker in kind:
            return not any(each in tokens or lookalike(each, tokens) for each in kind)
    return False


def _letters(marker: str) -> str:
    return re.sub(r"[^\w/]|_", "", unicodedata.normalize("NFKC", marker)).casefold()
