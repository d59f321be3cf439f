"""The checks that need no release."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import json as strict_json

from folders import folder, without
from samples import repo_case
from tokscan._examine.offers import sp_model_advice
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.folder.paths import confined
from tokscan._rules.catalogue import RULES

CONFIG, MODEL, MAP, ADDED = (
    "tokenizer_config.json",
    "config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)
PIECES = "healthy-sentencepiece"


def named(name, case="healthy-byte-level"):
    return folder(case, tokenizer_config={"tokenizer_class": name})


def decoder(tokens):
    return {"added_tokens_decoder": {str(number): {"content": token} for number, token in tokens.items()}}


FAULTS = {
    "case": (named("gpt2tokenizerfast"), "class-misspelled", "error", CONFIG, "/tokenizer_class"),
    "no fast form": (named("ByT5TokenizerFast"), "class-misspelled", "error", CONFIG, "/tokenizer_class"),
    "class in config.json": (
        folder(tokenizer_config={"tokenizer_class": ...}, config={"tokenizer_class": "GPT2tokenizer"}),
        *("class-misspelled", "error", MODEL, "/tokenizer_class"),
    ),
    "v5 generic": (named("TokenizersBackend"), "class-needs-v5", "error", CONFIG, "/tokenizer_class"),
    "v5 model": (
        folder(tokenizer_config={"tokenizer_class": "Qwen3_5Tokenizer"}, config={"model_type": "mistral"}),
        *("class-needs-v5", "note", CONFIG, "/tokenizer_class"),
    ),
    "near a known name": (named("Qwen9Tokenizer"), "class-unknown", "warning", CONFIG, "/tokenizer_class"),
    "WordPiece class": (
        named("BertTokenizer"),
        "class-contradicts-file",
        "warning",
        CONFIG,
        "/tokenizer_class",
    ),
    "no class": (
        folder(tokenizer_config={"tokenizer_class": ...}, config=None),
        *("class-undeclared", "note", CONFIG, "/tokenizer_class"),
    ),
    "BOM": (
        folder(tokenizer_config=b"\xef\xbb\xbf" + folder()[CONFIG]),
        *("config-unreadable", "error", CONFIG, ""),
    ),
    "skipped file": (
        folder(tokenizer_config=decoder({}), added_tokens=b""),
        *("config-unreadable", "warning", ADDED, ""),
    ),
    "empty list": (
        folder(tokenizer_config={"extra_special_tokens": []}),
        *("extra-special-tokens-list", "error", CONFIG, "/extra_special_tokens"),
    ),
    "evident pad": (
        folder(tokenizer_config={"pad_token": None}),
        *("roles-undeclared", "note", CONFIG, "/pad_token"),
    ),
    "model without a limit": (
        folder(tokenizer_config={"model_max_length": ...}, config={"max_position_embeddings": ...}),
        *("length-limit-undeclared", "note", CONFIG, "/model_max_length"),
    ),
    "role in the map": (
        folder(special_tokens_map={"unk_token": {"content": "<unk>"}}),
        *("role-token-missing", "warning", MAP, "/unk_token"),
    ),
    "other id": (
        folder(tokenizer_config=decoder({0: "<pad>", 7: "</s>"})),
        *("config-id-conflict", "warning", CONFIG, "/added_tokens_decoder/7"),
    ),
    "taken id": (folder(added_tokens={"<a/b>": 5}), "config-id-conflict", "warning", ADDED, "/<a~1b>"),
    "conflict without tokenizer.json": (
        folder(PIECES, tokenizer=None, tokenizer_config=decoder({9: "<x>"}), added_tokens={"<x>": 8}),
        *("config-id-conflict", "warning", ADDED, "/<x>"),
    ),
    "nested vocab_size": (
        folder(config={"vocab_size": 999, "text_config": {"vocab_size": 300}}),
        *("id-beyond-vocab-size", "warning", MODEL, "/text_config/vocab_size"),
    ),
    "only the mask beyond": (
        folder(added_tokens={"<mask>": 340}),
        *("id-beyond-vocab-size", "note", MODEL, "/vocab_size"),
    ),
    "eos is a word": (
        folder(config={"eos_token_id": 50}),
        "role-mismatch",
        "warning",
        MODEL,
        "/eos_token_id",
    ),
    "bos is eos": (folder(config={"bos_token_id": 2}), "role-mismatch", "warning", MODEL, "/bos_token_id"),
    "another special": (folder(config={"eos_token_id": 0}), "role-mismatch", "note", MODEL, "/eos_token_id"),
    "an encoder": (
        folder(config={"eos_token_id": 50, "architectures": ["BertModel"]}),
        *("role-mismatch", "note", MODEL, "/eos_token_id"),
    ),
    "two eos tokens": (
        folder(special_tokens_map={"eos_token": "<pad>"}, config={"eos_token_id": [0, 2]}),
        *("role-mismatch", "warning", MAP, "/eos_token"),
    ),
}
SOUND = {
    "a lone tokenizer.json": folder(tokenizer_config=None, config=None),
    "a class with defaults": folder(tokenizer_config=None, config={"model_type": "gpt2"}),
    "spare embeddings": folder(config={"vocab_size": 512}),
    "several eos ids": folder(config={"eos_token_id": [0, 2]}),
    "a mapping of extra tokens": folder(tokenizer_config={"extra_special_tokens": {}}),
    "agreeing copies": folder(tokenizer_config=decoder({0: "<pad>", 2: "</s>"}), added_tokens={"<s>": 1}),
    "roles in the map": folder(
        tokenizer_config={"pad_token": ...}, special_tokens_map={"pad_token": "<pad>"}
    ),
    "a role added by id": folder(
        tokenizer_config={"pad_token": "[PAD]"} | decoder({340: "[PAD]"}), config={"vocab_size": 341}
    ),
    "remote code for the model only": folder(config={"auto_map": {"AutoModel": "modeling.Model"}}),
    "NaN": folder(config={"dropout": float("nan")}),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gets_one_finding_on_the_file_to_change(examine, name):
    files, *expected = FAULTS[name]
    assert [[f.rule, f.severity, f.file, f.pointer] for f in examine(files).findings] == [expected]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_folder_gets_none(examine, name):
    assert examine(SOUND[name]).findings == ()


def test_suggestions_hold_the_lines_to_add(examine):
    files = repo_case("special-tokens-undeclared")
    lines = [finding.remedy.split("`")[-2] for finding in examine(files).findings]
    added = json.loads("{" + ",".join(lines) + "}")
    assert added == {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "model_max_length": 128}
    assert examine(folder("special-tokens-undeclared", tokenizer_config=added)).findings == ()


def test_a_syntax_error_has_its_line_and_column(examine):
    [finding] = examine(folder(config='{\n "é": 1,\n "é2" 2}'.encode())).findings
    assert (finding.rule, finding.line, finding.column) == ("config-unreadable", 3, 7)


def test_details_say_what_the_folder_offers(examine):
    assert json.loads(examine(repo_case(PIECES)).details) == {
        "tokenizer_class": "LlamaTokenizer",
        "model_type": "llama",
        "roles": {"bos": "<s>", "eos": "</s>", "unk": "<unk>", "pad": "<unk>"},
        "model_max_length": 128,
        "sentencepiece": "tokenizer.model",
        "remote_code": False,
        "has_config": True,
        "has_template": False,
    }
    assert json.loads(examine(repo_case("max-length-sentinel")).details)["model_max_length"] == 1e30


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (repo_case(PIECES), "use_fast=False) on transformers 4"),
        (named("LlamaTokenizerFast", PIECES), "LlamaTokenizer.from_pretrained(...) on transformers 4"),
        (named("PreTrainedTokenizerFast", PIECES), "load the file yourself"),
        (without(repo_case(PIECES), "tokenizer.model"), "not available on any release"),
    ],
    ids=["slow class", "fast class", "generic class", "no file"],
)
def test_advice_on_sp_model(examine, files, words):
    assert words in sp_model_advice(examine(files))


def test_no_advice_where_sentencepiece_plays_no_part(examine):
    assert sp_model_advice(examine(folder())) is None


words = st.sampled_from(["<s>", "LlamaTokenizer", "TokenizersBackend", "llama", "\ud800", "", "7", "content"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=4,
)
KEYS = """tokenizer_class model_type auto_map pad_token eos_token eos_token_id added_tokens_decoder vocab_size
text_config model_max_length extra_special_tokens additional_special_tokens architectures \ud800"""
configs = (
    st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=4) | st.binary(max_size=8) | st.none()
)
stems = st.sampled_from(["tokenizer", "tokenizer_config", "config", "special_tokens_map", "added_tokens"])


@settings(
    derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
@given(changes=st.dictionaries(stems, configs, min_size=1))
def test_any_content_gives_records_that_can_be_stored(examine, changes):
    files = folder(**changes)
    examination = examine(files)
    assert strict_json.decode(strict_json.encode(examination), type=type(examination)) == examination
    assert confined(files) == files
    sp_model_advice(examination)
    for finding in examination.findings:
        if repair := RULES[finding.rule].repair:
            assert repair.plan(TokenizerFolder(files))


def test_an_image_placeholder_beyond_the_text_embeddings_is_only_a_note():
    last = max(TokenizerFolder(folder()).ids.values())
    for extra, severity in (({"image_token_index": last}, "note"), ({}, None)):
        subject = TokenizerFolder(folder(config={"vocab_size": last, **extra}))
        assert [hit.severity for hit in RULES["id-beyond-vocab-size"].hits(subject)] == [severity]
