"""What examining a file yields. The store derives its Parquet columns from these fields."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from tokscan._model.added_tokens import TokenList

Variant = Literal["default", "slow", "gguf", "uncut"]
Status = Literal["ok", "error", "panic", "crash", "timeout"]
Stage = Literal["load", "compile", "encode", "decode"]
LimitKind = Literal["time", "memory"]
Severity = Literal["error", "warning", "note"]
Fault = Literal["file", "library"]
OutputKind = Literal["ids", "type_ids", "decoded", "tokens", "offsets"]
Verdict = Literal[
    "untested", "foreign", "broken", "regressed", "faulty", "diverges", "needs_newer", "healthy"
]

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
LOADING: tuple[Stage, ...] = ("load", "compile")
RUNNING: tuple[Stage, ...] = ("encode", "decode")
RAISED = 0
"""The digest of a line of the user's text on which a version raised."""
UNANALYSED = "unanalysed"
"""The `probe_set` of a result whose analysis did not finish, so that its outputs were never compared."""
TRY_AGAIN = "Run it again when the machine has CPU and memory to spare."
LIMIT_FLAGS: dict[LimitKind, str] = {"time": "--timeout", "memory": "--max-memory"}


class RuntimeId(NamedTuple):
    """Names one column of a version matrix. Its reader knows its order."""

    library: str
    version: str
    variant: Variant = "default"

    def __str__(self) -> str:
        name = f"{self.library} {self.version}"
        return f"{name} (slow)" if self.variant == "slow" else name


class Interruption(Struct, frozen=True):
    """Why some work did not finish, and the limits that it ran under."""

    limit_hit: LimitKind | None
    """None if it was disturbed from outside."""
    timeout: float
    max_memory: int

    @property
    def unsettled(self) -> bool:
        return self.limit_hit is None

    @property
    def remedy(self) -> str:
        return f"Raise {LIMIT_FLAGS[self.limit_hit]}." if self.limit_hit else TRY_AGAIN


class Result(Struct, frozen=True, kw_only=True):
    """What one runtime did with one file."""

    library: str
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
    limit_hit: LimitKind | None = None
    timeout: float
    max_memory: int
    conclusive: bool = True
    """False where the failure says nothing about the file, as when its size explains the limit hit."""
    details: str | None = None
    """JSON: what `transformers` made of the files, or where another reader parts from the Rust library."""
    outputs: bytes = b""
    """JSON: the output for each probe text, empty where that raised. The store keeps each value once."""
    unsettled: bool = False
    """Whether the machine may have caused the failure, so that the probe is to be run again."""
    texts_passed: int = 0
    """Where it fails on some text: how many of the everyday probes it still gave ids for."""

    @property
    def id(self) -> RuntimeId:
        return RuntimeId(self.library, self.version, self.variant)

    @property
    def works(self) -> bool:
        return self.status == "ok"

    @property
    def is_yardstick(self) -> bool:
        """Whether it is the Rust library without truncation and padding, as a measure for another reader."""
        return self.variant == "uncut"

    @property
    def interruption(self) -> Interruption | None:
        if not self.unsettled and self.limit_hit is None:
            return None
        return Interruption(self.limit_hit, self.timeout, self.max_memory)

    @property
    def gives_ids(self) -> bool:
        """Whether it has output to compare, for all texts or for some."""
        return self.works or bool(self.outputs)

    def parsed_outputs(self) -> list[dict[str, Any]]:
        outputs: list[dict[str, Any]] = msgspec.json.decode(self.outputs or b"[]")
        return outputs


class Component(Struct, frozen=True, kw_only=True):
    slot: str
    type: str | None
    pointer: str
    options: str


class Excerpt(Struct, frozen=True):
    """A stretch of one line of a file, in three parts."""

    before: str
    marked: str
    after: str


class Finding(Struct, frozen=True, kw_only=True):
    rule: str
    severity: Severity
    fault: Fault
    library: str = "tokenizers"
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
    snippet: Excerpt | None = None


class TokenWindow(Struct, frozen=True, kw_only=True):
    """The stretch of an output around its first difference from another."""

    start: int
    """How many tokens come before it."""
    more: bool
    """Whether any come after it."""
    ids: tuple[int | None, ...]
    strings: tuple[str | None, ...] = ()
    """As the unit spells each id, or None for one that it lacks."""
    texts: tuple[str | None, ...] = ()
    """The same, with each byte-level token as the text that it stands for."""


class Divergence(Struct, frozen=True, kw_only=True):
    """One text on which two runtimes disagree. `version` is the later one."""

    library: str
    version: str
    variant: Variant = "default"
    other_library: str
    other_version: str
    other_variant: Variant = "default"
    kind: OutputKind
    rare: bool
    text: str
    output: str
    other_output: str
    cause: str | None = None
    tokens: TokenWindow | None = None
    other_tokens: TokenWindow | None = None
    """Both are None for anything but other ids on everyday text."""

    @property
    def id(self) -> RuntimeId:
        return RuntimeId(self.library, self.version, self.variant)

    @property
    def other_id(self) -> RuntimeId:
        return RuntimeId(self.other_library, self.other_version, self.other_variant)

    @property
    def everyday(self) -> bool:
        """Whether it counts. Sound files differ between releases in offsets and on rare characters too.

        The views repeat this as the macro `everyday`.
        """
        return not self.rare and self.kind != "offsets"


