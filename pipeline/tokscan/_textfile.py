"""Reads the user's own text files (lists, jobs, corpora) however an editor saved them."""

import codecs
import sys
from pathlib import Path

from tokscan._errors import InputError

# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: str | Path, *, legacy: bool = False) -> str:
    """Return the file's text with `\\n` line ends; `-` is standard input.

    `legacy` reads bytes that are not UTF-8 as Windows-1252. That is a guess, so it is only for files
    whose meaningful part is ASCII.
    """
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError as error:
        if not legacy or b"\0" in data:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8.") from None
        text = data.decode("cp1252", errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 without a mark: every other byte of mostly-ASCII text is zero.
    head = data[:400]
    for start, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if head[start::2].count(0) > len(head) // 4:
            return encoding
    return "utf-8"
