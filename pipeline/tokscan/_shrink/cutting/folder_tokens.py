"""Takes tokens out of all of a folder's vocabularies at once. The ids in its configs keep step."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from tokscan._formats.folder.folder import ADDED_TOKENS, TokenizerFolder, content_of
from tokscan._formats.folder.sentencepiece import special_pieces, without_pieces
from tokscan._formats.folder.vocabularies import read_ids
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG, VOCABULARY_FILES, kind_of
from tokscan._shrink.cutting.tokenizer_file import parse, serialise
from tokscan._shrink.cutting.vocabulary import VocabularyCutter, has_vocabulary

DECODER = "added_tokens_decoder"
MERGES = "merges.txt"
_LINES = "vocab.txt"
_MAP = "vocab.json"
_MARKS = "▁ĠĊ#"


def ids_in(files: Mapping[str, bytes]) -> dict[str, int]:
    """Those of `tokenizer.json`, or else of the first other vocabulary."""
    if TOKENIZER in files:
        return TokenizerFolder({TOKENIZER: files[TOKENIZER]}).ids or {}
    return next((read_ids(name, files[name]) for name in VOCABULARY_FILES if name in files), {})


class FolderCutter:
    """Names tokens by their strings, which all the files share."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        parsed = parse(files[TOKENIZER]) if TOKENIZER in files else None
        self._cutter = VocabularyCutter(parsed) if parsed and has_vocabulary(parsed) else None
        self._others = {name: read_ids(name, files[name]) for name in VOCABULARY_FILES if name in files}
        self._ids = ids_in(files)
        own = self._cutter.tokens if self._cutter else []
        self.tokens = list(dict.fromkeys([*own, *(token for ids in self._others.values() for token in ids)]))

    def named(self) -> set[str]:
        """The tokens that something outside the vocabularies names."""
        folder = TokenizerFolder({name: data for name, data in self._files.items() if name != TOKENIZER})
        tokens = {each.value for each in (*folder.roles.values(), *folder.extra_tokens)}
        tokens.update(each.token for each in folder.declared_ids)
        if self._cutter:
            tokens.update(self._cutter.tokens[position] for position in self._cutter.referenced())
        for name in self._others:
            if kind_of(name) == "sentencepiece":
                tokens |= special_pieces(self._files[name])
        return tokens

    def leading_to(self, ids: Collection[int], text: str) -> set[str]:
        """These tokens, and those that could be a step on the way to them.

        Some classes shift the ids of their vocabulary file, so without a `tokenizer.json` the text counts.
        """
        targets = [token for token, number in self._ids.items() if number in ids]
        spelled = "\0".join(targets)
        found = {token for token in self.tokens if token.removeprefix("##").removesuffix("</w>") in spelled}
        if self._cutter is None:
            words = text + text.lower()
            found.update(token for token in self.tokens if token.strip(_MARKS) in words)
        return found

    def keep(self, tokens: Collection[str], *, renumber: bool = True) -> dict[str, bytes]:
        """Return the files with only these tokens. A file that is a list closes its gaps in any case."""
        gone = set(self.tokens).difference(tokens)
        files = dict(self._files)
        if self._cutter:
            kept = [position for position, token in enumerate(self._cutter.tokens) if token not in gone]
            files[TOKENIZER] = serialise(self._cutter.keep(kept, renumber=renumber), like=files[TOKENIZER])
        for name, ids in self._others.items():
            if ids:
                files[name] = _without(name, files[name], ids, gone, renumber)
        if MERGES in files:
            files[MERGES] = _merges_without(files[MERGES], gone)
        return in_step(files, self._ids)


def in_step(files: Mapping[str, bytes], old_ids: Mapping[str, int]) -> dict[str, bytes]:
    """Return the files with the ids that the configs declare moved as those of the vocabulary have."""
    new_ids = ids_in(files)
    freed = len(old_ids) - len(new_ids)

    def moved(token: str | None, number: int) -> int:
        if token in new_ids and old_ids.get(token) == number:
            return new_ids[token]
        return number - freed if number >= len(old_ids) else number

    changed = dict(files)
    added = _config(files, ADDED_TOKENS)
    if added:
        numbers = {token: moved(token, each) if type(each) is int else each for token, each in added.items()}
        changed[ADDED_TOKENS] = serialise(numbers, like=files[ADDED_TOKENS])
    config = _config(files, TOKENIZER_CONFIG)
    if isinstance(config.get(DECODER), dict):
        decoder = {}
        for key, entry in config[DECODER].items():
            is_a_number = key.isdecimal() and len(key) < 20
            decoder[str(moved(content_of(entry), int(key))) if is_a_number else key] = entry
        changed[TOKENIZER_CONFIG] = serialise(config | {DECODER: decoder}, like=files[TOKENIZER_CONFIG])
    return changed


def _config(files: Mapping[str, bytes], name: str) -> dict[str, Any]:
    return parse(files.get(name, b"")) or {}


def _without(name: str, data: bytes, ids: Mapping[str, int], gone: set[str], renumber: bool) -> bytes:
    if name == _LINES:
        return b"".join(line + b"\n" for line in data.splitlines() if line.decode() not in gone)
    if name == _MAP:
        kept = sorted(ids.keys() - gone, key=lambda token: (ids[token], token))
        numbers = {token: rank if renumber else ids[token] for rank, token in enumerate(kept)}
        return json.dumps(numbers, ensure_ascii=False).encode() + b"\n"
    return without_pieces(data, gone)


def _merges_without(data: bytes, gone: set[str]) -> bytes:
    kept = []
    for line in data.split(b"\n"):
        left, _, right = line.decode(errors="replace").strip().partition(" ")
        if line.startswith(b"#version") or gone.isdisjoint((left, right, left + right)):
            kept.append(line)
    return b"\n".join(kept)
