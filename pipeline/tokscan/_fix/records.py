"""What fixing a repo yields."""

from typing import Literal

from msgspec import Struct

from tokscan._hub import Repo
from tokscan._model.records import OutputKind, Severity, Variant
from tokscan._readers import REFERENCE

Behaviour = Literal["works", "differs", "ignores", "fails", "untested"]
"""`differs` loads only since the repair, and gives other output than the versions that already worked.
`ignores` loads, and skips a feature that the file uses."""


class Applied(Struct, frozen=True, kw_only=True):
    """A repair that passed verification, as far as the releases at hand could give it."""

    rule: str
    kind: Literal["safe", "changes", "backport"]
    severity: Severity
    problem: str
    summary: str
    changes: tuple[OutputKind, ...]
    """The outputs that it may change."""
    example: str | None
    """A text whose output did change."""
    compared: int
    """How many texts the releases were compared on."""
    needs: str | None = None
    """The oldest `tokenizers` release that reads the result, where the repair stops older ones."""
    verified: bool = True
    """False for the repair of a config file that no transformers release has run on."""


class Unrepaired(Struct, frozen=True, kw_only=True):
    rule: str
    severity: Severity
    problem: str
    reason: str
    command: tuple[str, ...] = ()
    """The words of the command that runs its repair, if one does."""


class VersionChange(Struct, frozen=True, kw_only=True):
    """One column of the before-and-after matrix."""

    library: str
    version: str
    variant: Variant
    before: Behaviour
    after: Behaviour
    error: str | None
    """What it said before."""

    @property
    def gained(self) -> bool:
        if self.before != "fails":
            return False
        # Releases of other readers differ even on sound files, so that is no mark against one.
        if self.after == "differs":
            return self.library != REFERENCE.name
        return self.after == "works"


class Agreement(Struct, frozen=True, kw_only=True):
    """On how many texts a reader gives the ids of the Rust library, before and after the repairs."""

    runtime: str
    texts: int
    before: int
    after: int


class ChangedFile(Struct, frozen=True, kw_only=True):
    path: str
    sha256: str
    fixed_sha256: str
    diff: str
    """Cut short for reading, so not a patch."""
    data: bytes


class Fix(Struct, frozen=True, kw_only=True):
    """The repairs of one tokenizer: a file, or with transformers, its folder."""

    path: str = ""
    repairs: tuple[Applied, ...] = ()
    unrepaired: tuple[Unrepaired, ...] = ()
    matrix: tuple[VersionChange, ...] = ()
    files: tuple[ChangedFile, ...] = ()
    agreement: Agreement | None = None
    inputs: tuple[str, ...] = ()
    """Every file that the repairs or their verification read."""
    obstacle: str | None = None
    """What kept the files from being tested or a repair from being verified, as the rest of a sentence."""

    @property
    def conclusive(self) -> bool:
        return self.obstacle is None


class Delivery(Struct, frozen=True, kw_only=True):
    """What became of a repo's pull request."""

    status: Literal["opened", "skipped", "declined", "failed"]
    reason: str | None = None
    number: int | None = None
    url: str | None = None


class RepoFix(Struct, frozen=True, kw_only=True):
    repo: Repo
    fixes: tuple[Fix, ...] = ()
    errors: tuple[str, ...] = ()
    """Why the repo, or some of its files, could not be read or tested."""
    exit_code: int = 0
    written: tuple[str, ...] = ()
    pull_request: Delivery | None = None

    @property
    def files(self) -> list[ChangedFile]:
        return [file for fix in self.fixes for file in fix.files]

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(repair.rule for fix in self.fixes for repair in fix.repairs))
