"""Folders and GGUF files in real transformers releases."""

import json
import runpy
from pathlib import Path

import pytest

import ggufs
from examining import examine_files
from folders import folder, without
from samples import CASES, repo_case
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.json.editing import apply_edits
from tokscan._model.records import Corpus
from tokscan._readers.capabilities import capabilities_of
from tokscan._rules.catalogue import RULES
from tokscan._rules.repair import CannotRepair
from tokscan._runtimes.prober import Prober
from tokscan._settings import Limits

V4, V5 = "4.57.6", "5.27.1"
CONFIG = "tokenizer_config.json"
MEASURED = json.loads((CASES / "repos" / "expected.json").read_text(encoding="utf-8"))
EOS_CHANGED = {("gguf-role-changed", "library", V4)}
UNDECLARED = {("roles-undeclared", "file", V4, V5), ("length-limit-undeclared", "file", V4, V5)}
# Each case's errors and warnings: the rule, whose fault, and the versions.
EXPECTED = {
    "healthy-sentencepiece": set(),
    "healthy-byte-level": set(),
    "fast-has-no-sp-model": set(),
    "remote-code-tokenizer": set(),
    "sentencepiece-model-missing": {("sentencepiece-model-missing", "file", V4)},
    "special-tokens-undeclared": UNDECLARED,
    "special-tokens-only-in-padding-block": UNDECLARED,
    "max-length-sentinel": {("length-limit-undeclared", "file", V4, V5)},
    "class-misspelled": {("class-misspelled", "file", V4)},
    "pad-token-not-in-vocab": {("role-token-missing", "file", V4, V5)},
    "vocab-size-too-small": {("id-beyond-vocab-size", "file", V4, V5)},
    "extra-special-tokens-list": {("extra-special-tokens-list", "file", V4)},
    "llama-class-on-byte-level": {("class-contradicts-file", "file")},
    "class-drops-pre-tokenizer": {("transformers-differs-from-file", "library", V5)},
    "gguf-llama-loads": EOS_CHANGED,
    "gguf-llama-byte-level": EOS_CHANGED,
    "gguf-cut-after-metadata": EOS_CHANGED,
    "gguf-cut-zero-tensors": EOS_CHANGED,
    "gguf-llama-no-bos-eos": {("gguf-conversion-fails", "library", V4)},
    "gguf-unsupported-architecture": {("gguf-unsupported", "library", V4, V5)},
}


def alarms(examination):
    return {(f.rule, f.fault, *f.versions) for f in examination.findings if f.severity != "note"}


def statuses(examination):
    return {(r.version, r.variant): r.status if r.conclusive else "untested" for r in examination.results}


@pytest.mark.parametrize("name", MEASURED)
def test_each_case_gets_its_findings_and_the_measured_results(examine, releases, name):
    examination = examine(repo_case(name), releases)
    assert alarms(examination) == EXPECTED[name]
    causes = {finding.cause for finding in examination.findings}
    assert all(result.cause in causes for result in examination.results if result.status != "ok")
    # tokscan finishes a cut file itself, which is what the other case shows.
    outcomes = MEASURED[name.replace("cut-after-metadata", "cut-zero-tensors")]["outcomes"]
    for result in examination.results:
        [observed] = [each["observed"] for each in outcomes if result.version in each["releases"]]
        if result.variant == "slow":
            assert (result.status == "ok") == ("use_fast=False: TypeError" not in observed)
        elif result.variant == "default" and result.status == "ok":
            assert observed.startswith(f"loads as {json.loads(result.details)['class']};")
            differs = any(
                (row.version, row.other_library) == (result.version, "tokenizers")
                for row in examination.divergences
            )
            assert differs == ("IDS DIFFER" in observed)
        elif result.conclusive:
            assert observed.startswith(result.error or "loads;")


def test_only_the_slow_tokenizer_of_v4_has_sp_model(examine, releases):
    results = examine(repo_case("fast-has-no-sp-model"), releases).results
    assert {(r.version, r.variant): json.loads(r.details)["sp_model"] for r in results} == {
        (V4, "default"): False,
        (V4, "slow"): True,
        (V5, "default"): False,
    }


def test_slow_and_fast_are_compared(examine, releases):
    [row] = examine(repo_case("healthy-sentencepiece"), releases).divergences
    assert (row.variant, row.other_variant, row.kind, row.cause) == (
        "slow",
        "default",
        "ids",
        "slow-differs-from-fast",
    )


