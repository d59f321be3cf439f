"""Loads `tokenizer.json` in a `tokenizers` release and runs texts through it.

`{"texts": [...]}` answers with one object for each text; a two-item text is a pair.
`{"lines": [...]}` answers with one checksum for each line, 0 where the line failed.
"""

from __future__ import annotations

import os
import zlib
from typing import Any, Callable

from tokenizers import Tokenizer

# Longer output is cut and ends in a checksum of the whole: padding can make it any size.
KEPT = 400


def probe(folder: str, request: dict[str, Any], reach: Callable[..., None]) -> list[Any]:
    tokenizer = Tokenizer.from_file(os.path.join(folder, "tokenizer.json"))
    kept_alive.append(tokenizer)
    rewritten = hasattr(tokenizer, "compile")
    if rewritten:
        reach("compile")
        tokenizer = tokenizer.compile()
        kept_alive.append(tokenizer)
    if "lines" in request:
        reach("encode")
        return [line_checksum(tokenizer, line) for line in request["lines"]]
    return [run(tokenizer, text, rewritten, index, reach) for index, text in enumerate(request["texts"])]


# Returning from `probe` must not free the tokenizer: the child exits instead, which is much quicker.
kept_alive: list[Any] = []


def run(tokenizer: Any, text: Any, rewritten: bool, index: int, reach: Callable[..., None]) -> dict[str, Any]:
    reach("encode", index)
    arguments = [text] if isinstance(text, str) else [tuple(text)] if rewritten else text
    encoding = tokenizer.encode(*arguments, add_special_tokens=True)
    plain = tokenizer.encode(*arguments, add_special_tokens=False)
    ids, offsets = encoding.ids, getattr(encoding, "offsets", None)
    reach("decode", index)
    return {
        "ids": bounded(ids),
        "plain_ids": bounded(plain.ids),
        "type_ids": bounded(encoding.type_ids),
        "offsets": None if offsets is None else bounded([edge for span in offsets for edge in span]),
        "decoded": bounded_text(tokenizer.decode(ids, skip_special_tokens=False)),
        "plain_decoded": bounded_text(tokenizer.decode(ids, skip_special_tokens=True)),
    }


def line_checksum(tokenizer: Any, line: str) -> int:
    try:
        encoding = tokenizer.encode(line)
        decoded = tokenizer.decode(encoding.ids, skip_special_tokens=False)
    except BaseException:  # A Rust panic is no Exception.
        return 0
    return checksum((encoding.ids, encoding.type_ids, decoded))


def checksum(value: object) -> int:
    # `ascii`, unlike `repr`, does not depend on the interpreter's Unicode tables.
    return zlib.crc32(ascii(value).encode()) or 1


def bounded(numbers: list[int]) -> list[int]:
    """A negative last item is the checksum."""
    return numbers if len(numbers) <= KEPT else [*numbers[:KEPT], -checksum(numbers)]


def bounded_text(text: str) -> str:
    return text if len(text) <= 4 * KEPT else f"{text[: 4 * KEPT]}…{checksum(text):08x}"
