"""Who closed a pull request decides whether its owner gets more."""

import shutil
from pathlib import Path

import msgspec
import pytest

from samples import case
from tokscan._hub.discussions import Discussion
from tokscan._propose import history
from tokscan._propose.ledger import owner_objection
from tokscan._store import connect, fetch
from tokscan._store.ledger import PullRequest

FILES = {"tokenizer.json": case("metaspace-prefix-conflict")}
FORMAT_1 = Path(__file__).parents[1] / "store/formats/1/store"


@pytest.mark.parametrize(
    ("changes", "closed_by", "refused"),
    [
        ([("a", "closed")], "a", True),
        ([("Bot", "closed")], "Bot", False),
        ([(None, "closed")], None, True),
        ([], None, True),
        ([("bot", "closed"), ("a", "open"), ("a", "closed")], "a", True),
        ([("a", "closed"), ("a", "open"), ("bot", "closed")], "bot", False),
        ([("a", "closed"), ("bot", "open"), ("bot", "closed")], "a", True),
    ],
)
def test_a_closing_is_the_owners_unless_it_is_known_to_be_ours(changes, closed_by, refused):
    events = [
        {"type": "status-change", "author": name and {"name": name}, "data": {"status": status}}
        for name, status in changes
    ]
    summary = {"num": 1, "title": "", "status": "closed", "isPullRequest": True, "author": {"name": "bot"}}
    answer = summary | {"createdAt": "2026-01-01T00:00:00Z", "events": events}
    discussion = msgspec.convert(answer, Discussion)
    assert (discussion.closed_by, history.was_refused(discussion)) == (closed_by, refused)


def test_our_own_closing_leaves_the_owner_open_and_theirs_stops_the_run_that_learns_of_it(hub, propose):
    one, two, _ = (hub.add_repo(f"a/{name}", FILES) for name in ("one", "two", "three"))
    propose("a/one")
    one.close(1, by="bot")
    hub.on_request = lambda request: "three/preupload" in request.path and two.close(1)
    done = propose("a/one", "a/two", "a/three", max_per_owner=9)
    assert [each.status for each in done.values()] == ["skipped", "opened", "skipped"]
    assert "a/two/discussions/1 was closed by a" in done["a/three"].reason
    hub.delete_repo("a/two")
    assert "lasting no" in propose("a/three")["a/three"].reason


@pytest.mark.slow
def test_removing_a_pull_request_is_a_refusal_and_deleting_its_repo_is_not(hub, propose):
    for name in ("a/one", "a/two", "b/one", "b/two", "c/one", "c/two"):
        hub.add_repo(name, FILES)
    propose("a/one", "b/one", "c/one")
    hub.repos["a/one"].discussions.clear()
    hub.delete_repo("b/one")
    hub.repos["c/one"].discussions_enabled = False
    done = propose("a/two", "b/two", "c/two")
    assert [name for name, each in done.items() if each.status == "opened"] == ["b/two"]


def test_a_closing_in_a_ledger_of_format_1_is_the_owners_until_the_hub_says_otherwise(hub, prs, tmp_path):
    store = shutil.copytree(FORMAT_1, tmp_path / "store")
    migration = Path(history.__file__).parents[1] / "_store/migrations/2/pull_requests.sql"
    with connect(store) as connection:
        as_closed = (
            "(SELECT * EXCLUDE (closed_by, refused) REPLACE ('closed' AS state) FROM stored.pull_requests)"
        )
        [old] = fetch(connection, migration.read_text().replace("format_1.pull_requests", as_closed))
    assert "lasting no" in owner_objection([msgspec.convert(old, PullRequest)])
    repo = hub.add_repo(old["repo_id"], FILES)
    repo.open_discussion("bot", "Fix (tokscan)", "Text", pull_request=True)
    repo.close(1, by="bot")
    row = prs().rows[repo.id, 1]
    assert (row["state"], row["closed_by"], row["refused"]) == ("closed", "bot", False)
