"""The report's files, and how they replace earlier ones."""

import csv
import re
import shutil

import duckdb
import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from report.ecosystem import SECRETS, scan_more
from samples import case
from tokscan import InputError
from tokscan._quantities import percent
from tokscan._render.escaping import csv_text
from tokscan._render.templates import compact, hub_url
from tokscan._report import explorer, write_report
from tokscan._report.causes import _ranges
from tokscan._report.data import statement
from tokscan._store import Writer


@pytest.fixture(scope="module")
def report(world, tmp_path_factory):
    return write_report(world.store, tmp_path_factory.mktemp("report")).parent


def everything_in(folder):
    def text(path):
        return str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text("utf-8")

    return "\n".join(text(path) for path in folder.rglob("*") if path.is_file())


def test_the_markdown_gives_the_totals_and_each_cause(report):
    text = (report / "report.md").read_text()
    assert "16 repos scanned" in text and "**2 untested**: 1 gated, 1 not found" in text
    assert "| tokenizers 0.15.2 | 40.0% | 17.8% | 6 | 1 | 2 |" in text
    assert "Fails on 0.23.3, 1.0.0. 2 distinct files, 3 repos, 540 downloads." in text
    assert "`tokscan check tuner/popular --versions 0.15.2,0.23.3`" in text


def test_every_link_within_the_report_leads_somewhere(report):
    html = (report / "index.html").read_text()
    links = set(re.findall(r'(?:href|src)="(?!http|data:)([^"?]+)', html))
    assert {"data/models.parquet", "#cause-metaspace-prefix-conflict", "explorer/catalogue.js"} <= links
    places = {to for to in links if not re.match("#(repo|files|compare)", to)}
    assert all(f'id="{to[1:]}"' in html if to[0] == "#" else (report / to).is_file() for to in places)
    scripts = {path.relative_to(report).as_posix() for path in report.glob("explorer/s*/*")}
    assert scripts <= links


def test_no_byte_of_a_public_report_is_private_even_over_an_earlier_one(ecosystem, rows, read, tmp_path):
    site = shutil.copytree(ecosystem.report, tmp_path / "site")
    shutil.copytree(site / "explorer", site / ".tokscan-draft-killed")
    in_pieces = everything_in(site / "explorer")
    assert [secret for secret in SECRETS if secret not in in_pieces] == []
    write_report(ecosystem.store, site, public=True)
    after = everything_in(site)
    assert [secret for secret in (*SECRETS, str(ecosystem.store.parent)) if secret in after] == []
    tested = pq.read_table(site / "data/trend.parquet")["repos_tested"].to_pylist()
    assert {(count,) for count in tested} == set(rows("SELECT repos_tested FROM trend WHERE public"))

    reading = read(site, "#repos")
    assert [(reading.total,)] == rows("SELECT count(*) FROM repos WHERE NOT private AND source <> 'local'")
    for name in ("terms/broken", "terms/differs", "open/heir"):
        assert "withholds the text of a gated file" in reading.open(f"#repo/{name}").text
    assert "covers only public repos" in reading.open("#repo/me/privatename").text


