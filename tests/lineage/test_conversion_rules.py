"""A GGUF header against its source, without llama.cpp. `tests/real_llama_cpp_conversions.py` has that."""

import json

import pytest

from conversions import BERT, CHAT, LLAMA, T5, TEMPLATE, TEMPLATE_KEY, compared, config, converted, without
from ggufs import CONTROL, NORMAL, UNUSED, USER_DEFINED, header, key
from pairs import ROOT, derived
from planted import ABSENT, added
from tokscan._formats.conversion.conversion import parse_conversion
from tokscan._model.evidence import Evidence
from tokscan._model.lineage import BuildTrial, Contrast, Proof
from tokscan._model.pairing import conversion
from tokscan._rules.engine.findings import apply_rules

FILE = "tokenizer.json"
MERGES = converted(CHAT)[key("merges")]
SCORES = converted(LLAMA)[key("scores")]
BY_FILE = without(LLAMA, "tokenizer.model")
BY_MODEL = without(LLAMA, FILE)
AS_TEXT = {"vocab.json": json.dumps(ROOT["model"]["vocab"]).encode()} | {
    "merges.txt": "\n".join(["#version: 0.2", *MERGES, ""]).encode(),
    "added_tokens.json": config(
        **{each["content"]: each["id"] for each in json.loads(CHAT[FILE])["added_tokens"]}
    ),
    "tokenizer_config.json": CHAT["tokenizer_config.json"],
}
WORDS = without(BERT, FILE) | {"vocab.txt": "\n".join(json.loads(BERT[FILE])["model"]["vocab"]).encode()}
SPACES = derived(BY_FILE, {"/added_tokens/-": added(360, "▁▁")})
SENTINEL = derived(T5, {"/added_tokens/-": added(34, "<extra_id_0>", special=True)})
IMAGE = derived(CHAT, {"/added_tokens/-": added(282, "<image>", special=True)})
TOOLS = [{"name": "default", "template": TEMPLATE}, {"name": "tool-use", "template": f"Tools. {TEMPLATE}"}]
NAMED = derived(CHAT, config={"/chat_template": TOOLS})
MAPPED = derived(T5, {"/normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAAAAA=="}})
WRITES_EOS = derived(CHAT, config={"/chat_template": TEMPLATE.replace("<|done|>", "{{ eos_token }}")})
STOPS = {"generation_config.json": config(eos_token_id=[278, 279])}


def chat(changes=None, **options):
    return converted(CHAT, changes, **options)


