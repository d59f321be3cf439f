"""One odd answer never becomes a lasting fact."""

from datetime import UTC, datetime, timedelta

import pytest

from samples import case
from testhub.messages import error
from testhub.oddities import (
    changing,
    editing_rows,
    empty_listing,
    is_listing,
    losing_link,
    poisoning,
    refusing,
)

pytestmark = pytest.mark.usefixtures("seeded")

FILES = {"README.md": b"", "tokenizer.json": case("healthy-wordlevel")}
REPOS = "SELECT * FROM repos ORDER BY 1"


@pytest.fixture
def crawled(hub, scan):
    """30 scanned repos, made a day apart, in pages of 8."""
    hub.page_size = 8
    for number in range(30):
        made = datetime.now(UTC) - timedelta(days=40 - number)
        hub.add_repo(f"a/m{number}", FILES, at=made, downloads=number + 1)
    scan(all_repos=True)
    hub.requests.clear()


@pytest.mark.slow
def test_a_damaged_row_costs_one_request_and_changes_nothing(hub, scan, sql, crawled):
    damage = [
        {"sha": None},
        {"sha": 7},
        {"downloads": "many"},
        {"downloads": 2**70},
        {"downloads": ...},
        {"siblings": None},
        {"siblings": [None, {"rfilename": 3}]},
        {"private": "no"},
        {"gated": {}},
        {"lastModified": "yesterday"},
        {"lastModified": "0001-01-01T00:00:00+09:00"},
        {"baseModels": {"models": [None]}},
    ]
    for number, fields in enumerate(damage):
        hub.add_repo(f"new/m{number}", FILES, downloads=5)
        hub.oddities.append(editing_rows(changing({f"a/m{number}", f"new/m{number}"}, **fields)))
    assert scan(all_repos=True).complete
    seen = sql(REPOS)
    hub.oddities = []
    assert scan(all_repos=True).files == {"scanned": 30 + len(damage)}
    assert sql(REPOS) == seen


@pytest.mark.slow
def test_rows_that_name_no_repo_are_counted_and_their_ground_is_covered_again(hub, scan, sql, crawled):
    hub.add_repo("new/lost", FILES, at=datetime.now(UTC) - timedelta(days=2))
    hub.add_repo("new/kept", FILES)
    hub.oddities = [editing_rows(lambda row: None if row["id"] == "new/lost" else row)]
    summary = scan(all_repos=True, incremental=True)
    assert summary.complete and summary.run.rows_unreadable == 1 and "1 row" in summary.notes[0]
    assert summary.files == {"scanned": 31}
    hub.oddities = []
    hub.page_size = 1
    assert scan(all_repos=True, incremental=True).files == {"scanned": 32}


@pytest.mark.slow
def test_a_page_that_keeps_failing_is_asked_for_in_smaller_ones(hub, scan, crawled):
    hub.add_repo("new/poison", FILES)
    hub.add_repo("new/after", FILES)
    hub.oddities = [poisoning("new/poison")]
    summary = scan(all_repos=True, retries=0)
    assert summary.complete and summary.files == {"scanned": 32}


@pytest.mark.slow
def test_a_page_that_cannot_be_passed_keeps_no_new_repo_out(hub, scan, crawled):
    hub.oddities = [poisoning("a/m3", even_alone=True)]
    for night in range(2):
        hub.add_repo(f"new/m{night}", FILES)
        summary = scan(all_repos=True, retries=0)
        assert not summary.complete and summary.files == {"scanned": 31 + night}


@pytest.mark.parametrize(
    "selection", [{"all_repos": True}, {"author": "a"}, {"top": 25}], ids=lambda each: next(iter(each))
)
@pytest.mark.slow
def test_a_listing_that_is_cut_short_marks_nothing_missing(selection, hub, scan, sql, crawled):
    before = sql(REPOS)
    for oddity in (empty_listing, losing_link("a/m14")):
        hub.oddities = [oddity]
        assert "listing was incomplete" in scan(**selection).run.reason
        assert sql(REPOS) == before
    hub.oddities = []
    assert scan(**selection).complete


