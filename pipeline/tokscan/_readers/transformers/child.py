"""Loads a folder, or the `model.gguf` in it, with `AutoTokenizer` and runs texts through it.

`{"texts": [...]}` answers with `details`, `outputs`, and whether a `slow` variant is worth a try.
With `"variant": "slow"` it loads that variant, and answers null if there is none.
`{"lines": [...]}` is for the user's own text: see `answer_lines`.
`{"capabilities": true}` is for the file of `_readers/capabilities.py`, and answers what works on it.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import sys
from functools import partial
from typing import Any, Callable
from unittest import mock

import tokenizers
import transformers
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from tokscan._runtimes.child.outputs import (
    LineOutput,
    answer_lines,
    bounded,
    bounded_text,
    outcomes_of,
)

ROLES = ("bos", "eos", "unk", "pad", "sep", "cls", "mask")
FORBIDDEN = frozenset(("socket.connect", "socket.getaddrinfo", "pickle.find_class"))
OPTIONS: dict[str, dict[str, Any]] = {
    "default": {},
    "slow": {"use_fast": False},
    "gguf": {"gguf_file": "model.gguf"},
}
# Some releases guess the model from words in the path, so the path must have none.
FOLDER = ".."
TOKENIZER = f"{FOLDER}/tokenizer.json"
# Returning from `probe` must not free the tokenizers: the child exits instead, which is much quicker.
kept_alive: list[Any] = []


def probe(folder: str, request: dict[str, Any], reach: Callable[..., None]) -> Any:
    stand_apart(folder)
    usual = "gguf" if os.path.exists(f"{FOLDER}/model.gguf") else "default"
    variant = request.get("variant", usual)
    sys.addaudithook(refuse)
    if variant == "gguf":
        lift_torch_gate()
    tokenizer = load(variant)
    if variant == "slow" and is_fast(tokenizer):
        return None
    if request.get("capabilities"):
        return capabilities(tokenizer)
    if "lines" in request:
        reach("encode")
        return answer_lines(request, partial(run_line, tokenizer))
    details = describe(tokenizer)
    outputs = [run(tokenizer, text, index, reach) for index, text in enumerate(request["texts"])]
    if variant == "default":
        add_file_ids(outputs, request["texts"])
    return {"details": details, "outputs": outputs, "slow": variant == "default" and has_slow(tokenizer)}


def stand_apart(folder: str) -> None:
    """A user's working directory is not the model's folder, so a relative path in a config finds nothing."""
    empty = os.path.join(folder, "elsewhere")
    os.makedirs(empty, exist_ok=True)
    os.chdir(empty)


def refuse(event: str, _: object) -> None:
    """A config file chooses the class and its arguments, and some classes fetch URLs or unpickle."""
    if event in FORBIDDEN:
        raise ImportError(f"tokscan does not let a tokenizer use {event}")


def load(variant: str) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(FOLDER, trust_remote_code=False, **OPTIONS[variant])
    except MemoryError:
        raise
    except Exception as error:
        raise RuntimeError(explain(error, variant)) from None
    if isinstance(tokenizer, bool):
        raise RuntimeError("AutoTokenizer returned False in place of a tokenizer")
    kept_alive.append(tokenizer)
    return tokenizer


def explain(error: Exception, variant: str) -> str:
    if variant == "default" and os.path.exists(TOKENIZER):
        try:
            kept_alive.append(Tokenizer.from_file(TOKENIZER))
        except Exception as refusal:
            return f"tokenizers {tokenizers.__version__} refuses tokenizer.json: {refusal}"
    # The text of a KeyError, for one, is only the key.
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


def lift_torch_gate() -> None:
    """Reading GGUF metadata uses nothing of torch, but most releases insist that it is there."""
    with contextlib.suppress(ImportError):
        module = importlib.import_module("transformers.modeling_gguf_pytorch_utils")
        vars(module)["is_torch_available"] = lambda: True
    sys.modules["torch"] = mock.MagicMock()
    try:
        with contextlib.suppress(ImportError):
            importlib.import_module("transformers.integrations.gguf.reader")
    finally:
        del sys.modules["torch"]


def is_fast(tokenizer: Any) -> bool:
    return bool(getattr(tokenizer, "is_fast", False))


def has_slow(tokenizer: Any) -> bool:
    """A missing SentencePiece file counts as a slow tokenizer that fails: people go there for `sp_model`."""
    slow = getattr(tokenizer, "slow_tokenizer_class", None) if is_fast(tokenizer) else None
    name = getattr(slow, "vocab_files_names", {}).get("vocab_file", "")
    return bool(os.path.isfile(f"{FOLDER}/{name}") or name.endswith(".model"))


def describe(tokenizer: Any) -> dict[str, Any]:
    tokens = {role: getattr(tokenizer, f"{role}_token", None) for role in ROLES}
    roles = {role: str(token) for role, token in tokens.items() if token is not None}
    return {
        "class": type(tokenizer).__name__,
        "roles": {role: clean(token[:200]) for role, token in roles.items()},
        "role_ids": {role: tokenizer.convert_tokens_to_ids(token) for role, token in roles.items()},
        "sp_model": getattr(tokenizer, "sp_model", None) is not None,
        "size": len(tokenizer),
        "tokenizers": tokenizers.__version__,
    }


def run(tokenizer: Any, text: Any, index: int, reach: Callable[..., None]) -> dict[str, Any]:
    reach("encode", index)
    arguments = [text] if isinstance(text, str) else text
    encoding = tokenizer(*arguments)
    ids = encoding["input_ids"]
    plain = tokenizer(*arguments, add_special_tokens=False)["input_ids"]
    reach("decode", index)
    return {
        "ids": numbers(ids),
        "plain_ids": numbers(plain),
        "type_ids": numbers(encoding["token_type_ids"]) if "token_type_ids" in encoding else None,
        "decoded": decode(tokenizer, ids, skip_special_tokens=False),
        "plain_decoded": decode(tokenizer, ids, skip_special_tokens=True),
        "default_decoded": bounded_text(clean(tokenizer.decode(ids))),
    }


def decode(tokenizer: Any, ids: list[int], **options: bool) -> Any:
    # The clean-up of spaces is kept apart, so that a difference in it is not put down to the decoder.
    return bounded_text(clean(tokenizer.decode(ids, clean_up_tokenization_spaces=False, **options)))


def add_file_ids(outputs: list[dict[str, Any]], texts: list[Any]) -> None:
    """Add what `tokenizer.json` alone gives in this release's own `tokenizers`, if it gives anything."""
    with contextlib.suppress(BaseException):  # A Rust panic is no Exception.
        alone = Tokenizer.from_file(TOKENIZER)
        kept_alive.append(alone)
        # `AutoTokenizer` pads and truncates only when a call asks for it.
        alone.no_padding()
        alone.no_truncation()
        for output, text in zip(outputs, texts):
            arguments = [text] if isinstance(text, str) else text
            output["file"] = {
                "ids": bounded(alone.encode(*arguments).ids),
                "plain_ids": bounded(alone.encode(*arguments, add_special_tokens=False).ids),
            }


