"""The subject of the rules that hold a GGUF header against its source."""

import re
from collections.abc import Sequence
from functools import cached_property

from tokscan._formats.chat.setup import ChatSetup
from tokscan._formats.chat.templates import DEFAULT, ChatTemplate
from tokscan._formats.conversion.merging import ConvertedMerging
from tokscan._formats.conversion.roles import ConvertedRoles
from tokscan._formats.conversion.source import Source
from tokscan._formats.conversion.tokens import ConvertedTokens
from tokscan._formats.folder.chat_setup import chat_setup
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.gguf.chat_setup import gguf_chat_setup
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import CHAT_TEMPLATE
from tokscan._model.unit import Unit


class Conversion:
    """Findings point into the header."""

    def __init__(self, gguf: GgufFile, source: Source) -> None:
        self.gguf = gguf
        self.source = source
        self.documents = gguf.documents
        self.main_place = gguf.main_place
        self.tokens = ConvertedTokens(gguf, source)
        self.merging = ConvertedMerging(gguf, source, self.tokens)
        self.roles = ConvertedRoles(gguf, source)

    @cached_property
    def source_chat(self) -> ChatSetup | None:
        return chat_setup(self.source.folder) if self.source.has_configs else None

    @cached_property
    def templates(self) -> list[tuple[ChatTemplate, ChatTemplate | None]]:
        """Each template that the source uses, with the header's of that name."""
        setup = gguf_chat_setup(self.gguf)
        own = {template_key(each.name): each for each in setup.templates} if setup else {}
        inherited = {each.name: each for each in self.source_chat.templates} if self.source_chat else {}
        return [
            (each, own.get(template_key(name))) for name, each in inherited.items() if each.source.strip()
        ]


def parse_conversion(unit: Unit, contents: Sequence[bytes]) -> Conversion:
    """`contents` holds the header, and then the bytes of its source's `paths`."""
    assert unit.base is not None
    header, *others = contents
    files = dict(zip(map(unit.base.name_of, unit.base.paths), others, strict=True))
    anchor = unit.base.name_of(unit.base.path)
    source = Source(TokenizerFolder(files), anchor, has_configs=unit.base.kind.is_folder)
    return Conversion(GgufFile(header), source)


def template_key(name: str) -> str:
    """Return the key under which the converter writes the template of this name."""
    return CHAT_TEMPLATE if name == DEFAULT else f"{CHAT_TEMPLATE}.{re.sub('[^A-Za-z0-9]', '_', name)}"