@pytest.mark.slow
def test_a_lost_link_is_noticed_although_the_store_knows_none_of_the_rest(hub, scan):
    hub.page_size = 2
    for number in range(5):
        hub.add_repo(f"a/m{number}", {"README.md": b""})
    hub.oddities = [losing_link("a/m1")]
    assert "before the newest repo" in scan(all_repos=True, incremental=True).run.reason
    hub.oddities = []
    assert scan(all_repos=True, incremental=True).repos == {"no_tokenizer": 5}


@pytest.mark.slow
def test_a_nightly_listing_that_is_cut_short_is_made_again(hub, scan, sql, crawled):
    for number in range(12):
        hub.add_repo(f"new/m{number}", FILES, at=datetime.now(UTC) - timedelta(hours=40 - 3 * number))
    hub.oddities = [losing_link("new/m11")]
    assert not scan(all_repos=True, incremental=True).complete
    hub.oddities = []
    assert scan(all_repos=True, incremental=True).files == {"scanned": 42}


@pytest.mark.slow
def test_many_repos_that_are_really_gone_are_each_confirmed(hub, scan, sql, crawled):
    for number in range(25):
        hub.delete_repo(f"a/m{number}")
    hub.oddities = [refusing({"a/m0"}, 500)]
    assert not scan(all_repos=True, retries=0).complete
    assert sql("SELECT count(*) FROM repos WHERE status = 'missing'") == [(24,)]
    hub.oddities = []
    assert scan(all_repos=True, incremental=True).complete
    assert sql("SELECT count(*) FROM repos WHERE status = 'missing'") == [(25,)]


@pytest.mark.parametrize(("method", "name"), [("HEAD", "healthy-wordlevel"), ("GET", "merges-as-pairs")])
@pytest.mark.slow
def test_a_spell_of_404s_passes(method, name, hub, scan):
    hub.add_repo("a/m", {"tokenizer.json": case(name)})
    hub.oddities = [refusing({"a/m"}, 404, code="EntryNotFound", method=method, bucket="resolvers")]
    for _ in range(2):
        assert scan(all_repos=True, incremental=True, retries=0).files == {"missing": 1}
    hub.oddities = []
    assert scan(all_repos=True, incremental=True).files == {"scanned": 1}


@pytest.mark.slow
def test_one_404_does_not_remove_a_named_repo(hub, scan, sql):
    hub.add_repo("a/m", FILES)
    scan("a/m")
    answers = [error(404, "Repository not found", "RepoNotFound")]
    hub.oddities = [lambda request, response: answers.pop() if answers else None]
    assert scan("a/m").files == {"scanned": 1}
    assert sql("SELECT count(*) FROM file_history") == [(1,)]
    hub.delete_repo("a/m")
    assert scan("a/m").repos == {"missing": 1}


@pytest.mark.slow
def test_a_list_of_files_that_cannot_be_trusted_is_replaced_by_the_tree(hub, scan, sql, tokscan, crawled):
    hub.page_size = 500
    hub.add_repo("odd/absent", FILES)
    hub.add_repo("odd/empty", FILES)
    hub.add_repo("odd/large", {f"shard-{number}": b"" for number in range(1100)} | FILES)
    hub.repos["a/m0"].commit({"README.md": b"new"})
    first_1000 = [{"rfilename": f"shard-{number}"} for number in range(1000)]
    edits = [
        changing({"odd/absent"}, siblings=...),
        changing({"odd/empty"}, siblings=[]),
        changing({"odd/large"}, siblings=first_1000),
        changing({"a/m0"}, siblings=[{"rfilename": "README.md"}]),
    ]
    hub.oddities = [editing_rows(edit, everywhere=True) for edit in edits]
    assert scan(all_repos=True).files == {"scanned": 33}
    hub.requests.clear()
    scan(all_repos=True)
    assert all(map(is_listing, hub.requests))
    assert "tokenizer.json" in tokscan("check", "odd/large", "--versions", "0.23.3").stdout


@pytest.mark.slow
def test_a_file_that_one_listing_left_out_is_found_by_the_next(hub, scan):
    hub.add_repo("a/m", FILES)
    hub.oddities = [editing_rows(changing({"a/m"}, siblings=[{"rfilename": "README.md"}]))]
    assert scan(all_repos=True).repos == {"no_tokenizer": 1}
    hub.oddities = []
    assert scan(all_repos=True).files == {"scanned": 1}
