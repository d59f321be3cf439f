"""Metadata: the account, a model, its tree and single paths."""

from urllib.parse import parse_qs

from .clock import iso
from .content import git_id
from .fields import FIELDS, describe, expanded
from .listing import FULL_FIELDS
from .messages import Refusal, json_response
from .state import commit_at

INFO_FIELDS = [*FULL_FIELDS, "author", "gated", "disabled", "gguf", "usedStorage"]


def whoami(hub, request):
    user = hub.signed_in(request)
    token = {"displayName": "test", "role": "write" if user.write else "read"}
    auth = {"type": "access_token", "accessToken": token}
    return json_response({"type": "user", "name": user.name, "orgs": [], "auth": auth})


def auth_check(hub, request, repo_id):
    hub.readable_repo(request, repo_id)
    return json_response({})


def model_info(hub, request, repo_id, revision="main"):
    repo = hub.visible_repo(request, repo_id)
    commit = commit_at(repo, revision)
    with_ids = request.flag("blobs")
    at_commit = {
        "sha": commit.sha,
        "lastModified": iso(commit.at),
        "siblings": [_sibling(path, blob, with_ids) for path, blob in commit.blobs.items()],
    }
    model = describe(repo, expanded(request, FIELDS) or INFO_FIELDS)
    return json_response({name: at_commit.get(name, value) for name, value in model.items()})


def tree(hub, request, repo_id, revision, path=""):
    commit = commit_at(hub.visible_repo(request, repo_id), revision)
    folders, folder = _folders(commit), path.strip("/")
    if folder and folder not in folders:
        raise Refusal(404, f'{folder} does not exist on "{revision}"', "EntryNotFound")
    prefix = folder and f"{folder}/"
    paths = [name for name in (*folders, *commit.blobs) if name.startswith(prefix)]
    if not request.flag("recursive"):
        paths = [name for name in paths if "/" not in name.removeprefix(prefix)]
    start = request.number("cursor", 0)
    stop = start + min(request.number("limit", hub.page_size, minimum=1), hub.page_size)
    headers = request.next_link(hub.url, stop) if stop < len(paths) else {}
    return json_response([_entry(commit, name) for name in paths[start:stop]], headers)


def paths_info(hub, request, repo_id, revision):
    commit = commit_at(hub.visible_repo(request, repo_id), revision)
    if "json" in request.headers.get("content-type", ""):
        paths = request.json("paths")["paths"]
    else:
        paths = parse_qs(request.body.decode()).get("paths", [])
    known = {*_folders(commit), *commit.blobs}
    return json_response([_entry(commit, path) for path in paths if path in known])


def _folders(commit):
    return sorted({path[:i] for path in commit.blobs for i in range(1, len(path)) if path[i] == "/"})


def _sibling(path, blob, with_ids):
    sibling = {"rfilename": path}
    if with_ids:
        sibling |= {"blobId": blob.oid, "size": blob.size}
    if with_ids and blob.lfs:
        sibling["lfs"] = {"sha256": blob.sha256, **_lfs_sizes(blob)}
    return sibling


def _entry(commit, path):
    blob = commit.blobs.get(path)
    if blob is None:
        oid = git_id(ascii((commit.sha, path)).encode(), "sha256")[: len(commit.sha)]
        return {"type": "directory", "oid": oid, "size": 0, "path": path}
    entry = {"type": "file", "oid": blob.oid, "size": blob.size, "path": path}
    if blob.lfs:
        entry |= {"lfs": {"oid": blob.sha256, **_lfs_sizes(blob)}, "xetHash": blob.xet_hash}
    return entry


def _lfs_sizes(blob):
    return {"size": blob.size, "pointerSize": len(blob.pointer)}
