import json
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ggufs import CONTROL, NORMAL, chatting, header, key
from samples import CASES, case
from tokscan._formats.folder.sentencepiece import read_pieces
from tokscan._formats.gguf.file import GgufFile
from tokscan._shrink.cutting.configured import ConfiguredReducer
from tokscan._shrink.cutting.folder import FolderReducer
from tokscan._shrink.cutting.folder_tokens import FolderCutter
from tokscan._shrink.cutting.gguf import HeaderReducer
from tokscan._shrink.cutting.tokenizer_file import FileReducer
from tokscan._shrink.cutting.vocabulary import VocabularyCutter
from tokscan._shrink.example import Example

KEYS = st.sampled_from(
    ["vocab", "merges", "unk_id", "unk_token", "id", "ids", "content", "normalizers", "decoders"]
)
VALUES = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 2**70, 0.5, "", "a", "a b", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
MODELS = st.fixed_dictionaries(
    {"vocab": VALUES}, optional=dict.fromkeys(["merges", "unk_id", "unk_token"], VALUES)
)


def reduced(reducer, files, text, accepts):
    cutting = reducer(Example(files, text), SimpleNamespace(accepts=accepts, ids={0}), 60)
    assert cutting.run()
    return cutting.example


@given(
    model=MODELS | VALUES,
    added=VALUES,
    normalizer=VALUES,
    needle=st.sampled_from([b"{", b"a b", b"decoders"]),
)
@settings(derandomize=True, deadline=None, database=None, max_examples=150)
def test_a_file_of_any_shape_ends_as_one_that_the_oracle_accepted(model, added, normalizer, needle):
    data = json.dumps({"model": model, "added_tokens": added, "normalizer": normalizer}).encode()

    def accepts(example):
        return needle in example.files["tokenizer.json"] and "d" in "".join(example.text)

    small = reduced(FileReducer, {"tokenizer.json": data}, ("ab", "cd"), accepts)
    assert (accepts(small) and small.text == "d") if needle in data else small.files["tokenizer.json"] == data


def test_renumbering_moves_every_id_with_its_token():
    document = json.loads(case("healthy-wordpiece"))
    vocab = document["model"]["vocab"]
    document["added_tokens"] = [{"id": len(vocab), "content": "<new>"}]
    cutter = VocabularyCutter(document)
    small = cutter.keep(cutter.referenced(), renumber=True)
    assert small["model"]["vocab"] == {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2}
    assert small["added_tokens"][0]["id"] == 3
    assert small["post_processor"]["special_tokens"]["[SEP]"]["ids"] == [2]


@pytest.mark.parametrize(
    ("config", "left"),
    [
        (b'{"a": 1, "list": ["x", "needle", "y"], "b": [2]}', b'{\n  "list": ["needle"]\n}\n'),
        (b'{"cut off": ["needle", ', b"needle"),
    ],
)
def test_a_config_is_cut_by_its_keys_and_items_or_else_as_bytes(config, left):
    def accepts(example):
        return b"needle" in example.files["tokenizer_config.json"]

    files = {"tokenizer.json": b"{}", "tokenizer_config.json": config}
    assert reduced(ConfiguredReducer, files, "", accepts).files["tokenizer_config.json"] == left


@pytest.mark.parametrize("order", "<>")
def test_a_headers_types_scores_merges_and_special_ids_follow_its_tokens(order):
    tokens = ["x", "a", "y", "b", "xy", "ab", "<|done|>", "z"]
    arrays = {
        key("tokens"): tokens,
        key("token_type"): [CONTROL if token == "<|done|>" else NORMAL for token in tokens],
        key("scores"): [float(number) for number in range(len(tokens))],
        key("merges"): ["x y", "a b"],
    }
    ids = {key("bos_token_id"): 9999, key("eos_token_id"): 6}
    needed = {key("token_type"), key("scores")}

    def accepts(example):
        cut = GgufFile(example.files["model.gguf"]).header
        return b"a b" in cut.merges and needed <= cut.metadata.keys()

    files = {"model.gguf": header(chatting(arrays | ids), order=order)}
    assert reduced(HeaderReducer, files, "", accepts).files["model.gguf"] == header(
        {
            "general.architecture": "llama",
            key("model"): "gpt2",
            key("pre"): "gpt-2",
            key("tokens"): ["a", "b", "ab", "<|done|>"],
            key("token_type"): [NORMAL, NORMAL, NORMAL, CONTROL],
            key("merges"): ["a b"],
            key("bos_token_id"): 9999,
            key("eos_token_id"): 3,
            key("scores"): [1.0, 3.0, 5.0, 6.0],
        },
        order=order,
    )


def test_a_folders_vocabularies_and_declared_ids_keep_step():
    tokens = ["a", "x", "b", "ab", "xb", "<e>"]
    files = {
        "vocab.json": json.dumps({token: number for number, token in enumerate(tokens)}).encode(),
        "merges.txt": b"#version: 0.2\na b\nx b\n",
        "added_tokens.json": b'{"<new>": 6}',
        "tokenizer_config.json": b'{"added_tokens_decoder": {"5": {"content": "<e>"}}}',
    }
    cutter = FolderCutter(files)
    small = cutter.keep(cutter.named() | cutter.leading_to({3}, ""))
    assert small.pop("merges.txt") == b"#version: 0.2\na b\n"
    assert {name: json.loads(data) for name, data in small.items()} == {
        "vocab.json": {"a": 0, "b": 1, "ab": 2, "<e>": 3},
        "added_tokens.json": {"<new>": 4},
        "tokenizer_config.json": {"added_tokens_decoder": {"3": {"content": "<e>"}}},
    }


def test_a_sentencepiece_model_keeps_its_special_pieces_and_loses_the_trainers_paths():
    trainer = b"\x12\x0d\x0a\x0b/home/alice"
    model = (CASES / "reports/v5-deberta-no-post-processor/spm.model").read_bytes() + trainer
    last = read_pieces(model)[-1]
    cutter = FolderCutter({"spm.model": model})
    small = cutter.keep(cutter.named() | {last})["spm.model"]
    assert read_pieces(small) == [piece for piece in read_pieces(model) if piece.startswith("[")] + [last]
    assert b"alice" not in small


@given(file=MODELS | VALUES, decoder=VALUES, added=VALUES, pieces=st.binary(max_size=12))
@settings(derandomize=True, deadline=None, database=None, max_examples=25)
def test_a_folder_of_any_shape_ends_as_one_that_the_oracle_accepted(file, decoder, added, pieces):
    documents = {
        "tokenizer.json": {"model": file, "added_tokens": added},
        "tokenizer_config.json": {"added_tokens_decoder": decoder},
        "added_tokens.json": added,
        "vocab.json": {"\ud800": 0} if added else file,
    }
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    files |= {"spm.model": b"\n" + pieces, "vocab.txt": pieces, "merges.txt": pieces}
    small = reduced(FolderReducer, files, "ab", lambda example: example.files.keys() == files.keys())
    assert (small.files.keys(), small.text) == (files.keys(), "")
