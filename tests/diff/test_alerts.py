"""What `changes` lists beyond a broken tokenizer.json, over several nights on one Hub."""

import csv
import io
import json
import shutil
import signal
from pathlib import Path

import pytest

from chats import chat, template
from commands import run
from ggufs import gguf, llama
from planted import added, planted
from samples import case, repo_case
from testhub import Fault, Hub
from testhub.messages import json_response
from testhub.oddities import is_listing
from tokscan._diff.changes import ALERTS, find_changes
from tokscan._diff.gate import parse_fail_on
from tokscan._scan import run as scanning
from tokscan._scan.options import ScanOptions
from tokscan._store import Selection, Writer
from wheels import append, on_load, repack

OLD, NEW = "0.23.3", "1.0.0"
WORDS = "healthy-wordlevel"
UNCLOSED = "{% for m in messages %}"
HEADER = gguf(llama())


def file(content):
    return {"tokenizer.json": content if isinstance(content, bytes) else case(content)}


def swapped(name, one, other):
    vocabulary = json.loads(case(name))["model"]["vocab"]
    return planted(name, {f"/model/vocab/{one}": vocabulary[other], f"/model/vocab/{other}": vocabulary[one]})


def with_tokens(*tokens):
    words = json.loads(case(WORDS))
    more = [
        added(number, token, special=True)
        for number, token in enumerate(tokens, len(words["model"]["vocab"]))
    ]
    return planted(WORDS, {"/added_tokens": [*words["added_tokens"], *more]})


def alerts(store, since=None, columns="alert part reason cause", **options):
    found = {}
    for row in find_changes(store, since, **options).rows().read_all().to_pylist():
        found.setdefault(row["repo_id"], []).append(tuple(row[name] for name in columns.split()))
    return found


def night(store, *targets, versions=(OLD,), **options):
    everything = not targets
    options = ScanOptions(
        targets=targets,
        all_repos=everything,
        store=store,
        versions=versions,
        python_download=False,
        **options,
    )
    return scanning.scan(options)


def leaving_out(repo_id):
    def oddity(request, response):
        if is_listing(request):
            return json_response([row for row in json.loads(response.body) if row["id"] != repo_id])

    return oddity


def _first_day(hub):
    for name in (
        "emptied",
        "deleted",
        "renamed",
        "gated",
        "unreachable",
        "swapped",
        "reformatted",
        "extended",
    ):
        hub.add_repo(f"org/{name}", file(WORDS), downloads=10)
    hub.add_repo("org/unlisted", file(WORDS))
    hub.add_repo("org/unseen-swap", file("healthy-byte-level-bpe"))
    hub.add_repo("org/dropout", file("healthy-byte-level-bpe"))
    hub.add_repo("org/moved-token", file(with_tokens("<|a|>", "<|b|>")))
    hub.add_repo("org/shifts", file("metaspace-first-after-strip"), downloads=7)
    hub.add_repo("org/always-wrong", chat(UNCLOSED))
    hub.add_repo("org/template", chat(), downloads=300)
    hub.add_repo("org/config", chat(), downloads=40)
    hub.add_repo("org/mended", chat(UNCLOSED))
    hub.add_repo("org/grown", file(WORDS))
    for name in ("org/no-template", "org/no-config", "org/config-unreachable"):
        hub.add_repo(name, chat())
    hub.add_repo("org/header", {"model.gguf": HEADER})
    hub.add_repo("org/header-deleted", {"model.gguf": HEADER})
    hub.add_repo("org/header-renamed", {"model.gguf": HEADER})
    hub.add_repo("org/pieces", {"tokenizer.model": b"pieces", "tokenizer_config.json": b"{}"})
    hub.add_repo("terms/gated", chat(), gated=True, readers=("me",))
    hub.add_repo("me/privatename", chat(), private=True)


