"""Texts that may tell two tokenizers apart: a few that read well, and very many."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from tokscan._formats.pair.files import FilePair
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._readers.own_texts.patterns import pattern_texts
from tokscan._readers.own_texts.words import MAX_TOKEN, text_of
from tokscan._readers.probe_set import probes_for

Chunk = tuple[str, ...]
"""Pieces that are encoded as one text, and apart only if that text shows something."""

_TOKENS_TRIED = 40
_LONGEST_PLAIN = 100
_PIECES_A_CHUNK = 32
_MOST_ENTRIES = 300_000
_LAST_CHARACTER = 0x1FBFF
# Unassigned, private use and surrogates.
_NO_CHARACTERS = ("Cn", "Co", "Cs")
# What the split patterns and normalizers of well-known models treat differently.
TELLING = (
    *("Hello", "eBay", "iPhone", "HTTPServer", "McDonald", "I'M", "DON'T", "it's", "they've", "l'été"),
    *("12", "123", "2024", "1234567", "a1b2"),
    *("a  b", "a  1", "a \n b", "a\n\n\nb", "a.\n\nb", "a/\nb", "_a", "(a)"),
    *("e\u0301", "cafe\u0301", "Vie\u0323\u0302t", "\u1112\u1161\u11ab", "か\u3099", "\u0958", "Ａ１", "x²"),
)


def short_texts(files: FilePair) -> list[str]:
    """The plainest come first, since the first that shows a difference is the one that is quoted."""
    fixed = [probe.text for probe in probes_for() if isinstance(probe.text, str)]
    sentences = [text for text in fixed if len(text) <= _LONGEST_PLAIN]
    named = [*pattern_texts(files.own), *pattern_texts(files.base)]
    sample = files.base.vocabulary.sample if files.base.vocabulary else []
    entries = [text_of(files.base, token[:MAX_TOKEN]) for token in sample]
    texts = [sentences[0], *TELLING, *_words(sentences), *sentences, *entries, *_words(named), *named]
    return sorted(texts, key=lambda text: not text.strip())


def entry_texts(file: TokenizerFile, tokens: Sequence[str]) -> list[str]:
    """Return texts that are likely to give some of these tokens."""
    texts = []
    for token in _spread(tokens):
        text = token if token in file.added_ids else text_of(file, token)
        texts += [text, f"a{text}b"]
    return [text[: 2 * MAX_TOKEN] for text in texts]


def token_contexts(tokens: Sequence[str]) -> list[str]:
    """Return texts in which it matters how these added tokens are looked for."""
    texts = []
    for token in _spread(tokens):
        texts += [f"a {token} b", f"a{token}b", f"a\n{token}\nb"]
    return texts


def sweep(file: TokenizerFile) -> list[Chunk]:
    """Each entry of the vocabulary, alone and run into the next, and each character beside others.

    A change in how text is cut or rewritten mostly breaks up some entry, whatever its script.
    """
    tokens = islice(file.vocabulary.ids if file.vocabulary else (), _MOST_ENTRIES)
    entries = [text_of(file, token[:MAX_TOKEN]) for token in tokens]
    alone = (f"{entry}\n" for entry in entries)
    run_together = (entry.strip() for entry in entries)
    return [*_chunks(alone), *_chunks(run_together), *_chunks(_character_texts())]


def pieces_of(chunk: Chunk) -> list[str]:
    """Return ever longer parts of a chunk, and last its whole text."""
    bare = [piece.removesuffix("\n") for piece in chunk]
    return [*bare, *chunk, *map("".join, pairwise(chunk)), "".join(chunk)]


def _words(texts: Iterable[str]) -> list[str]:
    return list(chain.from_iterable(text.split(" ") for text in texts))


def _spread(tokens: Sequence[str]) -> list[str]:
    """The first ones, and some from all over."""
    step = max(1, len(tokens) // _TOKENS_TRIED)
    return [*tokens[:_TOKENS_TRIED], *tokens[::step]]


def _character_texts() -> Iterator[str]:
    for character in map(chr, range(_LAST_CHARACTER + 1)):
        if unicodedata.category(character) not in _NO_CHARACTERS:
            yield f"a{character}b {unicodedata.normalize('NFD', character)}{character}\n"


def _chunks(pieces: Iterable[str]) -> Iterator[Chunk]:
    remaining = iter(pieces)
    return iter(lambda: tuple(islice(remaining, _PIECES_A_CHUNK)), ())
