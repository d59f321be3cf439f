"""The subject of the rules about the files around a tokenizer."""

import json
import re
from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from tokscan._formats.folder.classes import class_of_model, find_class
from tokscan._formats.json.document import Document
from tokscan._formats.json.spans import join
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import PROCESSOR_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG, kind_of

SPECIAL_TOKENS = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
MODEL_CONFIG = "config.json"
ROLES = ("bos", "eos", "unk", "pad", "sep", "cls", "mask")
# A longer number would not fit 64 bits.
_MAX_ID_DIGITS = 19
_GENERATES = re.compile("CausalLM|LMHead|ConditionalGeneration")


class Declared(NamedTuple):
    """A name or a token, and where it is written."""

    value: str
    file: str
    pointer: str


class DeclaredId(NamedTuple):
    token: str
    id: int
    file: str
    pointer: str


class ModelSetting(NamedTuple):
    pointer: str
    value: int


def read_config(data: bytes) -> dict[str, Any]:
    """Read as transformers does: NaN passes and a BOM does not. Raises `ValueError`."""
    try:
        value = json.loads(data.decode())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("it is not a JSON object")
    return value


class TokenizerFolder:
    """Any bytes at all, by plain file name. `present` adds the files that are there but were not read."""

    def __init__(self, files: Mapping[str, bytes], present: Collection[str] = ()) -> None:
        self.files = files
        self.present = frozenset((*files, *present))
        texts = sorted(name for name in files if kind_of(name) in ("config", "template"))
        self.documents: dict[str | None, Document] = {name: Document(files[name]) for name in texts}
        configs = [name for name in texts if kind_of(name) == "config" or name == PROCESSOR_TEMPLATE]
        self.unreadable: dict[str, ValueError] = {}
        self._configs = {name: self._read(name) for name in configs}
        self.tokenizer = TokenizerFile(files[TOKENIZER]) if TOKENIZER in files else None
        if self.tokenizer:
            self.documents[TOKENIZER] = self.tokenizer.document

    def config(self, name: str) -> dict[str, Any]:
        """Empty for a file that is not there."""
        return self._configs.get(name, {})

    @cached_property
    def declared_class(self) -> Declared | None:
        for name in (TOKENIZER_CONFIG, MODEL_CONFIG):
            value = self.config(name).get("tokenizer_class")
            if isinstance(value, str):
                return Declared(value, name, "/tokenizer_class")
        return None

    @property
    def random_outputs(self) -> frozenset[str]:
        return self.tokenizer.random_outputs if self.tokenizer else frozenset()

    @property
    def main_place(self) -> tuple[str | None, str]:
        """The class decides what is built, so what cannot be placed is shown there."""
        if self.declared_class is None:
            return None, ""
        return self.declared_class.file, self.declared_class.pointer

    @property
    def model_type(self) -> str | None:
        value = self.config(MODEL_CONFIG).get("model_type")
        return value if isinstance(value, str) else None

    @property
    def architectures(self) -> list[str]:
        return _strings(self.config(MODEL_CONFIG).get("architectures"))

    @property
    def class_name(self) -> str | None:
        """As declared, or else as the model's type implies."""
        return self.declared_class.value if self.declared_class else class_of_model(self.model_type)

    @cached_property
    def remote_code(self) -> Declared | None:
        """The tokenizer class that the repo brings as code."""
        for name in (TOKENIZER_CONFIG, MODEL_CONFIG):
            auto_map = self.config(name).get("auto_map")
            entry = auto_map.get("AutoTokenizer") if isinstance(auto_map, dict) else auto_map
            if entry:
                classes = _strings(entry) or ["unnamed"]
                return Declared(classes[-1], name, "/auto_map")
        return None

    @property
    def unread_files(self) -> list[str]:
        """Files that its class loads and that tokscan never fetches."""
        known = find_class(self.class_name)
        if known is None:
            return []
        return [name for name in known.files if kind_of(name) is None]

    @property
    def sentencepiece(self) -> str | None:
        """Its SentencePiece file: the one that its class reads, if there are several."""
        known = find_class(self.class_name)
        names = [name for name in self.present if kind_of(name) == "sentencepiece"]
        if known and known.sentencepiece in names:
            return known.sentencepiece
        return min(names, default=None)

    @property
    def reads_legacy_files(self) -> bool:
        """`added_tokens_decoder` makes transformers skip the two older files of tokens."""
        return "added_tokens_decoder" not in self.config(TOKENIZER_CONFIG)

    @cached_property
    def roles(self) -> dict[str, Declared]:
        legacy = self.roles_in(SPECIAL_TOKENS) if self.reads_legacy_files else {}
        return self.roles_in(TOKENIZER_CONFIG) | legacy

    def roles_in(self, name: str) -> dict[str, Declared]:
        roles = {}
        for role in ROLES:
            token = content_of(self.config(name).get(f"{role}_token"))
            if token:
                roles[role] = Declared(token, name, f"/{role}_token")
        return roles

    @property
    def extra_tokens(self) -> list[Declared]:
        """The special tokens without a role."""
        names = (TOKENIZER_CONFIG, SPECIAL_TOKENS) if self.reads_legacy_files else (TOKENIZER_CONFIG,)
        found = []
        for name, key in product(names, ("additional_special_tokens", "extra_special_tokens")):
            listed = self.config(name).get(key)
            entries = listed.values() if isinstance(listed, dict) else as_list(listed)
            found += [Declared(token, name, f"/{key}") for token in map(content_of, entries) if token]
        return found

    @cached_property
    def declared_ids(self) -> list[DeclaredId]:
        """The added tokens of the config files, `tokenizer_config.json` first."""
        return self._ids_in_decoder() + self._ids_in_added_tokens()

    @cached_property
    def ids(self) -> dict[str, int] | None:
        """Every token of `tokenizer.json`, or None without a vocabulary that can be trusted."""
        file = self.tokenizer
        if not file or not file.document.complete:
            return None
        if not file.vocabulary or file.vocabulary.bad_entries:
            return None
        return file.vocabulary.ids | file.added_ids

    @property
    def generates(self) -> bool:
        """A model that does not say what it is might."""
        return not self.architectures or any(_GENERATES.search(name) for name in self.architectures)

    @property
    def positions(self) -> int | None:
        """The length of the model's context."""
        setting = self.model_setting("max_position_embeddings", "n_positions")
        return setting.value if setting else None

    @property
    def length_limit(self) -> int | float | None:
        config = self.config(TOKENIZER_CONFIG)
        value = config.get("model_max_length", config.get("max_len"))
        return value if type(value) in (int, float) else None

    def model_setting(self, *keys: str) -> ModelSetting | None:
        """The first of these keys with a positive number in `config.json`. `text_config` comes first."""
        config = self.config(MODEL_CONFIG)
        sections: dict[str, Any] = {"/text_config": config.get("text_config"), "": config}
        for prefix, section in sections.items():
            if not isinstance(section, dict):
                continue
            for key in keys:
                value = section.get(key)
                if type(value) is int and value > 0:
                    return ModelSetting(f"{prefix}/{key}", value)
        return None

    def _read(self, name: str) -> dict[str, Any]:
        try:
            return read_config(self.files[name])
        except ValueError as error:
            self.unreadable[name] = error
            return self.documents[name].root

    def _ids_in_decoder(self) -> list[DeclaredId]:
        decoder = self.config(TOKENIZER_CONFIG).get("added_tokens_decoder")
        if not isinstance(decoder, dict):
            return []
        found = []
        for key, value in decoder.items():
            token = content_of(value)
            if token and key.isdecimal() and len(key) <= _MAX_ID_DIGITS:
                found.append(DeclaredId(token, int(key), TOKENIZER_CONFIG, join("added_tokens_decoder", key)))
        return found

    def _ids_in_added_tokens(self) -> list[DeclaredId]:
        found = []
        for token, number in self.config(ADDED_TOKENS).items():
            if type(number) is int:
                found.append(DeclaredId(token, number, ADDED_TOKENS, join(token)))
        return found


def as_list(value: object) -> list[Any]:
    """Some settings hold either one value or a list of them."""
    return value if isinstance(value, list) else [value]


def _strings(value: object) -> list[str]:
    return [each for each in as_list(value) if isinstance(each, str)]


def content_of(token: object) -> str | None:
    """A token is saved as a string, or as an object with flags."""
    value = token.get("content") if isinstance(token, dict) else token
    return value if isinstance(value, str) else None
