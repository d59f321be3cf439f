"""What holding a derivative against its base finds, and what restoring the base's part leaves."""

import json
import re

import pytest

from pairs import APPENDED, BASE, PADDING, PATTERN, REGEX, ROOT, TRUNCATION, derived, marker
from planted import ABSENT, FALLBACK, METASPACE, PIECES, UNIGRAM, added, planted
from samples import case
from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._examine.pair.examination import kinship_of
from tokscan._formats.json.editing import apply_edits
from tokscan._formats.parsed import parse_unit
from tokscan._model.pairing import pair_of
from tokscan._model.unit import UnitKind, units_of
from tokscan._rules.catalogue import RULES
from tokscan._rules.repair import CannotRepair
from tokscan._runtimes.prober import Prober

FILE = "tokenizer.json"
ADDED = ROOT["added_tokens"]
SWAPPED = {"/model/vocab/Ġcat": 262, "/model/vocab/Ġsat": 260}
SINGLE_DIGITS = {PATTERN: REGEX.replace("{1,3}", "")}
END_TOKEN = {"/post_processor/single/-": {"SpecialToken": {"id": "<|open|>", "type_id": 0}}}
FAULTS = {
    "swapped entries": (SWAPPED, "base-ids-moved", "/model/vocab/Ġcat"),
    "swapped markers": (
        {"/added_tokens": [ADDED[n] for n in (0, 2, 1, 3)]},
        "base-ids-moved",
        "/added_tokens/2/id",
    ),
    "last marker gone": ({"/added_tokens/3": ABSENT}, "base-special-token-lost", "/added_tokens"),
    "not special": ({"/added_tokens/1/special": False}, "base-special-token-lost", "/added_tokens/1/special"),
    "rstrip": ({"/added_tokens/1/rstrip": True}, "base-token-matching-changed", "/added_tokens/1/rstrip"),
    "no normalizer": ({"/normalizer": None}, "base-normalizer-changed", "/normalizer"),
    "digits": (SINGLE_DIGITS, "base-split-changed", PATTERN),
    "cyrillic": ({PATTERN: r"\p{Cyrillic}|" + REGEX}, "base-split-changed", PATTERN),
    "merge gone": ({"/model/merges/20": ABSENT}, "base-segmentation-changed", "/model/merges"),
    "dropout": ({"/model/dropout": 0.9}, "base-segmentation-changed", "/model/dropout"),
    "no post-processor": ({"/post_processor": None}, "base-post-processor-changed", "/post_processor"),
    "end token": (END_TOKEN, "base-post-processor-changed", "/post_processor"),
    "no decoder": ({"/decoder": None}, "base-decoder-changed", "/decoder"),
    "truncation": ({"/truncation": TRUNCATION}, "base-truncation-added", "/truncation"),
    "only second": (
        {"/truncation": TRUNCATION | {"strategy": "OnlySecond"}},
        "base-truncation-added",
        "/truncation",
    ),
    "padding": ({"/padding": PADDING}, "base-padding-added", "/padding"),
}


def unit_and_contents(own, base):
    pair = pair_of(units_of(list(own), [UnitKind.CONFIGS])[0], list(base))
    return pair, [own[path] for path in pair.paths] + [base[path] for path in pair.base.paths]


@pytest.fixture
def compare(prober, runtimes):
    def run(own, base=BASE, versions=("0.23.3", "1.0.0")):
        lab = Lab(prober, [runtime for runtime in runtimes if runtime.version in versions])
        examination = examine(*unit_and_contents(own, base), lab)
        return kinship_of(examination), examination.findings

    return run


def places(findings):
    return sorted((finding.rule, finding.pointer) for finding in findings)


def plan(rule, own, base=BASE):
    return RULES[rule].repair.plan(parse_unit(*unit_and_contents(own, base)))


def restored(rule, own, base=BASE):
    edits = plan(rule, own, base)
    (name,) = {edit.file for edit in edits}
    return own | {name: apply_edits(own[name], edits)}


@pytest.mark.parametrize(("changes", "rule", "pointer"), FAULTS.values(), ids=FAULTS)
def test_a_mistake_is_found_at_its_place_and_its_repair_undoes_it(changes, rule, pointer, compare):
    own = derived(BASE, changes)
    kinship, (finding,) = compare(own)
    assert (finding.rule, finding.pointer, finding.severity) == (rule, pointer, "warning")
    assert finding.line
    assert re.search(r"In tokenizers 0\.23\.3, .+ in the base and .+ here\.$", finding.message)
    assert (kinship.change, kinship.cause) == ("changed", rule)
    assert json.loads(restored(rule, own)[FILE]) == ROOT


