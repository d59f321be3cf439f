"""Added tokens are stored once however many files share them, and the queries about options see them."""

import json
import shutil
from pathlib import Path

import pytest

from planted import PIECES, added, planted
from samples import case
from tokscan._formats.tokenizer import token_blocks
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.records import Examination
from tokscan._model.unit import UnitKind
from tokscan._store import Writer
from tokscan._store.examinations import StoredExamination, add_examinations
from tokscan._store.manifest import read_manifest
from tokscan._store.recovery import recover
from tokscan._store.rows import Content

MANY = [added(1000 + number, f"<unused{number}>") for number in range(1000)]
COLUMNS = ("id", "content", "special", "normalized", "lstrip", "rstrip", "single_word")
STATES = "SELECT repo_id, added_tokens FROM files JOIN contents ON content = sha256 ORDER BY ALL"


def with_tokens(tokens):
    return planted(PIECES, {"/added_tokens": tokens}, indent=None)


def listed(data):
    return token_blocks.list_added_tokens(TokenizerFile(data))


def store_tokens(writer, name, tokens):
    token_list, blocks = listed(with_tokens(tokens))
    nothing = dict.fromkeys(("runtimes", "corpora", "reference", "works_on", "tested_on", "fails_on"), ())
    nothing |= dict.fromkeys(("verdict", "vocabulary", "vocabulary_size", "details", "rule_set", "random"))
    row = Content(
        content=name, examination=0, kind=UnitKind.FILE, run_id=1, added_tokens=token_list, **nothing
    )
    add_examinations(writer, [StoredExamination(row, Examination(token_blocks=blocks))])
    writer.commit()


def test_the_view_has_every_token_of_real_scanned_files(cases_store, sql):
    for name in (PIECES, "healthy-byte-level-bpe"):
        tokens = json.loads(case(name))["added_tokens"]
        query = f"SELECT {', '.join(COLUMNS)} FROM added_tokens WHERE repo_id = 'cases/{name}' ORDER BY id"
        assert (
            sql(query, cases_store) == [tuple(token[column] for column in COLUMNS) for token in tokens] != []
        )


def test_a_value_that_no_file_has_is_pointed_out(cases_store, query, caplog):
    with caplog.at_level("INFO", "tokscan"):
        assert query("component-users", "repo_id", cases_store, option="prepend_scheme", value="First") == []
    assert "No file has prepend_scheme=First" in caplog.text and "'first'" in caplog.text


@pytest.mark.parametrize(("option", "value"), [("special", None), ("normalized", "False")])
def test_the_queries_agree_with_the_view(option, value, cases_store, query, sql):
    slow = f"SELECT DISTINCT repo_id FROM added_tokens WHERE {option} = {value or 'true'}"
    users = query("component-users", "repo_id", cases_store, option=option, value=value)

    assert sorted(users) == sorted(sql(slow, cases_store)) != []
    assert query("deprecation", "repos", cases_store, option=option, value=value)[0] == (len(users),)


def test_added_tokens_count_only_when_asked_for(query):
    assert "/added_tokens" not in str(query("component-users", "pointers"))
    assert query("component-users", "pointers", slot="model", option="special") == []
    assert (["/added_tokens/0"],) in query("component-users", "pointers", type="addedtoken")


def test_a_fine_tune_stores_only_the_blocks_that_it_changed(tmp_path, sql):
    # One token is gone, one is changed and one is new.
    tuned = [*MANY[1:500], added(1500, "<mine>", lstrip=True), *MANY[501:], added(2000, "<new>")]
    with Writer(tmp_path / "store") as writer:
        rows = []
        for name, tokens in (("base", MANY), ("copy", MANY), ("tuned", tuned)):
            store_tokens(writer, name, tokens)
            rows.append(sum(part.rows for part in writer.manifest.tables["token_blocks"].all))

    assert rows == [9, 9, 12]
    stored = sql("SELECT id, token, lstrip FROM content_added_tokens WHERE content = 'tuned' ORDER BY id")
    assert stored == [(token["id"], token["content"], token["lstrip"]) for token in tuned]


def test_odd_values_are_null(tmp_path, sql):
    with Writer(tmp_path / "store") as writer:
        store_tokens(writer, "odd", [{"id": 2**63, "content": "\x00'", "special": 1, "lstrip": True}])

    assert sql("FROM content_added_tokens") == [("odd", None, "\x00'", None, None, True, None, None)]


@pytest.mark.parametrize(
    "tokens",
    [
        [added(number * 1000, "a") for number in range(5000)],
        [added(7, f"{number:999}") for number in range(7000)],
        [added(7, "x" * 10**7)],
        [added(7, "a"), {"content": "no id"}],
        {"a": 7},
    ],
    ids=["scattered", "many-long", "one-huge", "damaged", "no-list"],
)
def test_a_hostile_list_is_bounded_and_not_whole(tokens):
    token_list, blocks = listed(with_tokens(tokens))

    assert not token_list.whole
    assert len(blocks) <= 1600 and sum(map(len, blocks)) <= 6 * 2**20


def test_a_file_that_is_cut_off_before_its_tokens_is_not_whole():
    data = case(PIECES)

    assert not listed(data[: data.index(b'"added_tokens"') + 40])[0].whole
    assert listed(case("git-lfs-pointer"))[0].whole


def test_a_file_whose_blocks_are_lost_is_examined_again(tmp_path, sql):
    store = tmp_path / "store"
    with Writer(store) as writer:
        store_tokens(writer, "kept", MANY)
        store_tokens(writer, "hit", [*MANY, added(2000, "<new>")])
    (store / read_manifest(store).tables["token_blocks"].parts[-1].path).unlink()

    recover(store)

    assert sql("SELECT content FROM contents") == [("kept",)]


@pytest.mark.slow
def test_an_older_store_is_filled_in(hub, scan, sql, query, tmp_path):
    store = shutil.copytree(Path(__file__).parent / "formats/1/store", tmp_path / "store")
    hub.add_repo("new/copy", {"tokenizer.json": case("metaspace-prefix-conflict")})
    hub.add_repo("new/long", {"tokenizer.json": with_tokens([added(900, "x" * 1001, lstrip=True)])})

    def state():
        rows = query("deprecation", "repos", store, option="lstrip")
        return dict(sql(STATES))["new/copy"], [repos for (repos,) in rows]

    scan("new/copy", versions=["1.0.0"])
    assert state() == ("none", [0, 5, 0])
    scan("new/copy", "new/long", versions=["1.0.0"], refresh=True)
    # The store had one more repo with the same file.
    assert state() == ("whole", [1, 3, 2])
    assert dict(sql(STATES))["new/long"] == "partial"
    assert query("deprecation", "repos", store, option="rstrip") == [(0,), (4,), (2,)]
