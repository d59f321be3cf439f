"""How a finding shows rendered text, its ids, and its place in a template."""

import json
from collections.abc import Sequence
from typing import Any

from tokscan._formats.chat.chat import Chat
from tokscan._formats.chat.templates import ChatTemplate
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._rules.rule import Hit

_MAX_SHOWN = 120
_MAX_IDS = 24


def literal(text: str) -> str:
    """Spaces and line breaks matter here, so they are spelled out."""
    cut = text if len(text) <= _MAX_SHOWN else f"{text[: _MAX_SHOWN // 2]}…{text[-_MAX_SHOWN // 2 :]}"
    return json.dumps(cut, ensure_ascii=False)


def listed(ids: Sequence[int]) -> str:
    shown = list(map(str, ids))
    if len(shown) > _MAX_IDS:
        shown[_MAX_IDS // 2 : -_MAX_IDS // 2] = ["…"]
    return f"[{', '.join(shown)}]"


def with_ids(chat: Chat, text: str) -> str:
    ids = chat.ids(text)
    return f"{literal(text)} = {listed(ids)}" if ids else literal(text)


def hit_in(chat: Chat, template: ChatTemplate, message: str, at: str | int | None = None, **more: Any) -> Hit:
    """`at` is a line of the template or some of its text, which is shown if it has a file to itself."""
    document = chat.documents.get(template.file)
    offset = None
    if document and at and not template.pointer:
        offset = _offset(document.data, at)
    return Hit(template.pointer, message, file=template.file, offset=offset, library=reader_of(chat), **more)


def reader_of(chat: Chat) -> str | None:
    """Return the reader that a finding is first of all about, if that is not the rule's own."""
    return LLAMA_CPP.name if chat.setup.gguf else None


def _offset(data: bytes, at: str | int) -> int:
    if isinstance(at, int):
        return sum(map(len, data.splitlines(keepends=True)[: at - 1]))
    return max(data.find(at.encode()), 0)
