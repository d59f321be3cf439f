"""Cuts a GGUF header down: its keys, its tokens and its merges."""

from collections.abc import Collection

from tokscan._formats.gguf.editing import with_items, with_keys, with_numbers
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import (
    ARCHITECTURE,
    MERGES,
    PRE_TOKENIZER,
    SCORES,
    SPECIAL_KEYS,
    TOKEN_TYPES,
    TOKENIZER_MODEL,
    TOKENS,
)
from tokscan._formats.gguf.values import with_text
from tokscan._shrink.cutting.minimise import minimise
from tokscan._shrink.cutting.reducer import Reducer

MODEL = "model.gguf"
_NAME = "general.name"
# A load that fails early needs none of these, but one that has been mended will.
_KEPT_KEYS = {ARCHITECTURE, TOKENIZER_MODEL, PRE_TOKENIZER, TOKENS, MERGES, *SPECIAL_KEYS.values()}


class HeaderReducer(Reducer):
    def _reduce(self) -> None:
        # The text is cut against the whole vocabulary alone, so that it stays one on which that goes wrong.
        self._cut_text()
        self._guess_tokens()
        self._repeat(self._cut_keys, self._cut_tokens, self._cut_merges)

    def _header(self) -> GgufFile:
        return GgufFile(self.example.files[MODEL])

    def _guess_tokens(self) -> None:
        """Loading a whole vocabulary is what takes time, so first guess at the few tokens that matter."""
        file = self._header()
        tokens = file.header.tokens
        spelled = b"\0".join(tokens[number] for number in self._judge.ids if 0 <= number < len(tokens))
        self._try_tokens(file, [number for number, token in enumerate(tokens) if token in spelled])

    def _cut_keys(self) -> None:
        file = self._header()
        loose = [key for key in file.header.metadata if key not in _KEPT_KEYS]
        minimise(loose, lambda rest: self._try_file(MODEL, with_keys(file, _KEPT_KEYS.union(rest))))

    def _cut_tokens(self) -> None:
        file = self._header()
        loose = [each for each in range(len(file.header.tokens)) if each not in file.special_ids.values()]
        minimise(loose, lambda rest: self._try_tokens(file, rest))

    def _cut_merges(self) -> None:
        file = self._header()
        positions = list(range(len(file.header.merges)))
        minimise(positions, lambda rest: self._try_file(MODEL, with_items(file, {MERGES: rest})))

    def _try_tokens(self, file: GgufFile, ids: Collection[int]) -> bool:
        """Types, scores, merges and special ids keep step."""
        header = file.header
        kept = sorted({*ids, *file.special_ids.values()})
        gone = set(header.tokens).difference(header.tokens[number] for number in kept)
        merges = [index for index, merge in enumerate(header.merges) if gone.isdisjoint(_tokens_of(merge))]
        fewer = with_items(file, {TOKENS: kept, TOKEN_TYPES: kept, SCORES: kept, MERGES: merges})
        new_ids = {SPECIAL_KEYS[role]: kept.index(number) for role, number in file.special_ids.items()}
        return self._try_file(MODEL, with_numbers(GgufFile(fewer), new_ids))


class ConvertedHeaderReducer(HeaderReducer):
    def _reduce(self) -> None:
        # transformers 4 takes up to a minute to convert a whole vocabulary, so that goes before the text.
        self._guess_tokens()
        self._cut_text()
        self._guess_tokens()
        self._repeat(self._cut_keys, self._cut_tokens, self._cut_merges)
        # Some releases insist on a name, and the model's own may be private.
        if _NAME in self._header().header.metadata:
            self._try_file(MODEL, with_text(self._header(), _NAME, "model").data)


def _tokens_of(merge: bytes) -> tuple[bytes, ...]:
    left, _, right = merge.partition(b" ")
    return left, right, left + right
