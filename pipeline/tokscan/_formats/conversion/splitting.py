"""Whether a GGUF header has text prepared and split as its source does."""

from typing import NamedTuple

from tokscan._formats.conversion.merging import UNIGRAM
from tokscan._formats.conversion.source import Source
from tokscan._formats.folder.classes import Steps
from tokscan._formats.folder.steps import GPT2_PATTERN, spelled_out, text_steps, treat_text_alike
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import BYTE_LEVEL_BPE, PRE_TOKENIZER, SENTENCEPIECE
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import TOKENIZER_CONFIG

ADD_SPACE_PREFIX = "tokenizer.ggml.add_space_prefix"
CHARACTER_MAP = "tokenizer.ggml.precompiled_charsmap"
_CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_WORDS = rf"{_CONTRACTIONS}|{_LEAD}\p{{L}}+"
_CASED_WORDS = rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTIONS}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTIONS}?"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"


class SplitFamily(NamedTuple):
    """A pattern that many models share, and the names under which llama.cpp has it built in."""

    pattern: str
    names: tuple[str, ...]


_FAMILIES = (
    SplitFamily(GPT2_PATTERN, ("gpt-2", "phi-2", "roberta-bpe", "mpt", "olmo", "jais")),
    SplitFamily(
        rf"{_WORDS}|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}",
        ("llama-bpe", "llama3", "llama-v3", "dbrx", "smaug-bpe", "glm4", "chatglm-bpe"),
    ),
    SplitFamily(
        rf"{_WORDS}|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}",
        ("qwen2", "deepseek-r1-qwen", "stablelm2"),
    ),
    SplitFamily(
        rf"{_CASED_WORDS}|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}", ("gpt-4o", "llama4")
    ),
)
USUAL_NAMES = (
    *(family.names[0] for family in _FAMILIES),
    *("qwen35", "deepseek-v3", "tekken", "smollm", "deepseek-llm", "deepseek-coder", "falcon", "bloom"),
)
"""One name for each of the ways to split that are most in use."""


def name_of_split(source: Source) -> str | None:
    """Return llama.cpp's name for the source's pattern, if that is a well-known one."""
    family = _family_of(source.file) if source.file else None
    return family.names[0] if family else None


def names_another_split(gguf: GgufFile, source: Source) -> bool:
    """Only where both sides are well known, or the header leaves the choice to llama.cpp's fallback."""
    family = _family_of(source.file) if source.file and gguf.model == BYTE_LEVEL_BPE else None
    name = gguf.header.text(PRE_TOKENIZER)
    if family is None or name in family.names:
        return False
    return falls_back(gguf) or any(name in other.names for other in _FAMILIES)


def falls_back(gguf: GgufFile) -> bool:
    """Whether llama.cpp splits text by a pattern of its own, which is no model's."""
    return gguf.model == BYTE_LEVEL_BPE and gguf.header.text(PRE_TOKENIZER) in (None, "", "default")


def other_space_prefix(gguf: GgufFile, source: Source) -> bool | None:
    """Return whether the header has a space put before a text, if no file of the source agrees."""
    if source.file is None or source.file.format_2 or gguf.model not in (SENTENCEPIECE, UNIGRAM):
        return None
    stated = gguf.header.flag(ADD_SPACE_PREFIX)
    own = gguf.model == SENTENCEPIECE if stated is None else stated
    configured = source.folder.config(TOKENIZER_CONFIG).get("add_prefix_space")
    return None if own in (_prefixes_a_space(source.file), configured) else own


def lacks_character_map(gguf: GgufFile, source: Source) -> bool:
    if source.file is None or gguf.model != UNIGRAM or CHARACTER_MAP in gguf.header.metadata:
        return False
    return any(step.get("precompiled_charsmap") for step in source.file.find("normalizer", "Precompiled"))


def _prefixes_a_space(file: TokenizerFile) -> bool:
    steps = [spelled_out(step) for slot in text_steps(file).values() for step in slot]
    return any(step["type"] == "Prepend" or step.get("prepend_scheme", "never") != "never" for step in steps)


def _family_of(file: TokenizerFile) -> SplitFamily | None:
    own: Steps = text_steps(file) | {"normalizer": []}
    for family in _FAMILIES:
        split = {"type": "Split", "pattern": {"Regex": family.pattern}, "behavior": "Isolated"}
        steps: Steps = {"normalizer": [], "pre_tokenizer": [split, {"type": "ByteLevel", "use_regex": False}]}
        if treat_text_alike(own, steps, file):
            return family
    return None
