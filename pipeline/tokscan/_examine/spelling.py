"""Looks up the ids of a divergence in the unit's own vocabulary, so that it can be shown token by token."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.folder.vocabularies import read_ids
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import BYTE_LEVEL_BPE, MATCHED_WHOLE
from tokscan._formats.parsed import ParsedUnit
from tokscan._formats.tokenizer.bytelevel import readable, spelling_of
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import VOCABULARY_FILES
from tokscan._model.records import Divergence, TokenWindow

_MAX_TOKEN = 64
_WORD_MARKS = "▁# "


class _Token(NamedTuple):
    string: str
    text: str


_Tokens = dict[int, _Token]


def spell_out(rows: Sequence[Divergence], parsed: ParsedUnit) -> tuple[Divergence, ...]:
    """A row that an earlier examination has spelled stays as it is."""
    wanted = {number for row in filter(_is_unspelled, rows) for number in _ids_in(row)}
    if not wanted:
        return tuple(rows)
    tokens = _tokens_of(parsed, wanted, rows)
    # The Rust library numbers added tokens itself, and the reader of a configured file believes their ids.
    declared = _declared(parsed.tokenizer, wanted) if isinstance(parsed, ConfiguredFile) else {}
    believed = tokens | declared
    spelled = []
    for row in rows:
        if _is_unspelled(row):
            own = _spelled(row.tokens, believed)
            other = _spelled(row.other_tokens, tokens if row.other_variant == "uncut" else believed)
            spelled.append(replace(row, tokens=own, other_tokens=other))
        else:
            spelled.append(row)
    return tuple(spelled)


def _is_unspelled(row: Divergence) -> bool:
    return any(window and len(window.strings) < len(window.ids) for window in (row.tokens, row.other_tokens))


def _ids_in(row: Divergence) -> list[int | None]:
    return [number for window in (row.tokens, row.other_tokens) if window for number in window.ids]


def _spelled(window: TokenWindow | None, tokens: _Tokens) -> TokenWindow | None:
    if window is None:
        return None
    found = [None if number is None else tokens.get(number) for number in window.ids]
    strings = tuple(_shortened(token.string) if token else None for token in found)
    texts = tuple(_shortened(token.text) if token else None for token in found)
    return replace(window, strings=strings, texts=texts)


def _shortened(text: str) -> str:
    kept = text if len(text) <= _MAX_TOKEN else text[:_MAX_TOKEN] + "…"
    # A config can hold half a surrogate pair, which Parquet cannot.
    return kept.encode(errors="replace").decode()


def _tokens_of(parsed: ParsedUnit, wanted: Collection[int | None], rows: Sequence[Divergence]) -> _Tokens:
    if isinstance(parsed, TokenizerFile):
        return _of_file(parsed, wanted)
    if isinstance(parsed, ConfiguredFile):
        return _of_file(parsed.tokenizer, wanted)
    if isinstance(parsed, GgufFile):
        return _of_header(parsed, wanted)
    if isinstance(parsed, TokenizerFolder):
        return _of_folder(parsed, wanted, rows)
    return {}


def _of_file(file: TokenizerFile, wanted: Collection[int | None]) -> _Tokens:
    vocabulary = file.vocabulary.ids if file.vocabulary else {}
    ordinary = _among(vocabulary.items(), wanted, byte_level=file.byte_level)
    return ordinary | _among(file.added_ids.items(), wanted)


def _declared(file: TokenizerFile, wanted: Collection[int | None]) -> _Tokens:
    return _among(((token.content, token.id) for token in file.added_tokens), wanted)


def _of_header(file: GgufFile, wanted: Collection[int | None]) -> _Tokens:
    tokens = {}
    for number in wanted:
        if number is not None and number < len(file.header.tokens):
            byte_level = file.model == BYTE_LEVEL_BPE and file.token_type(number) not in MATCHED_WHOLE
            tokens[number] = _token(file.token(number), byte_level=byte_level)
    return tokens


def _of_folder(
    folder: TokenizerFolder, wanted: Collection[int | None], rows: Sequence[Divergence]
) -> _Tokens:
    added = _among(((each.token, each.id) for each in reversed(folder.declared_ids)), wanted)
    if folder.tokenizer:
        return added | _of_file(folder.tokenizer, wanted)
    for name in VOCABULARY_FILES:
        ids = read_ids(name, folder.files[name]) if name in folder.files else {}
        tokens = _among(ids.items(), wanted, byte_level=spelling_of(" ") in ids and name == "vocab.json")
        if _are_in_the_texts(tokens, rows):
            return tokens | added
    return added


def _are_in_the_texts(tokens: Mapping[int, _Token], rows: Sequence[Divergence]) -> bool:
    """Some classes shift the ids of their vocabulary file, and no string is better than a neighbour's."""
    texts = "\n".join(row.text for row in rows if row.tokens).casefold()
    words = [token.text.strip(_WORD_MARKS).casefold() for token in tokens.values()]
    telling = [word for word in words if word.isalnum()]
    return sum(word in texts for word in telling) > len(telling) * 3 / 4


def _among(
    entries: Iterable[tuple[str, int]], wanted: Collection[int | None], *, byte_level: bool = False
) -> _Tokens:
    return {number: _token(string, byte_level=byte_level) for string, number in entries if number in wanted}


def _token(string: str, *, byte_level: bool) -> _Token:
    return _Token(string, readable(string) if byte_level else string)
