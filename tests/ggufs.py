"""Writes small GGUF files."""

import json
import struct

from samples import repo_case

U32, I32, F32, BOOL, STRING, ARRAY = 4, 5, 6, 7, 8, 9
_KINDS = {int: (U32, "I"), float: (F32, "f"), bool: (BOOL, "?")}


def string(text, order="<"):
    data = text if isinstance(text, bytes) else text.encode()
    return struct.pack(order + "Q", len(data)) + data


def value(item, order="<"):
    """Return the type number and the bytes of a Python value."""
    if isinstance(item, str | bytes):
        return STRING, string(item, order)
    if isinstance(item, list):
        members = [value(member, order) for member in item]
        head = struct.pack(order + "IQ", members[0][0] if members else STRING, len(members))
        return ARRAY, head + b"".join(data for _, data in members)
    kind, code = _KINDS[type(item)]
    return kind, struct.pack(order + code, item)


def header(metadata, *, tensors=0, version=3, order="<"):
    """A file up to the end of its metadata. Keys set to None are left out; a tuple is (type, raw bytes)."""
    entries = {key: item for key, item in metadata.items() if item is not None}
    parts = [b"GGUF", struct.pack(order + "IQQ", version, tensors, len(entries))]
    for key, item in entries.items():
        kind, data = item if isinstance(item, tuple) else value(item, order)
        parts += [string(key, order), struct.pack(order + "I", kind), data]
    return b"".join(parts)


def gguf(metadata):
    """A whole file with one small tensor. `SparseFile(gguf(...), size)` makes it any size."""
    head = header(metadata, tensors=1) + string("token_embd.weight") + struct.pack("<IQIQ", 1, 8, 0, 0)
    return head + bytes(-len(head) % 32 + 32)


def llama(changes=None, *, vocabulary_size=0):
    """The metadata of a sound byte-level Llama, padded with unused tokens up to `vocabulary_size`."""
    model = json.loads(repo_case("healthy-byte-level")["tokenizer.json"])["model"]
    tokens = sorted(model["vocab"], key=model["vocab"].get)
    types = [3 if token in ("<pad>", "<s>", "</s>") else 1 for token in tokens]
    unused = [f"unused-token-{number}" for number in range(len(tokens), vocabulary_size)]
    return {
        "general.architecture": "llama",
        "general.name": "tiny",
        "llama.context_length": 128,
        "llama.embedding_length": 8,
        "llama.block_count": 1,
        "llama.feed_forward_length": 16,
        "llama.attention.head_count": 2,
        "llama.attention.head_count_kv": 2,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "llama.rope.dimension_count": 4,
        "llama.vocab_size": len(tokens + unused),
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "gpt-2",
        "tokenizer.ggml.tokens": tokens + unused,
        "tokenizer.ggml.token_type": types + [1] * len(unused),
        "tokenizer.ggml.merges": [
            each if isinstance(each, str) else " ".join(each) for each in model["merges"]
        ],
        "tokenizer.ggml.bos_token_id": tokens.index("<s>"),
        "tokenizer.ggml.eos_token_id": tokens.index("</s>"),
    } | (changes or {})


NORMAL, CONTROL, USER_DEFINED, UNUSED, BYTE = 1, 3, 4, 5, 6
TURNS = (
    "{% for turn in messages %}<|turn|>{{ turn.role }}: {{ turn.content }}<|done|>{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant:{% endif %}"
)


def signed(numbers):
    """An array as llama.cpp wants the token types."""
    return ARRAY, struct.pack(f"<IQ{len(numbers)}i", I32, len(numbers), *numbers)


def chatting(changes=None, *, types=None, **roles):
    """A sound header with a chat template, whose eos is `<|done|>`.

    `types` changes the types of tokens, and adds those that are new. Each role is given as a token.
    """
    metadata = llama()
    tokens = dict(zip(metadata["tokenizer.ggml.tokens"], metadata["tokenizer.ggml.token_type"], strict=True))
    tokens |= dict.fromkeys(["<|turn|>", "<|done|>", "<|close|>"], CONTROL) | (types or {})
    for role, token in {"eos": "<|done|>", **roles}.items():
        metadata[f"tokenizer.ggml.{role}_token_id"] = list(tokens).index(token)
    metadata["tokenizer.ggml.tokens"] = list(tokens)
    metadata["tokenizer.ggml.token_type"] = signed(list(tokens.values()))
    metadata["tokenizer.chat_template"] = TURNS
    return metadata | (changes or {})


def key(name):
    return f"tokenizer.ggml.{name}"


