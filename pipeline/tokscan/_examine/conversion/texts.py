"""The texts on which a conversion is held to its source's ids, and how much a difference on each means."""

import unicodedata

from tokscan._examine.pair.texts import TELLING
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.lineage import TextKind
from tokscan._readers.probe_set import probes_for

# The probes mix these with odd characters, which would excuse a difference.
_EVERYDAY = ("café naïve Straße", "1234567890 3.14", "“so” – it’s €5", "नमस्ते", "你好、世界")
_END_OF_LATIN = "\u0250"


def texts_for(source: TokenizerFile, prompt: str | None) -> dict[str, TextKind]:
    """The plainest come first, since the first that shows a difference is the one that is quoted."""
    fixed = [probe.text for probe in probes_for() if isinstance(probe.text, str) and not probe.rare]
    kinds = {text: _kind_of(text) for text in (fixed[0], *TELLING, *_EVERYDAY, *fixed)}
    if prompt:
        kinds[prompt] = "plain"
    # The rest are rare, or drawn from the file: its markers, and its entries run together.
    for probe in probes_for(source):
        if isinstance(probe.text, str):
            kinds.setdefault(probe.text, "odd")
    return kinds


def _kind_of(text: str) -> TextKind:
    """llama.cpp has no Unicode normalisation, and its own way with control characters and outer spaces."""
    visible = text.translate(dict.fromkeys(map(ord, "\t\r\n")))
    is_trimmed = bool(text) and text == text.strip()
    if not (is_trimmed and visible.isprintable() and unicodedata.is_normalized("NFKC", text)):
        return "odd"
    letters = filter(str.isalpha, text)
    return "plain" if all(letter < _END_OF_LATIN for letter in letters) else "other scripts"
