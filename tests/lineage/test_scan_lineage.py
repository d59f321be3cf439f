"""The `lineage` view, the queries on it and the report's section."""

import csv
import shutil
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from pairs import APPENDED, BASE, ROOT, TRUNCATION, derived
from planted import ABSENT, PIECES
from samples import case
from testhub import Fault, Hub
from tokscan._cli import cli
from tokscan._fix.options import FixOptions
from tokscan._fix.run import fix
from tokscan._jobs import load_job
from tokscan._model.pairing import is_compared_config, pair_of
from tokscan._model.unit import UnitKind, units_of
from tokscan._report import write_report
from tokscan._scan.options import ScanOptions
from tokscan._scan.run import scan as run_scan
from tokscan._scan.session import Session
from tokscan._store import Selection, connect
from tokscan._store.narrowing import narrow
from tokscan._store.queries import run_query

FILE = "tokenizer.json"
ONE = ["0.23.3"]
NO_BOS = derived(BASE, {"/post_processor": None})
LOST_BOS = "base-post-processor-changed"
NO_TEMPLATE = derived(BASE, config={"/chat_template": ABSENT})
RENUMBERED = derived(BASE, {"/added_tokens/3/id": 300})
SECRET = derived(BASE, {"/added_tokens/1/content": "<|secretword|>"})
IN_A_SUBFOLDER = {f"sub/{name}": data for name, data in BASE.items()}
BASES = {
    "a/base": (BASE, {}),
    "a/weights": ({"README.md": b""}, {}),
    "a/locked": (BASE, {"gated": True}),
    "a/terms": (SECRET, {"gated": True, "readers": ("me",)}),
    "me/private": (SECRET, {"private": True}),
    "a/damaged": ({FILE: b"{"}, {}),
    "a/nested": (IN_A_SUBFOLDER | {"vocab.txt": b"a"}, {}),
    "a/faulty": (RENUMBERED, {"base_model": "a/locked"}),
    "a/former": (BASE, {}),
}
# Each repo's files and base, and the change and cause that it should get.
HEIRS = {
    "b/copy": (BASE, "a/base", "same", None),
    "b/respelled": (BASE | {FILE: BASE[FILE] + b"\n"}, "a/base", "same", None),
    "b/appended": (derived(BASE, APPENDED), "a/base", "extended", "added-tokens"),
    "b/no-bos": (NO_BOS, "a/base", "changed", LOST_BOS),
    "b/twin": (derived(NO_BOS, config={"/model_max_length": 9}), "a/former", "changed", LOST_BOS),
    "b/no-template": (NO_TEMPLATE, "a/base", "changed", "base-template-lost"),
    "b/jinja": (NO_TEMPLATE | {"chat_template.jinja": b"{{ messages }}"}, "a/base", "same", None),
    "b/bare": ({FILE: BASE[FILE]}, "a/base", "changed", "base-template-lost"),
    "b/other": ({FILE: case(PIECES)}, "a/base", "replaced", "base-vocabulary-replaced"),
    "b/two": (IN_A_SUBFOLDER | {f"sub/{FILE}": NO_BOS[FILE]} | BASE, "a/base", "changed", LOST_BOS),
    "b/adapter": ({"README.md": b""}, "a/base", "unknown", "no-tokenizer"),
    "b/damaged": ({FILE: b"{"}, "a/base", "unknown", "not-loaded"),
    "c/child": (NO_BOS, "b/no-bos", "same", None),
    "c/grandchild": (NO_BOS, "c/child", "same", None),
    "c/mended": (BASE, "b/no-bos", "extended", "base-start-token-added"),
    "c/faulty": (RENUMBERED, "a/faulty", "same", None),
    "d/gone": (BASE, "a/gone", "unknown", "base-missing"),
    "d/weights": (BASE, "a/weights", "unknown", "base-no-tokenizer"),
    "d/locked": (BASE, "a/locked", "unknown", "base-gated"),
    "d/damaged": (BASE, "a/damaged", "unknown", "base-not-loaded"),
    "d/terms": (BASE, "a/terms", "changed", "base-special-token-lost"),
    "d/private": (BASE, "me/private", "changed", "base-special-token-lost"),
    "d/nested": (BASE, "a/nested", "same", None),
    "e/itself": (BASE, "e/itself", "unknown", "circular"),
    "e/one": (BASE, "e/two", "unknown", "circular"),
    "e/two": (BASE, "e/three", "unknown", "circular"),
    "e/three": (BASE, "e/one", "unknown", "circular"),
}


