"""Holds `tokenizer.json` against the other files of its folder that have the same vocabulary."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import msgspec

from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.folder.sentencepiece import read_pieces
from tokscan._formats.json.document import UNPARSABLE
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import VOCABULARY_FILES, kind_of

# Converters rename, move and add such pieces: <unk>, <extra_id_0>, [CLS], and codes of languages.
_MARKER = re.compile(r"▁?<.*>\w*|\[.*\]|__\w+__|[a-z]{2,3}_[A-Z][A-Za-z]{1,3}")
_SAMPLE = 1000
_MAP = msgspec.json.Decoder(dict[str, int])


class Disagreement(NamedTuple):
    name: str
    """Of the other file."""
    size: int
    """How many tokens that has."""
    differing: int
    """On how many tokens the two disagree."""
    token: str
    """The first of those."""
    own_id: int | None
    other_id: int | None


def disagreements(folder: TokenizerFolder) -> Iterator[Disagreement]:
    file = folder.tokenizer
    if file is None or folder.remote_code:
        return
    for name in VOCABULARY_FILES:
        if name not in folder.files or not folder.ids or not _is_counterpart(name, folder, file):
            continue
        other = read_ids(name, folder.files[name])
        tokens = _differing(other, folder.ids, file, kind_of(name) == "sentencepiece") if other else []
        if tokens:
            first = tokens[0]
            yield Disagreement(name, len(other), len(tokens), first, folder.ids.get(first), other.get(first))


def _is_counterpart(name: str, folder: TokenizerFolder, file: TokenizerFile) -> bool:
    """Beside other models, these names hold counts of words, or fairseq's own numbering."""
    if name == "vocab.txt":
        return file.model.type in ("WordPiece", "WordLevel")
    if name == "vocab.json":
        return file.model.type != "Unigram"
    return name == folder.sentencepiece


@lru_cache(maxsize=2)
def read_ids(name: str, data: bytes) -> dict[str, int]:
    """Empty for a file that is not what its name says, such as tiktoken's `tokenizer.model`."""
    try:
        if name == "vocab.json":
            return _MAP.decode(data)
        tokens = _lines(data) if name == "vocab.txt" else read_pieces(data) or []
    except UNPARSABLE:
        return {}
    return dict(zip(tokens, range(len(tokens)), strict=True))


def _lines(data: bytes) -> list[str]:
    """Bytes split only at CR and LF, as a text file's lines do."""
    if data.startswith(b"version https://git-lfs"):
        return []
    return [line.decode() for line in data.splitlines()]


def _differing(other: dict[str, int], ids: dict[str, int], file: TokenizerFile, is_pieces: bool) -> list[str]:
    """Converters shift a SentencePiece model's ids, all by the same amount, to make room for markers."""
    shift = 0
    if is_pieces:
        sample = islice(other.items(), 0, None, len(other) // _SAMPLE + 1)
        shifts = Counter(ids[token] - number for token, number in sample if token in ids)
        shift = max(shifts, key=shifts.__getitem__, default=0)
    moved = [token for token, number in other.items() if ids.get(token) != number + shift]
    extra = [token for token in ids if token not in other and token not in file.added_ids]
    # Readers of these files disagree on white space at the ends of a token.
    tokens = [token for token in moved + extra if token and token == token.strip()]
    if is_pieces:
        return [token for token in tokens if not _MARKER.fullmatch(token)]
    return tokens
