"""The alphabet in which byte-level vocabularies spell bytes."""

import re

_BYTE_VALUES = 256
# Latin-1 without its control characters, spaces and soft hyphen.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]


def _make_alphabet() -> dict[int, str]:
    """A visible byte stands for itself. The others take the characters after Latin-1, in order."""
    characters = {byte: chr(byte) for byte in _VISIBLE}
    invisible = [byte for byte in range(_BYTE_VALUES) if byte not in characters]
    for index, byte in enumerate(invisible):
        characters[byte] = chr(_BYTE_VALUES + index)
    return characters


CHARACTERS = _make_alphabet()
_BYTES = {character: byte for byte, character in CHARACTERS.items()}
OUTSIDE_THE_ALPHABET = re.compile(f"[^{re.escape(''.join(_BYTES))}]")


def spelling_of(text: str) -> str:
    return "".join(CHARACTERS[byte] for byte in text.encode())


def spelled_text(token: str) -> str:
    """Return the whole characters that a byte-level token stands for."""
    spelled = bytes(_BYTES[character] for character in token if character in _BYTES)
    return spelled.decode(errors="ignore")


def readable(token: str) -> str:
    """Return all that a byte-level token stands for, with a part of a character as `\\xe4`."""
    if OUTSIDE_THE_ALPHABET.search(token):
        return token
    return bytes(_BYTES[character] for character in token).decode(errors="backslashreplace")


def garbled(text: str) -> bool:
    """Whether plain text can be mistaken for byte spelling, and then is not UTF-8."""
    if text.isascii() or not all(character in _BYTES for character in text):
        return False
    surviving_bytes = spelled_text(text).encode()
    return len(surviving_bytes) < len(text)
