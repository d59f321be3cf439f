import pytest
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, errors

from testhub import Fault


@pytest.fixture
def repo(hub):
    return hub.add_repo("org/m", {"plain": b"old", "large": b"old"}, lfs=["large"])


@pytest.fixture
def propose(api):
    def commit(files, **options):
        operations = [
            CommitOperationDelete(path) if content is None else CommitOperationAdd(path, content)
            for path, content in files.items()
        ]
        options = {"create_pr": True, "commit_description": "Why.", **options}
        return api.create_commit("org/m", operations, commit_message="Fix", **options)

    return commit


@pytest.mark.parametrize("path", ["plain", "large"])
def test_a_pull_request_changes_main_only_when_merged(repo, api, propose, download, path):
    main = repo.sha
    opened = propose({path: b"new"}, parent_commit=main)
    [pr] = repo.pull_requests
    assert (opened.pr_num, pr.title, pr.description, pr.author) == (1, "Fix", "Why.", "bot")
    assert (pr.files, pr.parent, repo.sha) == ({path: b"new"}, main, main)
    assert download("org/m", path, revision=opened.pr_revision) == b"new"
    merged = repo.merge(1)
    assert download("org/m", path) == b"new"
    details = api.get_discussion_details("org/m", 1)
    assert (details.status, details.merge_commit_oid) == ("merged", merged)
    assert [event.type for event in details.events] == ["comment", "commit", "status-change"]


def test_a_file_over_10_mb_is_uploaded_once_and_without_the_token(hub, repo, propose):
    files = {"plain": b"x" * 10_000_001}
    propose(files)
    propose(files)
    assert [(r.bucket, r.authorization) for r in hub.requests if r.method == "PUT"] == [("cdn", None)]
    assert sum(request.path.endswith("/verify") for request in hub.requests) == 1
    assert [pr.files == files for pr in repo.pull_requests] == [True, True]


def test_unchanged_content_opens_nothing(repo, propose):
    assert propose(repo.files).pr_url is None
    assert repo.discussions == []


def test_a_stale_parent_stops_a_direct_commit_but_not_a_pull_request(repo, api, propose):
    stale = repo.sha
    assert propose({"plain": b"direct"}, create_pr=False).oid == repo.sha != stale
    with pytest.raises(errors.HfHubHTTPError, match="412"):
        propose({"plain": b"new"}, parent_commit=stale, create_pr=False)
    propose({"plain": b"new"}, parent_commit=stale)
    assert repo.pull_requests[0].parent == stale
    assert api.get_discussion_details("org/m", 1).conflicting_files == ["plain"]
    with pytest.raises(ValueError, match="conflicts"):
        repo.merge(1)


def test_a_pull_request_is_updated_through_its_ref(repo, propose):
    propose({"plain": b"new"})
    propose({"large": None}, revision="refs/pr/1", create_pr=False)
    repo.commit({"other": b"meanwhile"})
    repo.merge(1)
    assert repo.files == {"plain": b"new", "other": b"meanwhile"}


@pytest.mark.parametrize(("token", "status"), [("hf_reader", 403), ("hf_bad", 401), (False, 401)])
def test_writing_needs_a_write_token(hub, repo, propose, token, status):
    hub.add_user("reader", token="hf_reader", write=False)
    with pytest.raises(errors.HfHubHTTPError) as caught:
        propose({"plain": b"new"}, token=token)
    assert (caught.value.response.status_code, repo.discussions) == (status, [])


def test_discussions_turned_off(repo, api, propose):
    repo.discussions_enabled = False
    with pytest.raises(errors.HfHubHTTPError, match="Discussions are disabled"):
        list(api.get_repo_discussions("org/m"))
    with pytest.raises(errors.HfHubHTTPError, match="Discussions are disabled"):
        propose({"plain": b"new"})


@pytest.mark.parametrize(
    ("fault", "opened"), [(Fault.LOST_RESPONSE, 1), (Fault.RESET, 0), (Fault.SERVER_ERROR, 0)]
)
def test_a_failed_commit_may_still_have_happened(hub, repo, propose, fault, opened):
    hub.inject(fault, match="/commit/")
    with pytest.raises(errors.HTTPError):
        propose({"plain": b"new"})
    assert len(repo.pull_requests) == opened


def test_discussions_are_paged_and_filtered(hub, repo, api):
    hub.page_size = 2
    for author, pull_request in [("ann", False), ("bot", True), ("ann", True), ("bot", True), ("bot", False)]:
        repo.open_discussion(author, "Title", "Text", pull_request)
    repo.close(2)
    repo.merge(3)

    def numbers(**filters):
        return [thread.num for thread in api.get_repo_discussions("org/m", **filters)]

    assert numbers() == [5, 4, 3, 2, 1]
    assert numbers(author="bot", discussion_type="pull_request") == [4, 2]
    assert numbers(discussion_status="closed") == [3, 2]
    assert numbers(discussion_status="open", discussion_type="discussion") == [5, 1]


def test_a_conversation(hub, repo, api):
    num = api.create_discussion("org/m", "Title", description="Hello").num
    repo.comment(num, "org", "No, thanks")
    assert api.comment_discussion("org/m", num, "Sorry").content == "Sorry"
    with pytest.raises(errors.HfHubHTTPError, match="403"):
        api.change_discussion_status("org/m", num, "closed", token=hub.add_user("stranger"))
    assert api.change_discussion_status("org/m", num, "closed", comment="Bye").new_status == "closed"
    *comments, _ = api.get_discussion_details("org/m", num).events
    said = [(event.author, event.content) for event in comments]
    assert said == [("bot", "Hello"), ("org", "No, thanks"), ("bot", "Sorry"), ("bot", "Bye")]
    assert repo.pull_requests == []