def scan_into(store, *targets, versions=ONE, **options):
    return run_scan(
        ScanOptions(targets=targets, store=store, versions=versions, python_download=False, **options)
    )


def changes(store, selection=None, public=False):
    with connect(store) as connection:
        narrow(connection, selection, public=public)
        rows = connection.execute("SELECT repo_id, change, cause FROM lineage").fetchall()
    assert len(rows) == len({row[0] for row in rows})
    return {repo_id: (change, cause) for repo_id, change, cause in rows}


@pytest.fixture(scope="module")
def family(shared_ray, tmp_path_factory):
    """The heirs are named, and their bases come with them."""
    folder = tmp_path_factory.mktemp("family")
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        patch.setenv("HF_TOKEN", hub.add_user("me"))
        for name, (files, settings) in BASES.items():
            hub.add_repo(name, files, **settings)
        hub.rename_repo("a/former", "a/renamed")
        for downloads, (name, (files, base, *_)) in enumerate(reversed(HEIRS.items())):
            hub.add_repo(name, files, base_model=base, downloads=downloads)
        options = {"with_bases": True, "configs": True, "archive": folder / "archive"}
        summary = scan_into(folder / "store", *HEIRS, **options)
        yield SimpleNamespace(hub=hub, store=folder / "store", summary=summary, options=options)


@pytest.fixture
def hub(hub, monkeypatch):
    """Another Hub than that of `family`, whose token it would refuse."""
    monkeypatch.delenv("HF_TOKEN", raising=False)
    return hub


@pytest.fixture
def ask(family):
    def run(name, columns, selection=None, **arguments):
        with connect(family.store) as connection:
            narrow(connection, selection)
            rows = run_query(connection, name, arguments).read_all().to_pylist()
        return [tuple(row[column] for column in columns.split()) for row in rows]

    return run


def test_each_repo_with_a_base_gets_one_change_and_its_cause(family, sql):
    expected = {name: (change, cause) for name, (_, _, change, cause) in HEIRS.items()}
    assert changes(family.store) == expected | {"a/faulty": ("unknown", "base-gated")}
    assert family.summary.complete
    assert family.summary.lineage["changed"] == 7
    query = "SELECT base_model, relation, path, with_configs, detail FROM lineage WHERE repo_id = 'b/two'"
    ((*place, detail),) = sql(query, family.store)
    assert place == ["a/base", "finetune", f"sub/{FILE}", True]
    assert "[277, 257, 260, 262] in the base and [257, 260, 262] here" in detail


def test_each_distinct_pair_is_compared_once_and_nothing_is_downloaded_twice(family, sql):
    # Three repos have the same two files, and two others the same secret base.
    assert sql("SELECT count(DISTINCT content) FROM stored.pairs WHERE part = 'file'", family.store) == [(8,)]
    ((pairs, blobs),) = sql(
        "SELECT count(*), (SELECT count(*) FROM stored.blobs) FROM contents WHERE kind = 'pair'", family.store
    )
    assert (family.summary.run.pairs_compared, family.summary.run.files_downloaded) == (pairs, blobs)


def test_a_rescan_starts_no_worker(family, tmp_path, monkeypatch):
    store = shutil.copytree(family.store, tmp_path / "store")
    monkeypatch.delattr(Session, "workers")
    assert scan_into(store, *HEIRS, **family.options).lineage == family.summary.lineage


