"""Takes tokens out of a parsed file without adding a fault: merges, ids and the unknown token keep step."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

Document = dict[str, Any]
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")
_ID_FIELDS = ("id", "ids", "pad_id", "sep", "cls")
# Byte-level alphabets end here.
_LAST_BYTE_CHARACTER = "\u0143"


class Vocabulary:
    """The model's tokens, by position. An entry of the wrong shape is a token like any other."""

    def __init__(self, document: Document) -> None:
        self._document, self._model = document, document["model"]
        vocab = self._model["vocab"]
        self.tokens: list[str] = list(vocab) if isinstance(vocab, dict) else list(map(_piece, vocab))
        self.ids: list[object] = list(vocab.values() if isinstance(vocab, dict) else range(len(vocab)))
        merges = self._model.get("merges")
        self._merges: list[object] = merges if isinstance(merges, list) else []

    @staticmethod
    def is_in(document: Document) -> bool:
        model = document.get("model")
        return isinstance(model, dict) and isinstance(model.get("vocab"), dict | list)

    def referenced(self) -> set[int]:
        """The tokens that the file names outside its vocabulary and merges."""
        ids, added = {self._model["unk_id"]} if type(self._model.get("unk_id")) is int else set(), []
        self._map_ids(lambda id_: ids.add(id_) or id_)  # type: ignore[func-returns-value]
        if isinstance(self._document.get("added_tokens"), list):
            added = [each.get("content") for each in self._document["added_tokens"] if isinstance(each, dict)]
        names = {name for name in (self._model.get("unk_token"), *added) if isinstance(name, str)}
        return self._positions(names) | {
            at for at, id_ in enumerate(self.ids) if type(id_) is int and id_ in ids
        }

    def merged(self) -> set[int]:
        """The tokens that a merge takes or makes."""
        return self._positions({token for merge in self._merges for token in self._tokens_of(merge)})

    def alphabet(self) -> set[int]:
        """The tokens for single bytes, which some releases insist on."""
        return {
            at
            for at, token in enumerate(self.tokens)
            if (len(token) == 1 and token <= _LAST_BYTE_CHARACTER) or _BYTE_TOKEN.fullmatch(token)
        }

    def leading_to(self, ids: Collection[int]) -> set[int]:
        """These tokens, and those that could be a step on the way to them."""
        used = (
            token for token, id_ in zip(self.tokens, self.ids, strict=True) if type(id_) is int and id_ in ids
        )
        joined = "\0".join(used)
        affixes = self._affix("continuing_subword_prefix"), self._affix("end_of_word_suffix")
        return {
            at
            for at, token in enumerate(self.tokens)
            if token.removeprefix(affixes[0]).removesuffix(affixes[1]) in joined
        }

    def keep(self, positions: Collection[int], *, renumber: bool) -> Document:
        """Return the file with only these tokens. `renumber` closes the gaps that the others leave."""
        kept, vocab, model = sorted(positions), self._model["vocab"], dict(self._model)
        old = sorted({id_ for at in kept if type(id_ := self.ids[at]) is int and id_ >= 0})
        ranks = {id_: rank for rank, id_ in enumerate(old)}
        top = max((id_ for id_ in self.ids if type(id_) is int), default=-1)

        def new_id(id_: Any) -> Any:
            if type(id_) is not int or not (renumber or isinstance(vocab, list)):
                return id_
            return id_ - (top + 1 - len(ranks)) if id_ > top else ranks.get(id_, id_)

        if isinstance(vocab, dict):
            model["vocab"] = {self.tokens[at]: new_id(self.ids[at]) for at in kept}
        else:
            model["vocab"] = [vocab[at] for at in kept]
        if "unk_id" in model:
            model["unk_id"] = new_id(model["unk_id"])
        if self._merges:
            dropped = set(self.tokens).difference(self.tokens[at] for at in kept)
            model["merges"] = [merge for merge in self._merges if dropped.isdisjoint(self._tokens_of(merge))]
        return self._map_ids(new_id) | {"model": model}

    def _positions(self, tokens: Collection[str]) -> set[int]:
        return {at for at, token in enumerate(self.tokens) if token in tokens}

    def _affix(self, name: str) -> str:
        value = self._model.get(name)
        return value if isinstance(value, str) else ""

    def _tokens_of(self, merge: object) -> Iterator[str]:
        pairs: list[list[Any]] = [merge] if isinstance(merge, list) else []
        if isinstance(merge, str):
            pairs = [[merge[: space.start()], merge[space.end() :]] for space in re.finditer(" ", merge)]
        for pair in pairs:
            if len(pair) == 2 and isinstance(pair[0], str) and isinstance(pair[1], str):
                yield from (*pair, pair[0] + pair[1].removeprefix(self._affix("continuing_subword_prefix")))

    def _map_ids(self, change: Callable[[int], int]) -> Document:
        """Return the file with every token id outside the model changed."""

        def visit(value: Any, is_id: bool) -> Any:
            if isinstance(value, dict):
                return {key: visit(member, key in _ID_FIELDS) for key, member in value.items()}
            if isinstance(value, list):
                return [visit(member, is_id) for member in value]
            return change(value) if is_id and type(value) is int else value

        return {
            key: value if key == "model" else visit(value, False) for key, value in self._document.items()
        }


def _piece(entry: object) -> str:
    return entry[0] if isinstance(entry, list) and entry and isinstance(entry[0], str) else ""
