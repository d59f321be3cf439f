"""`GET /api/models`: filters, order and keyset pages."""

import base64
import heapq
import json
from bisect import bisect_left, bisect_right
from itertools import islice
from operator import attrgetter

from .fields import FIELDS, LISTING_FIELDS, describe, expanded
from .generated import Listed
from .messages import Refusal, json_response

SORT_KEYS = {
    "trendingScore": lambda repo: (0, repo.object_id),
    "downloads": attrgetter("downloads", "object_id"),
    "likes": attrgetter("likes", "object_id"),
    "lastModified": attrgetter("modified", "object_id"),
    "createdAt": attrgetter("created", "object_id"),
}
PLAIN_FIELDS = ["likes", "private", "downloads", "tags", "createdAt"]
FULL_FIELDS = [*PLAIN_FIELDS, "sha", "lastModified", "siblings"]


def list_models(hub, request):
    sort, rising = _order(request)
    names = expanded(request, LISTING_FIELDS)
    names = names or (FULL_FIELDS if request.flag("full") else PLAIN_FIELDS)
    names = list(dict.fromkeys([sort, *names]))
    limit = min(request.number("limit", hub.page_size, minimum=1), hub.page_size)
    repos = _repos_after(hub, request, sort, rising, _read_cursor(request, sort))
    page = list(islice(_filtered(repos, request), limit + 1))
    headers = {}
    if len(page) > limit:
        cursor = json.dumps([sort, *SORT_KEYS[sort](page[limit - 1])])
        headers = request.next_link(hub.url, base64.urlsafe_b64encode(cursor.encode()).decode())
    return json_response([describe(repo, names) for repo in page[:limit]], headers)


def _order(request):
    sort, direction = request.param("sort", "trendingScore"), request.param("direction", "-1")
    if sort not in SORT_KEYS:
        raise Refusal(400, f"Invalid sort parameter: {sort}")
    if direction != "-1" and (direction, sort) != ("1", "createdAt"):
        raise Refusal(400, f"Invalid sort direction: only descending is supported for {sort}")
    return sort, direction == "1"


def _read_cursor(request, sort):
    if (cursor := request.param("cursor")) is None:
        return None
    try:
        match json.loads(base64.urlsafe_b64decode(cursor)):
            case [made_for, int(value), str(object_id)] if made_for == sort:
                return value, object_id
    except ValueError:
        pass
    raise Refusal(400, "Error parsing pagination cursor")


def _repos_after(hub, request, sort, rising, cursor):
    key, author, user = SORT_KEYS[sort], request.param("author"), hub.user(request)
    stored = [
        repo
        for repo in list(hub.repos.values())
        if (author is None or repo.owner == author) and (not repo.private or repo.admits(user))
    ]
    source = hub.generated
    streams = [
        _walk(sorted(stored, key=key), lambda repo: repo, key, rising, cursor),
        _walk(source.ascending(sort, author), lambda i: Listed(source, i), key, rising, cursor),
    ]
    return heapq.merge(*streams, key=key, reverse=not rising)


def _walk(items, make, key, rising, cursor):
    """Yield `make(item)` for those of the ascending `items` that lie beyond the cursor."""
    start, stop = 0, len(items)
    if cursor and rising:
        start = bisect_right(items, cursor, key=lambda item: key(make(item)))
    elif cursor:
        stop = bisect_left(items, cursor, key=lambda item: key(make(item)))
    positions = range(start, stop)
    return (make(items[position]) for position in (positions if rising else reversed(positions)))


def _filtered(repos, request):
    if search := request.param("search"):
        repos = (repo for repo in repos if search.lower() in repo.id.lower())
    if tags := set(request.params.get("filter", ())):
        repos = (repo for repo in repos if tags <= set(FIELDS["tags"](repo)))
    if "gated" in request.params:
        repos = (repo for repo in repos if bool(repo.gated) == request.flag("gated"))
    return repos
