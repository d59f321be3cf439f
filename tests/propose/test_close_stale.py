"""`prs --close-stale` closes what is shown to be needless, and nothing else."""

import pytest

from pairs import BASE, derived
from planted import ABSENT, PIECES, planted
from samples import case, repo_case
from testhub import Fault
from tokscan._propose import marks

FILE = "tokenizer.json"
BROKEN = case("metaspace-prefix-conflict")
FIXED = BROKEN.replace(b'"always"', b'"never"')
BOM = b"\xef\xbb\xbf"
CLOSE = ("--close-stale", "--versions", "0.15.2,0.22.2")


def said(result, repo, number=1):
    [line] = [line for line in result.stderr.splitlines() if f"/{repo.id}/discussions/{number}: " in line]
    return line


def closed(hub):
    return [repo.id for repo in hub.repos.values() for each in repo.pull_requests if each.status == "closed"]


def replies(thread):
    return [event["data"]["latest"]["raw"] for event in thread.events[1:] if event["type"] == "comment"]


def writes(hub):
    return sum(request.method == "POST" for request in hub.requests)


def copy_of(original, hub, name, files=None, author="bot"):
    """Add a repo with the pull request that `original` got, which is quicker than to open one."""
    model = original.pull_requests[0]
    repo = hub.add_repo(name, files or original.files)
    thread = repo.open_discussion(
        author, model.title, model.description.replace(model.parent, repo.sha), True
    )
    repo.push(thread.num, author, model.title, model.files)
    return repo


@pytest.fixture
def mended(hub, propose):
    repo = hub.add_repo("a/m", {FILE: BROKEN})
    propose("a/m")
    repo.commit({FILE: FIXED + b"\n"})
    return repo


@pytest.fixture
def fleet(hub, propose):
    """Give each name a repo with an open pull request that the ledger knows."""

    def make(names, files):
        first = hub.add_repo("a/first", files)
        propose("a/first")
        repos = {name: copy_of(first, hub, f"a/{name}") for name in names}
        propose(*(repo.id for repo in repos.values()), max_per_owner=99)
        return repos

    return make


def test_it_closes_once_and_only_when_asked_and_that_is_no_refusal(hub, mended, prs, propose):
    assert prs().rows["a/m", 1]["stale"]
    assert closed(hub) == []
    done = prs(*CLOSE)
    row = done.rows["a/m", 1]
    assert done.exit_code == 0
    assert (row["state"], row["closed_by"], row["refused"], row["stale"]) == ("closed", "bot", False, False)
    before = writes(hub)
    assert prs(*CLOSE).rows["a/m", 1]["refused"] is False
    assert writes(hub) == before
    [thanks] = replies(mended.pull_requests[0])
    assert thanks.startswith("Thank you")
    assert "\n" not in thanks
    mended.commit({FILE: BROKEN})
    assert "already made this repair" in propose("a/m")["a/m"].reason
    mended.commit({FILE: BOM + FIXED})
    assert propose("a/m", store="new")["a/m"].number == 2


def test_it_stays_open_unless_every_fault_of_every_file_is_seen_to_be_gone(hub, fleet, prs):
    other = "onnx/" + FILE
    commits = {
        "reformatted": ({FILE: BROKEN + b"\n", other: FIXED}, "still has metaspace-prefix-conflict"),
        "one-file": ({FILE: FIXED}, f"{other} still has"),
        "one-fault": ({FILE: FIXED, other: BOM + FIXED}, "still has byte-order-mark"),
        "deleted": ({FILE: FIXED, other: None}, "no longer on main"),
        "hidden": ({FILE: case("truncated-file"), other: FIXED}, "could hide the fault"),
        "pointer": ({FILE: FIXED, other: case("git-lfs-pointer")}, "could hide the fault"),
        "mended": ({FILE: FIXED, other: FIXED}, "Closed"),
        "replaced": ({FILE: case("merges-as-pairs"), other: FIXED}, "Closed"),
    }
    repos = fleet(list(commits), {FILE: BROKEN, other: BOM + BROKEN})
    for name, (changes, _) in commits.items():
        repos[name].commit(changes)
    hub.repos["a/first"].commit({"README.md": b"Unrelated."})
    done = prs(*CLOSE)
    for name, (_, words) in commits.items():
        assert words in said(done, repos[name]), name
    assert (done.exit_code, closed(hub)) == (0, ["a/mended", "a/replaced"])
    assert "Closed 2 of 9 open pull requests in the ledger. The files of 1 have not" in done.stderr