def test_the_store_matches_folders_and_picks_configs_as_check_does(family, sql):
    query = "SELECT base_id, path, base_path FROM stored.counterparts('stored.repos') WHERE obstacle IS NULL"
    for base, path, base_path in sql(query, family.store):
        (own,) = units_of([path], [UnitKind.FILE])
        assert pair_of(own, list(family.hub.repos[base].files)).base.path == base_path
    names = [
        "config.json",
        "generation_config.json",
        "added_tokens.json",
        "vocab.txt",
        "x/chat_template.json",
    ]
    names += ["tokenizer_config.json", "special_tokens_map.json", "chat_template.json", "chat_template.jinja"]
    names += ["additional_chat_templates/tools.jinja"]
    entries = [{"path": f"sub/{name}", "content_id": ""} for name in names]
    (picked,) = (
        connect(family.store).execute("SELECT stored.compared_configs(?, 'sub/')", [entries]).fetchone()
    )
    assert picked.split() == [f"{name}=" for name in names if is_compared_config(name) and "x/" not in name]


def test_the_derivatives_that_changed_a_models_tokenizer(ask):
    rows = ask("derivatives", "repo_id change generation", base="A/Base")
    assert rows[:4] == [(f"b/{name}", "changed", 1) for name in ("no-bos", "no-template", "bare", "two")]
    assert [row[0] for row in rows[4:]] == ["b/other", "b/adapter", "b/damaged", "b/appended", "c/mended"]
    assert rows[-1] == ("c/mended", "extended", 2)
    for name in ("a/former", "a/renamed"):
        assert ask("derivatives", "repo_id", base=name) == [("b/twin",)]
    assert ask("derivatives", "repo_id generation", base="e/one") == [("e/two", 2), ("e/three", 1)]


def test_an_inherited_fault_is_traced_to_where_it_started_whatever_is_selected(ask):
    columns = "repo_id origin generations may_be_older"
    heirs = [("c/child", "b/no-bos", 1, False), ("c/grandchild", "b/no-bos", 2, False)]
    assert ask("inherited", columns, cause=LOST_BOS) == heirs
    assert ask("inherited", columns, Selection(["c/grandchild"]), cause=LOST_BOS) == heirs[1:]
    assert ask("inherited", columns, cause="added-token-renumbered") == [("c/faulty", "a/faulty", 1, True)]


def test_a_selection_still_has_its_bases(family):
    selection = Selection(where="change = 'replaced'")
    assert changes(family.store, selection) == {"b/other": ("replaced", "base-vocabulary-replaced")}


@pytest.mark.slow
def test_the_findings_stand_under_their_files_and_fix_finds_them(family, sql, ask):
    query = "SELECT path, pointer FROM findings WHERE rule LIKE 'base-%' AND repo_id ~ 'b/(two|no-template)'"
    places = [(f"sub/{FILE}", "/post_processor"), ("tokenizer_config.json", "/chat_template")]
    assert sorted(sql(query, family.store)) == places
    assert (LOST_BOS, 3) in ask("findings", "rule repos")
    selection = Selection(where="repo_id IN ('b/twin', 'b/copy')")
    (result,) = fix(FixOptions(store=family.store, selection=selection, rules=[LOST_BOS], versions=ONE))
    assert (result.repo.repo_id, result.rules) == ("b/twin", (LOST_BOS,))


