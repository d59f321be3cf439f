"""One repo or folder, opened for the commands that work without a store."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants

from tokscan._errors import InputError
from tokscan._formats.gguf.header import read_header
from tokscan._hub.client import HubClient
from tokscan._hub.errors import Unavailable
from tokscan._hub.listing import describe
from tokscan._hub.local import LocalFile, cached_repo, enclosing_snapshot, folder_repo, local_repos
from tokscan._hub.remote import RemoteFile
from tokscan._hub.repo import Repo
from tokscan._hub.targets import parse_target
from tokscan._model.layout import kind_of, name_of
from tokscan._model.unit import Unit, UnitKind, units_of


@dataclass(frozen=True)
class Snapshot:
    client: HubClient
    repo: Repo
    named: str | None = None
    """The one file that the user named."""

    @property
    def root(self) -> Path | None:
        return Path(self.repo.root) if self.repo.root else None

    @property
    def in_cache(self) -> bool:
        if self.root is None:
            return False
        actual = (self.root / (self.named or "")).resolve()
        in_blobs = actual.parent.name == "blobs" and actual.parent.parent.name.startswith("models--")
        return in_blobs or enclosing_snapshot(self.root) is not None

    def units(self, kinds: Collection[UnitKind]) -> list[Unit]:
        # A file with its config is found only by way of the file.
        found = units_of(self.repo.paths, {*kinds, UnitKind.FILE}, self.named)
        return [unit for unit in found if unit.kind in kinds]

    def open_base(self) -> "Snapshot":
        """Return the repo that this one declares as its base model."""
        assert self.repo.base_model is not None
        return Snapshot(self.client, _enabled(describe(self.client, self.repo.base_model)))

    def read_unit(self, unit: Unit, max_size: int) -> list[bytes]:
        return [self.read(path, max_size) for path in unit.paths]

    def read(self, path: str, max_size: int) -> bytes:
        """Of a GGUF file, only the header is read, however large the file is."""
        file = self._file(path)
        if kind_of(path) == "gguf":
            return read_header(file.read_range)
        if isinstance(file, LocalFile):
            return file.read(None, max_size)
        identity = file.identify()
        file.require_within(identity.size, max_size)
        return file.read(identity.content_id, max_size)

    def _file(self, path: str) -> LocalFile | RemoteFile:
        if self.root is None:
            return RemoteFile(self.client, self.repo.name, self.repo.revision or "main", path)
        if path == self.named and self.repo.source == "local":
            # The user chose this very file, so it may be a link to anywhere.
            actual = (self.root / path).resolve()
            return LocalFile(actual.parent, actual.name)
        return LocalFile(self.root, path)


def open_target(client: HubClient, text: str | Path) -> list[Snapshot]:
    """Return one snapshot, or for a Hugging Face cache, one for each repo and commit in it."""
    target = parse_target(text)
    if target.local and target.local.is_dir():
        return [Snapshot(client, repo) for repo in local_repos(target.local)]
    if target.local:
        name = name_of(target.local.as_posix())
        folder = target.local.parents[name.count("/")]
        return [Snapshot(client, folder_repo(folder, recursive=False), name)]
    assert target.name
    offline = client.access.offline
    cached = cached_repo(Path(constants.HF_HUB_CACHE), target.name, target.revision) if offline else None
    repo = _enabled(cached or describe(client, target.name, target.revision))
    if target.file and target.file not in repo.paths:
        raise Unavailable("missing", f"{repo.repo_id} has no {target.file}. Check the address.")
    return [Snapshot(client, repo, target.file)]


def open_named_base(client: HubClient, text: str | Path) -> Snapshot:
    """Open what `--base` names, which must be one model with a tokenizer."""
    try:
        first, *others = open_target(client, text)
    except InputError as error:
        raise InputError(f"--base: {error}") from None
    if others:
        raise InputError(f"--base: {text} holds several models. Name the folder of one snapshot.")
    if not first.units([UnitKind.FILE, UnitKind.FOLDER]):
        raise InputError(f"--base: {text} holds no tokenizer.json. Name a repo or folder with one.")
    return first


def _enabled(repo: Repo) -> Repo:
    if repo.disabled:
        raise Unavailable("disabled", f"{repo.name} has been disabled on the Hub.")
    return repo
