"""A repo at one commit, and a file in it."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

RepoSource = Literal["hub", "pinned", "local"]


class Repo(Struct, frozen=True, kw_only=True):
    repo_id: str
    source: RepoSource
    revision: str | None = None
    """The commit that every read is pinned to."""
    downloads: int = 0
    private: bool | None = None
    """None where nobody can tell, as for a copy in a cache."""
    gated: bool = False
    disabled: bool = False
    base_model: str | None = None
    base_relation: str | None = None
    library_name: str | None = None
    pipeline_tag: str | None = None
    created_at: datetime | None = None
    last_modified: datetime | None = None
    paths: tuple[str, ...] = ()
    """The files of a kind that tokscan reads."""
    root: str | None = None
    """The local folder that holds the files, if they are not read from the Hub."""
    garbled: bool = False
    """Whether the Hub's answer lacked something: a field, or perhaps some files."""
    lists_every_file: bool = True

    @property
    def name(self) -> str:
        return repo_name(self.repo_id)


class Identity(Struct, frozen=True):
    """What can be learnt about a file without downloading it."""

    content_id: str
    size: int | None


def repo_name(repo_id: str) -> str:
    """Return `org/name`, without any pinned revision."""
    return repo_id if repo_id.startswith("local:") else repo_id.partition("@")[0]