def _second_day(hub):
    def commit(name, files):
        return hub.repos[name if "/" in name else f"org/{name}"].commit(files)

    commit("emptied", {"tokenizer.json": None, "README.md": b"Gone"})
    hub.delete_repo("org/deleted")
    hub.rename_repo("org/renamed", "org/new-name")
    hub.repos["org/gated"].gated = True
    commit("unreachable", {"README.md": b"News"})
    hub.inject(Fault.SERVER_ERROR, times=100, match="/org/unreachable/")
    hub.oddities.append(leaving_out("org/unlisted"))
    commit("swapped", file(swapped(WORDS, "cat", "sat")))
    commit("reformatted", file(planted(WORDS, indent=None)))
    commit("extended", file(with_tokens("<|a|>", "<|b|>")))
    commit("moved-token", file(with_tokens("<|b|>", "<|a|>")))
    commit("unseen-swap", file(swapped("healthy-byte-level-bpe", "ÿ", "þ")))
    commit("dropout", file(planted("healthy-byte-level-bpe", {"/model/dropout": 0.9})))
    commit("always-wrong", {"generation_config.json": b'{"eos_token_id": 281}'})
    commit("template", {"chat_template.jinja": UNCLOSED.encode()})
    commit("config", {"tokenizer_config.json": b'{"eos_token": '})
    commit("grown", file(planted(WORDS, {"/model/vocab/zebra": 9000})))
    settings = json.loads(chat()["tokenizer_config.json"])
    settings.pop("chat_template", None)
    commit(
        "no-template", {"chat_template.jinja": None, "tokenizer_config.json": json.dumps(settings).encode()}
    )
    commit("no-config", {"tokenizer_config.json": None})
    unreachable = commit("config-unreachable", {"tokenizer_config.json": b"{ }"})
    hub.inject(Fault.SERVER_ERROR, times=100, match=f"/{unreachable}/tokenizer_config.json")
    commit("mended", chat(template()))
    commit("header", {"model.gguf": HEADER[:200]})
    commit("header-deleted", {"model.gguf": None, "README.md": b"Gone"})
    commit("header-renamed", {"model.gguf": None, "model-q4.gguf": HEADER})
    commit("pieces", {"tokenizer.model": None})
    commit("terms/gated", chat("{{ gatedword | gatedword }}"))
    commit("me/privatename", chat(UNCLOSED))
    hub.add_repo("new/template", chat(UNCLOSED))


@pytest.fixture(scope="module")
def store(shared_ray, tmp_path_factory):
    """Run 1 reads tokenizer.json alone, and run 2 the rest. Run 3 follows a busy day, and run 4 a release."""
    store = tmp_path_factory.mktemp("alerts") / "store"
    layers = {"configs": True, "gguf": True, "retries": 0}
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        patch.setenv("HF_TOKEN", hub.add_user("me"))
        _first_day(hub)
        night(store)
        night(store, **layers)
        shutil.copytree(store, store.with_name("after-2"))
        _second_day(hub)
        night(store, **layers)
        shutil.copytree(store, store.with_name("after-3"))
        hub.clear_faults()
        night(store, versions=(OLD, NEW), **layers)
    return store


@pytest.fixture(scope="module")
def busy_day(store):
    return store.with_name("after-3")


def test_the_first_look_at_configs_raises_no_alarm(store):
    assert alerts(store.with_name("after-2")) == {}


def test_each_fear_is_listed_and_named_and_nothing_else_is(busy_day):
    broken_template = ("broken", "template", "changed_file", "chat-template-fails")
    deleted = ("deleted", "tokenizer", "changed_file", "file-deleted")
    no_template = ("deleted", "template", "changed_file", "template-removed")
    assert alerts(busy_day) == {
        "org/template": [broken_template],
        "terms/gated": [broken_template],
        "me/privatename": [broken_template],
        "new/template": [("broken", "template", "new_repo", "chat-template-fails")],
        "org/config": [("broken", "config", "changed_file", "config-unreadable")],
        "org/header": [("broken", "gguf", "changed_file", "gguf-unreadable")],
        "org/emptied": [deleted],
        "org/pieces": [deleted],
        "org/deleted": [("deleted", "tokenizer", "changed_file", "repo-gone")],
        "org/header-deleted": [("deleted", "gguf", "changed_file", "file-deleted")],
        "org/no-template": [no_template],
        "org/no-config": [no_template, ("deleted", "config", "changed_file", "config-removed")],
        "org/grown": [("uncompared", "tokenizer", "changed_file", "other-vocabulary")],
        "org/swapped": [("replaced", "tokenizer", "changed_file", "other-ids")],
        "org/moved-token": [("replaced", "tokenizer", "changed_file", "other-ids")],
        "org/unseen-swap": [("uncompared", "tokenizer", "changed_file", "other-vocabulary")],
        "org/dropout": [("uncompared", "tokenizer", "changed_file", "random-ids")],
    }


