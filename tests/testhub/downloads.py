"""File bodies: the resolve hop, the resolve cache and the CDN."""

import hmac
import re
import time

from .messages import Refusal, Response, redirect, url_path
from .state import commit_at

RANGE = re.compile(r"bytes=([0-9]*)-([0-9]*)")


def resolve(hub, request, repo_id, revision, path):
    commit, blob = _locate(hub, request, repo_id, revision, path)
    headers = {"X-Repo-Commit": commit.sha, "Accept-Ranges": "bytes"}
    if not blob.lfs:
        location = "/api/resolve-cache/models/" + url_path(f"{repo_id}/{commit.sha}/{path}")
        return redirect(307, location, {**headers, "X-Linked-Etag": f'"{blob.oid}"'})
    hub.cdn_files[blob.xet_hash] = blob
    headers["X-Linked-Etag"] = f'"{blob.sha256}"'
    headers["X-Linked-Size"] = blob.size
    headers["X-Xet-Hash"] = blob.xet_hash
    # The repo and path are in the link only so that a fault can be matched to them.
    return redirect(302, signed_url(hub, f"/cdn/{repo_id}/{path}", blob.xet_hash), headers)


def resolve_cache(hub, request, repo_id, revision, path):
    commit, blob = _locate(hub, request, repo_id, revision, path)
    if blob.lfs:
        return resolve(hub, request, repo_id, revision, path)
    response = _body(hub, request, blob, {"X-Repo-Commit": commit.sha, "ETag": f'"{blob.oid}"'})
    if hub.gzip and response.status == 200 and "gzip" in request.headers.get("accept-encoding", ""):
        response.gzip = True
        response.headers |= {"ETag": f'W/"{blob.oid}"', "Content-Encoding": "gzip"}
    return response


def cdn_file(hub, request):
    blob = hub.cdn_files[signed_key(request)]
    _check_allowance(hub, request)
    return _body(hub, request, blob, {"ETag": f'"{blob.xet_hash}"'})


def signed_url(hub, path, key):
    expires = int(time.time() + hub.link_seconds)
    query = f"Key={key}&Expires={expires}&Signature={_signature(key, expires)}"
    return f"{hub.cdn_url}{url_path(path)}?{query}"


def signed_key(request):
    key, expires = request.param("Key"), request.number("Expires", 0)
    if request.param("Signature") != _signature(key, expires) or expires < time.time():
        raise Refusal(403, "Request has expired or is not signed")
    return key


def _signature(key, expires):
    return hmac.digest(b"testhub", f"{key} {expires}".encode(), "sha256").hex()


def _locate(hub, request, repo_id, revision, path):
    commit = commit_at(hub.readable_repo(request, repo_id), revision)
    if path not in commit.blobs:
        raise Refusal(404, "Entry not found", "EntryNotFound", {"X-Repo-Commit": commit.sha})
    _check_allowance(hub, request)
    return commit, commit.blobs[path]


def _check_allowance(hub, request):
    if hub.egress_spent and request.method == "GET":
        raise Refusal(402, "You have used your 30-day download allowance.", "EgressLimitReached")


def _body(hub, request, blob, headers):
    headers |= {"Content-Type": "application/octet-stream", "Accept-Ranges": "bytes"}
    span = None if hub.ignore_range else _span(request.headers.get("range", ""), blob.size)
    if span is None:
        return Response(200, headers, blob=blob, span=range(blob.size))
    if not span:
        unsatisfied = {"Content-Range": f"bytes */{blob.size}"}
        raise Refusal(416, "Range not satisfiable", headers=unsatisfied)
    headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{blob.size}"
    return Response(206, headers, blob=blob, span=span)


def _span(header, size):
    match = RANGE.fullmatch(header)
    if not match or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)
