"""Whether a GGUF header builds words from the same tokens in the same order as its source."""

import math
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import NamedTuple

from tokscan._formats.conversion.source import Algorithm, Source, SourceMerge
from tokscan._formats.conversion.tokens import WORDPIECE, ConvertedTokens
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import BPE_MODELS, SENTENCEPIECE, TokenType
from tokscan._formats.gguf.values import scores_of
from tokscan._formats.tokenizer.bytelevel import spelling_of

UNIGRAM = "t5"
_ALGORITHMS: dict[str | None, tuple[Algorithm, ...]] = {
    **dict.fromkeys(BPE_MODELS, ("byte-level BPE", "BPE")),
    SENTENCEPIECE: ("BPE", "SentencePiece"),
    UNIGRAM: ("Unigram", "SentencePiece"),
    WORDPIECE: ("WordPiece",),
}
_SPACE = spelling_of(" ")
# A header keeps a score in 32 bits.
_SCORE_TOLERANCE = 1e-5


class MergeChange(NamedTuple):
    rank: int
    """The first at which the two lists differ."""
    source: str | None
    own: str | None
    """None beyond the end of the list."""


class ScoreChange(NamedTuple):
    token: str
    source: float
    own: float


class Inversion(NamedTuple):
    """Two tokens in the order in which the source merges them."""

    first: str
    second: str


class ConvertedMerging:
    """Each kind of change is empty where it does not apply."""

    def __init__(self, gguf: GgufFile, source: Source, tokens: ConvertedTokens) -> None:
        self._gguf = gguf
        self._source = source
        self._tokens = tokens

    @property
    def has_other_algorithm(self) -> bool:
        fitting = _ALGORITHMS.get(self._gguf.model)
        return fitting is not None and self._source.algorithm not in (None, *fitting)

    @property
    def is_comparable(self) -> bool:
        source = self._source
        if self._gguf.model not in _ALGORITHMS or source.algorithm is None:
            return False
        return source.algorithm == "WordPiece" or source.merges is not None or source.scores is not None

    @cached_property
    def merge_change(self) -> MergeChange | None:
        """Merges that follow the source's are those of appended tokens."""
        if self._gguf.model not in BPE_MODELS or self._source.merges is None:
            return None
        inherited = list(map(_as_written, self._source.merges))
        own = [merge.decode(errors="replace") for merge in self._gguf.header.merges]
        if self._tokens.new:
            del own[len(inherited) :]
        for rank, (theirs, ours) in enumerate(zip_longest(inherited, own)):
            if theirs != ours:
                return MergeChange(rank, theirs, ours)
        return None

    @cached_property
    def score_changes(self) -> list[ScoreChange]:
        inherited = self._source.scores or {}
        changes = []
        for token, score in self._scores.items():
            if not math.isclose(inherited.get(token, score), score, rel_tol=_SCORE_TOLERANCE):
                changes.append(ScoreChange(token, inherited[token], score))
        return changes

    @property
    def has_one_score(self) -> bool:
        """Whether the scores, which stand for the source's merges, put none before another."""
        return len(self._merged) > 1 and len({self._scores[token] for token in self._merged}) == 1

    @cached_property
    def inversions(self) -> list[Inversion]:
        """Pieces that were appended to a SentencePiece model score 0, and are ranked in more than one way."""
        ranked = [token for token in self._merged if self._scores[token] != 0]
        return [
            Inversion(*pair) for pair in pairwise(ranked) if self._scores[pair[0]] < self._scores[pair[1]]
        ]

    @cached_property
    def _merged(self) -> list[str]:
        """What the source's merges make, in their order. Runs of spaces get scores and ranks of their own."""
        made = dict.fromkeys(left + right for left, right in self._source.merges or ())
        return [token for token in made if token in self._scores and token.replace("▁", " ").strip()]

    @cached_property
    def _scores(self) -> dict[str, float]:
        """Of the ordinary tokens that keep their ids. llama.cpp takes 0 where there is none."""
        if self._gguf.model not in (SENTENCEPIECE, UNIGRAM) or self.has_other_algorithm:
            return {}
        listed = scores_of(self._gguf)
        scores = {}
        for token, number in self._tokens.kept.items():
            if self._gguf.token_type(number) == TokenType.NORMAL and token not in self._source.added:
                scores[token] = listed[number] if number < len(listed) else 0.0
        return scores


def _as_written(merge: SourceMerge) -> str:
    """A space parts the two tokens, so one inside a token is spelled as a byte."""
    return " ".join(part.replace(" ", _SPACE) for part in merge)
