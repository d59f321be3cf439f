"""One repo or folder, opened for the commands that work without a store."""

from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants

from tokscan._hub.client import HubClient
from tokscan._hub.errors import Unavailable, too_large
from tokscan._hub.listing import describe
from tokscan._hub.local import LocalFile, cached_repo, enclosing_snapshot, folder_repo, local_repos
from tokscan._hub.remote import RemoteFile
from tokscan._hub.repo import Repo
from tokscan._hub.targets import parse_target
from tokscan._layout import kind_of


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

    def tokenizer_paths(self) -> list[str]:
        if self.named:
            return [self.named] if kind_of(self.named) in (None, "tokenizer") else []
        return [path for path in self.repo.paths if kind_of(path) == "tokenizer"]

    def read(self, path: str, max_size: int) -> bytes:
        file = self._file(path)
        if isinstance(file, LocalFile):
            return file.read(None, max_size)
        identity = file.identify()
        if identity.size and identity.size > max_size:
            raise too_large(f"{path} of {self.repo.name}", identity.size, max_size)
        return file.read(identity.content_id, max_size)

    def read_range(self, path: str, start: int, end: int) -> bytes:
        return self._file(path).read_range(start, end)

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
        return [Snapshot(client, folder_repo(target.local.parent, recursive=False), target.local.name)]
    assert target.name
    offline = client.access.offline
    cached = cached_repo(Path(constants.HF_HUB_CACHE), target.name, target.revision) if offline else None
    repo = cached or describe(client, target.name, target.revision)
    if repo.disabled:
        raise Unavailable("disabled", f"{repo.name} has been disabled on the Hub.")
    if target.file and target.file not in repo.paths:
        raise Unavailable("missing", f"{repo.repo_id} has no {target.file}. Check the address.")
    return [Snapshot(client, repo, target.file)]
