"""Each cause, shown by the real package beside the real Rust library."""

import json
import sys
import unicodedata

import pytest

from planted import ABSENT, BYTES, FALLBACK, METASPACE, PIECES, UNIGRAM, added, planted, split_on
from samples import case, report_case
from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.json.editing import apply_edits
from tokscan._rules.catalogue import RULES

WORDS = "healthy-wordlevel"
KNOWS_UNKNOWN = {"unk_token": "[UNK]"}
PATTERN = "/pre_tokenizer/pattern/Regex"
ROBERTA = {"type": "RobertaProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]}
ROBERTA |= {"trim_offsets": True, "add_prefix_space": True}
TRUNCATION = {"direction": "Right", "max_length": 8, "strategy": "LongestFirst", "stride": 0}
SPLIT_AT_SPACES = {"type": "WhitespaceSplit"}
ON_ODD_TEXT = {"js-other-spaces", "js-pair-dropped", "js-unicode-tables"}


def small_bpe(vocabulary, merges, **options):
    model = {"type": "BPE", "vocab": {token: i for i, token in enumerate(vocabulary)}, "merges": merges}
    return planted(WORDS, {"/added_tokens": [], "/pre_tokenizer": None, "/model": model | options})


def found(examination):
    """Leaves out what nearly every file has."""
    findings = [each for each in examination.findings if each.rule not in ON_ODD_TEXT]
    return [(each.cause, each.severity, each.fault, each.pointer) for each in findings]


@pytest.mark.parametrize("name", [BYTES, PIECES, FALLBACK])
def test_a_sound_file_gets_only_notes_and_differs_on_no_everyday_text(examined, name):
    examination = examined(case(name), releases=("0.1.3", "0.2.0"))

    assert {each.severity for each in examination.findings} <= {"note"}
    assert [row for row in examination.divergences if row.everyday] == []
    assert all(result.works for result in examination.results)


CAUSES = {
    "js-key-missing": (planted(PIECES, {"/decoder": ABSENT}), "error", "file", "/decoder"),
    "js-type-missing": (planted(PIECES, {"/normalizer/type": ABSENT}), "error", "file", "/normalizer/type"),
    "js-component-unsupported": (
        planted(PIECES, {"/normalizer": {"type": "Nmt"}}),
        *("error", "library", "/normalizer"),
    ),
    "js-pattern-refused": (
        planted(PIECES, {"/pre_tokenizer": split_on("Regex", "(?i)cat")}),
        *("error", "library", PATTERN),
    ),
    "js-no-pair-template": (
        planted(PIECES, {"/post_processor/pair": ABSENT}),
        *("note", "file", "/post_processor/pair"),
    ),
    "js-fails-too": (case("git-lfs-pointer"), "error", "file", ""),
    "js-digits-ascii": (case("unicode-table-digits"), "note", "library", "/pre_tokenizer"),
    "js-punctuation-runs": (
        planted(PIECES, {"/pre_tokenizer": {"type": "Punctuation", "behavior": "Isolated"}}),
        *("warning", "library", "/pre_tokenizer"),
    ),
    "js-split-behavior": (
        planted(PIECES, {"/pre_tokenizer": split_on("String", " ") | {"behavior": "MergedWithNext"}}),
        *("warning", "library", "/pre_tokenizer/behavior"),
    ),
    "js-metaspace": (
        planted(UNIGRAM, {"/model/vocab/-": ["▁the▁cat", -1.0]}),
        *("warning", "library", "/pre_tokenizer"),
    ),
    "js-precompiled": (
        report_case("precompiled-drops-marks")["tokenizer.json"],
        *("warning", "library", "/normalizer"),
    ),
    "js-model-type-missing": (
        planted(BYTES, {"/model/type": ABSENT, "/model/unk_token": ABSENT}),
        *("error", "file", "/model/type"),
    ),
    "js-wordlevel-unknown": (
        planted(WORDS, {"/pre_tokenizer": SPLIT_AT_SPACES}),
        *("error", "library", "/model/unk_token"),
    ),
    "js-subword-prefix": (
        small_bpe(["a", "b", "##a", "##b"], [], continuing_subword_prefix="##"),
        *("error", "library", "/model/continuing_subword_prefix"),
    ),
    "js-unknown-characters": (small_bpe(["a", "b", "ab"], ["a b"]), "warning", "library", "/model"),
    "js-ignores-dropout": (planted(BYTES, {"/model/dropout": 0.5}), "warning", "file", "/model/dropout"),
    "js-added-token-id": (case("added-token-id-gap"), "error", "file", "/added_tokens/1/id"),
    "js-added-token-match": (
        planted(PIECES, {"/added_tokens/-": added(60, "zq", single_word=True)}),
        *("warning", "library", "/added_tokens/4/single_word"),
    ),
    "js-template-ids": (case("template-stale-ids"), "error", "file", "/post_processor"),
    "js-roberta-type-ids": (
        planted(PIECES, {"/post_processor": ROBERTA}),
        "note",
        "library",
        "/post_processor",
    ),
    "js-decodes-differently": (
        planted(UNIGRAM, {"/decoder": METASPACE | {"add_prefix_space": False, "prepend_scheme": "never"}}),
        *("warning", "library", "/decoder"),
    ),
    "js-ignores-lengths": (planted(PIECES, {"/truncation": TRUNCATION}), "note", "library", "/truncation"),
    "js-output-differs.normalizer.lowercase": (
        # JavaScript lowers a last sigma to its final form.
        planted(FALLBACK, {"/normalizer": {"type": "Lowercase"}, "/added_tokens/-": added(294, "ας")}),
        *("warning", "library", "/normalizer"),
    ),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_cause_is_named_at_its_place_with_whose_fault_it_is(examined, cause):
    data, *expected = CAUSES[cause]
    examination = examined(data)

    grave = [each for each in found(examination) if each[1] != "note" or each[0] == cause]
    assert grave == [(cause, *expected)]


def test_the_config_decides_what_tokenizers_js_does(examined):
    data = planted(WORDS, {"/pre_tokenizer": SPLIT_AT_SPACES})
    assert found(examined(data, KNOWS_UNKNOWN)) == []

    (finding,) = [
        each for each in examined(case(BYTES), {"a": 1, "remove_space": True}).findings if each.file
    ]
    assert (finding.rule, finding.pointer) == ("js-config-changes-text", "/remove_space")

    cased = planted(PIECES, {"/normalizer": None, "/model/vocab/Hello": 60})
    lowered = examined(cased, {"do_lowercase_and_remove_accent": True})
    assert [each[0] for each in found(lowered)] == ["js-config-changes-text"]

    (finding,) = examined(data, b'{"a": ').findings
    assert (finding.rule, finding.file) == ("js-config-unreadable", "tokenizer_config.json")


def test_two_causes_on_one_text_both_get_a_finding_and_a_row(examined):
    examination = examined(case(WORDS))

    assert [each[0] for each in found(examination)] == ["js-wordlevel-unknown", "js-whitespace-ascii"]
    assert {each.rule for each in examination.findings} >= {"js-other-spaces"}
    assert {row.cause for row in examination.divergences if row.everyday} == {
        each[0] for each in found(examination)
    }
    (row,) = [row for row in examination.divergences if row.cause == "js-wordlevel-unknown"]
    assert (row.other_library, row.other_version) == ("tokenizers", "0.23.3")
    assert None in json.loads(row.output)


def test_a_pair_counts_only_where_the_file_is_made_for_pairs(examined):
    (row,) = [row for row in examined(case(BYTES)).divergences if row.cause == "js-pair-dropped"]
    assert row.rare

    rows = examined(planted(PIECES, {"/post_processor": ROBERTA})).divergences
    assert [(row.cause, row.kind) for row in rows if row.everyday] == [("js-roberta-type-ids", "type_ids")]


def test_a_word_class_differs_between_two_releases(examined):
    files = report_case("regex-word-class-in-javascript")
    examination = examined(
        files["tokenizer.json"], files["tokenizer_config.json"], releases=("0.1.3", "0.2.0")
    )

    (finding,) = [each for each in examination.findings if each.severity != "note"]
    assert (finding.rule, finding.versions) == ("js-pattern-class", ("0.1.3",))
    assert finding.pointer == "/pre_tokenizer/pretokenizers/0/pattern/Regex"
    pairs = {(str(row.other_id), str(row.id), row.cause) for row in examination.divergences if row.everyday}
    assert pairs == {
        ("tokenizers 0.23.3", "tokenizers.js 0.1.3", "js-pattern-class"),
        ("tokenizers.js 0.1.3", "tokenizers.js 0.2.0", "js-pattern-class"),
    }


def test_a_cause_that_two_releases_share_is_not_why_they_differ(examined):
    data = planted(WORDS, {"/pre_tokenizer": split_on("Regex", r"\w+")})
    rows = examined(data, releases=("0.1.3", "0.2.0")).divergences

    assert {row.cause for row in rows if row.library == row.other_library and row.everyday} == {
        "js-pattern-class"
    }


def test_half_a_character_is_traced_to_the_step_that_cut_it(examined):
    causes = [each[0] for each in found(examined(case("pre-fixed-length"))) if each[1] != "note"]
    assert causes == ["js-output-differs.pre-tokenizer.fixedlength"]


def test_a_failure_that_no_rule_knows_still_gets_a_finding(examined):
    examination = examined(case(PIECES), {"additional_special_tokens": "no list"})

    (finding,) = examination.findings
    assert (finding.rule, finding.fault) == ("js-fails", "library")


def test_siding_with_one_rust_release_against_another_is_no_finding(examined):
    examination = examined(case("ignore-merges-on-old-release"), against=("0.15.2", "0.23.3"))

    rows = [(row.other_version, row.cause) for row in examination.divergences if row.everyday]
    assert rows == [("0.15.2", "js-follows-another-release")]
    assert found(examination) == []


def test_a_later_examination_explains_a_release_that_it_cannot_run(examined):
    data = report_case("regex-word-class-in-javascript")["tokenizer.json"]
    at_once = examined(data, releases=("0.1.3", "0.2.0"), against=("0.23.3", "1.0.0"))

    later = examined(data, against=("0.23.3", "1.0.0"), earlier=examined(data, releases=("0.1.3",)))

    assert later.findings == at_once.findings
    assert set(later.divergences) == set(at_once.divergences)


def test_the_rewrite_alone_is_a_yardstick_too(examined):
    data = report_case("regex-word-class-in-javascript")["tokenizer.json"]
    examination = examined(data, releases=("0.1.3",), against=("1.0.0",))

    assert [each.rule for each in examination.findings] == ["js-pattern-class", "js-pair-dropped"]


OLD_CHARACTERS = "".join(
    character
    for character in map(chr, range(sys.maxunicode + 1))
    if unicodedata.ucd_3_2_0.category(character)
    == unicodedata.category(character)
    not in ("Cn", "Co", "Cs", "Lo")
)


@pytest.mark.parametrize(
    ("rule", "slot", "step"),
    [
        ("js-component-unsupported", "normalizer", {"type": "Nmt"}),
        ("js-component-unsupported", "pre_tokenizer", {"type": "CharDelimiterSplit", "delimiter": "|"}),
        ("js-whitespace-ascii", "pre_tokenizer", {"type": "Whitespace"}),
        ("js-digits-ascii", "pre_tokenizer", {"type": "Digits", "individual_digits": False}),
        ("js-punctuation-runs", "pre_tokenizer", {"type": "Punctuation", "behavior": "Isolated"}),
        ("js-metaspace", "pre_tokenizer", METASPACE),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_a_respelled_step_cuts_every_old_character_as_the_step_did(
    prober, rust, javascript, rule, slot, step
):
    """Each character is a token, and another one at the end of a piece, so the ids show every cut."""
    tokens = [*OLD_CHARACTERS, *(character + "</w>" for character in OLD_CHARACTERS)]
    original = planted(small_bpe(tokens, [], end_of_word_suffix="</w>"), {f"/{slot}": step})
    repaired = apply_edits(original, RULES[rule].repair.plan(ConfiguredFile({"tokenizer.json": original})))
    request = {"plain": ["".join(f"a{character}{character}1 " for character in OLD_CHARACTERS)]}

    (before,) = prober.probe([rust["0.23.3"]], {"tokenizer.json": original}, request)
    after = prober.probe([rust["0.23.3"], javascript[-1]], {"tokenizer.json": repaired}, request)

    expected = json.loads(before.answer)
    assert len(expected[0]) > len(OLD_CHARACTERS)
    assert [json.loads(outcome.answer) == expected for outcome in after] == [True, True]