@pytest.mark.parametrize(
    "files",
    [
        without(repo_case("healthy-sentencepiece"), "tokenizer.json"),
        {
            "vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nthe\ncat\n",
            "config.json": b'{"model_type": "bert"}',
        },
    ],
    ids=["tokenizer.model", "vocab.txt"],
)
def test_a_folder_needs_no_tokenizer_json(examine, releases, files):
    examination = examine(files, releases)
    assert statuses(examination) == {(V4, "default"): "ok", (V4, "slow"): "ok", (V5, "default"): "ok"}
    assert all(fault == "library" for _, fault, *_ in alarms(examination))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (folder(tokenizer=b"{}"), ("transformers-refuses-file", "file", V4, V5)),
        (folder(tokenizer=None), ("vocabulary-missing", "file", V4, V5)),
        (
            folder("sentencepiece-model-missing", tokenizer=None),
            ("sentencepiece-model-missing", "file", V4),
        ),
        (folder(tokenizer_config=b"{,}"), ("config-unreadable", "file", V4, V5)),
        (folder(tokenizer_config={"padding_side": "top"}), ("transformers-fails", "file", V4, V5)),
        (folder(tokenizer_config={"tokenizer_class": "NoSuchThing"}), ("class-unknown", "file", V4)),
        (folder(tokenizer_config=None, config=None), ("class-undeclared", "file", V4)),
        (
            folder(tokenizer_config=None, config={"model_type": "new"}),
            ("model-type-unsupported", "library", V4),
        ),
    ],
    ids=lambda each: each[0] if isinstance(each, tuple) else "",
)
def test_a_failure_is_put_down_to_its_cause(examine, releases, files, expected):
    assert alarms(examine(files, releases)) == {expected}


def test_a_fault_of_v4_is_reported_when_only_v5_is_tried(examine, releases):
    assert alarms(examine(repo_case("class-misspelled"), releases[1:])) == {("class-misspelled", "file")}


@pytest.mark.parametrize(
    "name", ["class-drops-pre-tokenizer", "sentencepiece-model-missing", "gguf-llama-loads"]
)
def test_adding_a_release_gives_what_trying_both_gives(examine, releases, name):
    files = repo_case(name)
    both = examine(files, releases)
    assert examine(files, releases[1:], earlier=examine(files, releases[:1])) == both
    assert examine(files, releases, earlier=both) == both


@pytest.mark.parametrize("name", ["class-drops-pre-tokenizer", "gguf-llama-loads"])
def test_a_corpus_shows_which_lines_change(examine, releases, name):
    corpus = Corpus("0" * 64, ("the cat", "pay $1,234.50"), (1, 2))
    old, new = (each.digests for each in examine(repo_case(name), releases, corpus=corpus).corpus_results)
    assert all(old + new)
    assert [a != b for a, b in zip(old, new, strict=True)] == [False, not name.startswith("gguf")]


def test_remote_code_is_untested_and_never_run(examine, releases, tmp_path):
    marker = tmp_path / "ran"
    code = {"tiny.py": f"open({str(marker)!r}, 'w')".encode()}
    for files in (
        folder(tokenizer_config={"auto_map": {"AutoTokenizer": ["tiny.Slow", None]}}),
        folder(tokenizer_config=None, config={"model_type": "x", "auto_map": {"AutoConfig": "tiny.Config"}}),
    ):
        examination = examine(files | code, releases)
        assert statuses(examination)[V4, "default"] == "untested"
        assert not alarms(examination)
    assert not marker.exists()


@pytest.mark.parametrize("name", ["XLMTokenizer", "ProphetNetTokenizer"], ids=["package", "file"])
def test_what_tokscan_lacks_is_not_the_repos_fault(examine, releases, name):
    files = folder(tokenizer=None, tokenizer_config={"tokenizer_class": name}, vocab={})
    examination = examine(files | {"merges.txt": b""}, releases)
    assert set(statuses(examination).values()) == {"untested"}
    assert [finding.rule for finding in examination.findings if finding.severity != "note"] == []


def test_a_path_in_a_config_does_not_leave_the_folder(examine, releases, tmp_path):
    outside = tmp_path / "vocab.txt"
    outside.write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nthe\ncat\n")
    config = {
        "tokenizer_class": "BertTokenizer",
        "vocab_file": str(outside),
        "vocab": "../" * 20 + str(outside),
    }
    files = {"vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n", CONFIG: json.dumps(config).encode()}
    results = examine(files, releases).results
    assert results
    assert not any(b"cat" in result.outputs for result in results)


