import hashlib

import pytest
from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

from testhub import SparseFile

TEXT = b"hello\n"
GIT_ID = "ce013625030ba8dba906f756967f9e9ca394464a"  # from git hash-object
GIT_ID_256 = "2cf8d83d9ee29543b34a87727421fdecb7e3f3a183d337639025de576db9ebb4"
SHA256 = hashlib.sha256(TEXT).hexdigest()


@pytest.fixture
def repo(hub):
    return hub.add_repo("org/m", {"plain": TEXT, "sub/large": TEXT}, lfs=["sub/large"])


def metadata(hub, repo_id, path):
    return get_hf_file_metadata(hf_hub_url(repo_id, path, endpoint=hub.url), endpoint=hub.url)


def test_a_regular_file_takes_two_resolver_requests(hub, repo, http):
    found = metadata(hub, "org/m", "plain")
    assert (found.etag, found.commit_hash, found.size) == (GIT_ID, repo.sha, None)
    response = http("/org/m/resolve/main/plain", follow_redirects=True)
    assert response.history[0].headers["Location"] == f"/api/resolve-cache/models/org/m/{repo.sha}/plain"
    assert (response.content, response.headers["ETag"]) == (TEXT, f'"{GIT_ID}"')
    assert [(r.status, r.bucket) for r in hub.requests[1:]] == [(307, "resolvers"), (200, "resolvers")]
    assert hub.downloads() == {SHA256: 1}


def test_an_lfs_file_comes_from_another_origin_without_the_token(hub, repo, http, download):
    found = metadata(hub, "org/m", "sub/large")
    assert (found.etag, found.size) == (SHA256, len(TEXT))
    assert found.location.startswith(hub.cdn_url)
    assert download("org/m", "sub/large") == TEXT
    assert (hub.requests[-1].bucket, hub.requests[-1].authorization) == ("cdn", None)
    assert http(found.location).headers["ETag"] != f'"{SHA256}"'
    hub.link_seconds = -1
    assert http(metadata(hub, "org/m", "sub/large").location).status_code == 403


def test_a_sha256_repo_has_long_ids(hub):
    hub.add_repo("org/new", {"plain": TEXT}, hash_algorithm="sha256")
    found = metadata(hub, "org/new", "plain")
    assert (found.etag, len(found.commit_hash)) == (GIT_ID_256, 64)


def test_tree_paths_info_and_blobs_agree(hub, repo, api):
    hub.page_size = 2
    folder, plain, large = api.list_repo_tree("org/m", recursive=True)
    assert (folder.path, plain.blob_id, plain.lfs, large.lfs.sha256) == ("sub", GIT_ID, None, SHA256)
    assert large.blob_id not in (GIT_ID, SHA256)
    assert list(api.list_repo_tree("org/m")) == [folder, plain]
    assert list(api.list_repo_tree("org/m", "sub")) == [large]
    assert api.get_paths_info("org/m", ["plain", "missing", "sub/large"]) == [plain, large]
    siblings = api.model_info("org/m", files_metadata=True).siblings
    assert [(file.blob_id, file.lfs) for file in siblings] == [(GIT_ID, None), (large.blob_id, large.lfs)]
    assert api.model_info("org/m").siblings[0].blob_id is None


def test_old_commits_tags_and_branches_stay_readable(repo, api, download):
    before = api.model_info("org/m")
    repo.tag("v1")
    repo.branch("a/b")
    repo.commit({"plain": b"side"}, branch="a/b")
    repo.commit({"plain": b"new", "sub/large": None})
    assert repo.files == {"plain": b"new"}
    assert api.model_info("org/m").last_modified > before.last_modified
    assert api.model_info("org/m", revision="v1", expand=["sha"]).sha == before.sha
    for revision, content in {before.sha: TEXT, "v1": TEXT, "a/b": b"side", "main": b"new"}.items():
        assert download("org/m", "plain", revision=revision) == content


def test_a_renamed_repo_redirects(hub, api, download):
    repo = hub.add_repo("model", {"plain": TEXT})
    hub.rename_repo("model", "org/new")
    assert api.model_info("model", revision=repo.sha).id == "org/new"
    assert hub.requests[0].status == 307
    assert download("model", "plain") == TEXT