FAITHFUL = {
    "byte-level BPE": (chat(), CHAT),
    "SentencePiece BPE, with scores for merges": (converted(LLAMA), LLAMA),
    "WordPiece, respelled": (converted(BERT), BERT),
    "Unigram": (converted(T5), T5),
    "from a SentencePiece model": (converted(LLAMA), BY_MODEL),
    "from vocab.json and merges.txt": (chat(), AS_TEXT),
    "from vocab.txt": (converted(BERT), WORDS),
    "padding": (chat(tokens={"[PAD282]": "[PAD282]", "spare": "spare"}), CHAT),
    "padding of the old converter": (chat(tokens={"<dummy1>": "<dummy1>"}, types={"<dummy1>": NORMAL}), CHAT),
    "spaces in an added token": (converted(SPACES, tokens={"▁▁": "  "}), SPACES),
    "a token without an embedding": (chat(), IMAGE | {"config.json": config(vocab_size=282)}),
    "a token that only the config adds": (
        converted(IMAGE),
        derived(CHAT, config={"/added_tokens_decoder": {"282": {"content": "<image>"}}}),
    ),
    "a user-defined marker": (chat(types={"<|done|>": USER_DEFINED}), CHAT),
    "merges as pairs": (chat(), derived(CHAT, {"/model/merges": [each.split() for each in MERGES]})),
    "another name for the split": (chat({key("pre"): "deepseek-r1-qwen"}), CHAT),
    "eos from generation_config.json": (chat({key("eos_token_id"): 279}), CHAT | STOPS),
    "eos from config.json": (
        chat({key("eos_token_id"): 279}),
        CHAT | {"config.json": config(eos_token_id=279)},
    ),
    "the end of a turn as eos": (chat({key("eos_token_id"): 281}), CHAT),
    "llama.cpp's default ids": (
        converted(LLAMA, {key("bos_token_id"): None, key("eos_token_id"): None}),
        LLAMA,
    ),
    "a source in two minds": (
        chat({key("add_bos_token"): False}),
        derived(CHAT, config={"/add_bos_token": False}),
    ),
    "a template written otherwise": (chat({TEMPLATE_KEY: f"{{# mended #}}{TEMPLATE}"}), CHAT),
    "a template that leaves bos out": (chat({TEMPLATE_KEY: TEMPLATE.removeprefix("{{ bos_token }}")}), CHAT),
    "a template that the source lacks": (chat(), derived(CHAT, config={"/chat_template": ABSENT})),
    "named templates": (chat({f"{TEMPLATE_KEY}.tool_use": TOOLS[1]["template"]}), NAMED),
    "big-endian": (header(converted(T5, {key("token_type"): [3, 3, 2] + [1] * 31}), order=">"), T5),
}
# Each has its header and source, and then its rule, the key to blame and words of the message.
UNFAITHFUL = {
    "two swapped": (
        (chat(tokens={"th": "the", "the": "th"}), CHAT),
        ("conversion-ids-moved", key("tokens"), '"th" moved from 256 to 257 (and 1 more)'),
    ),
    "a word and a suffix swapped": (
        (converted(BERT, tokens={"a": "a", "##a": "▁a"}), BERT),
        ("conversion-ids-moved", key("tokens"), '"a" moved from'),
    ),
    "padding for a marker": (
        (chat(tokens={"<|done|>": "[PAD281]"}, types={"<|done|>": UNUSED}), CHAT),
        ("conversion-token-lost", key("tokens"), '"<|done|>" is gone. Its id, 281, is "[PAD281]" here'),
    ),
    "cut short": ((chat(), IMAGE), ("conversion-token-lost", key("tokens"), "282, lies beyond the list")),
    "a marker as text": (
        (chat(types={"<|done|>": NORMAL}), CHAT),
        ("conversion-token-type-changed", key("token_type"), "has the type normal"),
    ),
    "a word as a marker": (
        (chat(types={"the": CONTROL}), CHAT),
        ("conversion-token-type-changed", key("token_type"), '"the" is ordinary text in the source'),
    ),
    "a merge too few": (
        (chat({key("merges"): MERGES[:-1]}), AS_TEXT),
        ("conversion-merges-changed", key("merges"), "and missing here. They have 21 and 20"),
    ),
    "merges in another order": (
        (chat({key("merges"): MERGES[::-1]}), CHAT),
        ("conversion-merges-changed", key("merges"), 'Merge 0 is "t h" in the source'),
    ),
    "one score for all": (
        (converted(LLAMA, {key("scores"): [-1000.0] * len(SCORES)}), BY_FILE),
        ("conversion-merges-changed", key("scores"), "the same score"),
    ),
    "scores against the merges": (
        (converted(LLAMA, {key("scores"): [-1 / (1 - score) for score in SCORES]}), BY_FILE),
        ("conversion-merges-changed", key("scores"), 'merges "ld" before "▁s"'),
    ),
    "other scores": (
        (converted(LLAMA, {key("scores"): [2 * score for score in SCORES]}), BY_MODEL),
        ("conversion-merges-changed", key("scores"), '"▁s" scores -1 in the source, and -2 here'),
    ),
    "a Unigram run as BPE": (
        (converted(T5, {key("model"): "llama", key("add_bos_token"): False, key("add_eos_token"): True}), T5),
        ("conversion-merges-changed", key("model"), "a Unigram model"),
    ),
    "another model's split": (
        (chat({key("pre"): "llama-bpe"}), CHAT),
        ("conversion-split-changed", key("pre"), 'the source splits as "qwen2"'),
    ),
    "no split": ((chat({key("pre"): None}), CHAT), ("conversion-split-changed", key("pre"), "names no pre")),
    "no space in front": (
        (converted(LLAMA, {key("add_space_prefix"): False}), LLAMA),
        ("conversion-split-changed", key("add_space_prefix"), "in the source, and not here"),
    ),
    "no character map": (
        (converted(T5), MAPPED),
        ("conversion-split-changed", key("precompiled_charsmap"), "the header has none"),
    ),
    "another eos": (
        (chat({key("eos_token_id"): 279}), CHAT),
        ("conversion-special-id-changed", key("eos_token_id"), '278 ("<|close|>"). Here it is 279'),
    ),
    "another cls": (
        (converted(BERT, {key("bos_token_id"): 5}), WORDS),
        ("conversion-special-id-changed", key("bos_token_id"), '2 ("[CLS]"). Here it is 5'),
    ),
    "no eos": (
        (chat({key("eos_token_id"): None}), CHAT),
        ("conversion-special-id-changed", key("eos_token_id"), "The header has none."),
    ),
    "a default that is wrong": (
        (converted(BERT, {key("unknown_token_id"): None}), BERT),
        ("conversion-special-id-changed", key("unknown_token_id"), "so llama.cpp takes 100"),
    ),
    "an eos after each text": (
        (chat({key("add_eos_token"): True}), CHAT),
        ("conversion-framing-changed", key("add_eos_token"), "here, and not in the source"),
    ),
    "no bos by default": (
        (chat({key("add_bos_token"): None}), CHAT),
        ("conversion-framing-changed", key("add_bos_token"), "in the source, and not here"),
    ),
    "no template": (
        (chat({TEMPLATE_KEY: None}), CHAT),
        (
            "conversion-template-lost",
            TEMPLATE_KEY,
            '"<|open|>user: Where do otters sleep?<|done|>assistant:"',
        ),
    ),
    "no named template": (
        (chat(), NAMED),
        ("conversion-template-lost", f"{TEMPLATE_KEY}.tool_use", '"tool-use"'),
    ),
    "another template": (
        (chat({TEMPLATE_KEY: TEMPLATE.replace("assistant:", "bot:")}), CHAT),
        ("conversion-chat-changed", TEMPLATE_KEY, '<|done|>assistant:", and this file …"'),
    ),
    "a template that fails": (
        (chat({TEMPLATE_KEY: "{% if %}"}), CHAT),
        ("conversion-chat-changed", TEMPLATE_KEY, "this one fails"),
    ),
    "the copy that is overridden": (
        (chat(), CHAT | {"chat_template.jinja": f"{TEMPLATE}!".encode()}),
        ("conversion-chat-changed", TEMPLATE_KEY, "copy in tokenizer_config.json"),
    ),
    "an eos that the template writes": (
        (converted(WRITES_EOS, {key("eos_token_id"): 279}), WRITES_EOS | STOPS),
        ("conversion-chat-changed", TEMPLATE_KEY, "The template is the same"),
    ),
}


