"""Sound GGUF files that a build of llama.cpp does not know how to read."""

from collections.abc import Iterator

from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import ARCHITECTURE, PRE_TOKENIZER, TOKENIZER_MODEL
from tokscan._model.evidence import Evidence
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._rules.families import gguf_rule
from tokscan._rules.rule import Failure, Hit, quoted

# Each key whose value it looks up in a list of its own, with the words for it and the error.
_LISTED = (
    (ARCHITECTURE, "architecture", "unknown model architecture"),
    (TOKENIZER_MODEL, "tokenizer model", "unknown tokenizer"),
    (PRE_TOKENIZER, "pre-tokenizer", "unknown pre-tokenizer"),
)


@gguf_rule(
    "llama-cpp-unsupported",
    title="This build of llama.cpp does not know this kind of GGUF file",
    explanation="A build reads only the architectures, tokenizer models and pre-tokenizers that it lists, "
    "and only files in its own machine's byte order. The file may be newer than the build, or made for a "
    "fork.",
    remedy="Try a later build, or the one that the model's card names.",
    fault="library",
    library=LLAMA_CPP.name,
)
def unsupported(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    """Each hit stands only if a build really fails in its way."""
    for key, noun, error in _LISTED:
        message = f"llama.cpp does not know the {noun} {quoted(evidence.parsed.header.text(key))}."
        yield Hit(f"/{key}", message, fails=Failure(error, certain=False))
    message = "The file is for machines of the other byte order."
    remedy = "Use it on such a machine, or change it with `gguf-convert-endian`."
    yield Hit("", message, fails=Failure("endianness", certain=False), remedy=remedy)