@pytest.mark.parametrize(
    ("rule", "files", "changed"),
    [
        ("class-misspelled", repo_case("class-misspelled"), {"tokenizer_class": "LlamaTokenizer"}),
        (
            "class-needs-v5",
            folder(tokenizer_config={"tokenizer_class": "TokenizersBackend"}),
            {
                "tokenizer_class": "PreTrainedTokenizerFast",
                "model_input_names": ["input_ids", "attention_mask"],
            },
        ),
        (
            "extra-special-tokens-list",
            repo_case("extra-special-tokens-list"),
            {"additional_special_tokens": ["<tool>"]},
        ),
        (
            "extra-special-tokens-list",
            folder(tokenizer_config={"extra_special_tokens": ["<s>"], "additional_special_tokens": ["</s>"]}),
            {"additional_special_tokens": ["</s>", "<s>"]},
        ),
    ],
    ids=["spelling", "v5 class", "list", "two lists"],
)
def test_a_repair_makes_v4_load_and_changes_nothing_on_v5(examine, releases, rule, files, changed):
    repaired = apply_edits(files[CONFIG], RULES[rule].repair.plan(TokenizerFolder(files)))
    old = json.loads(files[CONFIG])
    assert {key: value for key, value in json.loads(repaired).items() if old.get(key) != value} == changed
    before, after = examine(files, releases), examine(files | {CONFIG: repaired}, releases)
    assert alarms(before) == {(rule, "file", V4)}
    assert not alarms(after)
    assert set(statuses(after).values()) == {"ok"}
    assert after.results[-1].outputs == before.results[-1].outputs


def test_a_class_of_a_new_model_has_no_repair():
    files = folder(tokenizer_config={"tokenizer_class": "Qwen3_5Tokenizer"})
    assert isinstance(RULES["class-needs-v5"].repair.plan(TokenizerFolder(files)), CannotRepair)


def test_gguf_details_are_recorded_without_any_release(examine):
    examination = examine({"model.gguf": ggufs.gguf(ggufs.llama())})
    assert examination.findings == ()
    assert json.loads(examination.details) == {
        "architecture": "llama",
        "tokenizer_model": "gpt2",
        "pre_tokenizer": "gpt-2",
        "bos_id": 1,
        "eos_id": 2,
        "unk_id": None,
        "pad_id": None,
        "vocabulary_size": 340,
        "has_template": False,
    }


@pytest.mark.parametrize(
    ("data", "rule", "severity", "status"),
    [
        (ggufs.gguf(ggufs.llama())[:5000], "gguf-unreadable", "error", "untested"),
        (
            ggufs.header({"a": (ggufs.STRING, (10**8).to_bytes(8, "little"))}),
            "gguf-header-too-large",
            "warning",
            "untested",
        ),
        (ggufs.gguf({"general.architecture": "flux"}), "gguf-no-tokenizer", "note", "untested"),
        (
            ggufs.gguf(ggufs.llama({"tokenizer.ggml.bos_token_id": 999})),
            "gguf-inconsistent",
            "error",
            "error",
        ),
    ],
    ids=["cut", "huge", "no tokens", "bad id"],
)
def test_a_bad_gguf_file_gets_one_finding(examine, releases, data, rule, severity, status):
    examination = examine({"model.gguf": data}, releases)
    assert [(f.rule, f.severity, f.fault) for f in examination.findings] == [(rule, severity, "file")]
    assert set(statuses(examination).values()) == {status}
    assert [finding.rule for finding in examine({"model.gguf": data}).findings] == [rule]


@pytest.mark.slow
def test_a_conversion_that_is_only_slow_is_untested(releases):
    with Prober(Limits(timeout=0.2)) as hurried:
        examination = examine_files(
            {"model.gguf": ggufs.gguf(ggufs.llama(vocabulary_size=50_000))}, hurried, releases[:1]
        )
    assert statuses(examination) == {(V4, "gguf"): "untested"}
    assert not alarms(examination)


@pytest.mark.slow
def test_the_table_of_classes_is_what_the_releases_hold(releases):
    table = runpy.run_path(str(Path(__file__).with_name("class_table.py")))
    assert table["render"](table["measure"](*releases)) == table["TABLE"].read_text(encoding="utf-8")


@pytest.mark.slow
def test_both_generations_offer_what_the_rewrite_of_tokenizers_lacks(releases):
    for runtime in releases:
        measured = {each.name: each.supported for each in capabilities_of(runtime)}
        assert measured == dict.fromkeys(("offsets", "tokens", "word_ids", "pretokenized"), True)