def test_the_report_has_a_section_and_a_public_one_quotes_no_closed_base(family, tmp_path):
    def written(public):
        folder = write_report(family.store, tmp_path / str(public), public=public).parent
        texts = [
            path.read_text(encoding="utf-8") for path in folder.rglob("*.*") if path.suffix != ".parquet"
        ]
        with (folder / "data/derivatives.csv").open(encoding="utf-8") as file:
            return "".join(texts), {row["repo_id"]: row["detail"] for row in csv.DictReader(file)}

    whole, details = written(public=False)
    assert 'id="lineage"' in whole
    assert "## Lineage" in whole
    assert "The declared base models form a circle" in whole
    assert "secretword" in details["d/terms"]
    public, details = written(public=True)
    assert "secretword" not in public
    assert (details["d/terms"], "d/private" in details, bool(details["b/no-bos"])) == ("", False, True)
    shown = changes(family.store, public=True)
    assert (shown["d/private"], shown["b/twin"]) == (("unknown", "base-not-scanned"), ("changed", LOST_BOS))


def test_explain_knows_every_cause():
    for cause in {cause for *_, cause in HEIRS.values() if cause}:
        assert CliRunner().invoke(cli, ["explain", cause]).output.startswith(f"{cause}: ")


def test_a_job_can_ask_for_the_bases(tmp_path):
    (tmp_path / "job.toml").write_text("top = 5\nwith-bases = true")
    assert ScanOptions(**load_job(tmp_path / "job.toml").options).with_bases


@pytest.mark.slow
def test_the_answer_follows_either_repo_and_a_failed_comparison_is_no_pass(family, hub, tmp_path):
    store = shutil.copytree(family.store, tmp_path / "store")
    base = hub.add_repo("x/base", {FILE: BASE[FILE]})
    hub.add_repo("x/tuned", {FILE: NO_BOS[FILE]}, base_model="x/base")
    scan_into(store, "x/tuned")
    assert changes(store)["x/tuned"] == ("unknown", "base-not-scanned")
    assert scan_into(store, "x/base").run.pairs_compared == 0
    assert changes(store)["x/tuned"] == ("changed", LOST_BOS)

    base.commit({FILE: derived(BASE, APPENDED)[FILE]})
    hub.inject(Fault.WRONG_BYTES, times=None, match="x/")
    assert not scan_into(store, "x/base", retries=0).complete
    assert changes(store)["x/tuned"] == ("unknown", "pending")
    hub.clear_faults()
    run = scan_into(store, "x/tuned").run
    assert (run.status, run.pairs_compared, run.files_examined) == ("complete", 1, 0)
    assert changes(store)["x/tuned"] == ("changed", "base-special-token-lost")


@pytest.mark.slow
def test_a_crawl_asks_once_for_a_base_that_is_gone_and_equal_files_cost_nothing(
    family, hub, tmp_path, monkeypatch
):
    store = shutil.copytree(family.store, tmp_path / "store")
    hub.add_repo("x/base", {FILE: BASE[FILE]})
    for name in ("base", "gone"):
        hub.add_repo(f"y/{name}", {FILE: BASE[FILE]}, base_model=f"x/{name}")
    monkeypatch.delattr(Session, "workers")
    for _ in range(2):
        assert scan_into(store, all_repos=True, with_bases=True).lineage == {"same": 1, "unknown": 1}
    assert sum("x/gone" in request.path for request in hub.requests) == 1


@pytest.mark.slow
def test_a_pair_that_no_release_loaded_is_tried_in_a_new_one_and_no_other_is(shared_ray, hub, tmp_path):
    store = tmp_path / "store"
    as_pairs = [each.split() for each in ROOT["model"]["merges"]]
    hub.add_repo("x/base", {FILE: BASE[FILE]})
    for name, merges in {"x/new": {"/model/merges": as_pairs}, "x/old": {}}.items():
        hub.add_repo(name, derived(BASE, merges | {"/truncation": TRUNCATION}), base_model="x/base")
    assert scan_into(store, all_repos=True, versions=["0.19.1"]).run.pairs_compared == 2
    assert changes(store)["x/new"] == ("unknown", "not-loaded")
    assert scan_into(store, all_repos=True).run.pairs_compared == 1
    assert set(changes(store).values()) == {("changed", "base-truncation-added")}
