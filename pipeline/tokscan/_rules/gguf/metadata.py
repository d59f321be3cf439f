"""The tokenizer in a GGUF file's metadata, and what transformers makes of it. A pointer names a key."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.header import MAX_HEADER
from tokscan._formats.gguf.keys import ARCHITECTURE, ROLE_KEYS, TOKENIZER_MODEL, TOKENS
from tokscan._model.evidence import Evidence
from tokscan._model.records import Severity
from tokscan._quantities import counted, format_size
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.transformers.answers import loaded
from tokscan._rules.families import gguf_rule
from tokscan._rules.rule import Failure, Hit, Releases, quoted


def _not_converted(evidence: Evidence[GgufFile], message: str, severity: Severity) -> Hit:
    """The hit for a file that no release was given."""
    versions = tuple(result.version for result in evidence.results)
    return Hit("", message, fails=Failure(certain=False, otherwise=severity), versions=versions)


@gguf_rule(
    "gguf-unreadable",
    title="The GGUF metadata is cut off or damaged",
    explanation="The file is not GGUF 2 or 3, ends within its metadata, or states an impossible type or "
    "length.",
    remedy="Upload or download the file again. If it is the same, convert the model again.",
    also=(LLAMA_CPP.name,),
)
def unreadable(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    file = evidence.parsed
    if file.error and file.error.problem != "too_large":
        yield _not_converted(evidence, str(file.error), "error")


@gguf_rule(
    "gguf-header-too-large",
    title="The GGUF metadata is beyond tokscan's limits",
    explanation=f"tokscan reads up to {format_size(MAX_HEADER)} of metadata, several times what the largest "
    "vocabularies take. A header that claims more is probably damaged, and counts as untested.",
    remedy="Look at the metadata with `gguf-dump`.",
    severity="warning",
    also=(LLAMA_CPP.name,),
)
def too_large(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    file = evidence.parsed
    if file.error and file.error.problem == "too_large":
        yield _not_converted(evidence, f"{file.error} tokscan reads no further.", "warning")


@gguf_rule(
    "gguf-no-tokenizer",
    title="The GGUF file holds no tokenizer",
    explanation="Adapters, projectors, image models and the later parts of a split model have no tokens.",
    remedy="Nothing, unless it is a text model: then convert it again with its tokenizer.",
    severity="note",
    also=(LLAMA_CPP.name,),
)
def no_tokenizer(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    file = evidence.parsed
    if not file.error and not file.header.tokens:
        yield _not_converted(evidence, f"The metadata has no list of tokens under {TOKENS}.", "note")


def _unsupported_value(file: GgufFile, key: str, noun: str, error: str) -> Hit:
    message = f"transformers does not support the {noun} {quoted(file.header.text(key))}."
    return Hit(f"/{key}", message, fails=Failure(error, certain=False))


@gguf_rule(
    "gguf-unsupported",
    title="transformers does not convert this kind of GGUF file",
    explanation="transformers reads GGUF from 4.41 on, and only for the architectures and tokenizer models "
    "that it lists, however ordinary the vocabulary is.",
    remedy="Try a later release, or load the tokenizer from the repo of the original model.",
    fault="library",
)
def unsupported(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    """Each hit stands only if a release really fails in its way."""
    file = evidence.parsed
    error = r"(?i)architecture .* not supported"
    yield _unsupported_value(file, ARCHITECTURE, "architecture", error)
    error = "Cannot build a tokenizer from a GGUF file stating"
    yield _unsupported_value(file, TOKENIZER_MODEL, "tokenizer model", error)
    message = "transformers reads GGUF files only from 4.41 on."
    yield Hit("", message, Releases(until="4.41.0"), Failure(certain=False), severity="note")


class _ChangedRole(NamedTuple):
    role: str
    token: str | None
    id: int | None


def _versions_by_change(evidence: Evidence[GgufFile]) -> dict[_ChangedRole, list[str]]:
    versions = defaultdict(list)
    for result in evidence.results:
        load = loaded(result)
        if load is None:
            continue
        for role, stated in evidence.parsed.role_ids.items():
            change = _ChangedRole(role, load.roles.get(role), load.role_ids.get(role))
            if change.id != stated:
                versions[change].append(result.version)
    return versions


@gguf_rule(
    "gguf-role-changed",
    title="transformers changes a special token of the GGUF file",
    explanation="The conversion raises nothing, and a role ends up on another token than the metadata names. "
    "From 4.42 to 5.3, a Llama file's eos token becomes its bos token.",
    remedy="Use a release that keeps it, or set the token on the tokenizer after loading.",
    severity="warning",
    fault="library",
)
def role_changed(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    file = evidence.parsed
    for change, versions in _versions_by_change(evidence).items():
        number = file.role_ids[change.role]
        stated = f"The {change.role} token is {quoted(file.token(number))} (id {number})"
        outcome = "drops it" if change.token is None else f"makes it {quoted(change.token)} (id {change.id})"
        message = f"{stated}, and {versions[-1]} {outcome}."
        yield Hit(f"/{ROLE_KEYS[change.role]}", message, differs=("ids",), versions=tuple(versions))


@gguf_rule(
    "gguf-size-changed",
    title="transformers changes the number of tokens of the GGUF file",
    explanation="The conversion adds tokens of its own, which the model has no embeddings for. That matters "
    "only for text that holds them, so it is a note. If tokens are lost, it is a warning.",
    remedy="Do not resize the model to `len(tokenizer)`, and keep the added tokens out of your text.",
    severity="note",
    fault="library",
)
def size_changed(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    tokens = evidence.parsed.header.tokens
    versions_by_size = defaultdict(list)
    for result in evidence.results:
        load = loaded(result)
        if load:
            versions_by_size[load.size].append(result.version)
    for size, versions in versions_by_size.items():
        message = f"The file has {counted(len(tokens), 'token')}, and {versions[-1]} makes them {size:,}."
        # A token that the file lists twice can be in a vocabulary only once.
        if size < len(set(tokens)):
            remedy = "Use a release that keeps them all."
            yield Hit(f"/{TOKENS}", message, versions=tuple(versions), severity="warning", remedy=remedy)
        elif size > len(tokens):
            yield Hit(f"/{TOKENS}", message, versions=tuple(versions))
