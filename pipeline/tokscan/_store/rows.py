"""The rows that the store holds beside an examination's records. Times are UTC, without a zone."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from tokscan._model.added_tokens import TokenBlock, TokenList
from tokscan._model.records import Capability, Interruption, Verdict
from tokscan._model.unit import UnitKey, UnitKind

Belief = Literal["trusted", "unchecked", "garbled", "absent"]
"""How far a repo's row holds. `unchecked` is from format 1, which believed any listing, and noted
no chat files.
The Hub is asked about a repo whose entry was `garbled`, and about one that was `absent` from an answer."""
SetbackCause = Literal["unreachable", "unfinished", "missing", "gated"]


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Entry(Struct, frozen=True):
    """One file of a repo."""

    path: str
    status: str = "pending"
    """`pending` until its content id is asked for; then `identified`, or why it is not."""
    content_id: str | None = None
    size: int | None = None
    error: str | None = None


class Attachment(Struct, frozen=True):
    """A folder or GGUF file of a repo that is examined as a whole."""

    kind: UnitKind
    path: str
    content_id: str | None
    """Of the file at `path`, if that is read."""
    content: str | None
    """A folder's key. A GGUF file's is that of its blob."""


class RepoRow(Struct, frozen=True, kw_only=True):
    repo_id: str
    source: str
    revision: str | None = None
    downloads: int = 0
    private: bool | None = None
    gated: bool = False
    base_model: str | None = None
    base_relation: str | None = None
    library_name: str | None = None
    pipeline_tag: str | None = None
    created_at: datetime | None = None
    last_modified: datetime | None = None
    status: str
    error: str | None = None
    root: str | None = None
    seen_run: int
    """The last run that the Hub showed it to. A full listing has the rest asked for."""
    files: tuple[Entry, ...] = ()
    others: tuple[Entry, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    layers: tuple[UnitKind, ...] = ()
    """The kinds of attachment that have been looked for at this commit."""
    belief: Belief = "trusted"
    renamed_to: str | None = None

    @property
    def is_doubted(self) -> bool:
        return self.belief in ("garbled", "absent")

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.files + self.others


class Blob(Struct, frozen=True, kw_only=True):
    """What came of downloading one content id. The same bytes can have several ids."""

    content_id: str
    status: str
    sha256: str | None = None
    size: int | None = None
    error: str | None = None
    header: bool = False
    """Whether it was read as a GGUF file, and so only to the end of its metadata."""


class Content(Struct, frozen=True, kw_only=True):
    """One examined content. Its results and findings are the rows that name its `examination`."""

    content: str
    examination: int
    kind: UnitKind
    run_id: int
    rule_set: str
    runtimes: tuple[str, ...]
    """`library label=key` for each runtime that was asked."""
    corpora: tuple[str, ...]
    """`corpus library key` for each corpus and runtime that was asked."""
    reference: tuple[str, ...]
    verdict: Verdict | None
    works_on: tuple[str, ...]
    tested_on: tuple[str, ...]
    fails_on: tuple[str, ...]
    vocabulary: str | None
    vocabulary_size: int | None
    random: bool
    details: str | None
    interruption: Interruption | None = None
    trips: tuple[str, ...] = ()
    """`library saver reader`, by their keys, for each round trip that was asked for."""
    added_tokens: TokenList | None = None

    @property
    def key(self) -> UnitKey:
        return UnitKey(self.kind, self.content)


class OutputRow(Struct, frozen=True):
    digest: str
    outputs: bytes


class TokenBlockRow(TokenBlock, frozen=True, kw_only=True):
    digest: int


class RuntimeRow(Struct, frozen=True, kw_only=True):
    """What a version's name stands for today. A label moves when it is given another build."""

    library: str
    version: str
    runtime: str
    release: str
    sort_key: tuple[int, ...]
    tokenizers: str | None
    published: bool
    first_run: int
    source: str | None
    """A hash of what the build was made from."""
    capabilities: tuple[Capability, ...] = ()
    """Empty until a scan has measured them."""


