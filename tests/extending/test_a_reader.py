"""One module and one registration make a reader."""

import json

import pytest

from samples import case

PLAIN = json.loads(case("healthy-wordlevel")) | {"normalizer": None}
NORMALIZING = PLAIN | {"normalizer": {"type": "NFC"}}
BOTH = ("--versions", "0.23.3,1.0.0", "--readers", "toy@0.23.3,toy")
CAUSE = "unexplained-failure.normalizer.normalizers-are-gone"


@pytest.fixture
def tokscan_with_toy(fork, hub):
    fork.add("toy.py", "_readers")
    registered = "READERS: tuple[Reader, ...] = (TOKENIZERS, TRANSFORMERS"
    fork.edit(
        "_readers/__init__.py", registered, f"from tokscan._readers.toy import Toy\n{registered}, Toy()"
    )
    hub.add_repo("a/plain", {"tokenizer.json": json.dumps(PLAIN).encode()})
    hub.add_repo("a/normalizing", {"tokenizer.json": json.dumps(NORMALIZING).encode()})
    return fork


def test_it_appears_in_check_with_its_failure_located(tokscan_with_toy):
    (file,) = tokscan_with_toy("check", "a/normalizing", *BOTH, "--format", "json", code=1).json["files"]
    assert [(each["library"], each["version"], each["status"]) for each in file["results"]] == [
        ("tokenizers", "0.23.3", "ok"),
        ("tokenizers", "1.0.0", "ok"),
        ("toy", "0.23.3", "ok"),
        ("toy", "1.0.0", "error"),
    ]
    assert [
        (each["library"], each["versions"], each["cause"], each["pointer"]) for each in file["findings"]
    ] == [
        ("toy", ["1.0.0"], CAUSE, "/normalizer"),
        ("toy", ["0.23.3"], "output-differs.ids", ""),
    ]
    assert {(row["library"], row["other_library"]) for row in file["divergences"]} == {("toy", "tokenizers")}
    assert (file["verdict"], file["pin"]["requirement"]) == ("healthy", "tokenizers")
    assert "toy 1.0.0" in tokscan_with_toy("check", "a/normalizing", *BOTH, code=1).stdout


@pytest.mark.slow
def test_it_appears_in_a_scan_in_diff_and_in_the_report(tokscan_with_toy, tmp_path):
    def rows(*arguments, keys, code=0):
        found = tokscan_with_toy(*arguments, "--format", "json", code=code).json
        return [tuple(row[key] for key in keys.split()) for row in found]

    summary = tokscan_with_toy("scan", "--all", *BOTH, "--format", "json").json
    assert [tuple(each.values()) for each in summary["versions"]] == [
        ("tokenizers", "0.23.3", 2, 0, 0),
        ("tokenizers", "1.0.0", 2, 0, 0),
        ("toy", "0.23.3", 2, 0, 0),
        ("toy", "1.0.0", 1, 1, 0),
    ]
    assert (summary["verdicts"], summary["run"]["readers"]) == ({"healthy": 2}, ["toy@0.23.3", "toy@1.0.0"])
    assert tokscan_with_toy("scan", "--all", *BOTH, "--format", "json").json["run"]["probes"] == 0

    changed = [("a/normalizing", "regressed", CAUSE)]
    assert rows("diff", "toy@0.23.3", "toy@latest", keys="repo_id change cause", code=1) == changed
    assert rows("diff", "0.23.3", "1.0.0", keys="repo_id") == []
    assert rows("query", "affected", "version=toy@1.0", keys="repo_id library") == [("a/normalizing", "toy")]
    assert rows("query", "affected", "version=1.0", keys="repo_id") == []
    assert rows("changes", keys="repo_id") == []

    tokscan_with_toy("report")
    text = (tmp_path / "tokscan-report/report.md").read_text()
    assert "| toy 1.0.0 | 50.0% |" in text and "| tokenizers 1.0.0 | 100% |" in text
    page = (tmp_path / "tokscan-report/index.html").read_text()
    assert "Fails on toy 1.0.0" in page and "--readers toy@0.23.3,toy@1.0.0" in page
