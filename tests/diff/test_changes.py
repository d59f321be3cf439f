import pytest

from samples import case
from testhub import Hub
from tokscan import IncompleteError, InputError
from tokscan._diff import find_changes
from tokscan._scan.options import ScanOptions
from tokscan._scan.run import scan
from tokscan._store import Writer


def file(name):
    return {"tokenizer.json": case(name)}


@pytest.fixture(scope="module")
def store(shared_ray, tmp_path_factory):
    """Three nights. The second brings 1.0.0 and several commits; on the third, one repo is mended."""
    store = tmp_path_factory.mktemp("nights") / "store"

    def night(*versions):
        scan(ScanOptions(all_repos=True, store=store, versions=versions, python_download=False))

    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        hub.add_repo("org/refused", file("post-template-b-before-a"), downloads=100)
        hub.add_repo("org/long-broken", file("empty-file"), downloads=5000)
        hub.add_repo("org/deleted", file("healthy-wordlevel"))
        edited = hub.add_repo("org/edited", file("healthy-wordlevel"), downloads=20)
        night("0.15.2", "0.23.3")
        edited.commit(file("truncated-file"))
        hub.add_repo("new/broken", file("utf8-bom"), downloads=3)
        hub.add_repo("new/modern", file("merges-as-pairs"), downloads=9000)
        hub.delete_repo("org/deleted")
        night("0.15.2", "0.23.3", "1.0.0")
        edited.commit(file("healthy-wordlevel"))
        hub.repos["new/modern"].commit({"extra/tokenizer.json": case("truncated-file")})
        night("0.15.2", "0.23.3", "1.0.0")
    return store


def broken(store, since=None):
    rows = find_changes(store, since).rows().read_all().to_pylist()
    return [(row["repo_id"], row["reason"], row["versions"][-1]) for row in rows if row["change"] == "broken"]


@pytest.mark.slow
def test_a_release_a_changed_file_and_a_new_repo_are_told_apart(store):
    assert broken(store) == [("new/modern", "changed_file", "1.0.0")]
    assert broken(store, "1") == [
        ("new/modern", "new_repo", "1.0.0"),
        ("org/refused", "new_release", "1.0.0"),
        ("new/broken", "new_repo", "1.0.0"),
    ]


@pytest.mark.slow
def test_the_query_also_lists_what_was_fixed_added_and_removed(store, query):
    assert query("changes", "repo_id change", store) == [("new/modern", "broken"), ("org/edited", "fixed")]
    assert query("changes", "repo_id change", store, since=1)[3:] == [
        ("new/modern", "added"),
        ("org/deleted", "removed"),
    ]
    assert query("untested", "repo_id", store) == []


@pytest.mark.slow
def test_since_takes_a_time_or_an_age(store, sql):
    [(ended,)] = sql("SELECT finished_at FROM runs WHERE run_id = 1", store)
    assert broken(store, f"{ended.isoformat()}Z") == broken(store, "1")
    assert ("org/long-broken", "new_repo", "1.0.0") in broken(store, "7d")
    assert broken(store, "0s") == []
    for mistake in ("last week", "99", "2999-01-01", "99999999999w"):
        with pytest.raises(InputError, match="--since"):
            find_changes(store, mistake)


@pytest.mark.slow
def test_the_exit_code_follows_the_threshold(store, tokscan):
    arguments = ("changes", "--store", store, "--since", "1", "--threshold")
    markdown = tokscan(*arguments, 9102, "--format", "markdown", code=1).stdout
    assert (
        markdown.startswith("### 3 repos newly broken since run 1")
        and "| A new release | 1 | 1 | 100 |" in markdown
    )
    rows = tokscan(*arguments, 9103, "--format", "json").json
    assert [row["alert"] for row in rows] == ["broken", "broken", "broken", "deleted"]
    assert all(row["cause"] for row in rows)
    assert "org/refused  fails on 1.0.0" in find_changes(store, "1").as_text()


def test_a_store_without_a_run_is_not_good_news(tmp_path):
    with Writer(tmp_path), pytest.raises(IncompleteError, match="No scan"):
        find_changes(tmp_path)


@pytest.mark.slow
def test_a_broken_repo_without_downloads_fails_the_gate_unless_a_threshold_is_given(scan, tokscan, tmp_path):
    (tmp_path / "mine").mkdir()
    for name in ("healthy-wordlevel", "truncated-file"):
        (tmp_path / "mine/tokenizer.json").write_bytes(case(name))
        scan(tmp_path / "mine", versions=["0.23.3"])
    assert "Newly broken: 1 repo." in tokscan("changes", "--store", "store", code=1).stderr
    tokscan("changes", "--store", "store", "--threshold", "0")
    scan(tmp_path / "mine", versions=["0.23.3"])
    tokscan("changes", "--store", "store")
