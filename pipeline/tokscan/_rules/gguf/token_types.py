"""Token types that contradict what the rest of a GGUF header does with the token."""

import re
from collections.abc import Iterator

from tokscan._formats.chat.markers import is_shaped_like_a_token
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import (
    BYTE_LEVEL_BPE,
    MATCHED_WHOLE,
    SENTENCEPIECE,
    TOKEN_TYPES,
    TokenType,
    type_name,
)
from tokscan._formats.gguf.stops import KNOWN_ENDINGS
from tokscan._model.evidence import Evidence
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._rules.families import gguf_rule
from tokscan._rules.rule import Failure, Hit, and_more, quoted

_POINTER = f"/{TOKEN_TYPES}"
# The roles whose tokens are written into prompts, or generated.
_WRITTEN_ROLES = ("bos", "eos", "eot", "eom")
_PRINTED = (TokenType.NORMAL, TokenType.USER_DEFINED, TokenType.BYTE)
_BYTE_TOKEN = re.compile(rb"<0x[0-9A-Fa-f]{2}>")
_BYTE_PREFIX = len("<0x")


@gguf_rule(
    "gguf-token-type",
    title="A token's type contradicts how the GGUF file uses it",
    explanation="The type decides whether llama.cpp finds a token whole in a text, and whether it prints it. "
    "A bos or eos token that is not a control token is split in a prompt. A word that is one vanishes from "
    "the output. A byte token of another type is printed as `<0x0A>`. It is an error if the file does not "
    "load.",
    remedy="Mark the special tokens, and only those, as special in the original model, and convert it again.",
    severity="warning",
    library=LLAMA_CPP.name,
)
def wrong_type(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    file = evidence.parsed
    # A list of another length has a finding of its own, and may be shifted.
    if len(file.header.token_types) in (0, len(file.header.tokens)):
        yield from _ordinary_roles(file)
        yield from _silent_words(file)
        yield from _unmarked_bytes(file)
        yield from _false_bytes(file)


def _typed(file: GgufFile, number: int) -> str:
    return f"{quoted(file.token(number))} (id {number}) has the type {type_name(file.token_type(number))}"


def _ordinary_roles(file: GgufFile) -> Iterator[Hit]:
    """A role may also be given to plain text on purpose, such as a blank line."""
    if not file.joins_pieces:
        return
    roles: dict[int, str] = {}
    for role, number in file.special_ids.items():
        is_ordinary = file.token_type(number) not in MATCHED_WHOLE
        if role in _WRITTEN_ROLES and is_ordinary and is_shaped_like_a_token(file.token(number)):
            roles.setdefault(number, role)
    for number, role in roles.items():
        effect = "so it is split in a prompt"
        if file.token(number) in KNOWN_ENDINGS:
            effect = "which llama.cpp corrects only because it knows the name"
        yield Hit(_POINTER, f"The {role} token {_typed(file, number)}, {effect}.")


def _silent_words(file: GgufFile) -> Iterator[Hit]:
    """What the merges join or make is text."""
    if file.model != BYTE_LEVEL_BPE:
        return
    silent = {}
    for number, kind in enumerate(file.header.token_types):
        if kind not in _PRINTED and not is_shaped_like_a_token(file.token(number)):
            silent[file.header.tokens[number]] = number
    if not silent:
        return
    merged: set[int] = set()
    for merge in file.header.merges:
        left, _, right = merge.partition(b" ")
        merged.update(silent[token] for token in (left, right, left + right) if token in silent)
    if merged:
        message = f"{_typed(file, min(merged))}{and_more(len(merged))}, but the merges use it as text."
        yield Hit(_POINTER, f"{message} llama.cpp leaves it out of what it prints.")


def _unmarked_bytes(file: GgufFile) -> Iterator[Hit]:
    if file.model != SENTENCEPIECE:
        return
    unmarked = []
    for number, token in enumerate(file.header.tokens):
        if _BYTE_TOKEN.fullmatch(token) and file.token_type(number) != TokenType.BYTE:
            unmarked.append(number)
    if unmarked:
        message = f"{_typed(file, unmarked[0])}{and_more(len(unmarked))}"
        yield Hit(_POINTER, f"{message}, so llama.cpp does not print the byte that it stands for.")


def _false_bytes(file: GgufFile) -> Iterator[Hit]:
    if not file.joins_pieces:
        return
    tokens = file.header.tokens
    of_byte_type = [number for number, kind in enumerate(file.header.token_types) if kind == TokenType.BYTE]
    false = [number for number in of_byte_type if not _BYTE_TOKEN.fullmatch(tokens[number])]
    if not false:
        return
    # llama.cpp reads the digits without a look at the length.
    shortest = min(false, key=lambda number: len(tokens[number]))
    message = f"{_typed(file, shortest)}{and_more(len(false))}, but is not spelled like <0x0A>."
    if 0 < len(tokens[shortest]) < _BYTE_PREFIX:
        yield Hit(_POINTER, message, fails=Failure("substr|out_of_range"), severity="error")
    else:
        yield Hit(_POINTER, message)