@pytest.mark.parametrize("name", FAITHFUL)
def test_what_the_converter_does_is_no_difference(prober, name):
    kinship, findings = compared(*FAITHFUL[name], prober)
    assert (kinship.change, kinship.gaps, findings) == ("same", ("ids",), {})


@pytest.mark.parametrize("name", UNFAITHFUL)
def test_a_difference_gets_one_warning_at_its_key(prober, name):
    pair, (rule, blamed, words) = UNFAITHFUL[name]
    kinship, findings = compared(*pair, prober)
    assert (kinship.change, kinship.cause, list(findings)) == ("changed", rule, [rule])
    finding = findings[rule]
    assert (finding.severity, finding.fault, finding.pointer) == ("warning", "file", f"/{blamed}")
    assert words in finding.message


def test_the_cause_is_the_fault_from_which_the_others_follow(prober):
    kinship, findings = compared(chat(tokens={"<|open|>": "<|fill|>", "<|fill|>": "<|open|>"}), CHAT, prober)
    assert (kinship.cause, "conversion-chat-changed" in findings) == ("conversion-ids-moved", True)


@pytest.mark.parametrize(
    ("metadata", "source", "change", "cause", "notes"),
    [
        (converted(IMAGE), CHAT, "extended", "added-tokens", []),
        (chat(tokens={"<|reserved_0|>": "<think>"}), CHAT, "extended", "renamed-reserved-tokens", []),
        (converted(SENTINEL, tokens={"<extra_id_0>": "[PAD34]"}), SENTINEL, "same", None, ["token-lost"]),
        (chat({key("padding_token_id"): 278}), CHAT, "same", None, ["special-id-changed"]),
        (converted(LLAMA), CHAT, "replaced", "conversion-vocabulary-replaced", ["vocabulary-replaced"]),
        (header(chat())[:2000], CHAT, "unknown", "not-loaded", []),
        ({"general.architecture": "flux"}, CHAT, "unknown", "no-tokenizer", []),
        (chat(), CHAT | {FILE: CHAT[FILE][:4000]}, "unknown", "base-not-loaded", []),
        (chat(), {"tokenizer.model": b"IQ== 0\n"}, "unknown", "base-not-loaded", []),
    ],
    ids=range(9),
)
def test_what_is_neither_gets_its_word_and_no_warning(prober, metadata, source, change, cause, notes):
    kinship, findings = compared(metadata, source, prober)
    assert (kinship.change, kinship.cause) == (change, cause)
    assert {rule: each.severity for rule, each in findings.items()} == {
        f"conversion-{x}": "note" for x in notes
    }


