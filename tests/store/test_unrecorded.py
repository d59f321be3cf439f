"""A query about what no scan recorded says so."""

import json
import shutil
from pathlib import Path

import pytest

from commands import run
from samples import case
from tokscan._store import connect
from tokscan._store.rows import now
from tokscan._store.unrecorded import topics_of_sql, warn_of_the_unrecorded

FORMAT_1 = Path(__file__).parent / "formats/1/store"


@pytest.fixture(scope="module")
def connections(world):
    return {"new": connect(world.store), "old": connect(FORMAT_1)}


@pytest.fixture
def notices(connections, caplog):
    def about(sql, store="new"):
        caplog.clear()
        warn_of_the_unrecorded(connections[store], topics_of_sql(sql))
        return " ".join(caplog.messages)

    return about


@pytest.mark.parametrize(
    ("sql", "store", "remedy"),
    [
        ("FROM round_trips", "new", "--round-trip"),
        ("FROM findings WHERE rule = 'round-trip-fails'", "new", "--round-trip"),
        ('FROM "Offers"', "new", "--configs"),
        ("FROM findings WHERE rule = 'chat-double-bos'", "new", "--configs"),
        ("FROM results WHERE library = 'transformers'", "new", "--transformers"),
        ("FROM results WHERE cause = 'js-pair-dropped'", "new", "--readers tokenizers.js"),
        ("FROM divergences WHERE library = 'llama.cpp'", "new", "--readers llama.cpp"),
        ("FROM components WHERE options ->> '$.lstrip' = 'true'", "new", "The view added_tokens"),
        ("FROM added_tokens", "old", "3 distinct files, which an older tokscan examined"),
        ("SELECT snippet FROM findings", "old", "--refresh"),
        ("FROM repos WHERE library_name = 'peft'", "old", "not recorded for 5 repos"),
        ("FROM capabilities", "old", "2 versions"),
    ],
)
def test_the_notice_says_what_to_do(notices, sql, store, remedy):
    assert remedy in notices(sql, store)


@pytest.mark.parametrize(
    ("sql", "store"),
    [
        ("FROM results WHERE library = 'tokenizers' -- and not round_trips", "new"),
        ("FROM repos WHERE library_name = 'transformers' OR error = 'offers'", "new"),
        ("SELECT snippet, tokens FROM findings, divergences, added_tokens, capabilities, lineage", "new"),
        # No repo there has a GGUF file, so that none is found is the truth.
        ("FROM gguf_files", "new"),
        ("FROM gguf_files, offers, content_corpus_results", "old"),
    ],
)
def test_what_is_recorded_gets_no_notice(notices, sql, store):
    assert notices(sql, store) == ""


@pytest.mark.parametrize(
    ("arguments", "notice"),
    [
        ({"option": "add_bos_token"}, "option=add_bos_token is not recorded"),
        ({"option": "vocab"}, "option=vocab is not recorded"),
        ({"slot": "added_tokens", "option": "content"}, "option=content is not recorded"),
        ({"slot": "chat_template"}, "slot=chat_template is not recorded"),
        ({"type": "Metaspce"}, "Did you mean Metaspace?"),
    ],
)
def test_a_name_that_is_never_recorded_leaves_every_repo_unknown(query, caplog, arguments, notice):
    assert query("deprecation", "repos", **arguments) == [(0,), (15,), (0,)]
    assert notice in caplog.text


@pytest.mark.parametrize("arguments", [{"type": "ctc"}, {"option": "rstrip"}, {"option": "$.pattern.Regex"}])
def test_of_a_recorded_name_it_is_known_who_does_not_use_it(query, cases_store, caplog, arguments):
    assert query("deprecation", "repos", cases_store, **arguments)[2] > (0,)
    assert caplog.messages == []


def test_the_commands_keep_their_output_and_exit_code(caplog):
    options = ("--store", FORMAT_1, "--format", "json")

    assert json.loads(run("query", "component-users", "option=lstrip", *options)) == []
    assert json.loads(run("sql", "FROM round_trips", *options)) == []
    assert ["--refresh" in caplog.messages[0], "--round-trip" in caplog.messages[1]] == [True, True]


@pytest.mark.slow
def test_a_listing_fills_in_an_older_store_and_shows_what_is_left(hub, scan, sql, tmp_path, caplog):
    store = shutil.copytree(FORMAT_1, tmp_path / "store")
    [(name,)] = sql("SELECT min(repo_id) FROM repos WHERE source = 'hub'")
    described = {"library_name": "peft", "pipeline_tag": "fill-mask", "base_relation": "adapter"}
    hub.add_repo(name, {"README.md": b""}, base_model="far/away", **described)
    files = {"tokenizer.json": case("metaspace-prefix-conflict"), "model.gguf": b""}
    hub.add_repo("new/heir", files, base_model="far/away")
    columns = f"SELECT {', '.join(described)}, created_at FROM repos WHERE repo_id = '{name}'"

    assert scan(all_repos=True, versions=["1.0.0"]).run.files_examined == 0
    [(*labels, created_at)] = sql(columns)
    assert labels == list(described.values()) and created_at.year <= now().year
    # The Hub changes these without a commit.
    hub.repos[name].pipeline_tag = "translation"
    scan(name, versions=["1.0.0"])
    assert sql(columns) == [("peft", "translation", "adapter", created_at)]

    caplog.clear()
    run("sql", "FROM gguf_files, lineage", "--store", store)
    assert (
        "of 1 repo. Scan with --gguf" in caplog.text and "for 1 repo. Scan with --with-bases" in caplog.text
    )