def test_each_of_several_mistakes_gets_a_text_that_shows_that_one(compare, prober, runtimes):
    changes = SWAPPED | SINGLE_DIGITS | APPENDED | {"/normalizer": None, "/post_processor": None}
    own = derived(BASE, changes | {"/padding": PADDING | {"strategy": {"Fixed": 8}}})
    messages = {finding.rule: finding.message for finding in compare(own)[1]}
    assert len(messages) == 5
    assert '" cat" gives [260] in the base and [262] here' in messages["base-ids-moved"]
    assert '"12" gives [264] in the base and [49, 50] here' in messages["base-split-changed"]
    assert (
        r'"e\u0301" gives [195, 169] in the base and [101, 204, 129] here'
        in messages["base-normalizer-changed"]
    )
    assert "gives [277, 97] in the base and [97, 279, 279," in messages["base-padding-added"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["digits", "truncation", "padding", "not special"])
def test_the_rewrite_alone_proves_them_too(name, compare):
    changes, rule, pointer = FAULTS[name]
    _, (finding,) = compare(derived(BASE, changes), versions=["1.0.0"])
    assert (finding.rule, finding.pointer) == (rule, pointer)
    assert "In tokenizers 1.0.0" in finding.message


def test_a_change_in_a_script_that_no_ready_text_has_is_found(compare):
    ethiopic = {"type": "Replace", "pattern": {"Regex": "[\u1200-\u1248&&[^\u1200\u1248]]"}, "content": "x"}
    steps = {"type": "Sequence", "normalizers": [{"type": "NFC"}, ethiopic]}
    _, (finding,) = compare(derived(BASE, {"/normalizer": steps}))
    assert finding.rule == "base-normalizer-changed"
    assert re.search("[\u1201-\u1247]", finding.message)


@pytest.mark.slow
def test_a_pattern_that_no_text_tells_from_the_bases_is_a_note(compare):
    kinship, (finding,) = compare(derived(BASE, {PATTERN: REGEX.replace("{1,3}", "{1,3}?\\p{N}{0,2}")}))
    assert (finding.rule, finding.severity, finding.pointer) == ("base-step-differs", "note", PATTERN)
    assert kinship.change == "same"


def test_a_removed_marker_moves_those_after_it_and_one_repair_mends_both(compare):
    own = derived(BASE, {"/added_tokens/1": ABSENT})
    assert places(compare(own)[1]) == [
        ("base-ids-moved", "/added_tokens/1/id"),
        ("base-special-token-lost", "/added_tokens"),
    ]
    assert json.loads(restored("base-ids-moved", own)[FILE]) == ROOT


def test_a_repair_keeps_appended_and_renamed_tokens_and_never_moves_them(compare):
    own = derived(BASE, SWAPPED | APPENDED | {"/added_tokens/3/content": "<think>"})
    kinship, findings = compare(restored("base-ids-moved", own))
    assert (kinship.change, findings) == ("extended", ())
    renamed = derived(BASE, {"/added_tokens/1/content": "<|stop|>"})
    assert places(compare(renamed)[1]) == [("base-special-token-lost", "/added_tokens/1/content")]
    assert isinstance(plan("base-special-token-lost", renamed), CannotRepair)


def test_a_lost_entry_of_a_wordpiece_vocabulary(compare):
    base = {FILE: case(PIECES)}
    own = derived(base, {"/model/vocab/cat": ABSENT})
    assert places(compare(own, base)[1]) == [("base-token-lost", "/model/vocab")]
    assert json.loads(restored("base-token-lost", own, base)[FILE]) == json.loads(base[FILE])


def test_swapped_entries_of_a_unigram_vocabulary_are_found_by_their_index(compare):
    base = {FILE: case(UNIGRAM)}
    *rest, one, other = json.loads(base[FILE])["model"]["vocab"]
    own = derived(base, {"/model/vocab": [*rest, other, one]})
    ((rule, pointer),) = places(compare(own, base)[1])
    assert rule == "base-ids-moved"
    assert pointer in (f"/model/vocab/{len(rest)}", f"/model/vocab/{len(rest) + 1}")


def test_lost_type_ids(compare):
    base = {FILE: case(PIECES)}
    pair = json.loads(base[FILE])["post_processor"]["pair"]
    flat = [{kind: body | {"type_id": 0} for kind, body in piece.items()} for piece in pair]
    _, (finding,) = compare(derived(base, {"/post_processor/pair": flat}), base)
    assert finding.rule == "base-post-processor-changed"
    assert "gives the type ids" in finding.message


