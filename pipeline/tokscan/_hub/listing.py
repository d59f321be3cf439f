"""Repos from the Hub's API: one by name, or pages of a listing."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, TypeVar
from urllib.parse import quote, urlencode

import httpx2
import msgspec

from tokscan._hub.client import HubClient, Request
from tokscan._hub.errors import WHOAMI, TransientError, Unavailable
from tokscan._hub.repo import Repo
from tokscan._layout import kind_of

T = TypeVar("T")
Order = Literal["downloads", "createdAt", "lastModified"]

PAGE_SIZE = 1000
_FIELDS = ("sha", "siblings", "downloads", "private", "gated", "disabled", "lastModified", "baseModels")
_EXPAND = [("expand", name) for name in _FIELDS]
_MAX_PAGE_BYTES = 512 * 2**20


class _Sibling(msgspec.Struct):
    rfilename: str


class _Named(msgspec.Struct):
    id: str


class _BaseModels(msgspec.Struct):
    models: list[_Named] = []


class _Model(msgspec.Struct, rename="camel"):
    id: str
    sha: str | None = None
    siblings: list[_Sibling] | None = None
    downloads: int | None = None
    private: bool | None = None
    gated: bool | str | None = None
    disabled: bool | None = None
    last_modified: datetime | None = None
    base_models: _BaseModels | None = None


@dataclass(frozen=True)
class Page:
    repos: list[Repo]
    next_url: str | None


def check_token(client: HubClient) -> None:
    """Public reads ignore a bad token, and a scan would then take private repos for deleted ones."""
    if client.access.token:
        # A mirror may not offer this route, and that says nothing about the token.
        with suppress(Unavailable):
            client.send(Request(client.access.endpoint + WHOAMI, "api", "the account"), httpx2.Response.read)


def describe(client: HubClient, name: str, revision: str | None = None) -> Repo:
    """Return the repo under the name that it has now, which differs after a rename."""
    pin = f"/revision/{quote(revision, safe='')}" if revision else ""
    url = f"{client.access.endpoint}/api/models/{quote(name)}{pin}?{urlencode(_EXPAND)}"
    request = Request(url, "api", f"{name}@{revision}" if revision else name)
    return _repo(client.send(request, lambda response: _decode(client, response, _Model)), revision)


def listing_url(client: HubClient, order: Order, author: str | None, limit: int = PAGE_SIZE) -> str:
    """Creation order is ascending, so that a full pass also meets the repos made while it runs."""
    query = [("sort", order), ("limit", str(min(limit, PAGE_SIZE))), *_EXPAND]
    query += [("direction", "1")] if order == "createdAt" else []
    query += [("author", author)] if author else []
    return f"{client.access.endpoint}/api/models?{urlencode(query)}"


def read_page(client: HubClient, url: str) -> Page:
    def read(response: httpx2.Response) -> Page:
        models = _decode(client, response, list[_Model])
        link = response.links.get("next", {}).get("url")
        next_url = str(response.url.join(link)) if link else None
        if next_url and not client.is_own(next_url):
            # A mirror passes on the Hub's own link. The cursor is all that is needed of it.
            next_url = str(response.url.copy_with(query=httpx2.URL(next_url).query))
        return Page([_repo(model, None) for model in models], next_url)

    return client.send(Request(url, "api", "the list of models"), read)


def _decode(client: HubClient, response: httpx2.Response, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(client.body(response, _MAX_PAGE_BYTES), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise TransientError(f"the answer is not the Hub's JSON: {error}") from None


def _repo(model: _Model, pin: str | None) -> Repo:
    bases = model.base_models.models if model.base_models else []
    return Repo(
        repo_id=f"{model.id}@{pin}" if pin else model.id,
        source="pinned" if pin else "hub",
        revision=model.sha,
        downloads=model.downloads or 0,
        private=bool(model.private),
        gated=bool(model.gated),
        disabled=bool(model.disabled),
        base_model=bases[0].id if bases else None,
        last_modified=model.last_modified and model.last_modified.astimezone(UTC).replace(tzinfo=None),
        paths=tuple(sorted(each.rfilename for each in model.siblings or () if kind_of(each.rfilename))),
    )
