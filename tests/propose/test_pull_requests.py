"""The guarantees of `fix --open-prs`, in this process and against the test Hub."""

import json
from datetime import timedelta

import pytest

from samples import case
from testhub import Fault
from testhub.messages import Refusal
from tokscan._errors import InputError
from tokscan._hub.writes import Proposal
from tokscan._propose import ledger as ledger_module
from tokscan._propose.run import list_pull_requests, refresh_pull_requests

BROKEN = case("metaspace-prefix-conflict")
FIXED = BROKEN.replace(b'"always"', b'"never"')
FILES = {"tokenizer.json": BROKEN}


def opened(hub):
    return sorted(repo.id for repo in hub.repos.values() for _ in repo.pull_requests)


def statuses(deliveries):
    return {name: delivery.status for name, delivery in deliveries.items()}


def ledger(tmp_path, *columns, store="store"):
    return [tuple(row[name] for name in columns) for row in list_pull_requests(tmp_path / store)[1]]


def test_one_pull_request_holds_every_repaired_file_and_main_stays(hub, propose, tmp_path):
    files = FILES | {"onnx/tokenizer.json": BROKEN, "old/tokenizer.json": case("model-type-missing")}
    repo = hub.add_repo("a/m", files, lfs=["onnx/tokenizer.json"])
    repo.open_discussion("someone", "A question", "Why?")
    main = repo.sha
    assert propose("a/m")["a/m"].url == f"{hub.url}/a/m/discussions/2"
    [pr] = repo.pull_requests
    assert pr.files == {"tokenizer.json": FIXED, "onnx/tokenizer.json": FIXED}
    assert (pr.parent, repo.sha) == (main, main)
    for words in (
        "automated",
        "@bot",
        "add\\_prefix\\_space does not match",
        'revision="refs/pr/2"',
        "opt out",
    ):
        assert words in pr.description
    assert ledger(tmp_path, "repo_id", "number", "state") == [("a/m", 2, "open")]


def test_a_file_too_large_for_git_goes_through_lfs(hub, propose):
    padding = b" " * 10_000_001
    repo = hub.add_repo("a/m", {"tokenizer.json": BROKEN + padding})
    propose("a/m")
    assert repo.pull_requests[0].files == {"tokenizer.json": FIXED + padding}
    assert sum(request.method == "PUT" for request in hub.requests) == 1


@pytest.mark.parametrize(
    "name", ["model-type-missing", "merges-as-pairs", "vocab-id-hole", "git-lfs-pointer"]
)
def test_notes_and_errors_without_a_safe_repair_open_nothing(hub, propose, name):
    hub.add_repo("a/m", {"tokenizer.json": case(name)})
    assert statuses(propose("a/m")) == {"a/m": "skipped"}
    assert opened(hub) == []


def test_a_version_must_go_from_failing_to_working_unless_the_rule_is_named(hub, propose):
    repo = hub.add_repo("a/m", FILES)
    assert propose("a/m", versions=["0.15.2"])["a/m"].status == "skipped"
    repo.commit({"tokenizer.json": case("vocab-id-hole")})
    propose("a/m", rules=["vocabulary-hole"])
    assert "**This may change the ids" in repo.pull_requests[0].description


def test_limits_hold_and_skipped_repos_do_not_use_them_up(hub, propose):
    names = ["off/m", "denied/m", "a/one", "a/two", "b/m", "c/m"]
    for name in names:
        hub.add_repo(name, FILES, discussions=name != "off/m")
    deliveries = propose(*names, max_prs=2, deny=["DENIED"])
    assert opened(hub) == ["a/one", "b/m"]
    assert "turned off" in deliveries["off/m"].reason
    assert "already has 1 open" in propose("a/two")["a/two"].reason
    propose(*names, max_per_owner=2, allow=["a/t*"])
    assert opened(hub) == ["a/one", "a/two", "b/m"]


