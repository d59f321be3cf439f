"""The tokenizer that a GGUF file was made from, in whichever files it is kept."""

from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.folder.sentencepiece import read_pieces, read_scores
from tokscan._formats.folder.vocabularies import read_ids
from tokscan._formats.pair.pair import has_sound_tokens
from tokscan._formats.tokenizer.merges import HEADER
from tokscan._model.layout import TOKENIZER_CONFIG, kind_of
from tokscan._model.pairing import MERGES_FILE

Algorithm = Literal["byte-level BPE", "BPE", "Unigram", "WordPiece", "SentencePiece"]
"""`SentencePiece` is its own model file, which holds either a BPE or a Unigram."""

_OF_A_MODEL: dict[str | None, Algorithm] = {"BPE": "BPE", "Unigram": "Unigram", "WordPiece": "WordPiece"}
# XLM-R and its kin put fairseq's four tokens in place of their model's first three.
_FAIRSEQ_FILE = "sentencepiece.bpe.model"
_FIRST_PIECES = ["<unk>", "<s>", "</s>"]
_FAIRSEQ_TOKENS = ["<s>", "<pad>", "</s>", "<unk>"]


class SourceMerge(NamedTuple):
    left: str
    right: str


class Source:
    """`anchor` names the file with the vocabulary. Without `has_configs`, no other file was looked for."""

    def __init__(self, folder: TokenizerFolder, anchor: str, *, has_configs: bool) -> None:
        self.folder = folder
        self.file = folder.tokenizer
        self.anchor = anchor
        self.has_configs = has_configs and not folder.unreadable

    @cached_property
    def entries(self) -> dict[str, int]:
        """The vocabulary without the tokens that are added to it. Empty if it cannot be read."""
        if self.file is not None:
            return self.file.vocabulary.ids if self.file.vocabulary and has_sound_tokens(self.file) else {}
        data = self.folder.files[self.anchor]
        if self.anchor == _FAIRSEQ_FILE:
            pieces = read_pieces(data) or []
            if pieces[: len(_FIRST_PIECES)] == _FIRST_PIECES:
                tokens = _FAIRSEQ_TOKENS + pieces[len(_FIRST_PIECES) :]
                return {token: number for number, token in enumerate(tokens)}
        return read_ids(self.anchor, data)

    @cached_property
    def added(self) -> dict[str, int]:
        """The tokens that are cut out of a text. transformers adds those that only a config declares."""
        added = dict(self.file.added_ids) if self.file else {}
        taken = {*self.entries.values(), *added.values()}
        for entry in self.folder.declared_ids:
            is_current = self.file is None or entry.file == TOKENIZER_CONFIG
            is_new = entry.id not in taken and entry.token not in self.entries
            if entry.id >= 0 and is_current and (is_new or self.entries.get(entry.token) == entry.id):
                added.setdefault(entry.token, entry.id)
                taken.add(entry.id)
        return added

    @cached_property
    def ids(self) -> dict[str, int]:
        return self.entries | self.added

    @cached_property
    def special(self) -> set[str]:
        marked = {each.content for each in self.file.added_tokens if each.has("special")} if self.file else ()
        return {*marked, *(role.value for role in self.folder.roles.values())}

    @property
    def embeddings(self) -> int | None:
        """How many tokens the model has room for."""
        setting = self.folder.model_setting("vocab_size")
        return setting.value if setting else None

    @property
    def algorithm(self) -> Algorithm | None:
        if self.file is not None:
            is_spelled_in_bytes = self.file.model.type == "BPE" and self.file.byte_level
            return "byte-level BPE" if is_spelled_in_bytes else _OF_A_MODEL.get(self.file.model.type)
        if kind_of(self.anchor) == "sentencepiece":
            return "SentencePiece"
        if self.anchor == "vocab.txt":
            return "WordPiece"
        return "BPE" if MERGES_FILE in self.folder.files else None

    @cached_property
    def merges(self) -> list[SourceMerge] | None:
        """None if it has no list of them, or one that is malformed."""
        entries: list[object]
        if self.file is not None and self.file.merges is not None:
            entries = self.file.merges.entries
        elif self.file is None and MERGES_FILE in self.folder.files:
            lines = self.folder.files[MERGES_FILE].splitlines()
            entries = [line.decode(errors="replace") for line in lines if line]
        else:
            return None
        pairs = [
            _parts(entry) for entry in entries if not (isinstance(entry, str) and entry.startswith(HEADER))
        ]
        try:
            return msgspec.convert(pairs, list[SourceMerge])
        except msgspec.ValidationError:
            return None

    @cached_property
    def scores(self) -> dict[str, float] | None:
        if self.file is not None:
            return dict(msgspec.json.decode(self.file.model.get("vocab"))) if self._is_scored else None
        return read_scores(self.folder.files[self.anchor]) if self.algorithm == "SentencePiece" else None

    @property
    def _is_scored(self) -> bool:
        return bool(self.file and self.file.vocabulary and self.file.vocabulary.scored)


def _parts(merge: object) -> object:
    return merge.split(" ") if isinstance(merge, str) else merge