def test_a_row_names_the_file_and_shows_the_text(busy_day):
    rows = alerts(busy_day, columns="path detail")
    assert rows["org/swapped"] == [("tokenizer.json", 'Other ids for "the cat sat"')]
    assert rows["org/moved-token"] == [("tokenizer.json", 'Other ids for "<|a|>"')]
    assert rows["org/template"][0][0] == "chat_template.jinja"


@pytest.mark.slow
def test_the_query_has_what_is_no_alert_too(busy_day, query):
    rows = query("changes", "repo_id change alert", busy_day)
    assert [(repo_id, change) for repo_id, change, alert in rows if not alert] == [
        ("org/mended", "fixed"),
        ("org/extended", "changed"),
        ("org/reformatted", "changed"),
        ("org/new-name", "added"),
        ("new/template", "added"),
        ("org/renamed", "removed"),
    ]
    assert {change for (change,) in query("changes", "change", busy_day, change="removed")} == {"removed"}


def test_a_release_that_changes_output_is_listed_once_and_as_diff_has_it(store, query):
    found = alerts(store, columns="alert reason versions cause")
    changed = {repo_id: rows for repo_id, rows in found.items() if rows[0][0] == "changed"}
    differences = query("diff", "repo_id change cause", store, baseline=OLD, candidate=NEW)
    assert changed == {
        repo_id: [("changed", "new_release", [NEW], cause)]
        for repo_id, change, cause in differences
        if change == "changed"
    }
    assert "org/shifts" in changed and "org/template" not in found
    assert "org/template" in alerts(store, "2")


def test_only_what_fail_on_names_decides_the_exit_code(busy_day):
    swapped_only = ("changes", "--store", busy_day, "--where", "repo_id = 'org/swapped'")
    run(*swapped_only)
    run(*swapped_only, "--fail-on", "broken,Replaced", code=1)
    assert "replaced, changed" in run(*swapped_only, "--fail-on", "regressed", code=2)
    changes = find_changes(busy_day)
    assert changes.alarm(None) == "Newly broken: 6 repos."
    assert changes.alarm(None, parse_fail_on(["none"], ALERTS)) is changes.alarm(None, ["changed"]) is None
    assert "30 downloads" in changes.alarm(29, ["replaced", "deleted"])
    assert changes.alarm(30, ["replaced", "deleted"]) is None


@pytest.mark.slow
def test_every_format_says_which_it_was(busy_day):
    def printed(output):
        return run("changes", "--store", busy_day, "--format", output, code=1)

    text = printed("table")
    assert "6 repos newly broken" in text and "Also 6 deleted, 2 replaced, 3 not compared" in text
    assert 'org/swapped  replaced on 0.23.3: Other ids for "the cat sat"' in text
    assert "org/template  chat_template.jinja  template has an error" in text
    assert "| Deleted | 6 | 6 | 20 |" in printed("markdown")
    in_json = [(row["repo_id"], row["alert"]) for row in json.loads(printed("json"))]
    assert in_json == [(row["repo_id"], row["alert"]) for row in csv.DictReader(io.StringIO(printed("csv")))]
    assert ("org/deleted", "deleted") in in_json


def test_selectors_that_match_nothing_are_pointed_out(busy_day, caplog):
    assert alerts(busy_day, selection=Selection(author="nobody")) == {}
    assert "No repo in the store matches" in caplog.text


def test_what_a_format_1_listing_lost_is_not_called_deleted(busy_day, tmp_path):
    store = shutil.copytree(busy_day, tmp_path / "store")
    error = "The Hub no longer lists it: deleted, renamed or made private."
    with Writer(store) as writer:
        columns = f"* EXCLUDE (seq) REPLACE ('{error}' AS error)"
        writer.add_query("repos", f"SELECT {columns} FROM stored.repos WHERE repo_id = 'org/deleted'")
        writer.commit()
    assert alerts(store, columns="alert cause")["org/deleted"] == [("uncompared", "repo-unlisted")]


