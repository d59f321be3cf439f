"""Faults of the tokenizer in a GGUF header that its bytes alone show. A pointer names a key."""

from collections import Counter
from collections.abc import Iterator

from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import (
    BPE_MODELS,
    BYTE_LEVEL_BPE,
    MERGES,
    PRE_TOKENIZER,
    SCORES,
    SPECIAL_KEYS,
    TOKEN_TYPES,
    TOKENS,
    TokenType,
)
from tokscan._formats.gguf.metadata import Array
from tokscan._model.evidence import Evidence
from tokscan._quantities import counted
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._rules.families import gguf_rule
from tokscan._rules.rule import Failure, Hit, and_more, quoted

# The one pre-tokenizer with which llama.cpp asks for no merges.
_WITHOUT_MERGES = "kimi-k2"
# transformers tries to derive them from the scores, and fails for lack of those.
_LACKS_MERGES = Failure("(?i)merges|KeyError: 'scores'")


@gguf_rule(
    "gguf-no-merges",
    title="The GGUF file has a BPE vocabulary and no merges",
    explanation="llama.cpp refuses the file, and no other build will help. A list that is there and empty "
    "loads, and gives a token for each byte of text; that is a warning.",
    remedy="Convert the model again, from a folder that has `tokenizer.json` or `merges.txt`, with a "
    "current llama.cpp and `gguf` package.",
    library=LLAMA_CPP.name,
    also=(TRANSFORMERS.name,),
)
def no_merges(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    file = evidence.parsed
    header = file.header
    if not header.tokens or file.model not in BPE_MODELS or header.text(PRE_TOKENIZER) == _WITHOUT_MERGES:
        return
    if MERGES not in header.metadata:
        message = f"The tokenizer model is {quoted(file.model)}, a BPE, but the metadata has no {MERGES}."
        yield Hit(f"/{MERGES}", message, fails=_LACKS_MERGES)
    elif not header.merges and (word := _longer_than_a_byte(file)):
        message = f"{MERGES} lists no merge, so text is not joined into tokens such as {quoted(word)}."
        yield Hit(f"/{MERGES}", message, fails=Failure("(?i)merges", certain=False, otherwise="warning"))


def _longer_than_a_byte(file: GgufFile) -> str | None:
    """A vocabulary of bytes and special tokens alone needs no merges."""
    for token, number in file.ids.items():
        if len(token) > 1 and token.isalpha() and file.token_type(number) == TokenType.NORMAL:
            return token
    return None


@gguf_rule(
    "gguf-no-pre-tokenizer",
    title="The GGUF file does not name its pre-tokenizer",
    explanation="A BPE first splits text by its model's own pattern, which a GGUF file only names. Without "
    "the name, llama.cpp warns and takes a default pattern, so contractions, numbers and punctuation can get "
    "other ids than the model was trained on. Files from before May 2024 all lack it.",
    remedy="Convert the model again with a current llama.cpp. Until then, pass "
    f"`--override-kv {PRE_TOKENIZER}=str:NAME` to llama.cpp.",
    severity="warning",
    library=LLAMA_CPP.name,
)
def no_pre_tokenizer(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    file = evidence.parsed
    if file.header.tokens and file.model == BYTE_LEVEL_BPE and not file.header.text(PRE_TOKENIZER):
        message = f"The tokenizer is a BPE with no {PRE_TOKENIZER}, so llama.cpp splits text by its default."
        yield Hit(f"/{PRE_TOKENIZER}", message)


@gguf_rule(
    "gguf-inconsistent",
    title="The GGUF metadata does not fit its own tokens",
    explanation="A special id names no token, or the scores or token types are not one for each token. "
    "llama.cpp refuses a negative id and a list that is too short, so those are errors. It takes a default "
    "for an id that is too large; that is a warning until a real load fails on it.",
    remedy="Convert the model again, or correct the id with `gguf-set-metadata`.",
    also=(LLAMA_CPP.name,),
)
def inconsistent(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    file = evidence.parsed
    size = len(file.header.tokens)
    if not size:
        return
    for role, number in file.declared_ids.items():
        if role not in file.special_ids:
            key = SPECIAL_KEYS[role]
            message = f"The {role} id is {number}, but there are only {counted(size, 'token')}."
            yield _misfit(key, message, refusal=f"{key} has wrong type" if number < 0 else None)
    for key, name in ((SCORES, "scores"), (TOKEN_TYPES, "toktypes")):
        array = file.header.metadata.get(key)
        if isinstance(array, Array) and array.length != size:
            message = f"{key} has {counted(array.length, 'item')} for {counted(size, 'token')}."
            yield _misfit(key, message, refusal=f"bounds for {name}" if array.length < size else None)


def _misfit(key: str, message: str, refusal: str | None) -> Hit:
    """`refusal` is in llama.cpp's error, if it has one for this."""
    if refusal is None:
        return Hit(f"/{key}", message, fails=Failure("IndexError", certain=False, otherwise="warning"))
    failure = Failure(f"IndexError|{refusal}")
    return Hit(f"/{key}", f"{message} llama.cpp refuses that.", fails=failure, library=LLAMA_CPP.name)


@gguf_rule(
    "gguf-duplicate-token",
    title="The GGUF file lists a token twice",
    explanation="llama.cpp aborts as it loads a vocabulary in which two ids have the same token.",
    remedy="Give each id a token of its own in the original model, and convert it again.",
    library=LLAMA_CPP.name,
)
def duplicate_token(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    file = evidence.parsed
    tokens = file.header.tokens
    # llama.cpp gives each empty token a name of its own.
    repeated = [token for token, count in Counter(tokens).items() if token and count > 1]
    if repeated:
        first = tokens.index(repeated[0])
        second = tokens.index(repeated[0], first + 1)
        message = f"{quoted(file.token(first))} has the ids {first} and {second}{and_more(len(repeated))}."
        yield Hit(f"/{TOKENS}", message, fails=Failure(r"token_to_id\.size"))
