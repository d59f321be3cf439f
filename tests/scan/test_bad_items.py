"""No set of bad items stops the good ones."""

import threading

import pytest

from samples import case
from testhub import Fault
from testhub.messages import error
from testhub.oddities import FINE_GRAINED, is_about, refusing
from tokscan import IncompleteError
from tokscan._scan import flow

pytestmark = pytest.mark.usefixtures("seeded")

UNKNOWN = {"tokenizer.json": case("merges-as-pairs")}
FILES = {"tokenizer.json": case("healthy-wordlevel")}
SCANNED = "SELECT repo_id FROM files WHERE status = 'scanned' ORDER BY 1"


def add(hub, owner, count, downloads=0, files=FILES):
    names = {f"{owner}/m{number}" for number in range(count)}
    for name in sorted(names):
        hub.add_repo(name, files, downloads=downloads)
    return names


def asked_for(hub, names):
    return {request.path.split("/")[2] for request in hub.requests if is_about(request, names)}


@pytest.mark.slow
def test_500_repos_that_fail_for_good_keep_no_new_repo_out(hub, scan, sql):
    bad = add(hub, "bad", 500, downloads=1000)
    hub.oddities = [refusing(bad, 500)]
    good = set()
    retried = []
    for night in range(5):
        new = add(hub, f"night{night}", 3)
        good |= new
        hub.requests.clear()
        summary = scan(all_repos=True, incremental=True, retries=0)
        assert summary.run.reason.startswith("500 items stayed unreachable")
        assert {name for (name,) in sql(SCANNED)} == good
        retried.append(len(asked_for(hub, bad)))
        if night:
            order = [is_about(request, bad) for request in hub.requests if request.bucket == "resolvers"]
            assert not any(order[: len(new)])
    assert [count == 500 for count in retried] == [True, True, False, True, False]
    assert max(count for count in retried if count < 500) < 30

    hub.oddities = []
    assert scan(all_repos=True, incremental=True).complete
    assert len(sql(SCANNED)) == 500 + len(good)


@pytest.mark.slow
def test_repos_that_give_no_download_do_not_keep_their_content_from_others(hub, scan, sql):
    bad = add(hub, "bad", 100, downloads=1000, files=UNKNOWN)
    add(hub, "good", 1, files=UNKNOWN)
    hub.oddities = [refusing(bad, 500, method="GET", bucket="resolvers")]
    assert scan(all_repos=True, retries=0).complete
    assert len(sql(SCANNED)) == 101


@pytest.mark.slow
def test_an_outage_stops_the_scan_early_and_loses_nothing(hub, scan, sql):
    old = add(hub, "old", 2)
    scan(all_repos=True)
    new = add(hub, "new", 400)
    hub.oddities = [refusing(old | new, 503, bucket="resolvers")]
    with pytest.raises(IncompleteError, match="seems down"):
        scan(all_repos=True, retries=0)
    assert len(asked_for(hub, new)) < 150
    hub.oddities = []
    assert scan(all_repos=True).files == {"scanned": 402}


@pytest.mark.slow
def test_named_repos_that_cannot_be_described_wait_behind_the_others(hub, scan, sql):
    bad = add(hub, "bad", 70)
    good = add(hub, "good", 2)
    hub.oddities = [refusing(bad, 500)]
    assert scan(*bad, *good, retries=0).repos == {"unreachable": 70, "ok": 2}
    hub.oddities = [refusing(good, 500)]
    summary = scan(*bad, *good, retries=0)
    assert summary.files == {"scanned": 72} and summary.run.reason.startswith("2 items")


@pytest.mark.slow
def test_new_work_gets_all_its_retries_in_the_same_run(hub, scan):
    add(hub, "a", 1, files=UNKNOWN)
    hub.inject(Fault.SERVER_ERROR, times=3, match="HEAD /a/m0/")
    hub.inject(Fault.SERVER_ERROR, times=3, match="GET /a/m0/")
    assert scan(all_repos=True, retries=3).complete


@pytest.mark.slow
def test_a_token_without_gated_access_is_named_once(hub, scan, sql, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.add_user("me"))
    names = {f"a/m{number}" for number in range(70)}
    for name in names:
        hub.add_repo(name, FILES, gated="auto", readers=["me"])
    for reason in (FINE_GRAINED, ""):
        hub.oddities = [refusing(names, 403, reason, bucket="resolvers")]
        summary = scan(all_repos=True)
        assert summary.complete and summary.repos == {"gated": 70}
        (note,) = summary.notes
        assert note.startswith("70 gated repos") and "fine-grained token's settings" in note
    hub.oddities = []
    summary = scan(all_repos=True)
    assert summary.files == {"scanned": 70} and not summary.notes


@pytest.mark.slow
def test_a_spell_of_429s_with_quota_left_is_waited_out(hub, scan, monkeypatch):
    monkeypatch.setattr("tokscan._hub.client._MIN_RETRY_AFTER", 0.01)
    add(hub, "a", 1)
    refused = []

    def spell(request, response):
        if request.bucket == "resolvers" and len(refused) < 22:
            refused.append(request.at)
            return error(429, "Slow down", headers={"Retry-After": "0"})

    hub.oddities = [spell]
    assert scan(all_repos=True, retries=0).files == {"scanned": 1}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(flow, "GRACE_SECONDS", 1)
    monkeypatch.setattr(flow, "_HANGING_SECONDS", 0.5)


@pytest.mark.slow
def test_progress_within_a_repo_lasts(hub, scan, sql, impatient):
    hub.add_repo("a/many", {f"step-{step}/tokenizer.json": FILES["tokenizer.json"] for step in range(60)})
    answered = []
    released = threading.Event()

    def hang_after_25(request):
        if request.method == "HEAD" and len(answered) == 25:
            released.wait(60)
        elif request.method == "HEAD":
            answered.append(request.path)

    hub.on_request = hang_after_25
    assert scan(all_repos=True, max_time=0).run.reason == flow.OUT_OF_TIME
    hub.on_request = None
    released.set()
    hub.requests.clear()
    assert scan(all_repos=True).files == {"scanned": 60}
    assert not [request for request in hub.requests if request.path in answered]


@pytest.mark.slow
def test_what_hangs_goes_to_the_back(hub, scan, sql, impatient):
    hanging = add(hub, "hanging", 40, downloads=1000)
    good = add(hub, "good", 2)
    released = threading.Event()
    hub.on_request = lambda request: is_about(request, hanging) and released.wait(60)
    for _ in range(6):
        assert not scan(all_repos=True, max_time=0).complete
        if len(sql(SCANNED)) == len(good):
            break
    released.set()
    assert good <= {name for (name,) in sql(SCANNED)}