@pytest.mark.parametrize(
    ("metadata", "source", "named", "gaps"),
    [
        (chat({key("eos_token_id"): 5, TEMPLATE_KEY: None}), IMAGE, FILE, ("special-ids", "chat")),
        (chat(), CHAT | {"tokenizer_config.json": b"{"}, None, ("special-ids", "chat")),
        (chat(), {FILE: CHAT[FILE]}, None, ("special-ids",)),
        (chat({TEMPLATE_KEY: "mistral-v7"}), CHAT, None, ("chat",)),
        (chat({key("model"): "rwkv"}), CHAT, None, ("merges",)),
        (chat(), without(AS_TEXT, "merges.txt"), None, ("merges",)),
    ],
    ids=range(6),
)
def test_what_could_not_be_compared_is_said(prober, metadata, source, named, gaps):
    kinship, _ = compared(metadata, source, prober, named=named)
    assert (kinship.change, kinship.gaps) == ("same", (*gaps, "ids"))
    assert "Not compared: " in kinship.detail


@pytest.mark.parametrize(
    ("kind", "changes", "expected"),
    [
        ("plain", {}, [("conversion-ids-differ", "warning", "library")]),
        ("odd", {}, [("conversion-odd-text-differs", "note", "library")]),
        ("plain", {key("merges"): MERGES[1:]}, [("conversion-ids-differ", "warning", "file")]),
        ("odd", {key("merges"): MERGES[1:]}, []),
    ],
    ids=range(4),
)
def test_other_ids_are_the_librarys_doing_only_where_the_header_is_faithful(kind, changes, expected):
    pair = conversion("model.gguf", FILE, list(CHAT))
    parsed = parse_conversion(pair, [header(chat(changes)), *(CHAT[path] for path in pair.base.paths)])
    trial = BuildTrial(
        "llama.cpp dev", "tokenizers 0.23.3", 70, {kind: [Proof("th", [256], [116, 104])]}, True
    )
    findings = [claim.finding for claim in apply_rules(Evidence(parsed, contrast=Contrast(trials=[trial])))]
    shown = [each for each in findings if "[116, 104] in llama.cpp dev" in each.message]
    assert [(each.rule, each.severity, each.fault) for each in shown] == expected
