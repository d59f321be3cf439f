"""One module makes a rule."""

import json

import pytest

from samples import case

BASE = case("healthy-wordlevel")
ONE_VERSION = ("--versions", "0.23.3", "--format", "json")


def with_two_ids_swapped():
    root = json.loads(BASE)
    ids = root["model"]["vocab"]
    *_, one, other = ids
    ids[one], ids[other] = ids[other], ids[one]
    return json.dumps(root, indent=1).encode(), one, other


@pytest.mark.slow
def test_a_rule_sees_the_files_of_a_repo_and_of_its_base(fork, hub):
    def findings(repo_id, code):
        (file,) = fork("check", repo_id, *ONE_VERSION, code=code).json["files"]
        found = [each for each in file["findings"] if each["rule"] == "toy-id-moved" and each["line"]]
        return [(each["rule"], each["repo_id"], each["pointer"]) for each in found]

    fork.add("moved_ids.py", "_rules/pair")
    swapped, *tokens = with_two_ids_swapped()
    hub.add_repo("a/base", {"tokenizer.json": BASE})
    hub.add_repo("b/faithful", {"tokenizer.json": BASE}, base_model="a/base")
    hub.add_repo("b/swapped", {"tokenizer.json": swapped}, base_model="a/base")
    hub.add_repo("b/orphan", {"tokenizer.json": swapped}, base_model="a/gone")
    assert findings("b/swapped", 1) == [
        ("toy-id-moved", "b/swapped", f"/model/vocab/{each}") for each in tokens
    ]
    assert findings("b/faithful", 0) == findings("b/orphan", 0) == []
    assert "another id than in the base model" in fork("explain", "toy-id-moved").stdout


@pytest.mark.slow
def test_a_rule_that_crashes_is_no_fault_of_the_network_and_no_pass(fork, hub, sql, tmp_path):
    def files():
        return sql("SELECT repo_id, status, verdict FROM files ORDER BY 1", tmp_path / "tokscan-store")

    fork.add("crashing.py", "_rules/file")
    hub.add_repo("a/broken", {"tokenizer.json": b""})
    hub.add_repo("a/hit", {"tokenizer.json": case("healthy-wordpiece")})
    hub.add_repo("a/spared", {"tokenizer.json": BASE})
    assert "tokscan itself failed" in fork("check", "a/hit", *ONE_VERSION, code=3).stderr
    assert "toy-crash crashed" in fork("fix", "a/hit", *ONE_VERSION, code=3).stdout
    assert "of a/hit: The rule toy-crash crashed" in fork("scan", "--all", *ONE_VERSION).stderr
    assert files() == [
        ("a/broken", "scanned", "broken"),
        ("a/hit", "scanned", "untested"),
        ("a/spared", "scanned", "healthy"),
    ]

    fork.edit("_rules/file/crashing.py", 'raise KeyError("planted")', "pass")
    run = fork("scan", "--all", "--refresh", *ONE_VERSION).json["run"]
    assert (run["files_examined"], run["probes"]) == (2, 0)
    assert ("a/hit", "scanned", "healthy") in files()
