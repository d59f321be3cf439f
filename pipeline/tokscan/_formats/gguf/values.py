"""Reads and replaces values that a parsed header does not keep."""

import struct

from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import SCORES

_FLOAT32 = 6


def scores_of(file: GgufFile) -> tuple[float, ...]:
    """Empty unless they are an array of the type that llama.cpp reads."""
    order = file.byte_order
    data = file.data[file.header.spans.get(SCORES, slice(0))]
    front = struct.Struct(f"{order}IQ")
    if len(data) < front.size:
        return ()
    kind, count = front.unpack_from(data)
    if kind != _FLOAT32 or len(data) != front.size + count * struct.calcsize("f"):
        return ()
    return struct.unpack_from(f"{order}{count}f", data, front.size)


def with_text(file: GgufFile, key: str, text: str) -> GgufFile:
    """Return the header with another value for a key that holds a string."""
    span = file.header.spans[key]
    value = struct.pack(f"{file.byte_order}Q", len(text.encode())) + text.encode()
    return GgufFile(file.data[: span.start] + value + file.data[span.stop : file.header.size])