def test_a_report_that_fails_midway_leaves_the_earlier_one(world, report, tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError("No space left on device")

    site = shutil.copytree(report, tmp_path / "site")
    monkeypatch.setattr(explorer, "_write_names", fail)
    with pytest.raises(OSError, match="No space"):
        write_report(world.store, site)
    assert sorted(everything_in(site)) == sorted(everything_in(report))


@pytest.mark.slow
def test_it_says_when_verdicts_ignore_a_newer_release(shared_ray, tmp_path):
    repos = {"org/model": {"tokenizer.json": case("healthy-wordlevel")}}
    for versions in (["0.23.3"], ["1.0.0"]):
        scan_more(tmp_path / "store", repos, versions=versions)
    page = write_report(tmp_path / "store", tmp_path / "out")
    for text in (page.read_text(), page.with_name("report.md").read_text()):
        assert "Verdicts ignore the newer tokenizers 1.0.0" in text


def test_text_stays_text_in_csv_and_markdown(world, report):
    with (report / "data/components.csv").open(encoding="utf-8", newline="") as file:
        assert "'" + world.hostile in [row["type"] for row in csv.DictReader(file)]
    assert world.hostile in pq.read_table(report / "data/components.parquet")["type"].to_pylist()
    html = MarkdownIt("commonmark").enable("table").render((report / "report.md").read_text())
    assert "&lt;script&gt;" in html
    assert not any(markup in html for markup in ("<img", "<script", 'href="https://evil', "@all", "\x1b"))


def test_sql_guards_a_csv_cell_just_as_python_does():
    connection = duckdb.connect().execute(statement("prepare").partition("CREATE TABLE")[0])
    starts = [chr(code) for code in range(1, 0x3001) if code < 128 or chr(code).isspace()]
    cells = [start + rest for start in starts for rest in ("", "=1", " -1", "a")]
    guarded = connection.execute("SELECT report.csv_text(unnest(?))", [cells]).fetchall()
    assert [cell for (cell,) in guarded] == list(map(csv_text, cells))


@pytest.mark.slow
def test_an_empty_store_gives_a_clear_page(read, tmp_path):
    with Writer(tmp_path / "store"):
        page = write_report(tmp_path / "store", tmp_path / "out")
    for text in (page.read_text(), page.with_name("report.md").read_text()):
        assert "The store holds no repos." in text and "Top causes" not in text
    reading = read(page.parent, "#repos")
    assert reading.total == 0 and "not in the report" in reading.open("#repo/a/b").text


@pytest.mark.slow
def test_the_command_takes_selectors(world, tokscan, tmp_path):
    done = tokscan("report", "org/pairs", "--author", "tuner", "--store", world.store)
    assert done.stdout.strip() == "tokscan-report/index.html"
    models = pq.read_table(tmp_path / "tokscan-report/data/models.parquet")
    assert set(models["repo_id"].to_pylist()) == {"org/pairs", "tuner/popular", "tuner/two-files"}
    assert len(pq.read_table(tmp_path / "tokscan-report/data/trend.parquet")) == 0


def test_files_that_are_not_a_report_are_never_replaced(world, tmp_path):
    (tmp_path / "index.html").write_text("My home page")
    for out in (tmp_path, tmp_path / "index.html"):
        with pytest.raises(InputError, match="Name a"):
            write_report(world.store, out)
    assert (tmp_path / "index.html").read_text() == "My home page"


@pytest.mark.parametrize("over_a_report", [False, True])
def test_a_file_of_the_user_among_the_scripts_is_never_removed(world, report, tmp_path, over_a_report):
    site = shutil.copytree(report, tmp_path / "site") if over_a_report else tmp_path / "site"
    (site / "explorer").mkdir(parents=True, exist_ok=True)
    (site / "explorer/mine.js").write_text("mine")
    with pytest.raises(InputError, match=r"mine\.js is not from a tokscan report"):
        write_report(world.store, site)
    assert (site / "explorer/mine.js").read_text() == "mine"


def test_figures_never_round_a_failure_away():
    assert [percent(*pair) for pair in ((99_999, 100_000), (1, 100_000), (5, 5), (0, 5), (0, 0))] == [
        *(">99.9%", "<0.1%", "100%", "0%", "–")
    ]
    assert list(map(compact, (9999, 12_340, 999_950, 147_200_000))) == ["9,999", "12.3k", "1M", "147M"]


def test_links_follow_the_endpoint_without_its_credentials(monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "https://user:secret@hub.example/")
    assert hub_url("org/name@refs/pr/1") == "https://hub.example/org/name/tree/refs%2Fpr%2F1"
    assert hub_url("local:/models/a") is None


def test_a_range_of_versions_holds_no_build():
    order = [{"version": name, "published": name != "dev"} for name in ("0.19.1", "0.20.3", "1.0.0", "dev")]
    assert _ranges([each["version"] for each in order], order) == "0.19.1 to 1.0.0, dev"
