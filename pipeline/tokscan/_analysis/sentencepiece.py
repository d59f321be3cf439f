"""Reads the one fact that a repair needs from a SentencePiece model, which is a protocol buffer."""

_NORMALIZER_SPEC, _PRECOMPILED_CHARSMAP = 3, 2
_FIXED_SIZES = {1: 8, 5: 4}


def character_map(model: bytes) -> bytes | None:
    """Return the model's precompiled character map, perhaps empty, or None if these bytes are no model."""
    try:
        return _field(_field(model, _NORMALIZER_SPEC), _PRECOMPILED_CHARSMAP) if model[:1] == b"\n" else None
    except (IndexError, KeyError):
        return None


def _field(message: bytes, wanted: int) -> bytes:
    at, found = 0, b""
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == 0:
            _, at = _varint(message, at)
            continue
        size, at = _varint(message, at) if wire_type == 2 else (_FIXED_SIZES[wire_type], at)
        if at + size > len(message):
            raise IndexError
        if number == wanted:
            found = message[at : at + size]
        at += size
    return found


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (message[at] & 0x7F) << shift
        at += 1
        if message[at - 1] < 0x80:
            return value, at
    raise IndexError