def test_only_our_own_that_nobody_has_taken_up_are_closed(hub, fleet, prs):
    def rewrite(repo, change):
        latest = repo.pull_requests[0].events[0]["data"]["latest"]
        latest["raw"] = change(latest["raw"])

    def reopen(repo):
        repo.close(1, by="bot")
        repo.pull_requests[0].set_status("bot", "open")

    deeds = {
        "comment": (lambda repo: repo.comment(1, "passer-by", "Is this right?"), "passer-by has taken part"),
        "push": (lambda repo: repo.push(1, "a", "More", {"README.md": b"Hi"}), "a has taken part"),
        "own-push": (lambda repo: repo.push(1, "bot", "More", {"README.md": b"Hi"}), "more commits"),
        "reopened": (reopen, "reopened"),
        "account": (lambda repo: setattr(repo.pull_requests[0], "author", "other"), "It is from other"),
        "quote": (lambda repo: rewrite(repo, "My own, after this:\n{}".format), "not one that tokscan wrote"),
        "edited": (lambda repo: rewrite(repo, lambda text: text.replace("rules=", "rules=x,")), "ledger"),
        "own-comment": (lambda repo: repo.comment(1, "bot", "Any news?"), "Closed"),
    }
    repos = fleet(list(deeds), {FILE: BROKEN})
    for name, (deed, _) in deeds.items():
        deed(repos[name])
        repos[name].commit({FILE: FIXED})
    done = prs(*CLOSE)
    for name, (_, words) in deeds.items():
        assert words in said(done, repos[name]), name
    assert (done.exit_code, closed(hub)) == (0, ["a/own-comment"])


def test_a_check_that_cannot_be_completed_closes_nothing(hub, mended, prs, monkeypatch, no_waiting):
    def undecided(words, *arguments):
        done = prs(*CLOSE, *arguments)
        assert (done.exit_code, closed(hub)) == (3, [])
        assert words in said(done, mended)

    undecided("Add --versions 0.22.2", "--versions", "0.15.2")
    undecided("--max-file-size", "--max-file-size", "10")
    with monkeypatch.context() as patch:
        patch.setattr("tokscan._propose.recheck.RULES", {})
        undecided("no rule metaspace-prefix-conflict")
    with monkeypatch.context() as patch:
        patch.setattr(mended, "gated", "manual")
        undecided("gated")
    hub.inject(Fault.SERVER_ERROR, times=None, match="/resolve/")
    undecided("Did not close")


def test_what_happens_during_the_check_is_noticed(hub, mended, prs):
    hub.on_request = lambda request: "refs" in request.path and mended.commit({FILE: BROKEN})
    done = prs(*CLOSE)
    assert (done.exit_code, "Main moved" in said(done, mended)) == (3, True)
    mended.commit({FILE: FIXED})
    hub.on_request = lambda request: "refs" in request.path and mended.comment(1, "a", "Wait")
    assert "has taken part" in said(prs(*CLOSE), mended)
    assert closed(hub) == []


def test_a_lost_answer_makes_no_second_comment(hub, mended, prs):
    hub.inject(Fault.LOST_RESPONSE, match="/status")
    done = prs(*CLOSE)
    assert (done.exit_code, done.rows["a/m", 1]["state"]) == (0, "closed")
    assert len(replies(mended.pull_requests[0])) == 1


def test_it_needs_a_token_that_can_write_and_flags_that_agree(hub, mended, prs, monkeypatch):
    assert prs("--close-stale", "--no-refresh").exit_code == 2
    assert prs("--versions", "0.22.2").exit_code == 2
    for token, words in ((hub.add_user("reader", write=False), "read-only"), ("", "needs a Hub token")):
        monkeypatch.setenv("HF_TOKEN", token)
        done = prs(*CLOSE)
        assert (done.exit_code, words in str(done.exception)) == (2, True)
    assert closed(hub) == []


@pytest.mark.slow
def test_a_closing_that_failed_half_way_is_finished_without_a_second_comment(hub, mended, prs):
    hub.inject(Fault.SERVER_ERROR, match="/status")
    assert (prs(*CLOSE).exit_code, closed(hub)) == (3, [])
    mended.comment(1, "bot", marks.thanks(mended.sha))
    assert (prs(*CLOSE).exit_code, closed(hub)) == (0, ["a/m"])
    assert len(replies(mended.pull_requests[0])) == 1


