"""Whether a GGUF header gives each role to a token that its source does, and puts the same around a text."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tokscan._formats.conversion.merging import UNIGRAM
from tokscan._formats.conversion.source import Source
from tokscan._formats.conversion.tokens import WORDPIECE
from tokscan._formats.folder.chat_setup import stated_ids
from tokscan._formats.folder.folder import MODEL_CONFIG, SPECIAL_TOKENS
from tokscan._formats.folder.frames import FIRST, file_frame, role_tokens
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import ADD_BOS, ADD_EOS, BYTE_LEVEL_BPE, PRE_TOKENIZER, SENTENCEPIECE
from tokscan._formats.gguf.stops import role_ids_with_defaults
from tokscan._model.layout import GENERATION_CONFIG, TOKENIZER_CONFIG

ADDING_KEYS = {"bos": ADD_BOS, "eos": ADD_EOS}
_ROLES = ("bos", "eos", "unk", "sep", "pad", "mask")
# An encoder's cls and sep are written as its bos and eos.
_STAND_INS = {"bos": "cls", "eos": "sep", "sep": "eos"}
# What llama.cpp takes where the header is silent, beyond `role_ids_with_defaults`.
_DEFAULT_IDS: dict[str | None, dict[str, int]] = {
    SENTENCEPIECE: {"unk": 0},
    UNIGRAM: {"eos": 1, "unk": 2},
    WORDPIECE: {"bos": 101, "unk": 100, "sep": 102},
}
_ADDED_BY_DEFAULT = {SENTENCEPIECE: "bos", UNIGRAM: "eos"}
_STARTS_BY_DEFAULT: dict[str | None, bool] = {
    **dict.fromkeys(("llama-bpe", "llama3", "llama-v3", "tekken"), True),
    **dict.fromkeys(("gpt-2", "qwen2", "gpt-4o", "smollm", "deepseek-v3", "default", None), False),
}


class RoleChange(NamedTuple):
    role: str
    source: int
    own: int | None
    is_stated: bool
    """False where `own` is llama.cpp's default."""


class ConvertedRoles:
    """A source can name several tokens for a role, in different files. Any of them is faithful."""

    def __init__(self, gguf: GgufFile, source: Source) -> None:
        self._gguf = gguf
        self._source = source

    @property
    def is_comparable(self) -> bool:
        return self._source.has_configs and any(map(self._named, _ROLES))

    def changes(self) -> Iterator[RoleChange]:
        defaults = _DEFAULT_IDS.get(self._gguf.model, {}) | role_ids_with_defaults(self._gguf)
        for role in _ROLES if self.is_comparable else ():
            stated = self._gguf.declared_ids.get(role)
            own = defaults.get(role) if stated is None else stated
            faithful = self._faithful_ids(role)
            if faithful and own not in faithful and (own is not None or self._needs_a_token(role)):
                yield RoleChange(role, faithful[0], own, stated is not None)

    def adds(self, role: str) -> bool | None:
        """Whether llama.cpp puts this token at its end of a text. None if that depends on the build."""
        model = self._gguf.model
        if role not in ADDING_KEYS or model == WORDPIECE:
            return None
        stated = self._gguf.header.flag(ADDING_KEYS[role])
        if stated is not None:
            return stated
        if model in _ADDED_BY_DEFAULT:
            return _ADDED_BY_DEFAULT[model] == role
        if model != BYTE_LEVEL_BPE:
            return None
        return role == "bos" and _STARTS_BY_DEFAULT.get(self._gguf.header.text(PRE_TOKENIZER))

    def source_adds(self, role: str) -> bool | None:
        """None where its files disagree or are silent, or add more than a header can."""
        if not self._source.has_configs:
            return None
        answers = set()
        configured = self._source.folder.config(TOKENIZER_CONFIG).get(f"add_{role}_token")
        if isinstance(configured, bool):
            answers.add(configured)
        if self._source.file is not None:
            framing = self._framing.get(role)
            if framing is None or len(framing) > 1:
                return None
            answers.add(bool(framing))
        return answers.pop() if len(answers) == 1 else None

    def _needs_a_token(self, role: str) -> bool:
        """Any other role that has none is merely not used."""
        return (role == "eos" and self._gguf.model != WORDPIECE) or bool(self.adds(role))

    def _faithful_ids(self, role: str) -> list[int]:
        framing = self._framing.get(role, [])
        if len(framing) == 1 and self.adds(role):
            return framing
        named = self._named(role)
        if not (named or framing or self._gguf.model == WORDPIECE):
            return []
        return [*named, *framing, *self._named(_STAND_INS.get(role, role))]

    def _named(self, role: str) -> list[int]:
        folder = self._source.folder
        tokens = [role_tokens(folder, folder.class_name).get(role)]
        for name in (TOKENIZER_CONFIG, SPECIAL_TOKENS):
            tokens += [token.value for each, token in folder.roles_in(name).items() if each == role]
        ids = [self._source.ids.get(token) for token in tokens if token]
        # The converter finds no id for a token that transformers adds on loading, but others do.
        ids += [self._gguf.ids.get(token) for token in tokens if token and token not in self._source.ids]
        for name in (MODEL_CONFIG, GENERATION_CONFIG):
            ids += stated_ids(folder, name, role).ids
        if role == "unk":
            ids.append(self._models_unk)
        size = len(self._gguf.header.tokens)
        return [number for number in ids if number is not None and 0 <= number < size]

    @property
    def _models_unk(self) -> int | None:
        if self._source.file is None:
            return None
        number, token = (self._source.file.model.get(name) for name in ("unk_id", "unk_token"))
        if type(number) is int:
            return number
        return self._source.ids.get(token) if isinstance(token, str) else None

    @cached_property
    def _framing(self) -> dict[str, list[int]]:
        """The ids that `tokenizer.json` puts before a text, and after it. Empty if nobody can tell."""
        frame = file_frame(self._source.file) if self._source.file else None
        if frame is None or frame.single.count(FIRST) != 1:
            return {}
        text = frame.single.index(FIRST)
        ends = {"bos": frame.single[:text], "eos": frame.single[text + 1 :]}
        return {role: [mark.id for mark in marks if isinstance(mark.id, int)] for role, marks in ends.items()}
