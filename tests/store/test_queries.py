import importlib.util
import re
from pathlib import Path

import duckdb
import pytest

from tokscan import InputError
from tokscan._hub import repo_ids
from tokscan._store import Writer, connect
from tokscan._store.queries import run_query, stock_queries

CONFLICT = "metaspace-prefix-conflict"
ROOT = Path(__file__).parents[2]


def test_affected_is_ranked_by_downloads_and_defaults_to_the_newest_release(query, world):
    assert query("affected", "repo_id path version")[:5] == [
        ("me/privatename", "tokenizer.json", "1.0.0"),
        ("tuner/popular", "tokenizer.json", "1.0.0"),
        ("tuner/two-files", "second/tokenizer.json", "1.0.0"),
        ("tuner/two-files", "tokenizer.json", "1.0.0"),
        ("base/model", "tokenizer.json", "1.0.0"),
    ]
    old = dict(query("affected", "repo_id outcome", version="0.15.2"))
    assert (old["org/pairs"], old["org/ignored"]) == ("fails", "ignores")
    assert not {"base/model", "org/locked", "org/healthy"} & old.keys()


def test_causes_count_a_repo_with_two_files_once(query):
    causes = {row[0]: row[1:] for row in query("causes", "cause files repos downloads fails_on top_repo")}
    assert causes[CONFLICT] == (2, 3, 540, ["0.23.3", "1.0.0"], "tuner/popular")
    assert ("metaspace-first-differs", []) in query("causes", "cause fails_on", version="1.0.0")
    assert (CONFLICT,) not in query("causes", "cause", version="0.15.2")
    assert query("cause-models", "downloads effect", cause=CONFLICT) == [
        (downloads, "fails") for downloads in (500, 30, 30, 10)
    ]


def test_every_failure_of_the_cases_is_under_its_cause(query, sql, cases_store):
    failures = sql(
        "SELECT repo_id, version, cause FROM results WHERE status <> 'ok' AND conclusive", cases_store
    )
    rows = query("cause-models", "repo_id versions cause effect", cases_store)
    listed = [
        (repo, v, cause) for repo, versions, cause, effect in rows for v in versions if effect == "fails"
    ]
    assert len(failures) > 100 and sorted(listed) == sorted(failures)
    unwell = sql("SELECT repo_id FROM files WHERE verdict NOT IN ('healthy', 'needs_newer')", cases_store)
    assert {repo for (repo,) in unwell} <= {row[0] for row in rows}


def test_compatibility_keeps_the_untested_apart(query):
    columns = "version repos_working repos_ignoring repos_failing repos_untested downloads_working"
    assert query("compatibility", columns + " downloads_untested") == [
        ("0.15.2", 6, 1, 6, 2, 1595, 40),
        ("0.23.3", 6, 0, 7, 2, 1385, 40),
        ("1.0.0", 6, 0, 7, 2, 1385, 40),
    ]
    assert query("compatibility", "share_of_repos")[-1] == (0.4,)


def test_verdicts_coverage_and_untested_agree(query):
    verdicts = {row[0]: row[1:] for row in query("verdicts", "verdict files repos downloads")}
    assert (verdicts["regressed"], verdicts["untested"]) == ((2, 3, 540), (0, 2, 40))
    assert sum(repos for _, repos, _ in verdicts.values()) == 15
    assert query("untested", "repo_id path reason") == [
        ("org/locked", "tokenizer.json", "gated"),
        ("org/absent", None, "missing"),
    ]
    coverage = set(query("coverage", "level status count downloads"))
    assert {("repos", "no_tokenizer", 1, 9000), ("files", "gated", 1, 40)} <= coverage
    assert ("files", "scanned", 14, 8930) in coverage
    assert query("models", "downloads", verdict="regressed") == [(500,), (30,), (30,), (10,)]


def test_oldest_version_names_the_release_that_a_feature_needs(query):
    rows = {row[0]: row[1:] for row in query("oldest-version", "repo_id oldest newest needs")}
    assert rows["org/pairs"] == ("0.23.3", "1.0.0", "0.20.0")
    assert rows["org/ignored"] == ("0.23.3", "1.0.0", "0.19.1")
    assert rows["base/model"][:2] == ("0.15.2", "0.15.2")
    assert rows["org/healthy"] == ("0.15.2", "1.0.0", None)
    assert rows["org/hostile"][0] is None and "org/locked" not in rows


def test_a_deprecation_says_how_much_is_unknown(query):
    assert query("component-users", "repo_id pointers", option="ignore_merges") == [
        ("org/ignored", ["/model"])
    ]
    wanted = {"type": "metaspace", "slot": "pre_tokenizer", "option": "add_prefix_space", "value": "false"}
    assert query("deprecation", "usage repos downloads", **wanted) == [
        ("uses", 3, 540),
        ("unknown", 2, 40),
        ("does not use", 10, 8390),
    ]


def test_component_totals_equal_the_slow_way(query, sql, world):
    slow = """
        SELECT slot, type, count(DISTINCT sha256), count(DISTINCT repo_id),
            list_sum([each[2] FOR each IN list(DISTINCT (repo_id, downloads))])
        FROM components GROUP BY slot, type"""
    assert set(query("components", "slot type files repos downloads")) == set(sql(slow, world.store))
    assert (CONFLICT, 2, 3, 540) in query("findings", "rule files repos downloads", severity="error")