@pytest.mark.slow
def test_a_rate_limit_stops_the_closing(hub, fleet, prs):
    for repo in fleet(["one", "two"], {FILE: BROKEN}).values():
        repo.commit({FILE: FIXED})
    hub.inject(Fault.TOO_MANY_REQUESTS, match="/status")
    assert (prs(*CLOSE).exit_code, closed(hub)) == (3, [])
    assert (prs(*CLOSE).exit_code, closed(hub)) == (0, ["a/one", "a/two"])


@pytest.mark.slow
def test_a_probe_that_hits_a_limit_proves_nothing(hub, mended, prs):
    done = prs(*CLOSE, "--max-memory", "1MB")
    assert (done.exit_code, closed(hub)) == (3, [])
    assert "--max-memory" in said(done, mended)


@pytest.mark.slow
def test_one_that_the_ledger_lacks_is_held_to_the_same_proof(hub, mended, prs):
    model = mended.pull_requests[0]
    for files in ({"README.md": b"Not a repair."}, model.files):
        thread = mended.open_discussion("bot", model.title, model.description, True, parent=model.parent)
        mended.push(thread.num, "bot", model.title, files)
    elsewhere = copy_of(mended, hub, "b/m", {FILE: BROKEN})
    elsewhere.commit({FILE: FIXED})
    assert "does not see the fault" in said(prs(*CLOSE), mended, 2)
    assert [each.status for each in mended.pull_requests] == ["closed", "open", "closed"]
    assert elsewhere.pull_requests[0].status == "open"


@pytest.mark.slow
def test_a_renamed_repo_is_followed(hub, mended, prs):
    hub.rename_repo("a/m", "b/moved")
    assert (prs(*CLOSE).exit_code, closed(hub)) == (0, ["b/moved"])


@pytest.mark.slow
def test_a_file_that_only_a_release_without_the_fault_reads_shows_nothing(hub, propose, prs):
    repo = hub.add_repo("a/m", {FILE: BROKEN})
    propose("a/m", versions=["0.15.2", "0.19.1"])
    repo.commit({FILE: case("merges-as-pairs")})
    assert "On tokenizers 0.19.1" in said(prs("--close-stale", "--versions", "0.19.1"), repo)
    assert closed(hub) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "key", "releases"),
    [
        (repo_case("extra-special-tokens-list"), "transformers", "4.57.6"),
        ({FILE: planted(PIECES, {"/decoder": ABSENT})}, "readers", "tokenizers.js@0.2.0"),
    ],
)
def test_a_fault_in_another_reader_takes_that_reader(hub, propose, prs, files, key, releases):
    repo = hub.add_repo("a/m", files)
    propose("a/m", versions=["0.22.2"], **{key: [releases]})
    with_reader = ("--close-stale", "--versions", "0.22.2", f"--{key}", releases)
    repo.commit({path: data + b"\n" for path, data in files.items() if path.endswith(".json")})
    assert "still has" in said(prs(*with_reader), repo)
    repo.commit(repo.pull_requests[0].files)
    without = prs(*CLOSE)
    assert (without.exit_code, closed(hub)) == (3, [])
    assert f"Add --{key} {releases}." in said(without, repo)
    assert (prs(*with_reader).exit_code, closed(hub)) == (0, ["a/m"])


@pytest.mark.slow
def test_a_difference_from_the_base_takes_that_base(hub, propose, prs):
    base = hub.add_repo("b/base", {FILE: BASE[FILE]})
    repo = hub.add_repo("a/m", {FILE: derived(BASE, {"/post_processor": None})[FILE]}, base_model="b/base")
    propose("a/m", versions=["0.22.2"], rules=["base-post-processor-changed"])
    repo.commit({FILE: case("healthy-wordpiece")})
    assert "on main" in said(prs(*CLOSE), repo)
    repo.commit({FILE: BASE[FILE]})
    repo.base_model = None
    assert "none is declared" in said(prs(*CLOSE), repo)
    repo.base_model, base.gated = "b/base", "manual"
    assert (prs(*CLOSE).exit_code, closed(hub)) == (3, [])
    base.gated = False
    assert (prs(*CLOSE).exit_code, closed(hub)) == (0, ["a/m"])