def run_line(tokenizer: Any, line: str, add_special_tokens: bool) -> LineOutput:
    ids = list(tokenizer(line, add_special_tokens=add_special_tokens)["input_ids"])
    kept = numbers(ids)
    decoded = clean(tokenizer.decode(ids, clean_up_tokenization_spaces=False, skip_special_tokens=False))
    return LineOutput(ids, decoded, (kept, bounded_text(decoded)))


def capabilities(tokenizer: Any) -> dict[str, bool]:
    return outcomes_of(
        offsets=lambda: tokenizer("a b", return_offsets_mapping=True)["offset_mapping"] == [(0, 1), (2, 3)],
        tokens=lambda: tokenizer("a b").tokens() == ["a", "b"],
        word_ids=lambda: tokenizer("a b").word_ids() == [0, 1],
        pretokenized=lambda: tokenizer(["b", "a"], is_split_into_words=True)["input_ids"] == [1, 0],
    )


def numbers(ids: list[Any]) -> Any:
    """A slow tokenizer without an unknown token gives None for a token that it lacks."""
    if not all(isinstance(each, int) for each in ids):
        raise TypeError("the tokenizer gave an id that is not a number")
    return bounded(list(ids))


def clean(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def preload() -> None:
    """Import once what every fork would import again. A release may lack any of these, or have it broken."""
    transformers.logging.set_verbosity_error()
    for name in (
        "gguf",
        "sentencepiece",
        "google.protobuf.internal.builder",
        "transformers.convert_slow_tokenizer",
        "transformers.modeling_gguf_pytorch_utils",
        "transformers.models.llama.configuration_llama",
    ):
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    gc.freeze()


preload()
