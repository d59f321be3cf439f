"""Reads and takes out the pieces and the character map of a SentencePiece model, a protocol buffer."""

import struct
from collections.abc import Collection, Iterator, Mapping

# A model starts with its pieces: field 1, of wire type 2.
_FIRST_TAG = b"\n"
_PIECES = 1
_PIECE_TEXT = 1
_PIECE_SCORE = 2
_PIECE_TYPE = 3
_ORDINARY_TYPES = (b"", b"\x01")
_TRAINER_SPEC = 2
_NORMALIZER_SPEC = 3
_SELF_TEST = 4
_DENORMALIZER_SPEC = 5
_PRECOMPILED_CHARSMAP = 2
# The trainer's input and output, and the files of normalisation rules.
_PATHS = {_TRAINER_SPEC: (1, 2), _NORMALIZER_SPEC: (6,), _DENORMALIZER_SPEC: (6,)}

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


def special_pieces(model: bytes) -> set[str]:
    """Return the unknown, control, user-defined and byte pieces."""
    try:
        pieces = _values(model, _PIECES)
        return {_text_of(piece) for piece in pieces if _read_field(piece, _PIECE_TYPE) not in _ORDINARY_TYPES}
    except _NotProtobufError:
        return set()


def without_pieces(model: bytes, gone: Collection[str]) -> bytes:
    """Its self-test goes too, since that would fail, and so do the paths on the machine that trained it."""
    kept = []
    try:
        for number, start, value, end in _fields(model):
            is_gone = number == _PIECES and _text_of(model[value:end]) in gone
            if not is_gone and number != _SELF_TEST:
                kept.append(model[start:end])
    except _NotProtobufError:
        return model
    return _without_members(b"".join(kept), _PATHS)


def without_character_map(model: bytes) -> bytes:
    return _without_members(model, {_NORMALIZER_SPEC: (_PRECOMPILED_CHARSMAP,)})


def _text_of(piece: bytes) -> str:
    return _read_field(piece, _PIECE_TEXT).decode(errors="replace")


def _without_members(model: bytes, gone: Mapping[int, Collection[int]]) -> bytes:
    """`gone` has the numbers of the fields to take out of each of the model's messages."""
    parts = []
    try:
        for number, start, value, end in _fields(model):
            if number in gone:
                rest = _without_fields(model[value:end], gone[number])
                parts += [_varint(number * _WIRE_TYPES + _LENGTH_PREFIXED), _varint(len(rest)), rest]
            else:
                parts.append(model[start:end])
    except _NotProtobufError:
        return model
    return b"".join(parts)


def _without_fields(message: bytes, gone: Collection[int]) -> bytes:
    return b"".join(message[start:end] for number, start, _, end in _fields(message) if number not in gone)


def _read_field(message: bytes, wanted: int) -> bytes:
    """Return the last value of the field with this number, or no bytes if it has none."""
    values = [b"", *_values(message, wanted)]
    return values[-1]


def _values(message: bytes, wanted: int) -> Iterator[bytes]:
    return (message[value:end] for number, _, value, end in _fields(message) if number == wanted)


def _fields(message: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Yield each one's number, and where its tag starts, where its value starts, and where it ends."""
    start = 0
    while start < len(message):
        tag, at = _read_varint(message, start)
        number, wire_type = divmod(tag, _WIRE_TYPES)
        if wire_type == _VARINT:
            size = _read_varint(message, at)[1] - at
        elif wire_type == _LENGTH_PREFIXED:
            size, at = _read_varint(message, at)
        elif wire_type in _FIXED_SIZES:
            size = _FIXED_SIZES[wire_type]
        else:
            raise _NotProtobufError
        end = at + size
        if end > len(message):
            raise _NotProtobufError
        yield number, start, at, end
        start = end


def _varint(number: int) -> bytes:
    rest, lowest = number >> _BITS_PER_BYTE, number & _VALUE_MASK
    return bytes([lowest | _MORE_FOLLOW]) + _varint(rest) if rest else bytes([lowest])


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