def test_the_covering_set_has_every_pipeline_and_from_file_reads_it(
    query, sql, cases_store, tokscan, tmp_path
):
    steps = "SELECT repo_id, list((pointer, type) ORDER BY pointer)::VARCHAR FROM components GROUP BY repo_id"
    pipelines = dict(sql(steps, cases_store))
    (tmp_path / "set.txt").write_text(tokscan("query", "covering-set", "--store", cases_store).stdout)
    chosen = repo_ids([], tmp_path / "set.txt")
    assert sorted(pipelines[repo] for repo in chosen) == sorted(set(pipelines.values()))
    assert len(chosen) == len(query("pipelines", "pipeline", cases_store)) < len(pipelines)
    assert sum(repos for (repos,) in query("pipelines", "repos", cases_store)) == len(pipelines)


def test_a_fault_is_traced_to_the_base_model_and_not_to_its_most_popular_copy(query):
    assert query("origins", "likely_origin named_by repos downloads", cause=CONFLICT) == [
        ("base/model", 2, 3, 540)
    ]
    [(family,)] = query("origins", "vocabulary", cause=CONFLICT)
    assert (family, "tuner/popular", 3) in query("families", "vocabulary top_repo repos_at_fault")
    assert ("tuner", 2, 530, [CONFLICT]) in query("owners", "owner repos downloads causes", version="0.23.3")


def test_divergences_keep_rare_text_apart_and_show_the_closest_pair(query):
    everyday = set(query("divergences", "repo_id other_version version"))
    assert {("org/differs", "0.23.3", "1.0.0"), ("org/ignored", "0.15.2", "0.23.3")} <= everyday
    assert not {"org/rare", "org/random"} & {row[0] for row in everyday}
    assert ("org/rare",) in query("divergences", "repo_id", rare=True)


def test_the_trend_has_a_row_for_each_run_and_version(query):
    assert query("trend", "run_id repos_tested share_of_repos")[2::3] == [(1, 12, 0.5), (2, 13, 0.461538)]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("afected", {}, "Did you mean affected"),
        ("../pyproject", {}, "No query is named"),
        ("affected", {"verison": "1.0.0"}, "no parameter verison. It takes version"),
        ("affected", {"version": "1.0.0' OR '1"}, "no results for .* it has 0.15.2, 0.23.3, 1.0.0"),
        ("models", {"verdict": "bad"}, "Give one of untested"),
        ("changes", {"since": "7d"}, "run's id"),
        ("diff", {"baseline": "1.0.0"}, "add candidate=VALUE"),
    ],
)
def test_a_mistake_is_an_error_and_never_an_empty_answer(query, name, arguments, message):
    with pytest.raises(InputError, match=message):
        query(name, "", **arguments)


def test_a_name_that_nothing_has_gets_a_notice(query, caplog):
    caplog.set_level("INFO", "tokscan")
    assert query("cause-models", "repo_id", cause=CONFLICT[:-1]) == []
    assert caplog.messages == [
        f"Nothing in the store matches cause={CONFLICT[:-1]}. Did you mean {CONFLICT}?"
    ]


def test_every_query_declares_its_parameters_and_runs_on_an_empty_store(tmp_path):
    with Writer(tmp_path):
        connection = connect(tmp_path)
    for name, each in stock_queries().items():
        assert {parameter.name for parameter in each.parameters} == set(re.findall(r"\$(\w+)", each.sql))
        if name != "diff":
            assert len(run_query(connection, name).read_all()) == (3 if name == "deprecation" else 0)


def test_duckdb_alone_runs_a_query_file(world, monkeypatch):
    monkeypatch.chdir(world.store)
    shell = duckdb.connect().execute(Path("views.sql").read_text()).execute("SET VARIABLE version = '0.15.2'")
    assert ("org/pairs",) in [row[:1] for row in shell.execute(stock_queries()["affected"].sql).fetchall()]


def test_the_command_lists_narrows_and_says_when_it_cuts(tokscan, world):
    assert {row["name"] for row in tokscan("query", "--format", "json").json} == set(stock_queries())
    options = ("--store", world.store, "--author", "tuner", "--limit", "2", "--format", "json")
    done = tokscan("query", "affected", "version=latest", *options)
    assert [row["downloads"] for row in done.json] == [500, 30] and "--limit 0" in done.stderr


def test_the_benchmark_makes_the_store_that_it_describes(tmp_path, sql):
    spec = importlib.util.spec_from_file_location("large_store", ROOT / "benchmarks" / "large_store.py")
    spec.loader.exec_module(benchmark := importlib.util.module_from_spec(spec))
    benchmark.generate(tmp_path / "store", {"repos": 330, "files": 120, "distinct": 15})
    counts = "SELECT (SELECT count(*) FROM repos), count(*), count(DISTINCT sha256) FROM files"
    assert sql(counts + " WHERE status = 'scanned'") == [(330, 120, 15)]