def sentencepiece(byte_type=BYTE):
    """The same tokens as a SentencePiece vocabulary, with a token for each byte."""
    changes = {key("model"): "llama", key("pre"): None, key("merges"): None}
    return chatting(changes, types={f"<0x{byte:02X}>": byte_type for byte in range(256)})


def with_a_twin(token):
    tokens = chatting()[key("tokens")]
    return chatting({key("tokens"): [*tokens[:-1], token]}, types={"<|close|>": NORMAL})


# What llama.cpp refuses, by the rule and the key to blame. `tests/real_llama_cpp.py` holds it to that.
REFUSED = {
    "no merges": (chatting({key("merges"): None}), "gguf-no-merges", "merges"),
    "no merges in Gemma 4": (
        chatting({key("merges"): None, key("model"): "gemma4"}),
        "gguf-no-merges",
        "merges",
    ),
    "few scores": (chatting({key("scores"): [0.0] * 5}), "gguf-inconsistent", "scores"),
    "few types": (llama({key("token_type"): signed([NORMAL] * 5)}), "gguf-inconsistent", "token_type"),
    "a negative id": (
        chatting({key("padding_token_id"): (I32, struct.pack("<i", -1))}),
        "gguf-inconsistent",
        "padding_token_id",
    ),
    "a token twice": (with_a_twin("a"), "gguf-duplicate-token", "tokens"),
    "a letter as a byte": (chatting(types={"a": BYTE}), "gguf-token-type", "token_type"),
}
# What it loads, though something is wrong.
DOUBTFUL = {
    "no merge in the list": (chatting({key("merges"): []}), "gguf-no-merges", "merges"),
    "no pre-tokenizer": (chatting({key("pre"): None}), "gguf-no-pre-tokenizer", "pre"),
    "an empty pre-tokenizer": (chatting({key("pre"): ""}), "gguf-no-pre-tokenizer", "pre"),
    "a large bos": (chatting({key("bos_token_id"): 9999}), "gguf-inconsistent", "bos_token_id"),
    "a large eot": (chatting({key("eot_token_id"): 9999}), "gguf-inconsistent", "eot_token_id"),
    "many scores": (chatting({key("scores"): [0.0] * 999}), "gguf-inconsistent", "scores"),
    "an ordinary eos": (chatting(types={"<|done|>": NORMAL}), "gguf-token-type", "token_type"),
    "an unused bos": (chatting(types={"<s>": UNUSED}), "gguf-token-type", "token_type"),
    "a word as a control token": (chatting(types={"the": CONTROL}), "gguf-token-type", "token_type"),
    "a word as unused": (chatting(types={"the": UNUSED}), "gguf-token-type", "token_type"),
    "a marker as a byte": (chatting(types={"<|close|>": BYTE}), "gguf-token-type", "token_type"),
    "bytes as text": (sentencepiece(NORMAL), "gguf-token-type", "token_type"),
    "an ordinary marker": (chatting(types={"<|turn|>": NORMAL}), "chat-marker-split", "token_type"),
    "another eos": (chatting(eos="<|close|>"), "gguf-eos-not-turn-end", "eos_token_id"),
    "no eos": (chatting({key("eos_token_id"): None}), "gguf-eos-not-turn-end", "eos_token_id"),
}


def ending_with(marker, **more_types):
    """The eos is not the marker that ends a turn."""
    template = TURNS.replace("<|done|>", marker)
    return chatting({"tokenizer.chat_template": template}, types={marker: CONTROL, **more_types})


SOUND = {
    "as it is": chatting(),
    "SentencePiece": sentencepiece(),
    "the default pre-tokenizer by name": chatting({key("pre"): "default"}),
    "Kimi K2, which needs no merges": chatting({key("merges"): None, key("pre"): "kimi-k2"}),
    "an eot that ends the turn": chatting(eos="<|close|>", eot="<|done|>"),
    "an eom that ends the turn": chatting(eos="<|close|>", eom="<|done|>"),
    "a marker known by name": ending_with("<|im_end|>"),
    "a user-defined eos and marker": chatting(types={"<|done|>": USER_DEFINED, "<|turn|>": USER_DEFINED}),
    "a comma for the bos": chatting(bos=","),
    "padding": chatting(types={"[PAD343]": UNUSED, "[PAD344]": UNUSED}),
    "a marker that nothing uses as text": chatting(types={"<|close|>": NORMAL}),
    "a model for embeddings": chatting({"llama.pooling_type": 3}, eos="<|close|>"),
    "the first of three shards": chatting({"split.count": (2, struct.pack("<H", 3))}),
}
