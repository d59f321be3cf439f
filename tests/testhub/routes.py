"""Which function answers a request, and which quota pays for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote

from . import discussions, downloads, listing, reads, writes
from .messages import Refusal

REPO = r"(?P<repo_id>[^/]+(?:/[^/]+)?)"
MODEL = rf"/api/models/{REPO}"
REVISION = r"(?P<revision>[^/]+)"
THREAD = rf"{MODEL}/discussions/(?P<num>[0-9]+)"
CACHED = r"(?P<revision>[0-9a-f]{40}|[0-9a-f]{64})/(?P<path>.+)"


@dataclass(frozen=True)
class Route:
    answer: Callable
    bucket: str
    writes: bool = False


def _read(pattern, answer, bucket="api", method="GET"):
    return method, re.compile(pattern), Route(answer, bucket)


def _write(pattern, answer, bucket="api", method="POST"):
    return method, re.compile(pattern), Route(answer, bucket, writes=True)


HUB = [
    _read(rf"/(?!api/){REPO}/resolve/{REVISION}/(?P<path>.+)", downloads.resolve, "resolvers"),
    _read(rf"/api/resolve-cache/models/{REPO}/{CACHED}", downloads.resolve_cache, "resolvers"),
    _read("/api/models", listing.list_models),
    _read("/api/whoami-v2", reads.whoami),
    _read(rf"{MODEL}/revision/{REVISION}", reads.model_info),
    _read(rf"{MODEL}/tree/{REVISION}(?P<path>/.*)?", reads.tree),
    _read(rf"{MODEL}/paths-info/{REVISION}", reads.paths_info, method="POST"),
    _read(rf"{MODEL}/auth-check", reads.auth_check),
    _read(rf"{MODEL}/discussions", discussions.list_discussions),
    _read(THREAD, discussions.details),
    _read(MODEL, reads.model_info),
    _write(rf"{MODEL}/discussions", discussions.create),
    _write(rf"{THREAD}/comment", discussions.comment),
    _write(rf"{THREAD}/status", discussions.change_status),
    _write(rf"{MODEL}/preupload/{REVISION}", writes.preupload),
    _write(rf"{MODEL}/commit/{REVISION}", writes.commit),
    _write(rf"/{REPO}\.git/info/lfs/objects/batch", writes.lfs_batch),
    _write(rf"/{REPO}\.git/info/lfs/objects/verify", writes.lfs_verify),
]
CDN = [
    _read("/cdn/.*", downloads.cdn_file, "cdn"),
    _write(rf"/upload/{REPO}", writes.lfs_put, "cdn", method="PUT"),
]


def find_route(request, on_cdn):
    wanted = "GET" if request.method == "HEAD" else request.method
    for method, pattern, route in CDN if on_cdn else HUB:
        if method == wanted and (match := pattern.fullmatch(request.path)):
            return _bind(route, {name: part for name, part in match.groupdict().items() if part})
    bucket = "api" if request.path.startswith("/api/") else "pages"
    return Route(_not_found, "cdn" if on_cdn else bucket)


def _bind(route, parts):
    # An encoded slash in a repo id or a file's path is served, but at the price of a page.
    encoded = "%2f" in parts.get("repo_id", "").lower()
    encoded |= route.bucket == "resolvers" and "%2f" in parts["path"].lower()
    answer = partial(route.answer, **{name: unquote(part) for name, part in parts.items()})
    return Route(answer, "pages" if encoded else route.bucket, route.writes)


def _not_found(hub, request):
    raise Refusal(404, "Sorry, we can't find the page you are looking for.")