class Corpus(Struct, frozen=True):
    """The user's own text."""

    sha256: str
    """Of the samples and their line numbers, so that a BOM or CRLF changes nothing."""
    lines: tuple[str, ...]
    """For a conversation, its messages' own words."""
    numbers: tuple[int, ...]
    """The line of the file that each sample came from."""
    chats: tuple[tuple[int, str], ...] = ()
    """Each conversation's position among the samples, and as JSON, what a template is given for it."""

    def __repr__(self) -> str:
        return f"Corpus({self.sha256[:12]}, {len(self.lines)} lines)"

    def only(self, numbers: Collection[int]) -> "Corpus":
        """Keep the samples of these lines."""
        kept = [index for index, number in enumerate(self.numbers) if number in numbers]
        chats = dict(self.chats)
        return Corpus(
            self.sha256,
            lines=tuple(self.lines[index] for index in kept),
            numbers=tuple(self.numbers[index] for index in kept),
            chats=tuple((position, chats[index]) for position, index in enumerate(kept) if index in chats),
        )


class CorpusResult(Struct, frozen=True, kw_only=True):
    """What one runtime made of the user's own text, without the text."""

    library: str
    runtime: str
    corpus: str
    """The SHA-256 of the corpus."""
    digests: tuple[int, ...] | None
    """A checksum of each sample's output, in order, or `RAISED`. None if the whole run did."""
    interruption: Interruption | None = None
    token_counts: tuple[int, ...] | None = None
    """For each sample, and 0 where it raised. A run of an earlier tokscan has none."""
    templated: int = 0
    """How many conversations went through a chat template. The others were run as their plain words."""

    @property
    def unsettled(self) -> bool:
        return self.interruption is not None and self.interruption.unsettled


class Capability(Struct, frozen=True):
    """Something that a runtime offers, or does not, whatever the file."""

    name: str
    supported: bool


class RoundTrip(Struct, frozen=True, kw_only=True):
    """What one runtime made of the copy of a file that another, or itself, saved."""

    library: str
    saver: str
    reader: str
    """Both are runtime keys."""
    saved_sha256: str | None
    """None if the saving failed."""
    status: Status
    stage: Literal["save", Stage] | None = None
    error: str | None = None
    same_ids: bool | None = None
    """Whether everyday text gets the ids that the saver gave before it saved. None if that is unknown."""
    text: str | None = None
    """The text that failed, or else the first with other ids."""
    conclusive: bool = True
    interruption: Interruption | None = None

    @property
    def unsettled(self) -> bool:
        return self.interruption is not None and self.interruption.unsettled

    @property
    def is_sound(self) -> bool:
        return self.status == "ok" and self.same_ids is not False


class Examination(Struct, frozen=True, kw_only=True):
    """Everything learnt about one content: a tokenizer file, a folder of files, or a GGUF header."""

    results: tuple[Result, ...] = ()
    components: tuple[Component, ...] = ()
    findings: tuple[Finding, ...] = ()
    divergences: tuple[Divergence, ...] = ()
    corpus_results: tuple[CorpusResult, ...] = ()
    round_trips: tuple[RoundTrip, ...] = ()
    vocabulary: str | None = None
    """A fingerprint of the model's vocabulary, the same for its fine-tunes."""
    vocabulary_size: int | None = None
    added_tokens: TokenList | None = None
    token_blocks: tuple[bytes, ...] = ()
    """Those that `added_tokens` names. An examination from the store comes without, as they are there."""
    random: bool = False
    """Whether the same runtime can give other output for the same text."""
    details: str | None = None
    """JSON: what a folder offers, or what a GGUF header declares."""
    interruption: Interruption | None = None
    """Of the analysis."""

    @property
    def unsettled(self) -> bool:
        """Whether a probe or the analysis was disturbed, so that another try may find more."""
        parts = (*self.results, *self.corpus_results, *self.round_trips, self.interruption)
        return any(part.unsettled for part in parts if part is not None)

    def corpus_result(self, result: Result, corpus: str) -> CorpusResult | None:
        """Return what the result's runtime made of the corpus with this SHA-256, if it was asked."""
        for each in self.corpus_results:
            if (each.library, each.runtime, each.corpus) == (result.library, result.runtime, corpus):
                return each
        return None

    def digests(self, result: Result, corpus: Corpus) -> tuple[int, ...] | None:
        run = self.corpus_result(result, corpus.sha256)
        return run.digests if run else None

    def lines_raising(self, result: Result, corpus: Corpus) -> tuple[int, ...]:
        """Return their numbers. A runtime that did not get through the corpus failed on all."""
        digests = self.digests(result, corpus)
        if digests is None:
            return corpus.numbers
        lines = zip(corpus.numbers, digests, strict=True)
        return tuple(number for number, digest in lines if digest == RAISED)
