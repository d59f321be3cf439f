"""Cuts a file's added tokens into blocks. A change to a few tokens leaves the other blocks as they were."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import msgspec

from tokscan._formats.tokenizer.file import AddedToken, TokenizerFile
from tokscan._model.added_tokens import FLAGS, Flags, TokenBlock, TokenList, TokenStyle, block_digest

_BLOCK = 128
# Room for 200,000 tokens of usual length, since models of audio and images add one for each code.
_MAX_BLOCKS = 1600
_MAX_BYTES = 6 * 2**20
_MAX_CONTENT = 1000
_SQL_INTEGERS = range(-(2**63), 2**63)


def list_added_tokens(file: TokenizerFile) -> tuple[TokenList, tuple[bytes, ...]]:
    """Return the list, and its blocks as MessagePack."""
    blocks: list[bytes] = []
    size = 0
    first_with: dict[Flags, AddedToken] = {}
    whole = _are_all_read(file)
    for tokens in _neighbours(file.added_tokens):
        block = _block_of(tokens)
        encoded = msgspec.msgpack.encode(block)
        size += len(encoded)
        if len(blocks) == _MAX_BLOCKS or size > _MAX_BYTES:
            whole = False
            break
        blocks.append(encoded)
        whole = whole and all(len(token.content) <= _MAX_CONTENT for token in tokens)
        flags_of_each = zip(*(getattr(block, flag) for flag in FLAGS), strict=True)
        for flags, token in zip(flags_of_each, tokens, strict=True):
            first_with.setdefault(flags, token)
    styles = tuple(_style(flags, token) for flags, token in first_with.items())
    return TokenList(tuple(map(block_digest, blocks)), styles, whole), tuple(blocks)


def _are_all_read(file: TokenizerFile) -> bool:
    """What is no tokenizer has none."""
    entries = file.root.get("added_tokens")
    if not file.recognised:
        return file.document.complete or not file.opens_object
    if isinstance(entries, list):
        return len(entries) == len(file.added_tokens)
    return entries is None and file.document.complete


def _neighbours(tokens: Sequence[AddedToken]) -> Iterator[Sequence[AddedToken]]:
    """A block ends at a round id, so a token more or fewer moves no other block's bounds."""
    for _, same_range in groupby(tokens, key=lambda token: token.id // _BLOCK):
        run = list(same_range)
        # Ids can repeat.
        for start in range(0, len(run), _BLOCK):
            yield run[start : start + _BLOCK]


def _block_of(tokens: Sequence[AddedToken]) -> TokenBlock:
    return TokenBlock(
        id=tuple([token.id if token.id in _SQL_INTEGERS else None for token in tokens]),
        token=tuple([token.content[:_MAX_CONTENT] for token in tokens]),
        **{flag: _flag_of_each(tokens, flag) for flag in FLAGS},
    )


def _flag_of_each(tokens: Sequence[AddedToken], flag: str) -> Flags:
    values = [token.fields.get(flag) for token in tokens]
    return tuple([value if type(value) is bool else None for value in values])


def _style(flags: Flags, token: AddedToken) -> TokenStyle:
    options = dict(zip(FLAGS, flags, strict=True))
    return TokenStyle(token.pointer, msgspec.json.encode(options, order="sorted").decode())
