"""Reads the pieces and the character map of a SentencePiece model, which is a protocol buffer."""

import struct
from collections.abc import Iterator

# A model starts with its pieces: field 1, of wire type 2.
_FIRST_TAG = b"\n"
_PIECES = 1
_PIECE_TEXT = 1
_PIECE_SCORE = 2
_NORMALIZER_SPEC = 3
_PRECOMPILED_CHARSMAP = 2

# A tag holds a field's number, and below it the wire type, which says how long the value is.
_WIRE_TYPES = 8
_VARINT = 0
_LENGTH_PREFIXED = 2
_FIXED_SIZES = {1: 8, 5: 4}

# Each byte of a varint holds seven bits, lowest first, and a flag that says whether more follow.
_MAX_VARINT_BYTES = 10
_BITS_PER_BYTE = 7
_VALUE_MASK = 0x7F
_MORE_FOLLOW = 0x80


class _NotProtobufError(Exception):
    pass


def character_map(model: bytes) -> bytes | None:
    """Return the model's precompiled character map, perhaps empty, or None if these bytes are no model."""
    if not model.startswith(_FIRST_TAG):
        return None
    try:
        normalizer = _read_field(model, _NORMALIZER_SPEC)
        return _read_field(normalizer, _PRECOMPILED_CHARSMAP)
    except _NotProtobufError:
        return None


def read_pieces(model: bytes) -> list[str] | None:
    """Return the model's pieces in the order of their ids, or None if these bytes are no model."""
    if not model.startswith(_FIRST_TAG):
        return None
    try:
        return [next(_values(piece, _PIECE_TEXT), b"").decode() for piece in _values(model, _PIECES)]
    except (_NotProtobufError, UnicodeDecodeError):
        return None


def read_scores(model: bytes) -> dict[str, float] | None:
    """Return the score of each piece, or None if these bytes are no model."""
    pieces = read_pieces(model)
    if pieces is None:
        return None
    try:
        scores = [_read_field(piece, _PIECE_SCORE) or bytes(4) for piece in _values(model, _PIECES)]
        return {piece: struct.unpack("<f", score)[0] for piece, score in zip(pieces, scores, strict=True)}
    except (_NotProtobufError, struct.error):
        return None


def _read_field(message: bytes, wanted: int) -> bytes:
    """Return the last value of the field with this number, or no bytes if it has none."""
    values = [b"", *_values(message, wanted)]
    return values[-1]


def _values(message: bytes, wanted: int) -> Iterator[bytes]:
    at = 0
    while at < len(message):
        tag, at = _read_varint(message, at)
        number, wire_type = divmod(tag, _WIRE_TYPES)
        if wire_type == _VARINT:
            _, at = _read_varint(message, at)
            continue
        if wire_type == _LENGTH_PREFIXED:
            size, at = _read_varint(message, at)
        elif wire_type in _FIXED_SIZES:
            size = _FIXED_SIZES[wire_type]
        else:
            raise _NotProtobufError
        end = at + size
        if end > len(message):
            raise _NotProtobufError
        if number == wanted:
            yield message[at:end]
        at = end


def _read_varint(message: bytes, start: int) -> tuple[int, int]:
    """Return the number, and where it ends."""
    if start < len(message) and message[start] < _MORE_FOLLOW:
        return message[start], start + 1
    value = 0
    for index, byte in enumerate(message[start : start + _MAX_VARINT_BYTES]):
        value |= (byte & _VALUE_MASK) << (index * _BITS_PER_BYTE)
        if byte < _MORE_FOLLOW:
            return value, start + index + 1
    raise _NotProtobufError
