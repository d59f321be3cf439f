"""What became of a base model's tokens in a derivative."""

import re
from collections.abc import Mapping
from functools import cached_property

from tokscan._formats.json.spans import join
from tokscan._formats.tokenizer.file import AddedToken, TokenizerFile

MATCHING_FLAGS = ("lstrip", "rstrip", "single_word", "normalized")
# Markers that their makers leave for fine-tunes to take, such as <|reserved_special_token_3|> and [unused7].
MARKER = re.compile(r"<.+>|\[.+\]")
_SPARE = re.compile(r"reserved|unused|place.?holder|dummy|madeupword|[^\W\d][_▁ -]?\d+\W*$", re.IGNORECASE)
_BYTE = re.compile("<0x[0-9A-F]{2}>")
# Vocabularies that were trained apart share many words at other ids: Qwen3 has 85% of Llama 3's, and
# Gemma 3, which is eight times as large, nearly all of Llama 2's.
_SHARE_OF_THE_BASE = 0.9
_SHARE_OF_ITS_OWN = 0.5
_SHARE_OF_IDS = 0.5


class TokenChanges:
    """Lists are in the order of the base's file."""

    def __init__(self, own: TokenizerFile, base: TokenizerFile) -> None:
        self._own = own
        self._base = base
        # Fine-tunes mostly share the vocabulary itself, and then only the added tokens need a look.
        self.shares_vocabulary = own.vocabulary is base.vocabulary
        self._own_ids = self._ids_that_matter(own)
        self._base_ids = self._ids_that_matter(base)

    @cached_property
    def new(self) -> list[str]:
        return [token for token in self._own_ids if token not in self._base_ids]

    @cached_property
    def moved(self) -> list[str]:
        own = self._own_ids
        return [token for token, number in self._base_ids.items() if own.get(token, number) != number]

    @cached_property
    def renamed(self) -> set[str]:
        """The reserved tokens whose ids new tokens have taken."""
        taken = {self._own_ids[token] for token in self.new}
        return {token for token in self._gone if self._base_ids[token] in taken and is_reserved(token)}

    @cached_property
    def lost(self) -> list[str]:
        """The entries of the vocabulary that are gone."""
        accounted = self.renamed | self._base.added_ids.keys()
        return [token for token in self._gone if token not in accounted]

    @cached_property
    def lost_added(self) -> list[str]:
        """The added tokens that are gone, or that are now only entries of the vocabulary."""
        accounted = self.renamed | self._own.added_ids.keys()
        return [token for token in self._base.added_ids if token not in accounted]

    @cached_property
    def newly_added(self) -> list[str]:
        """The added tokens that the base does not cut out of a text, new or not."""
        return [token for token in self._own.added_ids if token not in self._base.added_ids]

    @cached_property
    def kept_added(self) -> list[tuple[AddedToken, AddedToken]]:
        """Each added token of both files: the derivative's entry, and the base's."""
        own = {token.content: token for token in self._own.added_tokens}
        return [(own[token.content], token) for token in self._base.added_tokens if token.content in own]

    @cached_property
    def no_longer_special(self) -> list[AddedToken]:
        return [own for own, base in self.kept_added if base.has("special") and not own.has("special")]

    @cached_property
    def rematched(self) -> dict[str, list[str]]:
        """For each added token that is looked for in another way, the flags that differ."""
        found = {}
        for own, base in self.kept_added:
            flags = [flag for flag in MATCHING_FLAGS if own.has(flag) != base.has(flag)]
            if flags:
                found[own.content] = flags
        return found

    @cached_property
    def is_replaced(self) -> bool:
        """Whether it is another vocabulary, and not the base's with its ids shifted."""
        if self.shares_vocabulary:
            return False
        return is_another_vocabulary(_entries(self._own), _entries(self._base))

    @property
    def kept_count(self) -> tuple[int, int]:
        """How many of the base's tokens keep their ids, and how many it has."""
        return len(self._base_ids) - len(self._gone) - len(self.moved), len(self._base_ids)

    def pointer_to_id(self, token: str) -> str:
        """Return the place that decides the token's id in the derivative."""
        vocabulary = self._own.vocabulary
        if vocabulary is not None and token in vocabulary:
            return join("model", "vocab", vocabulary.ids[token] if vocabulary.scored else token)
        return f"{self.own_entry(token).pointer}/id"

    def own_entry(self, token: str) -> AddedToken:
        return next(each for each in self._own.added_tokens if each.content == token)

    @cached_property
    def _gone(self) -> list[str]:
        return [token for token in self._base_ids if token not in self._own_ids]

    def _ids_that_matter(self, file: TokenizerFile) -> dict[str, int]:
        if not self.shares_vocabulary:
            return all_ids(file)
        ids = {}
        for token in self._base.added_ids | self._own.added_ids:
            number = file.id_of(token)
            if number is not None:
                ids[token] = number
        return ids


def all_ids(file: TokenizerFile) -> dict[str, int]:
    return (file.vocabulary.ids if file.vocabulary else {}) | file.added_ids


def is_another_vocabulary(own_ids: Mapping[str, int], base_ids: Mapping[str, int]) -> bool:
    """Each has a side's vocabulary, without its added tokens."""
    own, inherited = _learnt(own_ids), _learnt(base_ids)
    shared = inherited & own
    in_place = sum(own_ids[token] == base_ids[token] for token in shared)
    if in_place >= _SHARE_OF_IDS * min(len(inherited), len(own)):
        return False
    return len(shared) < max(_SHARE_OF_THE_BASE * len(inherited), _SHARE_OF_ITS_OWN * len(own))


def _learnt(entries: Mapping[str, int]) -> set[str]:
    """Single characters and bytes count only alone, since unrelated vocabularies begin with the same."""
    return {token for token in entries if len(token) > 1 and not _BYTE.fullmatch(token)} or set(entries)


def _entries(file: TokenizerFile) -> dict[str, int]:
    return {token: number for token, number in all_ids(file).items() if token not in file.added_ids}


def is_reserved(token: str) -> bool:
    looks_like_one = MARKER.fullmatch(token) or token.startswith("madeupword")
    return bool(looks_like_one and _SPARE.search(token)) and not _BYTE.fullmatch(token)
