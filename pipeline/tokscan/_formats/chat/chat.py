"""The subject of the rules about chat templates: a setup, rendered and encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tokscan._formats.chat.conversations import PROMPT
from tokscan._formats.chat.markers import markers_in
from tokscan._formats.chat.setup import ChatSetup
from tokscan._formats.chat.templates import DEFAULT
from tokscan._formats.chat.transcripts import Seam, Transcript
from tokscan._formats.json.document import Document

_MAX_OPENING = 200
_MAX_WHOLE = 400


class Encoded(NamedTuple):
    ids: list[int]
    """As `apply_chat_template` gives them."""
    with_special_tokens: list[int]


@dataclass(frozen=True)
class Chat:
    setup: ChatSetup
    transcripts: Sequence[Transcript]
    """Of the templates that are used."""
    copies: Sequence[Transcript] = ()
    encodings: Mapping[str, Encoded] | None = None
    """For each of `texts`. None if no tokenizer ran."""

    @property
    def documents(self) -> Mapping[str | None, Document]:
        return self.setup.documents

    def named(self, name: str) -> Transcript | None:
        """Of two with one name, the later one wins."""
        return {each.template.name: each for each in self.transcripts}.get(name)

    @property
    def main(self) -> Transcript | None:
        """That of the template for plain conversations, if it renders any."""
        default = self.named(DEFAULT)
        return default if default and default.renders else None

    @property
    def shows_markers(self) -> bool:
        """Whether it is known which markers are one token."""
        return self.encodings is not None or self.setup.gguf is not None

    def markers(self, seam: Seam | None) -> list[str]:
        return self._markers[seam] if seam else []

    @property
    def opening(self) -> str:
        """The start of a prompt."""
        prompt = self.main.text_of(PROMPT) if self.main else None
        return (prompt or "")[:_MAX_OPENING]

    @property
    def texts(self) -> list[str]:
        """All that a rule may want the ids of."""
        if self.main is None:
            return []
        texts = [self.opening]
        for seam in self.main.seams:
            texts += [seam.text, seam.written, *self.markers(seam)]
        for rendering in self.main.renderings.values():
            if rendering.text and len(rendering.text) <= _MAX_WHOLE:
                texts.append(rendering.text)
        return list(dict.fromkeys(texts))

    def ids(self, text: str) -> list[int] | None:
        encoded = (self.encodings or {}).get(text)
        return encoded.ids if encoded else None

    @cached_property
    def _markers(self) -> dict[Seam, list[str]]:
        tokens = {*self.setup.control_tokens, *self.setup.added_on_load}
        if self.setup.gguf:
            tokens.update(self.setup.gguf.mistyped)
        seams = self.main.seams if self.main else []
        return {seam: markers_in(seam.written, tokens) for seam in seams}
