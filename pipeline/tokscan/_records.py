"""What examining a file yields. The store derives its Parquet columns from these fields."""

from typing import Literal

from msgspec import Struct

Library = Literal["tokenizers", "transformers"]
Variant = Literal["default", "slow", "gguf"]
Status = Literal["ok", "error", "panic", "crash", "timeout"]
Stage = Literal["load", "compile", "encode", "decode"]
Severity = Literal["error", "warning", "note"]
Fault = Literal["file", "library"]
OutputKind = Literal["ids", "type_ids", "decoded", "offsets"]
Verdict = Literal[
    "untested", "foreign", "broken", "regressed", "faulty", "diverges", "needs_newer", "healthy"
]


class Result(Struct, frozen=True, kw_only=True):
    """What one runtime did with one file."""

    library: Library
    version: str
    """The release, or the label of an unreleased build."""
    variant: Variant = "default"
    runtime: str
    """The runtime's key, which for a build is its content."""
    release: str
    """The version string of the installed code. Use it to order and compare, never as a key."""
    published: bool = True
    probe_set: str
    status: Status
    stage: Stage | None = None
    error: str | None = None
    text: str | None = None
    """The probe text that failed."""
    cause: str | None = None
    """The stable id that groups this failure with others of its kind."""
    limit_hit: Literal["time", "memory"] | None = None
    timeout: float
    max_memory: int
    conclusive: bool = True
    """False where the failure says nothing about the file, as when its size explains the limit hit."""
    details: str | None = None
    """JSON: what `transformers` made of the files."""
    outputs: bytes = b""
    """JSON: the output for each probe text. The store keeps each distinct value once."""


class Component(Struct, frozen=True, kw_only=True):
    slot: str
    type: str | None
    pointer: str
    options: str


class Finding(Struct, frozen=True, kw_only=True):
    rule: str
    severity: Severity
    fault: Fault
    library: Library = "tokenizers"
    versions: tuple[str, ...]
    file: str | None = None
    """The name of the file to change, where that is a neighbour of the file examined."""
    pointer: str
    line: int | None = None
    column: int | None = None
    message: str
    remedy: str
    cause: str
    """The rule id, or for a fault that no rule knows, an id made from the error's fixed words."""
    since: str | None = None
    """The first release known to be affected, tested or not. None if there is no such bound."""
    until: str | None = None
    """The first release known to be no longer affected: for a newer feature, the release that it needs."""


class Divergence(Struct, frozen=True, kw_only=True):
    """One text on which two runtimes disagree. `version` is the later one."""

    library: Library
    version: str
    variant: Variant = "default"
    other_library: Library
    other_version: str
    other_variant: Variant = "default"
    kind: OutputKind
    rare: bool
    text: str
    output: str
    other_output: str
    cause: str | None = None


class CorpusResult(Struct, frozen=True, kw_only=True):
    """What one runtime made of the user's own text, without the text."""

    library: Library
    runtime: str
    corpus: str
    """The SHA-256 of the corpus."""
    digests: tuple[int, ...] | None
    """A checksum of each sample's output, in order; 0 where it failed. None if the whole run did."""


class Examination(Struct, frozen=True, kw_only=True):
    """Everything learnt about one content: a tokenizer file, a folder of files, or a GGUF header."""

    results: tuple[Result, ...] = ()
    components: tuple[Component, ...] = ()
    findings: tuple[Finding, ...] = ()
    divergences: tuple[Divergence, ...] = ()
    corpus_results: tuple[CorpusResult, ...] = ()
    vocabulary: str | None = None
    """A fingerprint of the model's vocabulary, the same for its fine-tunes."""
    vocabulary_size: int | None = None
    random: bool = False
    """Whether the same runtime can give other output for the same text."""
    details: str | None = None
    """JSON: what a folder offers, or what a GGUF header declares."""
