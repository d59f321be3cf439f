"""A text that releases encode and decode."""

from typing import NamedTuple

import msgspec

Text = str | tuple[str, str]
_MAX_SHOWN = 10_000


class Probe(NamedTuple):
    text: Text
    rare: bool = False
    """Whether it holds characters whose properties depend on the age of a release's Unicode tables."""
    with_tokens: bool = False
    """Whether to record the token strings too. Only a repair is held to those."""
    chance_id: int | None = None
    """An id that a release may give for this text at one load and not at the next."""

    @property
    def shown(self) -> str:
        """The text as records hold it: a pair as a JSON array."""
        if isinstance(self.text, str):
            return self.text[:_MAX_SHOWN]
        return msgspec.json.encode(self.text).decode()[:_MAX_SHOWN]


class Lines(NamedTuple):
    """The user's own text, as one unit is to encode it."""

    corpus: str
    """The key of the corpus."""
    texts: tuple[str, ...]
    rendered: tuple[int, ...] = ()
    """The positions of those that a chat template wrote, and which so have their special tokens already."""

    @property
    def request(self) -> dict[str, object]:
        return {"lines": self.texts, "rendered": self.rendered}