@pytest.mark.parametrize(
    ("settings", "statuses", "error"),
    [
        ({"gated": True}, (401, 403), errors.GatedRepoError),
        ({"private": True}, (401, 404), errors.RepositoryNotFoundError),
        ({"disabled": True}, (403, 403), errors.DisabledRepoError),
    ],
)
def test_closed_repos(hub, http, api, settings, statuses, error):
    hub.add_repo("org/m", {"plain": TEXT}, **settings)
    http("/org/m/resolve/main/plain")
    with pytest.raises(error) as caught:
        api.get_hf_file_metadata(url=f"{hub.url}/org/m/resolve/main/plain")
    assert caught.type is error
    assert tuple(request.status for request in hub.requests) == statuses


def test_gated_metadata_is_public_and_readers_get_the_files(hub, anonymous, download):
    hub.add_repo("org/m", {"plain": TEXT}, gated="auto", readers=["bot"])
    assert anonymous.model_info("org/m").gated == "auto"
    assert download("org/m", "plain") == TEXT


def test_missing_things(repo, http, download):
    with pytest.raises(errors.RepositoryNotFoundError):
        download("org/missing", "plain")
    with pytest.raises(errors.RevisionNotFoundError):
        download("org/m", "plain", revision="missing")
    with pytest.raises(errors.RemoteEntryNotFoundError):
        download("org/m", "missing")
    bare = http("/api/models/org/missing")
    assert (bare.status_code, bare.headers.get("X-Error-Code")) == (401, None)


@pytest.mark.parametrize("path", ["plain", "sub/large"])
def test_a_spent_allowance(hub, repo, download, path):
    hub.egress_spent = True
    with pytest.raises(errors.EgressLimitError):
        download("org/m", path)


def test_only_whoami_notices_a_bad_token(repo, api):
    assert api.whoami()["name"] == "bot"
    assert api.model_info("org/m", token="hf_bad").sha == repo.sha
    with pytest.raises(errors.HfHubHTTPError) as caught:
        api.whoami(token="hf_bad")
    assert caught.value.response.headers["X-Error-Message"] == "Invalid credentials in Authorization header"


def test_gzip_has_a_weak_etag_and_no_length(hub, repo, http, download):
    hub.gzip = True
    assert download("org/m", "plain") == TEXT
    packed = http("/org/m/resolve/main/plain", follow_redirects=True)
    assert (packed.content, packed.headers["ETag"]) == (TEXT, f'W/"{GIT_ID}"')
    assert "Content-Length" not in packed.headers
    plain = http(str(packed.url), headers={"Accept-Encoding": "identity"})
    assert plain.headers["Content-Length"] == "6"


def test_ranges_of_a_sparse_file(hub, http):
    whole = b"GGUF" + bytes(2_999_996)
    hub.add_repo("org/m", {"m.gguf": SparseFile(b"GGUF", len(whole))})
    found = metadata(hub, "org/m", "m.gguf")
    assert found.etag == hashlib.sha256(whole).hexdigest()

    def get(span):
        response = http(found.location, headers={"Range": f"bytes={span}"})
        return response.status_code, response.headers.get("Content-Range"), response.content

    assert get("2-5") == (206, "bytes 2-5/3000000", b"UF\0\0")
    assert hub.requests[-1].bytes_sent == 4
    assert (
        get("-2")
        == get("2999998-")
        == get("2999998-9999999")
        == (206, "bytes 2999998-2999999/3000000", b"\0\0")
    )
    assert get("3000000-")[:2] == (416, "bytes */3000000")
    hub.ignore_range = True
    assert get("2-5") == (200, None, whole)


def test_odd_names_are_served_and_an_encoded_slash_costs_a_page(hub, api, http):
    names = ["../x/tokenizer.json", "<b>é #?%\n.json"]
    hub.add_repo("org/m", dict.fromkeys(names, TEXT))
    assert [file.rfilename for file in api.model_info("org/m").siblings] == names
    assert http(hf_hub_url("org/m", names[1], endpoint=hub.url), follow_redirects=True).content == TEXT
    assert http("/org/m/resolve/main/..%2Fx%2Ftokenizer.json", follow_redirects=True).content == TEXT
    assert hub.requests[-2].bucket == "pages"
