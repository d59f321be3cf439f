"""What `fix` is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tokscan._errors import InputError
from tokscan._readers.provision import Wanted, further_readers
from tokscan._readers.reader import Reader
from tokscan._readers.tokenizers import TOKENIZERS
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._settings import DEFAULT_STORE, DEFAULT_VERSIONS, ArchiveFlags, Limits
from tokscan._store import Selection


@dataclass(frozen=True, kw_only=True)
class FixOptions(ArchiveFlags):
    targets: Sequence[str] = ()
    from_file: Path | None = None
    store: Path = Path(DEFAULT_STORE)
    selection: Selection = field(default_factory=Selection)
    """Chooses from the store, or with targets, narrows them."""
    condition: str | None = None
    """A job's `[fix] where`. It narrows what `selection` chose, and so never reaches beyond that."""
    rules: Sequence[str] = ()
    base: str | None = None
    versions: Sequence[str] = DEFAULT_VERSIONS
    transformers: Sequence[str] = ()
    readers: Sequence[str] = ()
    texts: Path | None = None
    text_field: str | None = None
    limits: Limits = field(default_factory=Limits)
    python_download: bool = True
    out: Path | None = None
    in_place: bool = False
    open_prs: bool = False
    max_prs: int = 10
    max_per_owner: int = 1
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()

    def __post_init__(self) -> None:
        for flag, given in (("--out", self.out), ("--open-prs", self.open_prs)):
            if self.in_place and given:
                raise InputError(f"--in-place does not go with {flag}. Drop one.")
        for text in (self.selection.author, self.selection.where, self.condition):
            if text is not None and not text.strip():
                raise InputError(
                    "--author or --where is empty, which would mean every repo. Give it a value."
                )
        if self.in_place and not self.names_targets:
            raise InputError("--in-place changes only what you name. Add a file or a folder.")
        if self.base is not None and not self.names_targets:
            raise InputError(
                "--base goes with the repos that you name. Add one, or drop it for each one's own."
            )

    @property
    def names_targets(self) -> bool:
        return bool(self.targets or self.from_file)

    def wanted(self) -> Wanted:
        return Wanted(self.versions, self.transformers, self.readers, self.python_download)

    def asks_for(self, reader: Reader) -> bool:
        return reader in further_readers(self.readers)

    def verification_arguments(self) -> tuple[str, ...]:
        """Return the words that make another run verify in the same releases, on the same texts."""
        words = [] if self.base is None else ["--base", self.base]
        if tuple(self.versions) != tuple(DEFAULT_VERSIONS):
            words += TOKENIZERS.arguments(self.versions)
        if self.transformers:
            words += TRANSFORMERS.arguments(self.transformers)
        if self.readers:
            words += ["--readers", ",".join(self.readers)]
        if self.texts:
            words += ["--texts", str(self.texts)]
        if self.text_field:
            words += ["--text-field", self.text_field]
        return tuple(words)