def test_public_changes_have_the_same_alerts_and_no_secret(busy_day):
    everything = alerts(busy_day, columns="alert reason cause")
    del everything["me/privatename"]
    assert alerts(busy_day, columns="alert reason cause", public=True) == everything
    assert "gatedword" in alerts(busy_day, columns="detail")["terms/gated"][0][0]
    printed = run("changes", "--store", busy_day, "--public", "--format", "json", code=1)
    assert "gatedword" not in printed and "privatename" not in printed


def test_status_says_that_verdicts_ignore_the_newer_release(store):
    assert f"Verdicts ignore the newer tokenizers {NEW}" in run("status", "--store", store)


@pytest.fixture
def watched(hub, shared_ray, tmp_path):
    """One sound repo, which a scan with --configs has seen."""
    repo = hub.add_repo("org/model", chat())
    night(tmp_path, configs=True)
    return repo


@pytest.mark.slow
def test_a_break_is_told_by_the_next_run_that_looks_and_ends(watched, tmp_path, monkeypatch):
    watched.commit({"chat_template.jinja": UNCLOSED.encode()})
    night(tmp_path)
    assert alerts(tmp_path) == {}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        carry_out = scanning._carry_out
        patch.setattr(
            scanning, "_carry_out", lambda *work: (carry_out(*work), signal.raise_signal(signal.SIGINT))
        )
        night(tmp_path, configs=True)
    assert "was interrupted, so there may be more" in run("changes", "--store", tmp_path)
    night(tmp_path, configs=True)
    assert alerts(tmp_path, columns="alert part") == {"org/model": [("broken", "template")]}
    night(tmp_path, configs=True)
    assert alerts(tmp_path) == {}


@pytest.mark.slow
def test_what_older_rules_missed_is_no_alarm(hub, shared_ray, tmp_path):
    hub.add_repo("org/still", chat(UNCLOSED))
    edited = hub.add_repo("org/edited", chat(UNCLOSED + " "))
    night(tmp_path, configs=True)
    with Writer(tmp_path) as writer:
        older = "SELECT * EXCLUDE (seq) REPLACE ('older' AS rule_set) FROM stored.contents"
        writer.add_query("contents", older)
        writer.clear("findings")
        writer.clear("unit_history")
        writer.commit()
    night(tmp_path, configs=True)
    edited.commit({"generation_config.json": b'{"eos_token_id": 281}'})
    night(tmp_path, configs=True, refresh=True)
    assert alerts(tmp_path, columns="alert cause") == {"org/edited": [("uncompared", "not-looked-for")]}


@pytest.mark.slow
def test_a_store_of_format_1_raises_no_old_alarm_and_can_be_compared_with(hub, shared_ray, tmp_path):
    store = shutil.copytree(Path(__file__).parents[1] / "store/formats/1/store", tmp_path / "store")
    assert {row[0] for rows in alerts(store, "0").values() for row in rows} == {"broken"}
    hub.add_repo("a/bytelevel-no-decoder", file(swapped("bytelevel-no-decoder", "t", "h")))
    hub.add_repo("a/metaspace-prefix-conflict", chat(UNCLOSED) | file("metaspace-prefix-conflict"))
    night(store, *hub.repos, versions=["0.15.2", "1.0.0"], configs=True, refresh=True)
    assert alerts(store, columns="alert detail") == {
        "a/bytelevel-no-decoder": [("replaced", 'Other ids for "the cat sat"')]
    }


