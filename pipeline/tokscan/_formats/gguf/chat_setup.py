"""What a GGUF header declares about chatting, as llama.cpp reads it."""

from tokscan._formats.chat.markers import is_shaped_like_a_token
from tokscan._formats.chat.setup import ChatSetup, GgufFacts, StopIds
from tokscan._formats.chat.templates import DEFAULT, ChatTemplate
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import (
    ADD_BOS,
    ARCHITECTURE,
    CHAT_TEMPLATE,
    MATCHED_WHOLE,
    ROLE_KEYS,
    SENTENCEPIECE,
    TokenType,
)
from tokscan._formats.gguf.stops import KNOWN_ENDINGS, role_ids_with_defaults, stop_ids
from tokscan._formats.json.spans import join


def gguf_chat_setup(file: GgufFile) -> ChatSetup | None:
    """Return None for a file without a template, or without tokens."""
    templates = [_template(key, source) for key, source in file.templates.items() if source]
    if not templates or not file.header.tokens:
        return None
    roles = role_ids_with_defaults(file)
    whole, mistyped = _marking_tokens(file, set(roles.values()))
    stops = StopIds(stop_ids(file), None, join(ROLE_KEYS["eos"]))
    named = {f"{role}_token": file.token(number) for role, number in roles.items() if role in ROLE_KEYS}
    return ChatSetup(
        templates=templates,
        variables={"bos_token": "", "eos_token": "", **named},
        control_tokens=whole,
        stops=None if _gives_embeddings(file) else stops,
        gguf=GgufFacts(mistyped, adds_bos=_adds_bos(file)),
    )


def _template(key: str, source: str) -> ChatTemplate:
    name = key.removeprefix(CHAT_TEMPLATE).removeprefix(".")
    return ChatTemplate(name or DEFAULT, source, None, join(key))


def _marking_tokens(file: GgufFile, with_a_role: set[int]) -> tuple[dict[str, int], dict[str, int]]:
    """Return those that a text gets whole, and those that only their type keeps from that."""
    whole: dict[str, int] = {}
    mistyped: dict[str, int] = {}
    for token, number in file.ids.items():
        kind = file.token_type(number)
        could_mark = token.startswith(("<", "[")) or kind == TokenType.CONTROL or number in with_a_role
        if not could_mark or not token.strip():
            continue
        if kind in MATCHED_WHOLE or token in KNOWN_ENDINGS:
            whole[token] = number
        elif is_shaped_like_a_token(token):
            (mistyped if file.joins_pieces else whole)[token] = number
    return whole, mistyped


def _gives_embeddings(file: GgufFile) -> bool:
    return bool(file.header.integer(f"{file.header.text(ARCHITECTURE)}.pooling_type"))


def _adds_bos(file: GgufFile) -> bool:
    stated = file.header.flag(ADD_BOS)
    return file.model == SENTENCEPIECE if stated is None else stated
