"""Takes things out of a header that has no tensors. All that stays keeps its bytes."""

from collections.abc import Collection, Mapping, Sequence

from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.metadata import Array

_KEY_COUNT = slice(16, 24)
_TYPE_SIZE = 4
_COUNT_SIZE = 8


def with_keys(file: GgufFile, kept: Collection[str]) -> bytes:
    entries = []
    start = _KEY_COUNT.stop
    for key, span in file.header.spans.items():
        if key in kept:
            entries.append(file.data[start : span.stop])
        start = span.stop
    return b"".join([file.data[: _KEY_COUNT.start], _packed(file, len(entries)), *entries])


def with_items(file: GgufFile, kept: Mapping[str, Sequence[int]]) -> bytes:
    """Keep these positions of each array. A key that is missing, or holds something else, is passed over."""
    values = {}
    for key, positions in kept.items():
        items = _items_of(file, key)
        if items:
            rest = [items[position] for position in positions if position < len(items)]
            item_type = file.data[file.header.spans[key]][:_TYPE_SIZE]
            values[key] = b"".join([item_type, _packed(file, len(rest)), *rest])
    return _with_values(file, values)


def with_numbers(file: GgufFile, numbers: Mapping[str, int]) -> bytes:
    """Each key holds an integer, and none gets a larger one."""
    spans = file.header.spans
    sizes = {key: spans[key].stop - spans[key].start for key in numbers}
    return _with_values(file, {key: _packed(file, number, sizes[key]) for key, number in numbers.items()})


def _items_of(file: GgufFile, key: str) -> list[bytes]:
    """Return the bytes of each string that the header keeps, or of each item if all have one size."""
    array = file.header.metadata.get(key)
    if not isinstance(array, Array) or not array.length:
        return []
    if array.strings:
        return [_packed(file, len(string)) + string for string in array.strings]
    body = file.data[file.header.spans[key]][_TYPE_SIZE + _COUNT_SIZE :]
    size, rest = divmod(len(body), array.length)
    return [] if rest else [body[start : start + size] for start in range(0, len(body), size)]


def _with_values(file: GgufFile, values: Mapping[str, bytes]) -> bytes:
    data = bytearray(file.data)
    for key, span in reversed(file.header.spans.items()):
        if key in values:
            data[span] = values[key]
    return bytes(data)


def _packed(file: GgufFile, number: int, size: int = _COUNT_SIZE) -> bytes:
    return number.to_bytes(size, "little" if file.byte_order == "<" else "big")
