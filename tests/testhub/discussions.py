"""The discussion routes."""

from .messages import Refusal, json_response

PAGE_SIZE = 50
TYPES = {"all": (True, False), "pull_request": (True,), "discussion": (False,)}
STATUSES = {
    "all": ("open", "draft", "closed", "merged"),
    "open": ("open", "draft"),
    "closed": ("closed", "merged"),
}


def list_discussions(hub, request, repo_id):
    repo = enabled(hub.visible_repo(request, repo_id))
    types = TYPES.get(request.param("type", "all"))
    statuses = STATUSES.get(request.param("status", "all"))
    if not types or not statuses:
        raise Refusal(400, 'Invalid option for "type" or "status"')
    found = [
        thread
        for thread in reversed(repo.discussions)
        if thread.is_pull_request in types
        and thread.status in statuses
        and request.param("author") in (None, thread.author)
    ]
    size = min(PAGE_SIZE, hub.page_size)
    start = request.number("p", 0) * size
    page = [_summary(repo, thread) for thread in found[start : start + size]]
    return json_response({"count": len(found), "start": start, "discussions": page})


def details(hub, request, repo_id, num):
    repo, thread = _find(hub, request, repo_id, num)
    answer = {**_summary(repo, thread), "events": thread.events}
    if thread.is_pull_request:
        answer["changes"] = {"base": f"refs/heads/{thread.base}"}
        answer["filesWithConflicts"] = repo.conflicts(thread.num) if thread.status == "open" else []
    if thread.merge_commit:
        answer["changes"]["mergeCommitId"] = thread.merge_commit
    return json_response(answer)


def create(hub, request, repo_id):
    user = hub.writer(request)
    repo = enabled(hub.visible_repo(request, repo_id))
    body = request.json("title", "description")
    pull_request = bool(body.get("pullRequest"))
    thread = repo.open_discussion(user.name, body["title"], body["description"], pull_request)
    if pull_request:
        thread.status = "draft"
    return json_response({"num": thread.num})


def comment(hub, request, repo_id, num):
    user = hub.writer(request)
    _, thread = _find(hub, request, repo_id, num)
    event = thread.comment(user.name, request.json("comment")["comment"])
    return json_response({"newMessage": event})


def change_status(hub, request, repo_id, num):
    user = hub.writer(request)
    repo, thread = _find(hub, request, repo_id, num)
    body = request.json("status")
    if user.name not in (thread.author, repo.owner):
        raise Refusal(403, "Only its author or the repo's owner can change a discussion's status")
    if body["status"] not in ("open", "closed") or thread.status == "merged":
        raise Refusal(400, f"A discussion that is {thread.status} cannot become {body['status']}")
    if body.get("comment"):
        thread.comment(user.name, body["comment"])
    return json_response({"newStatus": thread.set_status(user.name, body["status"])})


def enabled(repo):
    if not repo.discussions_enabled:
        raise Refusal(403, "Discussions are disabled for this repo")
    return repo


def _find(hub, request, repo_id, num):
    repo = enabled(hub.visible_repo(request, repo_id))
    try:
        return repo, repo.discussion(int(num))
    except KeyError:
        raise Refusal(404, f"No discussion found matching num #{num}") from None


def _summary(repo, thread):
    return {
        "num": thread.num,
        "title": thread.title,
        "status": thread.status,
        "isPullRequest": thread.is_pull_request,
        "createdAt": thread.created_at,
        "author": {"name": thread.author},
        "repo": {"name": repo.id, "type": "model"},
    }
