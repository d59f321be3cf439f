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
