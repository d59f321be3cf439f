"""A `tokenizer.json` with the `tokenizer_config.json` beside it, from which tokenizers.js is built."""

from collections.abc import Mapping
from functools import cached_property

from tokscan._formats.json.document import Document
from tokscan._formats.json.editing import apply_edits
from tokscan._formats.json.edits import SetValue
from tokscan._formats.tokenizer.components import Step
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG

_LENGTH_SLOTS = ("truncation", "padding")


def configured_part(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return those of a folder's files that make one."""
    return {name: files[name] for name in (TOKENIZER, TOKENIZER_CONFIG) if name in files}


class ConfiguredFile:
    """Any bytes at all. `files` may lack the config."""

    main_place: tuple[str | None, str] = (None, "")

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self.tokenizer = TokenizerFile(files[TOKENIZER])
        self.beside = {name: data for name, data in files.items() if name != TOKENIZER}
        self.config = Document(files.get(TOKENIZER_CONFIG, b"{}"))
        self.documents: Mapping[str | None, Document] = {
            None: self.tokenizer.document,
            TOKENIZER_CONFIG: self.config,
        }

    @property
    def random_outputs(self) -> frozenset[str]:
        """tokenizers.js has no dropout, and the yardstick's is turned off."""
        return self.tokenizer.random_without_dropout

    @property
    def lengths(self) -> list[Step]:
        """The file's truncation and padding."""
        return [step for step in self.tokenizer.steps if step.slot in _LENGTH_SLOTS]

    @cached_property
    def uncut(self) -> bytes:
        """The `tokenizer.json` with those turned off, and its dropout too."""
        if self.tokenizer.document.flaws:
            return self.tokenizer.data
        pointers = [step.pointer for step in self.lengths]
        if self.tokenizer.dropout > 0:
            pointers.append("/model/dropout")
        return apply_edits(self.tokenizer.data, [SetValue(pointer, None) for pointer in pointers])

    def step_at(self, pointer: str) -> Step | None:
        return next((step for step in self.tokenizer.steps if step.pointer == pointer), None)
