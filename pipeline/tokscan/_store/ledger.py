"""The store's record of pull requests."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

PullRequestState = Literal["opening", "withdrawn", "open", "merged", "closed", "gone", "duplicate"]


class PullRequest(Struct, frozen=True, kw_only=True):
    """The latest row for a `key` is current."""

    key: str
    repo_id: str
    number: int | None = None
    url: str | None = None
    state: PullRequestState
    """`opening` is written before the Hub is asked, and stays until the outcome is known. An attempt that
    opened nothing ends as `withdrawn`. `gone` is a pull request that the Hub no longer shows. A `duplicate`
    was closed by tokscan itself, because another run had opened one just before."""
    stale: bool = False
    """Whether it is open, and a later commit has changed one of its files."""
    opted_out: bool = False
    """Whether a comment on it has ever asked for no more pull requests."""
    author: str | None = None
    revision: str | None = None
    """The commit that it branches from."""
    paths: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    opened_at: datetime
    checked_at: datetime
    closed_by: str | None = None
    """The account that closed it. None if it is not closed, or the Hub has not said."""
    refused: bool = False
    """Whether it was closed or removed, and is not known to have been by its own author."""