def test_a_file_that_changes_at_the_prompt_gives_its_place_to_the_next(hub, propose):
    first, _, other = (hub.add_repo(name, FILES) for name in ("a/one", "a/two", "b/m"))

    def meanwhile(plan, account):
        first.commit({"tokenizer.json": BROKEN + b"\n"})
        if not other.pull_requests:
            other.commit({"README.md": b"Unrelated."})
        return True

    deliveries = propose("a/one", "a/two", "b/m", max_prs=2, confirm=meanwhile)
    assert "changed after its repair was verified" in deliveries["a/one"].reason
    assert opened(hub) == ["a/two", "b/m"]
    assert other.pull_requests[0].parent == other.sha


def test_another_run_that_wins_the_race_is_noticed(hub, propose):
    hub.add_repo("a/m", FILES)
    deliveries = propose("a/m", confirm=lambda plan, account: bool(propose("a/m", store="other")))
    assert "already open" in deliveries["a/m"].reason
    assert opened(hub) == ["a/m"]


def test_a_wrong_guess_at_the_number_is_corrected(hub, propose):
    repo = hub.add_repo("a/m", FILES)
    hub.on_request = lambda request: "/commit/" in request.path and repo.open_discussion("x", "Hi", "Hi")
    propose("a/m")
    assert 'revision="refs/pr/2"' in repo.pull_requests[0].events[-1]["data"]["latest"]["raw"]


@pytest.mark.parametrize("store", ["store", "new"])
def test_a_closed_pull_request_is_a_lasting_no_for_its_owner(hub, propose, store):
    repo, _ = hub.add_repo("a/one", FILES), hub.add_repo("a/two", FILES)
    propose("a/one")
    repo.close(1)
    repo.pull_requests[0].title = "Retitled by its owner"
    repo.commit({"tokenizer.json": case("utf8-bom")})
    hub.page_size = 2
    for _ in range(4):
        repo.open_discussion("x", "Later", "Text")
    assert "lasting no" in propose("a/one", "a/two", store=store)["a/one"].reason
    assert "closed by a" in propose("a/two", store=store)["a/two"].reason
    assert opened(hub) == ["a/one"]


@pytest.mark.parametrize("store", ["store", "new"])
def test_an_opt_out_holds_for_all_of_the_owners_repos(hub, propose, store):
    repo, _ = hub.add_repo("a/one", FILES), hub.add_repo("a/two", FILES)
    propose("a/one")
    repo.merge(1)
    repo.comment(1, "a", "Thanks, but please OPT-OUT my other models.")
    assert "opted out" in propose("a/two", store=store)["a/two"].reason
    hub.delete_repo("a/one")
    assert "opted out" in propose("a/two", store=store)["a/two"].reason


def test_quoting_the_description_is_no_opt_out(hub, propose):
    repo, _ = hub.add_repo("a/one", FILES), hub.add_repo("a/two", FILES)
    propose("a/one")
    repo.comment(1, "a", "> Comment `tokscan opt out`\n\nNo need, thanks!")
    repo.merge(1)
    assert statuses(propose("a/two")) == {"a/two": "opened"}


def test_another_operators_pull_request_counts(hub, propose, monkeypatch):
    hub.add_repo("a/one", FILES), hub.add_repo("a/two", FILES)
    propose("a/one")
    monkeypatch.setenv("HF_TOKEN", hub.add_user("other"))
    assert statuses(propose("a/two", "a/one", store="new")) == {"a/two": "skipped", "a/one": "skipped"}


def test_a_merged_repair_that_was_undone_is_not_sent_again_but_another_is(hub, propose):
    repo = hub.add_repo("a/m", FILES)
    propose("a/m")
    repo.merge(1)
    repo.commit(FILES)
    assert "was merged" in propose("a/m", store="new")["a/m"].reason
    repo.commit({"tokenizer.json": case("utf8-bom")})
    assert statuses(propose("a/m")) == {"a/m": "opened"}