def test_moving_the_marking_of_spaces_to_the_other_slot_is_one_change(compare):
    base = {FILE: case(FALLBACK)}
    splitter = METASPACE | {"prepend_scheme": "first", "split": False}
    own = derived(base, {"/normalizer": None, "/pre_tokenizer": splitter})
    assert places(compare(own, base)[1]) == [("base-split-changed", "/pre_tokenizer")]
    assert json.loads(restored("base-split-changed", own, base)[FILE]) == json.loads(base[FILE])


def extended_vocabulary():
    base = derived(BASE, {"/added_tokens": [], "/post_processor": None})
    return derived(base, {"/model/vocab/ma": 277, "/model/merges/-": "m a"}), base


@pytest.mark.parametrize(
    ("own", "base", "change", "cause"),
    [
        (BASE, BASE, "same", None),
        (derived(BASE, APPENDED), BASE, "extended", "added-tokens"),
        (derived(BASE, {"/added_tokens/-": added(281, "the cat")}), BASE, "extended", "added-tokens"),
        (*extended_vocabulary(), "extended", "added-tokens"),
        (
            derived(BASE, {"/added_tokens/3": marker(280, "<think>")}),
            BASE,
            "extended",
            "renamed-reserved-tokens",
        ),
        (
            derived(BASE, config={"/chat_template": "{{ messages }}", "/eos_token": "<|open|>"}),
            BASE,
            "same",
            None,
        ),
        (
            derived(BASE, {"/model/merges": [each.split() for each in ROOT["model"]["merges"]]}),
            BASE,
            "same",
            None,
        ),
        (BASE, derived(BASE, {"/truncation": TRUNCATION, "/padding": PADDING}), "same", None),
    ],
)
def test_what_a_fine_tune_may_do_is_no_finding_and_costs_no_load(
    own, base, change, cause, compare, monkeypatch
):
    monkeypatch.delattr(Prober, "_settle")
    kinship, findings = compare(own, base)
    assert (kinship.change, kinship.cause, findings) == (change, cause, ())


def test_a_copy_that_another_release_saved_is_the_same_unless_it_was_changed(compare, prober, runtimes):
    oldest, *_, newest = runtimes
    for own, expected in ((BASE, []), (derived(BASE, SINGLE_DIGITS), ["base-split-changed"])):
        for saved in prober.probe([oldest, newest], {FILE: own[FILE]}, {"save": True}):
            _, findings = compare(BASE | {FILE: json.loads(saved.answer).encode()})
            assert [finding.rule for finding in findings] == expected


def test_a_start_token_that_the_bases_file_does_not_add_is_a_note(compare):
    kinship, (finding,) = compare(BASE, derived(BASE, {"/post_processor": None}))
    assert (kinship.change, finding.rule, finding.severity) == ("extended", "base-start-token-added", "note")


def test_another_vocabulary_is_one_note_even_over_the_same_bytes(compare):
    vocab = {token: number for token, number in ROOT["model"]["vocab"].items() if number < 256}
    other = planted(
        BASE[FILE], {"/model/vocab": vocab | {"do": 256, "dog": 257}, "/model/merges": ["d o", "do g"]}
    )
    for data in (other, case(PIECES)):
        kinship, (finding,) = compare({FILE: data})
        assert (kinship.change, finding.rule, finding.severity) == (
            "replaced",
            "base-vocabulary-replaced",
            "note",
        )


def test_a_lost_template_is_shown_by_what_the_bases_writes(compare):
    own = derived(BASE, config={"/chat_template": ABSENT})
    _, (finding,) = compare(own)
    assert (finding.rule, finding.file) == ("base-template-lost", "tokenizer_config.json")
    assert re.search(r'question "(.+)" becomes "<\|open\|>\1<\|close\|>" in the base', finding.message)
    assert compare(restored("base-template-lost", own))[1] == ()
    moved = own | {"chat_template.jinja": b"{{ messages }}"}
    assert compare(moved)[1] == ()
    assert places(compare(own, moved)[1]) == [("base-template-lost", "/chat_template")]


def test_a_lost_role(compare):
    own = derived(BASE, config={"/bos_token": None})
    assert places(compare(own)[1]) == [("base-role-lost", "/bos_token")]
    assert compare(restored("base-role-lost", own))[1] == ()


@pytest.mark.parametrize("damaged", [b"", BASE[FILE][:-40], planted(BASE[FILE], {"/normalizer/type": "Odd"})])
def test_a_file_that_nothing_loads_is_never_a_pass(damaged, compare):
    broken = BASE | {FILE: damaged}
    for own, base, cause in ((broken, BASE, "not-loaded"), (BASE, broken, "base-not-loaded")):
        kinship, findings = compare(own, base)
        assert (kinship.change, kinship.cause, findings) == ("unknown", cause, ())
