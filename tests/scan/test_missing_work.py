"""A scan does what the store lacks, and no more."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from samples import case
from testhub import Fault
from tokscan._readers.provision import provide
from tokscan._readers.tokenizers import TOKENIZERS
from tokscan._scan.estimate import estimate
from tokscan._scan.options import ScanOptions
from tokscan._store import Writer
from tokscan._store.examinations import add_examinations, load_examinations
from wheels import append, refuse, repack

OLD, NEW = "0.15.2", "0.23.3"
SOUND, REGRESSED = case("healthy-wordpiece"), case("metaspace-prefix-conflict")


def test_a_rescan_costs_only_the_listing(hub, scan):
    hub.add_repo("a/m", {"tokenizer.json": SOUND}, downloads=1)
    hub.add_repo("a/gated", {"tokenizer.json": REGRESSED}, gated="auto")
    scan(all_repos=True)
    hub.requests.clear()
    run = scan(all_repos=True).run
    assert {request.path for request in hub.requests} == {"/api/models"}
    assert (run.files_downloaded, run.probes) == (0, 0)


@pytest.mark.slow
def test_a_new_commit_with_known_content_costs_one_request(hub, scan, sql):
    repo = hub.add_repo("a/m", {"tokenizer.json": SOUND})
    scan("a/m")
    repo.commit({"README.md": b"hello"})
    repo.downloads = 7
    hub.requests.clear()
    assert scan("a/m").run.probes == 0
    assert [request.method for request in hub.requests if request.bucket != "api"] == ["HEAD"]
    assert sql("SELECT revision, downloads, verdict FROM files") == [(repo.sha, 7, "healthy")]


@pytest.mark.slow
def test_one_more_version_probes_only_that_one(hub, scan, views, tmp_path):
    for name in ("bytelevel-no-decoder", "metaspace-prefix-conflict", "normalizer-foo"):
        hub.add_repo(f"a/{name}", {"tokenizer.json": case(name)})
    scan(all_repos=True, versions=[OLD, NEW])
    assert scan(all_repos=True, versions=["1.0.0"]).run.probes == 3
    assert scan(all_repos=True, versions=[OLD, NEW, "1.0.0"], set_reference=True).run.probes == 0
    scan(all_repos=True, versions=[OLD, NEW, "1.0.0"], store=tmp_path / "at-once")
    assert views(tmp_path / "store") == views(tmp_path / "at-once")
    assert views(tmp_path / "store")["divergences"]


@pytest.mark.slow
def test_verdicts_follow_the_reference_versions_alone(hub, scan, sql):
    hub.add_repo("a/m", {"tokenizer.json": REGRESSED})
    hub.add_repo("a/left-behind", {"tokenizer.json": SOUND})
    scan(all_repos=True, versions=[OLD])
    scan("a/m", versions=[NEW])
    assert sql("SELECT verdict, works_on, fails_on FROM files WHERE repo_id = 'a/m'") == [
        ("healthy", [OLD], [NEW])
    ]
    scan("a/m", versions=[OLD, NEW], set_reference=True)
    assert sql("SELECT verdict FROM files ORDER BY repo_id") == [("untested",), ("regressed",)]


@pytest.mark.slow
def test_a_limit_that_says_nothing_is_untested_until_it_is_raised(hub, scan, sql):
    hub.add_repo("a/m", {"tokenizer.json": SOUND})
    assert scan("a/m", timeout=1e-6).verdicts == {"untested": 1}
    assert scan("a/m", timeout=1e-6).run.probes == 0
    assert scan("a/m").verdicts == {"healthy": 1}
    assert sql("SELECT status FROM results") == [("ok",)]


@pytest.mark.slow
def test_old_rules_and_probes_stay_current_until_refresh(hub, scan, sql, tmp_path):
    hub.add_repo("a/m", {"tokenizer.json": SOUND})
    scan("a/m")
    with Writer(tmp_path / "store") as writer:
        ((row, old),) = load_examinations(writer.sql, sql("SELECT kind, content FROM contents")).values()
        old = replace(old, results=tuple(replace(each, probe_set="old") for each in old.results))
        add_examinations(writer, [(replace(row, rule_set="old"), old)])
        writer.commit()
    assert scan("a/m").run.files_downloaded == 0
    assert scan("a/m", refresh=True).run.probes == 1
    assert scan("a/m", refresh=True).run.files_downloaded == 0


@pytest.mark.slow
def test_results_follow_a_builds_content_not_its_label(hub, scan, sql, tmp_path):
    hub.add_repo("a/m", {"tokenizer.json": SOUND})
    hub.add_repo("a/other", {"tokenizer.json": case("healthy-unigram-metaspace")})
    good, bad = (
        repack(provide(TOKENIZERS, NEW), tmp_path / name, {"tokenizers/__init__.py": append(refuse(word))})
        for name, word in (("good", "NoSuchWord"), ("bad", "model"))
        if not (tmp_path / name).mkdir()
    )
    scan(all_repos=True, versions=[NEW, f"dev={bad}"])
    assert sql("SELECT DISTINCT verdict, fails_on FROM files") == [("healthy", ["dev"])]
    assert scan("a/m", versions=[f"dev={good}"]).run.probes == 1
    assert sql("SELECT repo_id, status FROM results WHERE version = 'dev'") == [("a/m", "ok")]
    assert sql("SELECT count(*) FROM findings WHERE list_contains(versions, 'dev')") == [(0,)]
    assert sql("SELECT DISTINCT fails_on FROM files") == [([],)]
    assert scan("a/m", versions=[f"earlier={bad}"]).run.probes == 0
    assert sql("SELECT repo_id, status FROM results WHERE version = 'earlier'") == [("a/m", "error")]


@pytest.mark.slow
def test_own_text_is_run_once_and_never_stored(hub, scan, sql, tmp_path):
    hub.add_repo("a/m", {"tokenizer.json": SOUND})
    (tmp_path / "texts.txt").write_text("confidential words\nthe cat\n")
    scan("a/m", texts=tmp_path / "texts.txt")
    assert sql("SELECT len(digests) FROM content_corpus_results") == [(2,)]
    (tmp_path / "texts.txt").write_bytes(b"\xef\xbb\xbfconfidential words\r\nthe cat\r\n")
    assert scan("a/m", texts=tmp_path / "texts.txt").run.files_downloaded == 0
    for (table,) in sql("SELECT view_name FROM duckdb_views() WHERE schema_name = 'stored'"):
        assert "confidential" not in repr(sql(f"FROM stored.{table}"))


@pytest.fixture
def crawled(hub, scan, seeded):
    """Twenty repos, changed a day apart, and crawled once."""
    hub.page_size = 4
    for number in range(20):
        hub.add_repo(
            f"a/m{number}", {"tokenizer.json": SOUND}, at=datetime.now(UTC) - timedelta(days=30 - number)
        )
    scan(all_repos=True, incremental=True)
    hub.requests.clear()


@pytest.mark.slow
def test_a_nightly_run_lists_only_down_to_the_watermark(hub, scan, sql, crawled):
    hub.repos["a/m0"].commit({"tokenizer.json": REGRESSED})
    hub.delete_repo("a/m1")
    assert scan(all_repos=True, incremental=True).run.repos_listed == 4
    assert sql("SELECT repo_id FROM files WHERE verdict <> 'healthy'") == [("a/m0",)]
    assert sql("SELECT verdict FROM file_history WHERE repo_id = 'a/m0' ORDER BY run_id") == [
        ("healthy",),
        ("broken",),
    ]
    assert sql("SELECT count(*) FROM repos WHERE status = 'missing'") == [(0,)]
    scan(all_repos=True, incremental=True, full_every=0)
    assert sql("SELECT repo_id FROM repos WHERE status = 'missing'") == [("a/m1",)]
    assert sql("SELECT repos_tested, repos_working FROM trend ORDER BY run_id") == [
        (20, 20),
        (20, 19),
        (19, 18),
    ]


@pytest.mark.slow
def test_only_a_complete_listing_marks_repos_as_gone(hub, scan, sql, crawled):
    hub.delete_repo("a/m1")
    hub.rename_repo("a/m2", "b/m2")
    hub.repos["a/m3"].gated = "auto"
    hub.inject(Fault.SERVER_ERROR, times=None, match="GET /api/models", after=4)
    assert not scan(all_repos=True, retries=0).complete
    assert sql("SELECT count(*) FROM repos WHERE status = 'missing'") == [(0,)]
    hub.clear_faults()
    assert scan(all_repos=True).run.repos_listed == 19 - 8
    assert sql("SELECT repo_id, status FROM repos WHERE status <> 'ok' ORDER BY 1") == [
        ("a/m1", "missing"),
        ("a/m2", "missing"),
        ("a/m3", "gated"),
    ]
    assert sql("SELECT count(*) FROM files WHERE status = 'scanned'") == [(18,)]


def test_a_dry_run_counts_the_work_and_changes_nothing(hub, crawled, tmp_path):
    hub.set_quota(api=1000, resolvers=2, window=300)
    hub.add_repo("a/new", {"tokenizer.json": REGRESSED, "x/tokenizer.json": SOUND})
    before = {path: path.stat().st_mtime_ns for path in (tmp_path / "store").rglob("*")}
    found = estimate(ScanOptions(all_repos=True, versions=[OLD], store=tmp_path / "store"))
    assert (found.repos, found.metadata_requests) == (21, 2)
    assert (found.downloads_at_least, found.downloads_at_most) == (1, 3)
    assert (found.seconds_at_least, found.seconds_at_most) == (300, 900)
    assert not hub.downloads()
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "store").rglob("*")} == before