def test_a_renamed_repo_gets_no_second_one(hub, propose):
    hub.add_repo("a/m", FILES)
    propose("a/m")
    hub.rename_repo("a/m", "b/moved")
    assert statuses(propose("a/m")) == {"b/moved": "skipped"}


@pytest.mark.parametrize("fault", [Fault.LOST_RESPONSE, Fault.CUT_BODY])
def test_a_lost_answer_is_recovered_from_the_discussions(hub, propose, tmp_path, fault):
    hub.add_repo("a/m", FILES)
    hub.inject(fault, match="/commit/")
    assert statuses(propose("a/m")) == {"a/m": "opened"}
    assert ledger(tmp_path, "number", "state") == [(1, "open")]
    assert opened(hub) == ["a/m"]


@pytest.mark.parametrize("sent", [True, False])
def test_a_crash_around_the_request_makes_no_duplicate(hub, propose, tmp_path, monkeypatch, sent):
    hub.add_repo("a/m", FILES)
    send = Proposal.open

    def crash(*arguments):
        if sent:
            send(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Proposal, "open", crash)
        propose("a/m")
    assert ledger(tmp_path, "state") == [("opening",)]
    assert statuses(propose("a/m")) == {"a/m": "skipped"}
    monkeypatch.setattr(ledger_module, "GRACE", timedelta(0))
    propose("a/m")
    assert opened(hub) == ["a/m"]
    assert ledger(tmp_path, "number", "state") == [(1, "open")]


