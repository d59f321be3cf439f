"""tokenizers.js in a scan, and in the commands that read or repair what it found."""

import json

import pytest
from click.testing import CliRunner

from planted import ABSENT, BYTES, PIECES, UNIGRAM, planted
from samples import case, report_case
from testhub import Hub
from tokscan._cli import cli
from tokscan._diff import compare
from tokscan._errors import InputError
from tokscan._fix.options import FixOptions
from tokscan._fix.run import fix
from tokscan._report import write_report
from tokscan._scan.options import ScanOptions
from tokscan._scan.run import scan
from tokscan._store import connect
from tokscan._store.queries import run_query

OLD, NEW = "tokenizers.js@0.1.3", "tokenizers.js@0.2.0"
WORDS = planted("healthy-wordlevel", {"/pre_tokenizer": {"type": "WhitespaceSplit"}})
NMT = planted(PIECES, {"/normalizer": {"type": "Nmt"}})
PADDING = {
    "strategy": {"Fixed": 64},
    "direction": "Right",
    "pad_id": 0,
    "pad_type_id": 0,
    "pad_token": "[PAD]",
}
REPOS = {
    "org/sound": {"tokenizer.json": case(BYTES), "config.json": b"{}"},
    "org/copy": {"tokenizer.json": case(BYTES), "config.json": b'{"a": 1}'},
    "org/padded": {"tokenizer.json": planted(PIECES, {"/padding": PADDING})},
    "org/nmt": {"tokenizer.json": NMT},
    "org/words": {"tokenizer.json": WORDS, "tokenizer_config.json": b"{}"},
    "org/words-named": {"tokenizer.json": WORDS, "tokenizer_config.json": b'{"unk_token": "[UNK]"}'},
    "org/regex": report_case("regex-word-class-in-javascript"),
    "org/both": {"tokenizer.json": case("healthy-wordlevel")},
    "org/undefined": {"tokenizer.json": case("unk-token-not-in-vocab")},
    "org/large": {"tokenizer.json": case(BYTES), "tokenizer_config.json": b"{}" + b" " * 30_000},
    "org/lenient": {"tokenizer.json": case("added-token-missing-field")},
}
# Two repos share a file and lack a config, and one config is too large to read.
DISTINCT = len(REPOS) - 2


@pytest.fixture(scope="module")
def scanned(shared_ray, javascript, tmp_path_factory):
    """Scanned in three steps, and with one repo that tokenizers.js never saw."""
    folder = tmp_path_factory.mktemp("javascript")
    (folder / "texts.txt").write_text("the cat\nthe dog\n")
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        patch.setenv("TOKSCAN_ARCHIVE", str(folder / "archive"))
        for name, files in {**REPOS, "org/unseen": {"tokenizer.json": case(UNIGRAM)}}.items():
            hub.add_repo(name, files)

        def run(**options):
            common = {"store": folder / "store", "versions": ["0.23.3"], "texts": folder / "texts.txt"}
            return scan(ScanOptions(**common, max_file_size=20_000, python_download=False, **options))

        run(all_repos=True)
        summaries = [run(targets=list(REPOS), readers=readers) for readers in ([OLD], [NEW], [OLD, NEW])]
    return folder, summaries


def changes(diff):
    rows = diff.rows().read_all().to_pylist()
    return {row["repo_id"]: (row["change"], row["cause"]) for row in rows}


def test_results_are_keyed_by_the_file_and_its_config_and_leave_the_rest_alone(scanned):
    folder, summaries = scanned
    with connect(folder / "store") as connection:
        units = connection.execute("SELECT count(*) FROM contents WHERE kind = 'configured'").fetchone()
        rows = connection.execute(
            "SELECT library, version, variant FROM results WHERE repo_id = 'org/nmt'"
        ).fetchall()
        verdict = connection.execute("SELECT verdict FROM files WHERE repo_id = 'org/nmt'").fetchone()

    assert units == (DISTINCT,)
    assert sorted(rows) == [
        ("tokenizers", "0.23.3", "default"),
        ("tokenizers.js", "0.1.3", "default"),
        ("tokenizers.js", "0.2.0", "default"),
    ]
    assert verdict == ("healthy",)
    assert [summary.run.probes for summary in summaries[1:]] == [DISTINCT, 0]
    assert [(each.ok, each.failed, each.untested) for each in summaries[-1].versions][-1] == (8, 2, 1)


def test_diff_compares_two_readers_in_either_order(scanned):
    store = scanned[0] / "store"
    diff = compare(store, "0.23.3", NEW)

    assert changes(diff) == {
        "org/nmt": ("regressed", "js-component-unsupported"),
        "org/words": ("changed", "js-wordlevel-unknown"),
        "org/both": ("changed", "js-wordlevel-unknown"),
        "org/undefined": ("still_broken", "js-fails-too"),
        "org/large": ("untested", "too_large"),
        "org/lenient": ("fixed", "missing-field"),
        "org/unseen": ("untested", "not-scanned"),
    }
    assert diff.as_text().startswith("tokenizers 0.23.3 → tokenizers.js 0.2.0, on 12 repos")
    assert f"tokscan check org/nmt --versions 0.23.3 --readers {NEW}" in diff.as_text()
    back = changes(compare(store, NEW, "0.23.3"))
    assert (back["org/nmt"][0], back["org/words"][0], back["org/lenient"][0]) == (
        "fixed",
        "changed",
        "regressed",
    )


