"""What is wrong with a BPE model's merges, and how string merges were meant to split."""

from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from tokscan._analysis.components import Step
from tokscan._analysis.document import UNPARSABLE
from tokscan._analysis.vocabulary import Vocabulary

Pair = tuple[str, str]
HEADER = "#version"
"""Readers skip a string merge that starts like the first line of a `merges.txt`."""
# Trying each space of a longer entry would take quadratic time.
_MAX_ENTRY = 4096


class MissingToken(NamedTuple):
    merge: int
    token: str


class Merges:
    def __init__(self, model: Step, vocabulary: Vocabulary) -> None:
        self._ids = vocabulary.ids
        prefix, suffix = model.get("continuing_subword_prefix"), model.get("end_of_word_suffix")
        self._suffix = suffix if isinstance(suffix, str) else ""
        self.entries = _entries(model.get("merges"))
        self._prefix = prefix if isinstance(prefix, str) and self._continues(prefix) else ""
        self.prefix_unused = bool(prefix) and not self._prefix
        self.spaced: list[int] = []
        """The string merges that hold more than one space."""
        self.malformed: list[int] = []
        self.missing: list[MissingToken] = []
        for index, entry in enumerate(self.entries):
            if not self._sound(entry):
                self._check(index, entry)

    @property
    def faulty(self) -> bool:
        return bool(self.spaced or self.malformed or self.missing)

    def as_pairs(self) -> dict[int, Pair] | int:
        """Return each string merge as the pair that training made, or the index of one left in doubt."""
        pairs: dict[int, Pair] = {}
        ranks: dict[Pair, int] = {}
        newest = -1
        for index, entry in enumerate(self.entries):
            if not isinstance(entry, str) or entry.startswith(HEADER):
                continue
            fits = self._splits(entry)
            if len(fits) > 1:
                fits = [pair for pair in fits if self._encode(self._joined(pair), ranks) == list(pair)]
            if len(fits) > 1:
                # A trainer gives each new token the next id.
                fits = [pair for pair in fits if self._ids[self._joined(pair)] == newest + 1]
            if len(fits) != 1:
                return index
            pairs[index] = fits[0]
            ranks.setdefault(fits[0], index)
            newest = max(newest, self._ids[self._joined(fits[0])])
        return pairs

    def _continues(self, prefix: str) -> bool:
        """Where a prefix is in use, the second token of every merge has it. A few may have it by chance."""
        marked = [
            f" {prefix}" in entry if isinstance(entry, str) else str(entry[-1]).startswith(prefix)
            for entry in self.entries[:1000]
            if entry and isinstance(entry, str | list)
        ]
        return 2 * sum(marked) >= len(marked)

    def _sound(self, entry: Any) -> bool:
        """A shortcut for the usual entry, of which there can be millions."""
        match entry.split(" ") if type(entry) is str else entry:
            case [left, right] if type(left) is type(right) is str:
                ids = self._ids
                return left in ids and right in ids and left + right[len(self._prefix) :] in ids
        return False

    def _check(self, index: int, entry: Any) -> None:
        if isinstance(entry, str) and entry.startswith(HEADER):
            return
        parts = entry.split(" ") if isinstance(entry, str) else entry
        if isinstance(entry, str) and len(parts) > 2:
            self.spaced.append(index)
        elif not isinstance(parts, list) or [type(part) for part in parts] != [str, str]:
            self.malformed.append(index)
        else:
            tokens = (*parts, self._joined((parts[0], parts[1])))
            self.missing += [MissingToken(index, token) for token in tokens if token not in self._ids][:1]

    def _joined(self, pair: Pair) -> str:
        return pair[0] + pair[1][len(self._prefix) :]

    def _splits(self, entry: str) -> list[Pair]:
        cuts = (
            (entry[:at], entry[at + 1 :]) for at, letter in enumerate(entry[:_MAX_ENTRY]) if letter == " "
        )
        return [pair for pair in cuts if all(token in self._ids for token in (*pair, self._joined(pair)))]

    def _encode(self, token: str, ranks: dict[Pair, int]) -> list[str]:
        """Spell the token out, and apply the merges so far."""
        word = token.removeprefix(self._prefix).removesuffix(self._suffix)
        symbols = [self._prefix + letter for letter in word]
        if symbols and not token.startswith(self._prefix):
            symbols[0] = word[0]
        if symbols and token.endswith(self._suffix):
            symbols[-1] += self._suffix
        while ranked := [(ranks[pair], at) for at, pair in enumerate(pairwise(symbols)) if pair in ranks]:
            at = min(ranked)[1]
            symbols[at : at + 2] = [self._joined((symbols[at], symbols[at + 1]))]
        return symbols


def _entries(raw: object) -> list[Any]:
    try:
        return msgspec.json.decode(raw, type=list) if isinstance(raw, msgspec.Raw) else []
    except UNPARSABLE:
        return []
