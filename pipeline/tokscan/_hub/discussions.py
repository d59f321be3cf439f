"""Reads a repo's discussions, and the account that the token belongs to."""

from datetime import UTC, datetime
from itertools import count
from typing import Any, Literal, NamedTuple, TypeVar
from urllib.parse import quote

import httpx2
import msgspec

from tokscan._errors import InputError
from tokscan._hub.client import HubClient, Request
from tokscan._hub.errors import WHOAMI, DiscussionsOffError, Unavailable

T = TypeVar("T")
_MAX_BYTES = 32 * 2**20


class _Author(msgspec.Struct):
    name: str = ""


class _Event(msgspec.Struct):
    type: str
    author: _Author | None = None
    data: dict[str, Any] = {}

    @property
    def by(self) -> str | None:
        return _name_of(self.author)


class DiscussionComment(NamedTuple):
    author: str | None
    text: str


class Discussion(msgspec.Struct, rename="camel"):
    num: int
    title: str
    status: str
    is_pull_request: bool
    created_at: datetime
    author: _Author | None = None
    events: list[_Event] = []
    """Only `read_discussion` fills this."""

    @property
    def opened_by(self) -> str | None:
        """None for a deleted account."""
        return _name_of(self.author)

    @property
    def opened_at(self) -> datetime:
        return self.created_at.astimezone(UTC).replace(tzinfo=None)

    @property
    def description(self) -> str:
        comments = self._comments()
        return comments[0].text if comments else ""

    @property
    def replies(self) -> list[DiscussionComment]:
        return self._comments()[1:]

    @property
    def commits(self) -> int:
        return len(self._events("commit"))

    @property
    def others(self) -> list[str | None]:
        """Who, besides its author, has done anything in it. None is someone whom the Hub does not name."""
        return [event.by for event in self.events if not self.is_its_author(event.by)]

    @property
    def closed_by(self) -> str | None:
        """Another's closing stands until another reopens it, whatever the author does meanwhile."""
        if self.status != "closed":
            return None
        changes = self._events("status-change")
        by_others = [event for event in changes if not self.is_its_author(event.by)]
        for last in (*by_others[-1:], *changes[-1:]):
            if last.data.get("status") == "closed":
                return last.by
        return None

    @property
    def was_reopened(self) -> bool:
        statuses = [event.data.get("status") for event in self._events("status-change")]
        return "closed" in statuses[:-1]

    def is_its_author(self, name: str | None) -> bool:
        """The Hub's names ignore case."""
        author = self.opened_by
        return name is not None and author is not None and name.lower() == author.lower()

    def _events(self, kind: str) -> list[_Event]:
        return [event for event in self.events if event.type == kind]

    def _comments(self) -> list[DiscussionComment]:
        comments = []
        for event in self._events("comment"):
            latest = event.data.get("latest") or {}
            comments.append(DiscussionComment(event.by, str(latest.get("raw", ""))))
        return comments


class _DiscussionPage(msgspec.Struct):
    count: int
    start: int
    discussions: list[Discussion]


class _Account(msgspec.Struct):
    name: str
    auth: dict[str, Any] = {}


def writing_account(client: HubClient, action: Literal["open", "close"]) -> str:
    """Return the name under which that would be done to pull requests."""
    remedy = "Set HF_TOKEN to a token with write access, or run `hf auth login`."
    if not client.access.token:
        raise InputError(f"To {action} pull requests, tokscan needs a Hub token, and there is none. {remedy}")
    account = _get(client, WHOAMI, "the token's account", _Account)
    token = account.auth.get("accessToken") or {}
    if token.get("role") == "read":
        raise InputError(f"The Hub token is read-only, so it cannot {action} pull requests. {remedy}")
    return account.name


def list_discussions(client: HubClient, name: str, kind: Literal["all", "pull_request"]) -> list[Discussion]:
    """Return all of them or raise: a partial list could hide an earlier pull request."""
    found: dict[int, Discussion] = {}
    for number in count():
        page = _get_discussions(client, name, f"?p={number}&type={kind}&status=all", _DiscussionPage)
        known = len(found)
        for discussion in page.discussions:
            found[discussion.num] = discussion
        if len(found) >= page.count:
            break
        if len(found) == known:
            raise Unavailable(
                "unreachable", f"The Hub lists only some discussions of {name}. Try again later."
            )
    return list(found.values())


def read_discussion(client: HubClient, name: str, number: int) -> Discussion:
    return _get_discussions(client, name, f"/{number}", Discussion)


def discussion_url(client: HubClient, name: str, number: int) -> str:
    return f"{client.access.endpoint}/{quote(name)}/discussions/{number}"


def _name_of(author: _Author | None) -> str | None:
    return author.name if author and author.name else None


def _get_discussions(client: HubClient, name: str, suffix: str, shape: type[T]) -> T:
    path = f"/api/models/{quote(name)}/discussions{suffix}"
    try:
        return _get(client, path, f"the discussions of {name}", shape)
    except DiscussionsOffError:
        raise DiscussionsOffError("disabled", f"Discussions are turned off for {name}.") from None


def _get(client: HubClient, path: str, what: str, shape: type[T]) -> T:
    def read(response: httpx2.Response) -> T:
        return client.decode_json(response, shape, _MAX_BYTES)

    return client.send(Request(client.access.endpoint + path, "api", what), read)
