"""The store's record of pull requests."""

from datetime import datetime

from msgspec import Struct


class PullRequest(Struct, frozen=True, kw_only=True):
    """The latest row for a `key` is current."""

    key: str
    repo_id: str
    number: int | None = None
    url: str | None = None
    state: str
    author: str | None = None
    revision: str | None = None
    paths: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    opened_at: datetime
    checked_at: datetime
