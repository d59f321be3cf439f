"""Takes tokens out of a parsed file without adding a fault: merges, ids and the unknown token keep step."""

import re
from collections.abc import Callable, Collection
from typing import Any

ParsedFile = dict[str, Any]
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")
_ID_FIELDS = ("id", "ids", "pad_id", "sep", "cls")
# Byte-level alphabets end here.
_LAST_BYTE_CHARACTER = "\u0143"


def has_vocabulary(parsed: ParsedFile) -> bool:
    model = parsed.get("model")
    return isinstance(model, dict) and isinstance(model.get("vocab"), dict | list)


class VocabularyCutter:
    """Names the model's tokens by position. An entry of the wrong shape is a token like any other."""

    def __init__(self, parsed: ParsedFile) -> None:
        self._parsed = parsed
        self._model = parsed["model"]
        self._vocab = self._model["vocab"]
        self.positions = range(len(self._vocab))
        self._tokens: list[str]
        self._ids: list[object]
        if isinstance(self._vocab, dict):
            self._tokens = list(self._vocab)
            self._ids = list(self._vocab.values())
        else:
            self._tokens = [_token_of_scored(entry) for entry in self._vocab]
            self._ids = list(self.positions)
        merges = self._model.get("merges")
        self._merges: list[object] = merges if isinstance(merges, list) else []
        self._prefix = self._affix("continuing_subword_prefix")
        self._suffix = self._affix("end_of_word_suffix")

    @property
    def tokens(self) -> list[str]:
        return self._tokens

    def referenced(self) -> set[int]:
        """The tokens that the file names outside its vocabulary and merges."""
        by_token = self._positions_of_tokens(self._referenced_tokens())
        by_id = self._positions_of_ids(self._referenced_ids())
        return by_token.union(by_id)

    def merged(self) -> set[int]:
        """The tokens that a merge takes or makes."""
        tokens: set[str] = set()
        for merge in self._merges:
            tokens.update(self._tokens_of(merge))
        return self._positions_of_tokens(tokens)

    def alphabet(self) -> set[int]:
        """The tokens for single bytes, which some releases insist on."""
        return {position for position, token in enumerate(self._tokens) if is_single_byte(token)}

    def leading_to(self, ids: Collection[int]) -> set[int]:
        """These tokens, and those that could be a step on the way to them."""
        targets = "\0".join(self._tokens[position] for position in self._positions_of_ids(ids))
        found = set()
        for position, token in enumerate(self._tokens):
            bare_token = token.removeprefix(self._prefix).removesuffix(self._suffix)
            if bare_token in targets:
                found.add(position)
        return found

    def keep(self, positions: Collection[int], *, renumber: bool) -> ParsedFile:
        """Return the file with only these tokens. `renumber` closes the gaps that the others leave."""
        kept = sorted(positions)
        # In a list, a token's id is its position, so no gap can stay.
        closes_gaps = renumber or isinstance(self._vocab, list)
        new_id = self._renumbering(kept) if closes_gaps else _same_id
        smaller = _with_ids_changed(self._parsed, new_id)
        smaller["model"] = self._model_with(kept, new_id)
        return smaller

    def _renumbering(self, kept: list[int]) -> Callable[[Any], Any]:
        """Kept tokens close ranks, and ids above the vocabulary, such as added tokens', follow them down."""
        kept_ids = set()
        for position in kept:
            token_id = self._ids[position]
            if type(token_id) is int and token_id >= 0:
                kept_ids.add(token_id)
        ranks = {token_id: rank for rank, token_id in enumerate(sorted(kept_ids))}
        highest = max((token_id for token_id in self._ids if type(token_id) is int), default=-1)
        freed = highest + 1 - len(ranks)

        def new_id(old_id: Any) -> Any:
            if type(old_id) is not int:
                return old_id
            if old_id > highest:
                return old_id - freed
            return ranks.get(old_id, old_id)

        return new_id

    def _model_with(self, kept: list[int], new_id: Callable[[Any], Any]) -> dict[str, Any]:
        model = dict(self._model)
        if isinstance(self._vocab, dict):
            model["vocab"] = {self._tokens[position]: new_id(self._ids[position]) for position in kept}
        else:
            model["vocab"] = [self._vocab[position] for position in kept]
        if "unk_id" in model:
            model["unk_id"] = new_id(model["unk_id"])
        if self._merges:
            dropped = set(self._tokens).difference(self._tokens[position] for position in kept)
            model["merges"] = [merge for merge in self._merges if dropped.isdisjoint(self._tokens_of(merge))]
        return model

    def _referenced_tokens(self) -> set[str]:
        names = [self._model.get("unk_token")]
        added_tokens = self._parsed.get("added_tokens")
        if isinstance(added_tokens, list):
            names += [added.get("content") for added in added_tokens if isinstance(added, dict)]
        return {name for name in names if isinstance(name, str)}

    def _referenced_ids(self) -> set[int]:
        ids = set()
        if type(self._model.get("unk_id")) is int:
            ids.add(self._model["unk_id"])

        def note(token_id: int) -> int:
            ids.add(token_id)
            return token_id

        _with_ids_changed(self._parsed, note)
        return ids

    def _positions_of_tokens(self, tokens: Collection[str]) -> set[int]:
        return {position for position, token in enumerate(self._tokens) if token in tokens}

    def _positions_of_ids(self, ids: Collection[int]) -> list[int]:
        positions = []
        for position, token_id in enumerate(self._ids):
            if type(token_id) is int and token_id in ids:
                positions.append(position)
        return positions

    def _affix(self, name: str) -> str:
        value = self._model.get(name)
        return value if isinstance(value, str) else ""

    def _tokens_of(self, merge: object) -> list[str]:
        tokens = []
        for left, right in _readings_of(merge):
            joined = left + right.removeprefix(self._prefix)
            tokens += [left, right, joined]
        return tokens


def _readings_of(merge: object) -> list[tuple[str, str]]:
    """Return each pair that a merge could mean: a string may be cut at any of its spaces."""
    if isinstance(merge, str):
        return [(merge[: space.start()], merge[space.end() :]) for space in re.finditer(" ", merge)]
    if isinstance(merge, list) and len(merge) == 2:
        left, right = merge
        if isinstance(left, str) and isinstance(right, str):
            return [(left, right)]
    return []


def _token_of_scored(entry: object) -> str:
    if isinstance(entry, list) and entry and isinstance(entry[0], str):
        return entry[0]
    return ""


def is_single_byte(token: str) -> bool:
    if len(token) == 1:
        return token <= _LAST_BYTE_CHARACTER
    return _BYTE_TOKEN.fullmatch(token) is not None


def _same_id(token_id: Any) -> Any:
    return token_id


def _with_ids_changed(parsed: ParsedFile, change: Callable[[int], int]) -> ParsedFile:
    """Return the file with every token id outside the model changed."""

    def visit(value: Any, is_id: bool) -> Any:
        if isinstance(value, dict):
            return {key: visit(member, key in _ID_FIELDS) for key, member in value.items()}
        if isinstance(value, list):
            return [visit(item, is_id) for item in value]
        if is_id and type(value) is int:
            return change(value)
        return value

    changed = dict(parsed)
    for key, value in parsed.items():
        if key != "model":
            changed[key] = visit(value, is_id=False)
    return changed
