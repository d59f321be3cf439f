"""Cuts a folder down: its files, its configs, its `tokenizer.json` and its other vocabularies.

A load of a whole folder is slow, so a few bold guesses come first, and the search runs on what is left.
"""

from collections.abc import Collection, Mapping

from tokscan._formats.folder.folder import ADDED_TOKENS, MODEL_CONFIG, SPECIAL_TOKENS
from tokscan._formats.folder.sentencepiece import without_character_map
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG, VOCABULARY_FILES, kind_of
from tokscan._shrink.cutting.configured import ConfiguredReducer
from tokscan._shrink.cutting.folder_tokens import DECODER, MERGES, FolderCutter, ids_in
from tokscan._shrink.cutting.minimise import minimise
from tokscan._shrink.cutting.tokenizer_file import parse
from tokscan._shrink.cutting.vocabulary import is_single_byte

_READ_AT_LOAD = (TOKENIZER_CONFIG, MODEL_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS)
_BULKY_KEYS = (DECODER, "additional_special_tokens", "extra_special_tokens", "chat_template")
_CHOOSING_KEYS = ("model_type", "tokenizer_class")
# What a class takes for a role that no config declares.
_USUAL_ROLES = {"<s>", "</s>", "<unk>", "<pad>", "<mask>", "[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"}


class FolderReducer(ConfiguredReducer):
    def _reduce(self) -> None:
        self._try_names({*_READ_AT_LOAD, *self._vocabulary()})
        # The text is cut against the whole vocabulary, so that it stays one on which that goes wrong.
        self._cut_text()
        self._guess_configs()
        self._guess_added_tokens()
        self._guess_vocabulary()
        self._cut_files()
        self._cut_configs()
        self._cut_steps()
        self._cut_tokens()
        self._cut_configs()
        self._cut_files()

    def _vocabulary(self) -> list[str]:
        """The files without which the script would still fail once the fault is mended."""
        files = self.example.files
        names = [name for name in (TOKENIZER, *VOCABULARY_FILES, TOKENIZER_CONFIG) if name in files][:1]
        return [*names, MERGES] if names == ["vocab.json"] else names

    def _try_files(self, files: Mapping[str, bytes]) -> bool:
        return self._try(self.example._replace(files=files))

    def _try_names(self, names: Collection[str]) -> bool:
        return self._try_files({name: data for name, data in self.example.files.items() if name in names})

    def _cut_files(self) -> None:
        kept = self._vocabulary()
        loose = [name for name in self.example.files if name not in kept]
        minimise(loose, lambda rest: self._try_names([*kept, *rest]))

    def _guess_configs(self) -> None:
        self._try_names(self.example.files.keys() - {SPECIAL_TOKENS, ADDED_TOKENS})
        if config := self._parsed_file(TOKENIZER_CONFIG):
            lighter = {key: value for key, value in config.items() if key not in _BULKY_KEYS}
            self._try_config(TOKENIZER_CONFIG, lighter)
        if config := self._parsed_file(MODEL_CONFIG):
            self._try_config(MODEL_CONFIG, {key: config[key] for key in _CHOOSING_KEYS if key in config})

    def _cut_configs(self) -> None:
        for name in self.example.files:
            if kind_of(name) == "config":
                self._cut_config(name)

    def _parsed_file(self, name: str) -> dict[str, object] | None:
        return parse(self.example.files.get(name, b""))

    def _guess_added_tokens(self) -> None:
        parsed = self._parsed_file(TOKENIZER)
        added = parsed.get("added_tokens") if parsed else None
        if parsed and isinstance(added, list):
            ids = ids_in(self.example.files)
            used = [token for token, number in ids.items() if number in self._judge.ids]
            kept = [entry for entry in added if isinstance(entry, dict) and entry.get("content") in used]
            self._try_parsed(parsed | {"added_tokens": kept})

    def _guess_vocabulary(self) -> None:
        cutter = FolderCutter(self.example.files)
        needed = cutter.named() | cutter.leading_to(self._judge.ids, "".join(self.example.text))
        if self._try_files(cutter.keep(needed | _USUAL_ROLES)):
            return
        generous = needed.union(_USUAL_ROLES, filter(is_single_byte, cutter.tokens))
        if not self._try_files(cutter.keep(generous)):
            self._try_files(cutter.keep(needed, renumber=False))

    def _cut_steps(self) -> None:
        for name, data in self.example.files.items():
            if kind_of(name) == "sentencepiece":
                self._try_file(name, without_character_map(data))
        if TOKENIZER not in self.example.files:
            return
        parsed = self._parsed_file(TOKENIZER)
        if parsed is None or not self._try_parsed(parsed):
            self._cut_as_bytes(TOKENIZER)
            return
        self._cut_slots()
        self._repeat(self._cut_members)

    def _cut_tokens(self) -> None:
        cutter = FolderCutter(self.example.files)
        # Gaps between ids are left only where the fault needs them.
        renumber = self._try_files(cutter.keep(cutter.tokens))
        if not renumber and not self._try_files(cutter.keep(cutter.tokens, renumber=False)):
            return
        # Only a `tokenizer.json` names its special tokens itself.
        pinned = cutter.named().union(() if TOKENIZER in self.example.files else _USUAL_ROLES)
        loose = [token for token in cutter.tokens if token not in pinned]
        minimise(loose, lambda rest: self._try_files(cutter.keep(pinned.union(rest), renumber=renumber)))
