"""What became of a source's tokens in a GGUF header, leaving out what the converter only respells."""

import re
import unicodedata
from functools import cached_property

from tokscan._formats.conversion.source import Source
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import MATCHED_WHOLE, TokenType
from tokscan._formats.gguf.stops import KNOWN_ENDINGS
from tokscan._formats.pair.tokens import MARKER, is_another_vocabulary, is_reserved
from tokscan._formats.tokenizer.bytelevel import spelled_text

WORDPIECE = "bert"
# What converters have written at the ids for which the model has an embedding and the source no token.
_FILLER = re.compile(r"\[PAD\d+\]|<dummy\d+>|<pad_?\d+>|<unused_?\d+>")
# Only pre-training uses these. The converter reads T5's and XLM-R's SentencePiece models, which lack them.
_IDLE = re.compile(r"<mask>|<extra_id_\d+>|[<\[].*(?:reserved|unused).*[>\]]", re.IGNORECASE)


class ConvertedTokens:
    """Tokens are spelled as in the source, and listed in its order, unless it is said otherwise."""

    def __init__(self, gguf: GgufFile, source: Source) -> None:
        self._gguf = gguf
        self._source = source
        self._own = [token.decode(errors="replace") for token in gguf.header.tokens]
        self._declared = {(entry.id, entry.token) for entry in source.folder.declared_ids}

    def spelling(self, token: str) -> str:
        """A WordPiece vocabulary gets a mark on each word's first piece, in place of `##` on the rest."""
        if self._gguf.model != WORDPIECE:
            return token
        return token[2:] if token.startswith("##") else f"▁{token}"

    def own_id(self, token: str) -> int | None:
        ids = self._gguf.ids
        return ids.get(self.spelling(token), ids.get(token) if self._may_be_added(token) else None)

    def at(self, number: int) -> str | None:
        """As the header spells it."""
        return self._own[number] if 0 <= number < len(self._own) else None

    @cached_property
    def kept(self) -> dict[str, int]:
        return {token: number for token, number in self._source.ids.items() if self._holds(token, number)}

    @cached_property
    def moved(self) -> list[str]:
        inherited = self._source.ids
        return [token for token in self._displaced if self.own_id(token) not in (None, inherited[token])]

    @cached_property
    def renamed(self) -> list[str]:
        """The reserved tokens whose ids new tokens have taken."""
        return [token for token in self._gone if is_reserved(token) and self._is_new(self._source.ids[token])]

    @cached_property
    def lost(self) -> list[str]:
        excused = {*self.renamed, *self.idle, *self.beyond_the_end}
        return [token for token in self._gone if token not in excused]

    @cached_property
    def idle(self) -> list[str]:
        """Those that are gone, but that no prompt or answer needs."""
        renamed = set(self.renamed)
        return [token for token in self._gone if _IDLE.fullmatch(token) and token not in renamed]

    @cached_property
    def beyond_the_end(self) -> list[str]:
        """Added tokens that are gone, where only the model's config could tell if it has room for them."""
        if self._source.has_configs:
            return []
        added = self._source.added
        return [token for token in self._gone if added.get(token, 0) >= len(self._own)]

    @cached_property
    def new(self) -> dict[str, int]:
        """As the header spells them."""
        taken = set(self._source.ids.values())
        free = (number for number in range(len(self._own)) if number not in taken)
        return {self._own[number]: number for number in free if self._is_new(number)}

    @cached_property
    def no_longer_whole(self) -> list[str]:
        """The added markers that llama.cpp does not look for in a text. It knows some by their names."""
        found = []
        for token, number in self._source.added.items():
            is_marker = token in self._source.special or MARKER.fullmatch(token)
            is_needed = token in self.kept and token not in KNOWN_ENDINGS and not _IDLE.fullmatch(token)
            if is_marker and is_needed and self._gguf.token_type(number) not in MATCHED_WHOLE:
                found.append(token)
        return found

    @cached_property
    def hidden(self) -> list[str]:
        """The ordinary words that llama.cpp leaves out of what the model writes."""
        found = []
        for token, number in self.kept.items():
            is_silent = self._gguf.token_type(number) in (TokenType.CONTROL, TokenType.UNUSED)
            if is_silent and not self._may_be_added(token):
                found.append(token)
        return found

    @cached_property
    def is_replaced(self) -> bool:
        if not self._displaced:
            return False
        entries, ids = self._source.entries, self._gguf.ids
        inherited = {self.spelling(token): entries[token] for token in entries.keys() - self._source.added}
        own = {token: ids[token] for token in ids if self._gguf.token_type(ids[token]) == TokenType.NORMAL}
        return is_another_vocabulary(own or ids, inherited)

    @cached_property
    def _displaced(self) -> list[str]:
        """Of two tokens with one id only one can stay, and so can none for which the model has no room."""
        held = set(self.kept.values())
        room = self._source.embeddings
        found = []
        for token, number in self._source.ids.items():
            has_no_room = room is not None and number >= max(room, len(self._own))
            if number not in held and not has_no_room:
                found.append(token)
        return found

    @cached_property
    def _gone(self) -> list[str]:
        moved = set(self.moved)
        return [token for token in self._displaced if token not in moved]

    def _holds(self, token: str, number: int) -> bool:
        own = self.at(number)
        if own is None:
            return False
        # A config can give an entry of the vocabulary another name.
        if own == self.spelling(token) or (own != token and (number, own) in self._declared):
            return True
        if not self._may_be_added(token):
            return False
        # The converter encodes and decodes an added token, and writes its spaces as such.
        return _plain(own) in (_plain(token), _plain(self._decoded(token)))

    def _decoded(self, token: str) -> str:
        return spelled_text(token) if self._source.algorithm == "byte-level BPE" else token

    def _may_be_added(self, token: str) -> bool:
        """A config that was not read, or the class's own defaults, may add what the vocabulary only lists."""
        source = self._source
        is_declared = token in source.added or token in source.special
        return is_declared or MARKER.fullmatch(token) is not None or not token.strip("▁")

    def _is_new(self, number: int) -> bool:
        own = self.at(number)
        if own is None or _FILLER.fullmatch(own) or self._gguf.token_type(number) == TokenType.UNUSED:
            return False
        return own not in self._known

    @cached_property
    def _known(self) -> set[str]:
        """transformers adds a special token that a config names, even if no file gives it an id."""
        named = [*self._source.special, *(each.value for each in self._source.folder.extra_tokens)]
        tokens = [*self._source.ids, *named, *(token for _, token in self._declared)]
        return {*tokens, *map(self.spelling, tokens)}


def _plain(token: str) -> str:
    spaced = unicodedata.normalize("NFKC", token).replace("▁", " ")
    return spaced.strip(" ") or spaced
