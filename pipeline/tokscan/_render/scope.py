"""The words for what an answer leaves out, each with the flag that would add it."""

from collections.abc import Mapping

from tokscan._model.layout import TOKENIZER
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._readers.transformers import TRANSFORMERS, WITH_TRANSFORMERS

CONFIGS = "configs"
GGUF = "gguf"
ROUND_TRIP = "round-trip"
_PARTS = {
    CONFIGS: ("config files", "--configs"),
    TRANSFORMERS.name: (TRANSFORMERS.name, WITH_TRANSFORMERS),
    GGUF: ("GGUF headers", "--gguf"),
    ROUND_TRIP: ("saving", "--round-trip"),
}
FURTHER_READERS = (TOKENIZERS_JS.name, LLAMA_CPP.name)
"""They need programs that a user may lack, so a scan's line names them only where they ran."""


def with_its_flag(part: str) -> str:
    words, flag = (part, f"--readers {part}") if part in FURTHER_READERS else _PARTS[part]
    return f"{words} ({flag})"


def scan_scope(examined: Mapping[str, object]) -> str:
    """`examined` says of each part whether a scan covers it."""
    covered = [words for part, (words, _) in _PARTS.items() if examined[part]]
    covered += [name for name in FURTHER_READERS if examined.get(name)]
    left = [with_its_flag(part) for part in _PARTS if not examined[part]]
    line = f"{', '.join([TOKENIZER, *covered])}."
    return f"{line} Not examined: {', '.join(left)}." if left else line