def test_diff_compares_two_releases_and_the_users_own_text(scanned):
    folder, _ = scanned
    assert changes(compare(folder / "store", OLD, NEW))["org/regex"] == ("changed", "js-pattern-class")

    rows = compare(folder / "store", "0.23.3", NEW, texts=folder / "texts.txt").rows().read_all().to_pylist()
    assert {row["repo_id"]: row["lines"] for row in rows if row["lines"]} == {
        "org/words": [2],
        "org/both": [2],
    }

    with pytest.raises(InputError, match=r"--where true --readers tokenizers\.js@0\.1\.2$"):
        compare(folder / "store", "0.23.3", "tokenizers.js@0.1.2")


def test_the_queries_and_the_report_show_it(scanned, tmp_path):
    store = scanned[0] / "store"
    with connect(store) as connection:
        affected = run_query(connection, "affected", {"version": NEW}).read_all().to_pylist()
        shares = run_query(connection, "compatibility").read_all().to_pylist()

    assert {row["repo_id"]: (row["outcome"], row["cause"]) for row in affected} == {
        "org/nmt": ("fails", "js-component-unsupported"),
        "org/undefined": ("fails", "js-fails-too"),
        "org/words": ("differs", "js-wordlevel-unknown"),
        "org/both": ("differs", "js-wordlevel-unknown"),
    }
    counts = [shares[-1][f"repos_{state}"] for state in ("working", "failing", "untested")]
    assert (shares[-1]["library"], counts) == ("tokenizers.js", [8, 2, 2])
    write_report(store, tmp_path / "report")
    assert "js-component-unsupported" in (tmp_path / "report" / "report.md").read_text()


def folder_with(tmp_path, files):
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    return str(tmp_path)


def test_check_adds_rows_and_findings_and_keeps_the_verdict(tmp_path, javascript):
    target = folder_with(tmp_path, REPOS["org/words"])
    (tmp_path / "texts.txt").write_text("the cat\nthe dog\n")
    arguments = [
        "check",
        target,
        "--versions",
        "0.23.3",
        "--readers",
        NEW,
        "--texts",
        str(tmp_path / "texts.txt"),
    ]

    done = CliRunner().invoke(cli, [*arguments, "--format", "json"])

    file = json.loads(done.stdout)["files"][0]
    assert (done.exit_code, file["verdict"]) == (1, "healthy")
    assert [row["library"] for row in file["results"]] == ["tokenizers", "tokenizers.js"]
    assert "tokenizers.js" not in file["not_examined"]
    assert [(row["baseline"], row["failed"]) for row in file["texts"]] == [
        ("0.23.3", []),
        ("tokenizers 0.23.3", [2]),
    ]


def repair(target, *rules, readers=(NEW,)):
    (result,) = fix(FixOptions(targets=[target], rules=rules, versions=["0.23.3"], readers=readers))
    return result.fixes[0]


def test_fix_offers_an_edit_that_keeps_the_rust_ids_and_makes_both_agree(tmp_path, javascript):
    target = folder_with(tmp_path, {"tokenizer.json": planted(PIECES, {"/decoder": ABSENT})})
    assert repair(target, readers=()).repairs == ()

    fixed = repair(target)

    assert [(each.rule, each.kind) for each in fixed.repairs] == [("js-key-missing", "safe")]
    assert json.loads(fixed.files[0].data) == json.loads(planted(PIECES, {"/decoder": None}))
    assert [(column.before, column.after) for column in fixed.matrix] == [
        ("works", "works"),
        ("fails", "works"),
    ]
    assert fixed.agreement.before == 0 and fixed.agreement.after > 0.95 * fixed.agreement.texts


def test_fix_does_not_turn_a_refusal_into_other_ids(tmp_path, javascript):
    fixed = repair(folder_with(tmp_path, {"tokenizer.json": planted(WORDS, {"/decoder": ABSENT})}))

    assert fixed.files == ()
    assert "It would turn an error into other output" in fixed.unrepaired[0].reason


def test_fix_offers_no_edit_after_which_the_same_texts_differ(tmp_path, javascript):
    def with_merge(left, right):
        model = {"type": "BPE", "vocab": {left: 0, right: 1, left + right: 2}, "merges": [f"{left} {right}"]}
        data = planted("healthy-wordlevel", {"/added_tokens": [], "/model": model})
        return repair(folder_with(tmp_path, {"tokenizer.json": data}))

    helped = with_merge("f", "é")
    assert [each.rule for each in helped.repairs] == ["js-whitespace-ascii"]
    assert helped.agreement.after > helped.agreement.before

    # In "naïve", Rust also merges across the letter that it drops, which no edit mends.
    left = with_merge("a", "v")
    assert left.files == ()
    reasons = {each.rule: each.reason for each in left.unrepaired}
    assert "on any more texts" in reasons["js-whitespace-ascii"]


def test_a_repair_of_the_config_needs_its_rule_and_its_reader(tmp_path, javascript):
    folder_with(tmp_path, REPOS["org/words"])
    target = str(tmp_path / "tokenizer.json")

    (changed,) = repair(target, "js-wordlevel-unknown").files

    assert (changed.path, json.loads(changed.data)) == ("tokenizer_config.json", {"unk_token": "[UNK]"})
    with pytest.raises(InputError, match=r"Add --readers tokenizers\.js"):
        repair(target, "js-wordlevel-unknown", readers=())
