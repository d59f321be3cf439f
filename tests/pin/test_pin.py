"""`pin` on the shared stores, held against `check` and `diff`."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from commands import run
from planted import planted
from samples import EXPECTED, case_path, repo_case
from tokscan._pin import advise
from tokscan._pin.companion import companion_of
from tokscan._pin.ranges import PinRange
from tokscan._pin.tally import Tally
from tokscan._settings import DEFAULT_VERSIONS
from tokscan._store import Writer, connect, fetch
from tokscan._store.manifest import Files
from tokscan._store.pins import keep_pins

HEALTHY = "cases/healthy-wordlevel"
PAIRS = "cases/merges-as-pairs"
REFUSED = "cases/post-template-b-before-a"
SHIFTS = "cases/metaspace-first-after-strip"


def pin(store, *arguments, code=0):
    return json.loads(run("pin", "--store", store, *arguments, "--format", "json", code=code))


def blockers(answer, key="blockers"):
    return [(row["repo_id"], row["version"], row["effect"]) for row in answer[key]]


def test_the_range_ends_where_the_rules_know_and_the_blockers_are_named(cases_store):
    answer = pin(cases_store, HEALTHY, PAIRS, REFUSED)
    assert answer["requirement"] == "tokenizers>=0.20,<1.0"
    assert answer["transformers"] == "transformers>=4.45,<=5.27.1"
    assert answer["versions"] == ["0.20.3", "0.21.4", "0.22.2", "0.23.3"]
    assert sorted(blockers(answer)) == [
        (PAIRS, "0.15.2", "fails"),
        (PAIRS, "0.19.1", "fails"),
        (REFUSED, "1.0.0", "fails"),
    ]
    text = run("pin", "--store", cases_store, HEALTHY, PAIRS, REFUSED)
    assert text.splitlines()[:2] == [answer["requirement"], answer["transformers"]]
    newer, older = text.split("BLOCK A NEWER VERSION")[1].split("BLOCK AN OLDER VERSION")
    assert f"{REFUSED}  fails on 1.0.0" in newer and f"{PAIRS}  fails on 0.15.2, 0.19.1" in older


def test_no_end_is_left_open(cases_store):
    assert pin(cases_store, HEALTHY)["requirement"] == "tokenizers>=0.15.2,<=1.0.0"


@pytest.mark.slow
def test_a_version_that_ignores_a_feature_does_not_suit_even_if_it_is_no_reference(cases_store, tmp_path):
    store = shutil.copytree(cases_store, tmp_path / "store")
    with Writer(store) as writer:
        writer.manifest.reference = ("1.0.0",)
        writer.commit()
    answer = pin(store, "cases/ignore-merges-on-old-release")
    assert blockers(answer) == [("cases/ignore-merges-on-old-release", "0.15.2", "ignores")]
    assert answer["requirement"].startswith("tokenizers>=0.19.1,")


def test_loading_is_kept_apart_from_giving_the_same_ids(cases_store):
    loose = pin(cases_store, SHIFTS)
    assert "1.0.0" in loose["versions"] and "--from" in loose["notes"][0]
    strict = pin(cases_store, SHIFTS, "--from", "0.23.x")
    assert strict["loads"] == loose["versions"] and "1.0.0" not in strict["versions"]
    assert (SHIFTS, "1.0.0", "differs") in blockers(strict)
    assert pin(cases_store, SHIFTS, "--from", "1.0.0")["versions"] == ["1.0.0"]


def test_a_repo_that_fails_on_the_origin_need_only_load(cases_store):
    answer = pin(cases_store, PAIRS, "--from", "0.15.2")
    assert answer["versions"][0] == "0.20.3" and "0.15.2 itself fails on 1 repo" in answer["notes"][0]


def test_every_stored_file_gets_the_versions_and_the_differences_that_other_commands_give(
    cases_store, query, sql
):
    rows = advise(cases_store, origin="0.23.3").rows().read_all().to_pylist()
    unsuited = {(row["repo_id"], row["version"]) for row in rows if row["effect"] in ("fails", "ignores")}
    works = set(sql("SELECT repo_id, unnest(works_on) FROM files", cases_store))
    assert (
        works == {(f"cases/{name}", version) for name in EXPECTED for version in DEFAULT_VERSIONS} - unsuited
    )
    for version in ("0.15.2", "1.0.0"):
        compared = query("diff", "repo_id change cause", cases_store, baseline="0.23.3", candidate=version)
        changed = {(repo_id, cause) for repo_id, change, cause in compared if change == "changed"}
        own = [row for row in rows if row["version"] == version and row["effect"] == "differs"]
        assert own and {(row["repo_id"], row["cause"]) for row in own} == {
            (repo_id, cause) for repo_id, cause in changed if (repo_id, version) in works
        }


@pytest.mark.slow
def test_the_stored_pins_are_those_of_check(cases_store):
    names = ["merges-as-pairs", "metaspace-first-after-strip", "ignore-merges-on-old-release", "empty-file"]
    with connect(cases_store) as connection:
        rows = fetch(connection, f"FROM files JOIN {keep_pins(connection)} ON content = sha256")
    stored = {row["repo_id"]: {key: row[key] for key in ("requirement", "transformers")} for row in rows}
    checked = json.loads(run("check", *map(case_path, names), "--fail-on", "none", "--format", "json"))
    files = (
        [file for report in checked for file in report["files"]]
        if isinstance(checked, list)
        else checked["files"]
    )
    assert [stored.get(f"cases/{name}") for name in names] == [file["pin"] for file in files]


def test_what_blocks_everything_exits_1_however_much_is_untested(world):
    answer = pin(world.store, code=1)
    assert (answer["requirement"], answer["versions"], answer["provisional"]) == (None, [], [])
    assert {row["cause"] for row in answer["untested"]} == {"gated", "missing"}
    text = run("pin", "--store", world.store, code=1)
    assert "no tested release loads them all" in text and "\x1b" not in text
    rows = list(csv.DictReader(io.StringIO(run("pin", "--store", world.store, "--format", "csv", code=1))))
    assert len(rows) == len(answer["blockers"]) + len(answer["untested"])


@pytest.mark.slow
def test_a_repo_with_two_files_counts_once(world):
    answer = pin(world.store, "tuner/two-files")
    assert answer["requirement"] == "tokenizers>=0.15.2,<0.19" and len(answer["blockers"]) == 4
    assert [each["fails"] for each in answer["tested"]] == [0, 1, 1]


@pytest.mark.parametrize(("repo_id", "cause"), [("org/locked", "gated"), ("org/unheard-of", "not-stored")])
def test_an_untested_repo_leaves_it_open(world, repo_id, cause):
    answer = pin(world.store, "org/pairs", repo_id, code=3)
    assert (answer["requirement"], answer["versions"]) == (None, [])
    assert answer["provisional"][0]["requirement"] == "tokenizers>=0.20,<=1.0.0"
    assert {row["cause"] for row in answer["untested"]} == {cause}
    text = run("pin", "--store", world.store, "org/pairs", repo_id, code=3)
    assert "\n# tokenizers>=0.20" in text and "\ntokenizers>" not in text


@pytest.mark.parametrize("selectors", [["org/no-tokenizer"], ["--author", "nobody"], ["org/locked"]])
def test_nothing_tested_is_no_pass(world, selectors):
    answer = pin(world.store, *selectors, code=3)
    assert (answer["requirement"], answer["provisional"]) == (None, [])


@pytest.mark.slow
def test_a_repo_without_a_tokenizer_is_left_out_and_said_to_be(world):
    assert (
        "lack of a tokenizer.json: 1 repo" in pin(world.store, "org/healthy", "org/no-tokenizer")["notes"][0]
    )


@pytest.mark.parametrize(
    ("origin", "advice"), [("0.21.4", "tokscan scan"), ("transformers@4.57.6", "Name one")]
)
def test_an_origin_that_the_store_lacks_is_an_error(world, origin, advice):
    assert advice in run("pin", "--store", world.store, "--from", origin, code=2)


@pytest.mark.slow
def test_a_store_of_format_1_gives_a_pin():
    store = Path(__file__).parents[1] / "store/formats/1/store"
    assert pin(store, "a/metaspace-prefix-conflict")["versions"] == ["0.15.2"]


def rewritten(cases_store, folder, **queries):
    """Return a copy of the store in which these tables hold the rows of these queries."""
    store = shutil.copytree(cases_store, folder / "store")
    with Writer(store) as writer:
        for table, query in queries.items():
            writer.manifest.tables[table] = Files(writer.write_query(table, query))
        writer.commit()
    return store


def test_suitable_versions_that_are_not_neighbours_give_several_ranges(cases_store, tmp_path):
    spoilt = "SELECT * REPLACE (if(version = '0.21.4', 'error', status) AS status) FROM stored.results"
    store = rewritten(cases_store, tmp_path, results=spoilt)
    answer = pin(store, HEALTHY)
    ranges = ["tokenizers>=0.22.2,<=1.0.0", "tokenizers>=0.15.2,<=0.20.3"]
    assert [each["requirement"] for each in answer["ranges"]] == ranges and len(answer["versions"]) == 6
    assert pin(store, HEALTHY, "--from", "0.19.1")["requirement"] == ranges[1]


def test_a_version_that_some_repo_was_not_run_on_is_not_promised(cases_store, tmp_path):
    lacking = f"""FROM stored.results WHERE version NOT IN ('0.23.3', '1.0.0')
        OR content NOT IN (SELECT sha256 FROM files WHERE repo_id = '{HEALTHY}')"""
    store = rewritten(cases_store, tmp_path, results=lacking)
    answer = pin(store, HEALTHY, REFUSED)
    assert answer["requirement"] == "tokenizers>=0.15.2,<=0.22.2"
    assert (HEALTHY, "0.23.3", "untested") in blockers(answer, "untested")
    assert pin(store, HEALTHY, "--from", "1.0.0", code=3)["provisional"] == []


@pytest.mark.slow
@pytest.mark.parametrize(("name", "published"), [("dev", False), ("1.0.0rc1", True)])
def test_a_build_or_a_pre_release_is_shown_and_never_required(cases_store, tmp_path, name, published):
    renaming = f"""SELECT * REPLACE (
        if(version = '1.0.0', '{name}', version) AS version, version <> '1.0.0' OR {published} AS published
    ) FROM stored."""
    store = rewritten(cases_store, tmp_path, results=renaming + "results", runtimes=renaming + "runtimes")
    answer = pin(store, HEALTHY, "--from", name)
    assert answer["requirement"] == "tokenizers>=0.15.2,<=0.23.3" and name not in answer["versions"]
    assert answer["tested"][-1]["version"] == name


@pytest.mark.slow
def test_random_ids_cannot_be_shown_to_be_the_same(scan, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/tokenizer.json").write_bytes(planted("healthy-byte-level-bpe", {"/model/dropout": 0.5}))
    scan(tmp_path / "mine", versions=["0.22.2", "0.23.3"])
    answer = pin(tmp_path / "store", tmp_path / "mine", "--from", "0.22.2")
    assert (answer["requirement"], answer["loads"]) == ("tokenizers==0.22.2", ["0.22.2", "0.23.3"])
    assert [row["cause"] for row in answer["untested"]] == ["random-ids"]


@pytest.mark.slow
def test_random_decoding_does_not_hide_the_ids(world):
    assert pin(world.store, "org/random", "--from", "0.15.2")["untested"] == []


def tally(version, tokenizers, **counts):
    return Tally("transformers", version, True, tokenizers, **counts)


@pytest.mark.parametrize(
    ("tallies", "same_ids", "line"),
    [
        ([], False, ">=4.45,<=5.27.1"),
        ([tally("4.40.0", "0.19.1", fails=1)], False, ">=4.45,<=5.27.1"),
        ([tally("5.30.0", "0.23.3")], False, ">=4.45,<=5.30.0"),
        ([tally("5.30.0", "0.23.3", untested=1)], False, ">=4.45,<=5.27.1"),
        ([tally("4.57.6", "0.22.2"), tally("5.27.1", "0.23.3", fails=1)], False, "==4.57.6"),
        ([tally("4.57.6", "0.22.2"), tally("5.27.1", "0.23.3", differs=1)], False, ">=4.45,<=5.27.1"),
        ([tally("4.57.6", "0.22.2"), tally("5.27.1", "0.23.3", differs=1)], True, "==4.57.6"),
        ([tally("4.57.6", "0.22.2", untested=1), tally("5.27.1", "0.23.3", fails=1)], False, None),
    ],
)
def test_stored_results_narrow_or_widen_the_transformers_line(tallies, same_ids, line):
    pinned = PinRange("tokenizers>=0.20,<1.0", ["0.20.3", "0.23.3"], ("4.45", "5.27.1"))
    assert companion_of(pinned, tallies, same_ids=same_ids).requirement == (line and f"transformers{line}")


@pytest.mark.slow
def test_a_repo_that_transformers_refuses_blocks_that_release(hub, scan, releases, tmp_path):
    hub.add_repo("org/sound", repo_case("healthy-byte-level"))
    hub.add_repo("org/list", repo_case("extra-special-tokens-list"))
    scan(all_repos=True, versions=["0.22.2", "0.23.3"], transformers=["4.57.6", "5.27.1"])
    answer = pin(tmp_path / "store")
    assert answer["transformers"] == "transformers==5.27.1"
    assert blockers(answer, "in_transformers") == [("org/list", "4.57.6", "fails")]
    assert "ran on 0.22.2" in run("pin", "--store", tmp_path / "store", "--from", "4.57.6", code=2)


def test_your_own_text_blocks_a_version_that_the_probe_texts_let_pass(scan, tmp_path):
    folder, texts = tmp_path / "mine", tmp_path / "mine.txt"
    folder.mkdir()
    shutil.copy(case_path("unicode-table-bert-punctuation"), folder / "tokenizer.json")
    texts.write_text("the cat\na\u2e5db\n")
    scan(folder, versions=["0.23.3", "1.0.0"], texts=texts)
    store, origin = tmp_path / "store", ("--from", "0.23.3")

    without = pin(store, *origin)
    assert without["versions"] == ["0.23.3", "1.0.0"] and "--texts" in without["notes"][0]
    answer = pin(store, *origin, "--texts", texts)
    assert (answer["requirement"], answer["loads"]) == ("tokenizers==0.23.3", ["0.23.3", "1.0.0"])
    assert [(row["version"], row["cause"]) for row in answer["blockers"]] == [("1.0.0", "texts-differ")]
    run("pin", "--store", store, "--texts", texts, code=2)
    texts.write_text("another")
    assert "same --texts" in run("pin", "--store", store, *origin, "--texts", texts, code=2)
