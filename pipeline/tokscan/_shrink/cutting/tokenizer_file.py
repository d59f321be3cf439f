"""Cuts a `tokenizer.json` down.

A release gives the same words for many faults, so an edit that broke the file in a new way could pass
for the old one. The edits here therefore only remove whole things, and keep a sound file sound.
"""

import codecs
import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from tokscan._model.layout import TOKENIZER
from tokscan._shrink.cutting.minimise import minimise
from tokscan._shrink.cutting.reducer import Reducer
from tokscan._shrink.cutting.vocabulary import ParsedFile, VocabularyCutter, has_vocabulary

KeyPath = tuple[str | int, ...]
"""The keys and indexes that lead from the top of a file to a value."""

_KEPT_KEYS = ("version", "model", "added_tokens")
_MEMBER_LISTS = ("normalizers", "pretokenizers", "processors", "decoders", "added_tokens")
_VOCAB_PATH = ("model", "vocab")
_MERGES_PATH = ("model", "merges")
# Anything longer is bulk, whatever it is called.
_LONG_LIST = 32
_LONG_STRING = 1000
_MAX_DEPTH = 64


class FileReducer(Reducer):
    _parsed: ParsedFile
    """The file of `example`, unless that can only be cut as bytes."""

    def _reduce(self) -> None:
        self._cut_file_and(self._cut_text)

    def _cut_file_and(self, other_step: Callable[[], None]) -> None:
        if self._start():
            self._repeat(self._cut_slots, self._cut_members, other_step, self._cut_model, self._cut_bulk)
        else:
            self._repeat(other_step, partial(self._cut_as_bytes, TOKENIZER))

    def _try_parsed(self, parsed: ParsedFile) -> bool:
        accepted = self._try_file(TOKENIZER, serialise(parsed, like=self.example.files[TOKENIZER]))
        if accepted:
            self._parsed = parsed
        return accepted

    def _start(self) -> bool:
        """Return whether the fault survives being parsed and written again."""
        parsed = parse(self.example.files[TOKENIZER])
        if parsed is None:
            return False
        if has_vocabulary(parsed) and self._guess_tokens(parsed):
            return True
        return self._try_parsed(parsed)

    def _guess_tokens(self, parsed: ParsedFile) -> bool:
        """Loading a whole vocabulary is what takes time, so first guess at the few tokens that matter."""
        cutter = VocabularyCutter(parsed)
        needed = cutter.referenced() | cutter.leading_to(self._judge.ids)
        with_alphabet = needed | cutter.alphabet()
        if self._try_parsed(cutter.keep(needed, renumber=True)):
            return True
        return self._try_parsed(cutter.keep(with_alphabet, renumber=True))

    def _cut_slots(self) -> None:
        for key, value in self._parsed.items():
            if key not in _KEPT_KEYS and value is not None:
                self._try_parsed(self._parsed | {key: None})

    def _cut_members(self) -> None:
        for path, value in _inside_out(self._parsed):
            if path[-1] not in _MEMBER_LISTS or not isinstance(value, list):
                continue
            members = self._cut_at(path)
            sequence_path = path[:-1]
            if len(members) != 1 or not sequence_path:
                continue
            unwrapped = _replaced(self._parsed, sequence_path, members[0])
            if self._try_parsed(unwrapped):
                # Other paths into that Sequence are gone. The next round takes up the rest.
                return

    def _cut_bulk(self) -> None:
        for path, value in _inside_out(self._parsed):
            if _is_bulk(value):
                self._cut_at(path)

    def _cut_at(self, path: KeyPath) -> Any:
        """Cut down a string, list or object, and return the characters, items or members that are left."""
        parsed = self._parsed
        whole = _value_at(parsed, path)
        rebuild = type(whole)

        def holds_with(rest: Any) -> bool:
            return self._try_parsed(_replaced(parsed, path, rebuild(rest)))

        items = list(whole.items()) if isinstance(whole, dict) else whole
        return minimise(items, holds_with)

    def _cut_model(self) -> None:
        if not has_vocabulary(self._parsed):
            return
        if isinstance(self._parsed["model"].get("merges"), list):
            self._cut_at(_MERGES_PATH)
        # Gaps between ids are left only where the fault needs them.
        renumber = self._close_gaps()
        cutter = VocabularyCutter(self._parsed)
        pinned = cutter.referenced() | cutter.merged()

        def holds_with(rest: list[int]) -> bool:
            return self._try_parsed(cutter.keep(pinned.union(rest), renumber=renumber))

        loose = [position for position in cutter.positions if position not in pinned]
        minimise(loose, holds_with)

    def _close_gaps(self) -> bool:
        cutter = VocabularyCutter(self._parsed)
        return self._try_parsed(cutter.keep(cutter.positions, renumber=True))


def parse(data: bytes) -> ParsedFile | None:
    """Return None for a file that can only be cut as bytes."""
    try:
        parsed = json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(parsed, dict):
        return None
    if any(len(path) >= _MAX_DEPTH for path, _ in _walk(parsed)):
        return None
    return parsed


def _walk(parsed: ParsedFile) -> Iterator[tuple[KeyPath, Any]]:
    """Every value inside the file, parents first, but for the vocabulary and merges."""
    pending = _children((), parsed)
    while pending:
        path, value = pending.pop()
        if path not in (_VOCAB_PATH, _MERGES_PATH):
            yield path, value
            pending += _children(path, value)


def _children(path: KeyPath, value: Any) -> list[tuple[KeyPath, Any]]:
    if isinstance(value, dict):
        return [((*path, key), member) for key, member in value.items()]
    if isinstance(value, list):
        return [((*path, index), item) for index, item in enumerate(value)]
    return []


def _inside_out(parsed: ParsedFile) -> list[tuple[KeyPath, Any]]:
    """In this order, no cut moves a value that is still to come."""
    values = list(_walk(parsed))
    values.reverse()
    return values


def _is_bulk(value: object) -> bool:
    if isinstance(value, str):
        return len(value) > _LONG_STRING
    return isinstance(value, list | dict) and len(value) > _LONG_LIST


def _value_at(parsed: ParsedFile, path: KeyPath) -> Any:
    value: Any = parsed
    for key in path:
        value = value[key]
    return value


def _replaced(value: Any, path: KeyPath, new: Any) -> Any:
    if not path:
        return new
    key = path[0]
    copy = value.copy()
    copy[key] = _replaced(value[key], path[1:], new)
    return copy


def serialise(parsed: ParsedFile, like: bytes) -> bytes:
    """One line for each part, which reads well in a bug report. It has a BOM if `like` does."""
    lines = []
    for key, value in parsed.items():
        in_braces = json.dumps({key: value}, ensure_ascii=False)
        lines.append(in_braces[1:-1])
    text = "{\n  " + ",\n  ".join(lines) + "\n}\n"
    bom = codecs.BOM_UTF8 if like.startswith(codecs.BOM_UTF8) else b""
    # A lone surrogate goes back to being the escape that it came from.
    return bom + text.encode(errors="backslashreplace")
