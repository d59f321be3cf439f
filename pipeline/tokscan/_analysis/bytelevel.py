"""The alphabet in which byte-level vocabularies spell bytes."""

_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_SHIFTED = [byte for byte in range(256) if byte not in _VISIBLE]

CHARACTERS = {byte: chr(byte) for byte in _VISIBLE} | {byte: chr(256 + n) for n, byte in enumerate(_SHIFTED)}
_BYTES = {character: byte for byte, character in CHARACTERS.items()}


def spelled_text(token: str) -> str:
    """Return the whole characters that a byte-level token stands for."""
    return bytes(_BYTES[character] for character in token if character in _BYTES).decode(errors="ignore")


def garbled(text: str) -> bool:
    """Whether plain text can be mistaken for byte spelling, and then is not UTF-8."""
    if text.isascii() or not all(character in _BYTES for character in text):
        return False
    return len(spelled_text(text).encode()) < len(text)
