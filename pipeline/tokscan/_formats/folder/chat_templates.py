"""Finds a folder's chat templates wherever transformers does."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from tokscan._formats.chat.templates import DEFAULT, ChatTemplate
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.json.spans import join
from tokscan._model.layout import (
    NAMED_TEMPLATES,
    PROCESSOR_TEMPLATE,
    TEMPLATE_FILE,
    TOKENIZER_CONFIG,
    kind_of,
)

TEMPLATE_KEY = "chat_template"
TEMPLATE_POINTER = join(TEMPLATE_KEY)


class FolderTemplates(NamedTuple):
    """By source, in the order of preference. A tokenizer reads the first two, and a processor the last."""

    in_files: list[ChatTemplate]
    in_config: list[ChatTemplate]
    for_processor: list[ChatTemplate]

    @property
    def used(self) -> list[ChatTemplate]:
        """Empty if the folder has none. One `.jinja` file hides all of the config's templates."""
        return self.in_files or self.in_config or self.for_processor

    @property
    def copies(self) -> list[ChatTemplate]:
        """The others, which only some programs read."""
        hidden = self.in_config if self.in_files else []
        return hidden + self.for_processor if self.in_files or self.in_config else []


def find_templates(folder: TokenizerFolder) -> FolderTemplates:
    return FolderTemplates(
        list(_in_files(folder)),
        list(_in_json(folder, TOKENIZER_CONFIG)),
        list(_in_json(folder, PROCESSOR_TEMPLATE)),
    )


def _in_files(folder: TokenizerFolder) -> Iterator[ChatTemplate]:
    if TEMPLATE_FILE in folder.files:
        yield _read(DEFAULT, TEMPLATE_FILE, folder.files[TEMPLATE_FILE])
    for file in sorted(folder.files):
        if kind_of(file) == "template" and file.startswith(NAMED_TEMPLATES):
            name = file.removeprefix(f"{NAMED_TEMPLATES}/").removesuffix(".jinja")
            yield _read(name, file, folder.files[file])


def _read(name: str, file: str, data: bytes) -> ChatTemplate:
    """Read as `open` does: CRLF becomes LF, and a byte order mark stays."""
    try:
        return ChatTemplate(name, io.TextIOWrapper(io.BytesIO(data), encoding="utf-8").read(), file, "")
    except UnicodeDecodeError as error:
        return ChatTemplate(name, "", file, "", f"the file is not UTF-8 (byte {error.start:,})")


def _in_json(folder: TokenizerFolder, file: str) -> Iterator[ChatTemplate]:
    value = folder.config(file).get(TEMPLATE_KEY)
    if isinstance(value, list):
        for index, entry in enumerate(value):
            yield _listed(entry, file, join(TEMPLATE_KEY, str(index)))
    elif isinstance(value, dict):
        for name, source in value.items():
            yield _written(name, source, file, join(TEMPLATE_KEY, name))
    elif value is not None:
        yield _written(DEFAULT, value, file, TEMPLATE_POINTER)


def _listed(entry: object, file: str, pointer: str) -> ChatTemplate:
    if isinstance(entry, dict) and isinstance(entry.get("name"), str) and "template" in entry:
        return _written(entry["name"], entry["template"], file, f"{pointer}/template")
    return ChatTemplate(DEFAULT, "", file, pointer, 'an entry of the list lacks "name" or "template"')


def _written(name: str, source: object, file: str, pointer: str) -> ChatTemplate:
    if isinstance(source, str):
        return ChatTemplate(name, source, file, pointer)
    return ChatTemplate(name, "", file, pointer, "the template is not a string")
