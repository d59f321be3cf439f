"""What a scan is asked to do."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokscan._errors import InputError
from tokscan._hub import HubClient
from tokscan._model.unit import UnitKind
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.provision import Wanted, further_readers
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._render.scope import CONFIGS, GGUF, ROUND_TRIP, scan_scope
from tokscan._settings import DEFAULT_RETRIES, DEFAULT_STORE, DEFAULT_VERSIONS, ArchiveFlags, Limits

OUT_OF_TIME = "Stopped at --max-time. Run the same command to go on."
GRACE_SECONDS = 15
"""How long what is under way may take beyond --max-time."""


@dataclass(frozen=True, kw_only=True)
class ScanOptions(ArchiveFlags):
    """The fields are the flags of `tokscan scan`, whose help describes them."""

    targets: Sequence[str] = ()
    from_file: Path | None = None
    top: int | None = None
    all_repos: bool = False
    author: str | None = None
    where: str | None = None
    with_bases: bool = False
    incremental: bool = False
    full_every: float = 7 * 86400
    store: Path = Path(DEFAULT_STORE)
    versions: Sequence[str] = DEFAULT_VERSIONS
    transformers: Sequence[str] = ()
    readers: Sequence[str] = ()
    configs: bool = False
    gguf: bool = False
    texts: Path | None = None
    text_field: str | None = None
    round_trip: bool = False
    refresh: bool = False
    set_reference: bool = False
    max_file_size: int = Limits.max_file_size
    timeout: float = Limits.timeout
    max_memory: int = Limits.max_memory
    max_time: float | None = None
    reserve: float = 0.0
    retries: int = DEFAULT_RETRIES
    cpus: int | None = None
    ray_address: str | None = None
    python_download: bool = True

    def __post_init__(self) -> None:
        selectors = (self.targets, self.from_file, self.top, self.all_repos, self.author, self.where)
        if not any(selectors):
            raise InputError(
                "Nothing to scan. Name a repo, or use --top, --all, --author, --from-file or --job."
            )
        if self.all_repos and self._narrows:
            raise InputError("--all contradicts --top and --where. Keep one of them.")
        if self.incremental and not self.crawls:
            raise InputError("--incremental goes with --all or --author. Add one, or drop it.")
        if self.author and not re.fullmatch(r"[\w.-]+", self.author):
            raise InputError(
                f"{self.author!r} is not a user or organisation. Give the part before the slash."
            )
        if self.archive and self.archive.resolve().is_relative_to(Path(self.store).resolve()):
            raise InputError("A store holds no tokenizer file. Name a folder outside it for --archive.")
        if self.timeout <= 0:
            raise InputError("--timeout must be above zero.")

    @property
    def crawls(self) -> bool:
        """Whether it lists every repo of the Hub or of an author."""
        return bool(self.all_repos or self.author) and not self._narrows

    @property
    def _narrows(self) -> bool:
        return bool(self.top or self.where)

    @property
    def reads_configs(self) -> bool:
        """A conversion's special ids and templates come from its base's configs."""
        return self.configs or (self.with_bases and self._reads_gguf)

    @property
    def _reads_gguf(self) -> bool:
        return self.gguf or LLAMA_CPP in further_readers(self.readers)

    def stays_in_the_store(self, client: HubClient) -> bool:
        """Offline, the repos that `--where` picks are taken as the store has them."""
        return client.access.offline and bool(self.where)

    @property
    def limits(self) -> Limits:
        return Limits(self.max_file_size, self.timeout, self.max_memory)

    def wanted(self) -> Wanted:
        return Wanted(self.versions, self.transformers, self.readers, self.python_download)

    def scope(self, layers: Collection[UnitKind] = ()) -> str:
        """`layers` are those that the run came to have, as when `--texts` holds conversations."""
        configs = self.reads_configs or self.transformers or UnitKind.CONFIGS in layers
        readers = {reader.name: True for reader in further_readers(self.readers)}
        others = {TRANSFORMERS.name: self.transformers, GGUF: self._reads_gguf, ROUND_TRIP: self.round_trip}
        return scan_scope({CONFIGS: configs, **others, **readers})

    def describe(self) -> str:
        """Name the selection. Names and paths stay out, since a public report shows the runs."""
        parts = {
            "named": self.targets or self.from_file,
            f"top {self.top}": self.top,
            "all": self.all_repos,
            f"author {self.author}": self.author,
            "where": self.where,
            "with bases": self.with_bases,
            "incremental": self.incremental,
        }
        return ", ".join(name for name, given in parts.items() if given)