class Listing(Struct, frozen=True, kw_only=True):
    """How far the crawl of one selection has got."""

    selection: str
    phase: Literal["listing", "working", "done"]
    full: bool
    started_run: int
    cursor: str | None = None
    next_watermark: datetime | None = None
    """The newest change on the Hub when this listing began. It counts once the listing is complete."""
    watermark: datetime | None = None
    last_full_at: datetime | None = None
    landmark: str | None = None
    """The newest repo, until a full listing has come to it. One that ends sooner was cut short."""
    unreadable: int = 0
    """Rows of this listing that named no repo."""
    lossy_passes: int = 0
    """Full listings in a row that had such rows."""
    faulted: bool = False
    """Whether a failure stopped it, rather than the end of a run."""


class Setback(Struct, frozen=True, kw_only=True):
    """Work that did not get done, and so waits behind new work."""

    subject: str
    """A repo's id, or a unit's kind and claim."""
    revision: str | None
    cause: SetbackCause
    failures: int
    """Runs in a row in which it was due, and failed. None are left once it has succeeded."""
    tried_run: int
    due_run: int


class Run(Struct, frozen=True, kw_only=True):
    run_id: int
    started_at: datetime
    updated_at: datetime
    finished_at: datetime | None = None
    status: Literal["running", "complete", "incomplete", "interrupted"] = "running"
    reason: str | None = None
    selection: str
    versions: tuple[str, ...]
    transformers: tuple[str, ...]
    tokscan_version: str
    repos_listed: int = 0
    repos_identified: int = 0
    requests: int = 0
    files_downloaded: int = 0
    bytes_downloaded: int = 0
    files_examined: int = 0
    probes: int = 0
    readers: tuple[str, ...] = ()
    """`NAME@VERSION` for each runtime that `versions` and `transformers` leave out."""
    rows_unreadable: int = 0
    """Rows of the Hub's listing that named no repo."""
    files_from_archive: int = 0
    pairs_compared: int = 0
    layers: tuple[UnitKind, ...] = ()
    """The kinds of unit that it looked for, beside every `tokenizer.json`."""


class HistoryRow(Struct, frozen=True, kw_only=True):
    run_id: int
    seen_at: datetime
    repo_id: str
    revision: str | None
    path: str
    sha256: str | None
    verdict: Verdict | None
    tested_on: tuple[str, ...] | None
    fails_on: tuple[str, ...] | None
    previous_sha256: str | None
    previous_verdict: Verdict | None
    previous_tested_on: tuple[str, ...] | None
    previous_fails_on: tuple[str, ...] | None
    differs_on: tuple[str, ...] | None
    """The versions that give other output than the last one before them that works."""
    previous_differs_on: tuple[str, ...] | None


class UnitStanding(Struct, frozen=True, kw_only=True):
    """How a unit fares in one reader, or under the rules."""

    kind: UnitKind
    path: str
    content: str
    revision: str | None
    rule_set: str
    tested_on: tuple[str, ...]
    """Oldest first. Under the rules, the versions of every reader that they saw."""
    fails_on: tuple[str, ...]
    differs_on: tuple[str, ...]
    errors: tuple[str, ...]
    """The rules that found one."""


class UnitHistoryRow(Struct, frozen=True, kw_only=True):
    """The history of the units other than a lone `tokenizer.json`.

    Each reader has rows of its own, so that a run without it leaves what is known of it as it is.
    """

    run_id: int
    seen_at: datetime
    repo_id: str
    layer: UnitKind
    """Its kind, with `configs` for a folder however much of it is read."""
    place: str
    """Its folder. It is empty for a GGUF header, which stands for the repo under any name."""
    library: str
    """Empty for what the rules found."""
    digest: str | None
    """Of the standing, without its path and revision."""
    standing: UnitStanding | None
    """None if it is gone."""
    previous: UnitStanding | None
    """None if it is new. Where it may always have been there, its first row repeats the standing."""


class TrendRow(Struct, frozen=True, kw_only=True):
    run_id: int
    version: str
    public: bool
    repos_tested: int
    repos_working: int
    downloads_tested: int
    downloads_working: int