@pytest.mark.slow
def test_failures_and_other_ids_in_transformers(hub, shared_ray, releases, tmp_path):
    old, new = (release.version for release in releases)
    sound = repo_case("healthy-byte-level")
    hub.add_repo("org/always", repo_case("class-misspelled"))
    hub.add_repo("org/shifts", repo_case("class-drops-pre-tokenizer"))
    hub.add_repo(
        "org/refused", sound | {"tokenizer_config.json": b'{"tokenizer_class": "XLMRobertaTokenizer"}'}
    )
    bos = hub.add_repo("org/bos", repo_case("healthy-sentencepiece"))
    edited = hub.add_repo("org/edited", sound)
    header = hub.add_repo("org/header", {"model.gguf": HEADER})
    night(tmp_path, configs=True, gguf=True)
    night(tmp_path, transformers=[old], gguf=True)
    assert alerts(tmp_path) == {}

    edited.commit(repo_case("extra-special-tokens-list"))
    header.commit({"model.gguf": gguf(llama({"tokenizer.ggml.merges": []}))})
    config = json.loads(bos.files["tokenizer_config.json"]) | {"add_eos_token": True}
    bos.commit({"tokenizer_config.json": json.dumps(config).encode()})
    night(tmp_path, transformers=[old, new], gguf=True)
    found = alerts(tmp_path, columns="alert part reason versions")
    assert found == {
        "org/edited": [("broken", "config", "changed_file", [old])],
        "org/refused": [("broken", "config", "new_release", [new])],
        "org/shifts": [("changed", "config", "new_release", [new])],
        "org/bos": [
            ("changed", "config", "new_release", [new]),
            ("replaced", "config", "changed_file", [old]),
        ],
        "org/header": [
            ("changed", "gguf", "new_release", [new]),
            ("replaced", "gguf", "changed_file", [old]),
        ],
    }


@pytest.mark.slow
def test_a_failure_in_tokenizers_js(hub, shared_ray, tmp_path):
    unsupported = file(planted("healthy-wordpiece", {"/pre_tokenizer": {"type": "UnicodeScripts"}}))
    hub.add_repo("org/always", unsupported)
    edited = hub.add_repo("org/edited", file("healthy-wordpiece"))
    night(tmp_path)
    night(tmp_path, readers=["tokenizers.js@0.2.0"])
    assert alerts(tmp_path) == {}
    edited.commit(unsupported)
    night(tmp_path, readers=["tokenizers.js@0.2.0"])
    assert alerts(tmp_path, columns="alert library") == {
        "org/edited": [("broken", "tokenizers.js"), ("replaced", "tokenizers")]
    }


@pytest.mark.slow
def test_a_label_is_told_of_when_its_new_build_changes_output(hub, shared_ray, runtimes, tmp_path):
    hub.add_repo("org/model", file(WORDS))
    [release] = [each for each in runtimes if each.version == OLD]
    other_ids = on_load("""return _Real.from_str(text.replace('"cat"', '"tac"'))""")
    for number, (code, listed) in enumerate([("", []), (other_ids, ["org/model"]), (other_ids + "\n", [])]):
        (tmp_path / str(number)).mkdir()
        wheel = repack(release, tmp_path / str(number), {"tokenizers/__init__.py": append(code)})
        night(tmp_path / "store", versions=[OLD, f"dev={wheel}"])
        found = alerts(tmp_path / "store", columns="alert reason versions")
        assert found == {repo_id: [("changed", "new_release", ["dev"])] for repo_id in listed}


@pytest.mark.slow
def test_a_job_adopts_a_release_over_two_nights_and_no_old_fault_is_news(hub, shared_ray, tmp_path):
    hub.add_repo("org/first", file("post-template-b-before-a"))
    hub.add_repo("org/faulty", file("template-stale-ids"))
    store = tmp_path / "store"
    night(store)
    notes = night(store, "org/first", versions=[OLD, NEW]).notes
    assert f"--versions {OLD},{NEW} --set-reference" in notes[0] and notes[0] in run(
        "status", "--store", store
    )
    assert list(alerts(store)) == ["org/first"]

    job = tmp_path / "job.toml"
    job.write_text(f'all = true\nversions = ["{OLD}", "{NEW}"]\nset-reference = true\n')
    for arguments, verdicts in [
        (["org/first", "--no-set-reference"], {"healthy": 1, "faulty": 1}),
        (["org/first"], {"regressed": 1, "untested": 1}),
        ([], {"regressed": 1, "faulty": 1}),
    ]:
        run("scan", "--job", job, "--store", store, *arguments)
        status = json.loads(run("status", "--store", store, "--format", "json"))
        assert status["verdicts"] == verdicts and bool(status["notes"]) == ("healthy" in verdicts)
        assert "broken" not in str(alerts(store, columns="alert"))
