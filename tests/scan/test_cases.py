"""A scan of the case files gives what the real releases were measured to do."""

import pytest

from samples import EXPECTED
from tokscan._settings import DEFAULT_VERSIONS
from tokscan._store import connect, fetch


@pytest.fixture(scope="module")
def results(cases_store):
    with connect(cases_store) as connection:
        return {(row["repo_id"], row["version"]): row for row in fetch(connection, "FROM results")}


@pytest.mark.parametrize("name", EXPECTED)
def test_outcomes_equal_the_measured_ones(results, name):
    expected = {release: each for each in EXPECTED[name]["outcomes"] for release in each["releases"]}
    for version in DEFAULT_VERSIONS:
        result, outcome = results[f"cases/{name}", version], expected[version]
        if outcome["status"] == "crash":
            assert result["status"] != "ok"
        elif outcome["status"] == "ok":
            assert result["stage"] not in ("load", "compile")
        else:
            assert (result["status"], result["stage"]) == (outcome["status"], outcome["stage"])


def test_a_file_that_no_version_loads_still_has_components(cases_store, sql):
    rows = sql("SELECT slot, type FROM components WHERE repo_id = 'cases/normalizer-foo'", cases_store)
    assert set(rows) == {("model", "BPE"), ("normalizer", "Foo")}


def test_every_failure_has_a_finding(cases_store, sql):
    unexplained = """
        SELECT repo_id, version FROM results WHERE status <> 'ok' AND NOT EXISTS (
            FROM findings WHERE findings.repo_id = results.repo_id
                AND list_contains(versions, results.version)
        )"""
    assert sql(unexplained, cases_store) == []
    assert sql("SELECT count(*) > 100 FROM results WHERE status <> 'ok'", cases_store) == [(True,)]