def test_a_commit_that_stalls_times_out_and_is_not_sent_again(hub, propose, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT", 0.3)
    hub.add_repo("a/m", FILES)
    hub.inject(Fault.STALL, match="/commit/")
    assert "ReadTimeout" in propose("a/m")["a/m"].reason
    assert sum("/commit/" in request.path for request in hub.requests) == 1


def test_a_rate_limit_stops_the_run_and_loses_nothing(hub, propose, tmp_path):
    hub.add_repo("a/m", FILES), hub.add_repo("b/m", FILES)
    hub.inject(Fault.TOO_MANY_REQUESTS, match="/commit/")
    deliveries = propose("a/m", "b/m")
    assert "rate limit" in deliveries["a/m"].reason
    assert (deliveries["b/m"].status, opened(hub), ledger(tmp_path, "state")) == ("failed", [], [])
    assert statuses(propose("a/m", "b/m")) == {"a/m": "opened", "b/m": "opened"}


@pytest.mark.parametrize("route", ["a/m/discussions", "a/sibling/discussions"])
def test_discussions_that_cannot_be_read_open_nothing(hub, propose, monkeypatch, route):
    monkeypatch.setattr("tokscan._hub.HubClient._sleep", lambda self, seconds: None)
    hub.add_repo("a/m", FILES), hub.add_repo("a/sibling", FILES)
    hub.inject(Fault.SERVER_ERROR, times=None, match=route)
    assert "Could not read the discussions" in propose("a/m")["a/m"].reason
    assert opened(hub) == []


def test_gated_pinned_and_local_targets_say_why_not(hub, propose, tmp_path):
    hub.add_repo("a/gated", FILES, gated="manual")
    hub.add_repo("a/m", FILES).tag("v1")
    (tmp_path / "tokenizer.json").write_bytes(BROKEN)
    gated, pinned, local = propose("a/gated", "a/m@v1", str(tmp_path)).values()
    assert "is gated" in gated.reason
    assert pinned.reason == local.reason == "Only the default branch of a Hub repo gets a pull request."
    assert opened(hub) == []


def test_a_private_repo_gets_one_only_when_named(hub, propose, scan):
    hub.add_repo("a/private", FILES, private=True, readers=["bot"])
    later = hub.add_repo("b/m", FILES, readers=["bot"])
    scan("a/private", "b/m", versions=["0.15.2", "0.22.2"])
    later.private = True
    assert statuses(propose(allow=["a", "b"])) == {"a/private": "skipped", "b/m": "skipped"}
    assert statuses(propose("a/private")) == {"a/private": "opened"}


def test_refreshing_follows_each_pull_request(hub, propose, tmp_path):
    repos = {
        name: hub.add_repo(f"{name}/m", FILES) for name in ("fresh", "stale", "merged", "closed", "gone")
    }
    propose(*(repo.id for repo in repos.values()))
    repos["fresh"].commit({"README.md": b"Unrelated."})
    repos["stale"].commit({"tokenizer.json": BROKEN + b"\n"})
    repos["merged"].merge(1)
    repos["closed"].close(1)
    hub.delete_repo("gone/m")
    assert refresh_pull_requests(tmp_path / "store") == []
    assert sorted(ledger(tmp_path, "repo_id", "state", "stale")) == [
        ("closed/m", "closed", False),
        ("fresh/m", "open", False),
        ("gone/m", "gone", False),
        ("merged/m", "merged", False),
        ("stale/m", "open", True),
    ]


def test_text_from_the_repo_stays_text(hub, propose):
    hostile = "``` @victim [x](http://e.example) <img src=x> -->"
    document = json.loads(case("template-undefined-special").replace(b"[CLS]", hostile.encode()))
    path = '``` @victim <b>" -->/tokenizer.json'
    repo = hub.add_repo("a/m", {path: json.dumps(document).encode(), "z/tokenizer.json": BROKEN})
    propose("a/m")
    text = repo.pull_requests[0].description
    assert "victim" in text
    assert (text.count("```"), text.count("-->")) == (2, 1)
    assert not any(markup in text for markup in ("@victim", "<img", "<b>", "[x](", "http://e"))


def test_a_deny_list_reads_as_people_save_it(hub, propose, tmp_path):
    names = ["a/m", "b/m", "c/m", "d/m"]
    for name in names:
        hub.add_repo(name, FILES)
    listed = tmp_path / "deny.txt"
    listed.write_text('# never\r\n A \r\n\r\n"https://huggingface.co/b/m/",@c # asked\r\n', encoding="utf-16")
    propose(*names, deny=[str(listed)])
    assert opened(hub) == ["d/m"]
    for entry, problem in (("typo.txt", "Cannot read"), ("a b", "not an owner")):
        with pytest.raises(InputError, match=problem):
            propose(*names, deny=[entry])


def test_only_the_hubs_own_words_mean_that_discussions_are_off(hub, propose, tmp_path, monkeypatch):
    first, _ = hub.add_repo("a/one", FILES), hub.add_repo("a/two", FILES)
    propose("a/one")

    def forbid_first(repo):
        if repo is first:
            raise Refusal(403, "This token has no access to that resource")
        return repo

    monkeypatch.setattr("testhub.discussions.enabled", forbid_first)
    assert statuses(propose("a/two")) == statuses(propose("a/two", store="new")) == {"a/two": "failed"}
    assert ledger(tmp_path, "state") == [("open",)]
    assert opened(hub) == ["a/one"]


def test_a_pull_request_still_counts_once_its_repo_is_gated(hub, propose, monkeypatch):
    first, _ = hub.add_repo("a/one", FILES), hub.add_repo("a/two", FILES)
    propose("a/one")

    def gate_first(repo):
        if repo is first:
            raise Refusal(403, "Access is restricted", "GatedRepo")
        return repo

    monkeypatch.setattr("testhub.discussions.enabled", gate_first)
    assert "already has 1 open" in propose("a/two")["a/two"].reason


def test_a_gguf_repo_is_not_called_free_of_errors(hub, propose):
    hub.add_repo("a/m", {"model.gguf": b"GGUF"})
    assert "GGUF file, which tokscan does not repair" in propose("a/m")["a/m"].reason
    with pytest.raises(InputError, match="GGUF file, which tokscan does not repair"):
        propose("a/m", open_prs=False)
