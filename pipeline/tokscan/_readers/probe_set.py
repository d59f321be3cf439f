"""Chooses the texts that releases encode and decode when a unit is examined."""

import hashlib

import msgspec

from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.parsed import ParsedUnit
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._formats.tokenizer.raw_entries import raw_twins
from tokscan._model.probe import Probe, Text
from tokscan._readers.own_texts import own_texts
from tokscan._readers.own_texts.lengths import fit_truncation
from tokscan._readers.own_texts.words import is_settled, vocabulary_texts

__all__ = [
    "PROBE_SET",
    "SETS_WITH_SHARED_TEXTS",
    "SHARED_TEXTS",
    "is_settled",
    "probes_for",
    "vocabulary_texts",
]

# Short and plain first: a failure or a divergence is reported with the first text that shows it.
_EVERYDAY: tuple[Text, ...] = (
    "the cat sat",
    "Hello, World! It's 9:45; we'll pay $1,234.50.",
    ("Is it a cat?", "No, a bad cab."),
    "",
    " ",
    " ab",
    "ab  cd ",
    "a\tb\nc\r\n\n  d   1",
    "café naïve Straße é e\u0301 İı",
    "Привет, мир. Γειά σου. שלום مرحبا",
    "a你好b 日本語のテキスト。한국어",
    "नमस्ते दुनिया สวัสดี",
    "🙂 👍🏽 👨\u200d👩\u200d👧 🇫🇷 ❤\ufe0f",
    "1234567890 3.14 ٣٤ ½ ① ａ ﬁ ™",
    "def f(x_1):\n    return {'k': x[0] ** 2}  # <a/> @~^|\\`%&+=",
    "“so” – it’s… €5 https://a.example/b?c",
    "a\u00a0b\u2003c\u3000d\u2028e\x0bf\x0cg\x85h",
    "a\x00b\x01c\x1b\x7f\u200bd\ufeff\u00ade\ufffd",
    "a" * 40 + "c b",
)
_LONG = "the cat sat on a mat. " * 24
# What transformers' clean-up of decoded text would change.
_SPACED = "the cat , it 's a cat ."
_RARE = (
    "a\u061db a\u2e4fb a\u166db",
    "a\U0001246fb a\U00011de0b a\U00010d40b",
    "a\U0001fae9b \ua7cb\u1c89 a\u0897b \U0002ebf0\u32ff",
)
# Raise this when the texts made from a file, or the outputs that a probe records, change.
_REVISION = 2


def _set_name(revision: int) -> str:
    return hashlib.sha256(msgspec.json.encode([revision, _EVERYDAY, _LONG, _RARE])).hexdigest()[:12]


PROBE_SET = _set_name(_REVISION)
SHARED_TEXTS = tuple(Probe(text).shown for text in (*_EVERYDAY, _LONG))
"""What every unit is asked first, so that two of them can be compared by their stored outputs."""
SETS_WITH_SHARED_TEXTS = tuple(_set_name(revision) for revision in range(1, _REVISION + 1))


def probes_for(parsed: ParsedUnit | None = None) -> list[Probe]:
    """The same bytes always get the same probes. Without a `tokenizer.json`, those are the fixed ones."""
    probes = [Probe(text) for text in (*_EVERYDAY, _LONG)]
    if isinstance(parsed, TokenizerFolder):
        probes.append(Probe(_SPACED))
    rare = [Probe(text, rare=True) for text in _RARE]
    file = _tokenizer_in(parsed)
    if file is None:
        return probes + rare
    twins = raw_twins(file)
    for text in own_texts(file):
        chance_id = twins.get(text) if isinstance(text, str) else None
        probes.append(Probe(text, rare=not is_settled(text), chance_id=chance_id))
    return [probe._replace(text=fit_truncation(file, probe.text)) for probe in probes + rare]


def _tokenizer_in(parsed: ParsedUnit | None) -> TokenizerFile | None:
    if isinstance(parsed, TokenizerFolder):
        return parsed.tokenizer
    return parsed if isinstance(parsed, TokenizerFile) else None
