"""`check`, `scan` and the report on quantised repos."""

import json
import shutil
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from conversions import CHAT, LLAMA, TEMPLATE, TEMPLATE_KEY, converted, without
from ggufs import gguf, key
from pairs import derived, write
from planted import added
from testhub import Hub
from tokscan import check, connect
from tokscan._cli import cli
from tokscan._readers import inventory
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._report import write_report
from tokscan._scan.options import ScanOptions
from tokscan._scan.run import scan as run_scan
from tokscan._scan.session import Session
from tokscan._store.narrowing import narrow
from tokscan._store.queries import run_query

ONE = ["0.23.3"]
MODEL = "q/model-Q4.gguf"
SOUND = {MODEL: gguf(converted(CHAT))}
OTHER_EOS = {MODEL: gguf(converted(CHAT, {key("eos_token_id"): 279}))}
NO_TEMPLATE = {MODEL: gguf(converted(CHAT, {TEMPLATE_KEY: None}))}
WRONG_ID = "conversion-special-id-changed"
TUNED = derived(CHAT, {"/added_tokens/-": added(282, "<new>")}, {"/chat_template": f"Hello. {TEMPLATE}"})
SECRET = derived(CHAT, {"/added_tokens/-": added(282, "<secretword>")})
REFUSING = """#!/bin/sh
[ "$1" = --help ] && echo --ids --stdin --no-bos && exit
echo "error loading model: too new\nError: could not load model" >&2; exit 1
"""
BASES = {
    "a/base": (CHAT, {}),
    "a/locked": (CHAT, {"gated": True}),
    "a/terms": (SECRET, {"gated": True, "readers": ("me",)}),
    "me/private": (SECRET, {"private": True}),
    "a/quantised": (SOUND, {}),
}
# Each repo's files and base, and the change, cause and path that it should get.
HEIRS = {
    "b/sound": (SOUND, "a/base", "same", None, MODEL),
    "b/eos": (OTHER_EOS, "a/base", "changed", WRONG_ID, MODEL),
    "b/twin": (OTHER_EOS, "a/base", "changed", WRONG_ID, MODEL),
    "b/with-a-copy": (CHAT | OTHER_EOS, "a/base", "changed", WRONG_ID, MODEL),
    "b/tuned": (
        TUNED | {MODEL: gguf(converted(TUNED))},
        "a/base",
        "extended",
        "added-tokens",
        "tokenizer.json",
    ),
    "b/adapter": (
        CHAT | {MODEL: gguf({"general.type": "adapter"})},
        "a/base",
        "same",
        None,
        "tokenizer.json",
    ),
    "c/locked": (SOUND, "a/locked", "unknown", "base-gated", MODEL),
    "c/gone": (SOUND, "a/gone", "unknown", "base-missing", MODEL),
    "c/again": (SOUND, "a/quantised", "unknown", "base-no-tokenizer", MODEL),
    "c/itself": (SOUND, "c/itself", "unknown", "circular", MODEL),
    "d/terms": (SOUND, "a/terms", "changed", "conversion-token-lost", MODEL),
    "d/private": (SOUND, "me/private", "changed", "conversion-token-lost", MODEL),
}


def scan_into(store, *targets, **options):
    return run_scan(ScanOptions(targets=targets, store=store, versions=ONE, python_download=False, **options))


def lineage(store, columns="change, cause, path", public=False):
    with connect(store) as connection:
        narrow(connection, None, public=public)
        rows = connection.execute(f"SELECT repo_id, {columns} FROM lineage").fetchall()
    assert len(rows) == len({row[0] for row in rows})
    return {repo_id: tuple(rest) for repo_id, *rest in rows}


@pytest.fixture(scope="module")
def quants():
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        patch.setenv("HF_TOKEN", hub.add_user("me"))
        for name, (files, settings) in BASES.items():
            hub.add_repo(name, files, **settings)
        for name, (files, base, *_) in HEIRS.items():
            hub.add_repo(name, files, base_model=base)
        yield hub


