"""A file's added tokens as the store keeps them: in blocks, which its fine-tunes share."""

import hashlib

from msgspec import Struct

Flags = tuple[bool | None, ...]


class TokenBlock(Struct, frozen=True, kw_only=True):
    """Some tokens with neighbouring ids, column by column. A flag that the file lacks is None."""

    id: tuple[int | None, ...]
    token: tuple[str, ...]
    special: Flags
    normalized: Flags
    lstrip: Flags
    rstrip: Flags
    single_word: Flags


FLAGS = TokenBlock.__struct_fields__[2:]


class TokenStyle(Struct, frozen=True):
    """One combination of flags, as a component's options, with the first token that has it."""

    pointer: str
    options: str


class TokenList(Struct, frozen=True):
    blocks: tuple[int, ...]
    """Their digests."""
    styles: tuple[TokenStyle, ...]
    whole: bool
    """False if the file has tokens that were left out or cut short."""


def block_digest(encoded: bytes) -> int:
    return int.from_bytes(hashlib.sha256(encoded).digest()[:8], signed=True)
