from datetime import UTC, datetime

import pytest


def ids(models):
    return [model.id for model in models]


def walk(http, url):
    while url:
        response = http(url)
        yield [model["id"] for model in response.json()]
        url = response.links.get("next", {}).get("url")


def test_the_client_follows_pages_in_each_order(hub, api):
    hub.page_size = 2
    for name, downloads in zip("abcde", (5, 9, 1, 7, 3), strict=True):
        hub.add_repo(f"org/{name}", downloads=downloads)
    hub.repos["org/c"].commit({"new": b""})
    for sort, order in {"downloads": "bdaec", "created_at": "edcba", "last_modified": "cedba"}.items():
        assert ids(api.list_models(sort=sort)) == [f"org/{name}" for name in order]
    assert [request.bucket for request in hub.requests] == ["api"] * 9


def test_limit_is_clamped_and_a_full_last_page_has_no_link(hub, http):
    hub.add_generated(2000)
    assert [len(page) for page in walk(http, "/api/models?limit=5000")] == [1000, 1000]


def test_expand_gives_only_the_ids_the_sort_key_and_what_is_named(hub, api, http):
    when = datetime(2024, 5, 6, tzinfo=UTC)
    repo = hub.add_repo("org/a", {"sub/t.json": b"1"}, gated=True, base_model="org/base", at=when)
    [model] = api.list_models(expand=["sha", "gated", "baseModels", "lastModified"])
    assert (model.sha, model.gated, model.last_modified) == (repo.sha, "manual", when)
    assert model.base_models["models"][0]["id"] == "org/base"
    assert http("/api/models?sort=downloads&expand[]=siblings").json() == [
        {"_id": repo.object_id, "id": "org/a", "downloads": 0, "siblings": [{"rfilename": "sub/t.json"}]}
    ]
    assert [model.sha for model in api.list_models()] == [None]
    assert [model.sha for model in api.list_models(full=True)] == [repo.sha]


@pytest.mark.parametrize(
    "query",
    ["sort=name", "sort=downloads&direction=1", "expand=usedStorage", "expand[]=x", "cursor=x", "limit=0"],
)
def test_bad_parameters_get_400(http, query):
    response = http(f"/api/models?{query}")
    assert (response.status_code, list(response.json())) == (400, ["error"])


def test_a_cursor_outlives_changes_between_pages(hub, http):
    for name in "abcde":
        hub.add_repo(f"org/{name}")
    pages = walk(http, "/api/models?sort=createdAt&direction=1&limit=2")
    assert next(pages) == ["org/a", "org/b"]
    for name in "abd":
        hub.delete_repo(f"org/{name}")
    hub.add_repo("org/f")
    assert list(pages) == [["org/c", "org/e"], ["org/f"]]


def test_filters_and_private_repos(hub, api, anonymous):
    hub.add_repo("org/gated", gated=True)
    hub.add_repo("org/shared", private=True, readers=["bot"])
    hub.add_repo("org/secret", private=True)
    hub.add_repo("bot/own", private=True, base_model="org/gated")
    assert ids(anonymous.list_models()) == ids(api.list_models(gated=True)) == ["org/gated"]
    assert sorted(ids(api.list_models(author="org"))) == ["org/gated", "org/shared"]
    assert ids(api.list_models(search="OWN")) == ["bot/own"]
    assert ids(api.list_models(filter="base_model:org/gated")) == ["bot/own"]


@pytest.mark.parametrize("sort", [None, "downloads", "last_modified"])
def test_generated_and_stored_repos_interleave_through_ties(hub, api, sort):
    hub.page_size = 7
    hub.add_generated(30, downloads=lambda i: i % 3)
    stored = [hub.add_repo(f"org/{i}", downloads=i % 3).id for i in range(10)]
    models = list(api.list_models(sort=sort))
    assert sorted(ids(models)) == sorted(stored + [f"gen{i}/m{i}" for i in range(30)])
    values = [getattr(model, sort or "trending_score") for model in models]
    assert values == sorted(values, reverse=True)


def test_a_generated_page_touches_only_its_own_repos(hub, api, download):
    touched = []
    hub.add_generated(10**9, files=lambda i: touched.append(i) or {"t.json": b"%d" % i})
    newest, _ = api.list_models(author="gen7", sort="created_at", full=True, limit=2)
    assert touched == [999_999_007, 999_998_007]
    assert download(newest.id, "t.json", revision=newest.sha) == b"999999007"
    assert not api.repo_exists("gen8/m7")