@pytest.fixture(scope="module")
def scanned(quants, shared_ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("quants")
    options = {"with_bases": True, "gguf": True, "archive": folder / "archive"}
    summary = scan_into(folder / "store", *HEIRS, **options)
    return SimpleNamespace(store=folder / "store", summary=summary, options=options)


def test_check_holds_a_file_against_a_named_source(tmp_path):
    model = write(tmp_path, {"model.gguf": OTHER_EOS[MODEL]}) / "model.gguf"
    source = write(tmp_path / "source", CHAT)
    arguments = ["check", str(model), "--base", str(source), "--versions", *ONE, "--format", "json"]
    result = CliRunner().invoke(cli, [*arguments, "--fail-on", "warning"])
    (file,) = json.loads(result.stdout)["files"]
    assert (result.exit_code, file["lineage"]["change"], file["lineage"]["cause"]) == (1, "changed", WRONG_ID)
    assert [each["pointer"] for each in file["findings"] if each["rule"] == WRONG_ID] == [
        f"/{key('eos_token_id')}"
    ]
    assert "base-ids" in file["not_examined"]


@pytest.mark.slow
def test_check_gives_each_repo_the_word_of_the_store(quants):
    for name, (*_, change, cause, path) in HEIRS.items():
        report = check(name, versions=ONE)
        (file,) = [each for each in report.files if each.path == path]
        assert (file.lineage.change, file.lineage.cause, report.shortfall) == (change, cause, None), name
    (own,) = [each for each in check("b/tuned", versions=ONE).files if each.path == MODEL]
    assert (own.lineage.base_model, own.lineage.change) == ("b/tuned", "same")


def test_each_quantised_repo_gets_one_row_and_its_findings(scanned):
    assert lineage(scanned.store) == {name: row[2:] for name, row in HEIRS.items()}
    assert scanned.summary.complete
    assert scanned.summary.lineage == {"changed": 5, "unknown": 4, "same": 2, "extended": 1}
    with connect(scanned.store) as connection:
        query = "SELECT repo_id, path, pointer FROM findings WHERE rule = ? ORDER BY repo_id"
        rows = connection.execute(query, [WRONG_ID]).fetchall()
    assert rows == [(name, MODEL, f"/{key('eos_token_id')}") for name in ("b/eos", "b/twin", "b/with-a-copy")]


def test_a_public_view_quotes_no_closed_source(scanned):
    shown = lineage(scanned.store, "cause, detail", public=True)
    assert (shown["d/terms"], shown["d/private"]) == (
        ("conversion-token-lost", None),
        ("base-not-scanned", None),
    )
    assert shown["b/sound"] == (None, "Not compared: ids in llama.cpp.")


@pytest.mark.slow
def test_the_queries_and_the_report_show_them(scanned, tmp_path):
    with connect(scanned.store) as connection:
        rows = run_query(connection, "derivatives", {"base": "a/base"}).read_all().to_pylist()
    assert [row["repo_id"] for row in rows] == ["b/eos", "b/twin", "b/with-a-copy", "b/tuned"]
    for public in (False, True):
        folder = write_report(scanned.store, tmp_path / str(public), public=public).parent
        text = "".join(path.read_text("utf-8") for path in folder.rglob("*.*") if path.suffix != ".parquet")
        assert "A special token of the GGUF file is not that of its source" in text
        assert ("secretword" in text) is not public


@pytest.fixture
def refusing_build(tmp_path):
    program = tmp_path / "llama-tokenize"
    program.write_text(REFUSING)
    program.chmod(0o755)
    yield program
    inventory.prune([LLAMA_CPP.identify_build(str(program)).name])


@pytest.mark.slow
def test_only_a_new_build_of_llama_cpp_has_a_comparison_redone(
    scanned, refusing_build, tmp_path, monkeypatch
):
    store = shutil.copytree(scanned.store, tmp_path / "store")
    with_it = scanned.options | {"readers": [f"llama.cpp@refusing={refusing_build}"]}
    assert scan_into(store, "b/sound", **with_it).run.pairs_compared > 0
    changes = lineage(store, "change, cause")
    assert (changes["b/sound"], changes["b/eos"]) == (("unknown", "not-loaded"), ("changed", WRONG_ID))
    monkeypatch.delattr(Session, "workers")
    for options in (with_it, scanned.options):
        assert scan_into(store, "b/sound", **options).run.pairs_compared == 0


@pytest.mark.slow
def test_the_answer_follows_what_is_read_of_the_base(quants, scan, tmp_path):
    def row():
        return lineage(tmp_path / "store", "change, cause, with_configs")["x/quant"]

    base = quants.add_repo("x/base", CHAT)
    quants.add_repo("x/quant", NO_TEMPLATE, base_model="x/base")
    scan("x/quant", "x/base", versions=ONE)
    assert row() == ("unknown", "no-tokenizer", False)
    scan("x/quant", versions=ONE, gguf=True)
    assert row() == ("same", None, False)
    scan("x/base", versions=ONE, configs=True)
    assert row() == ("changed", "conversion-template-lost", True)
    base.commit(derived(CHAT, config={"/chat_template": None}))
    scan("x/base", versions=ONE, configs=True)
    assert row() == ("same", None, True)


@pytest.mark.slow
def test_a_base_without_a_tokenizer_json_is_read_only_for_transformers(quants, scan, tmp_path):
    quants.add_repo("y/base", without(LLAMA, "tokenizer.json"))
    quants.add_repo("y/quant", {MODEL: gguf(converted(LLAMA))}, base_model="y/base")
    assert check("y/quant", versions=ONE).files[0].lineage.change == "same"
    options = {"versions": ONE, "gguf": True, "with_bases": True}
    assert scan("y/quant", **options).lineage == {"unknown": 1}
    assert scan("y/quant", transformers=["5.27.1"], **options).lineage == {"same": 1}
