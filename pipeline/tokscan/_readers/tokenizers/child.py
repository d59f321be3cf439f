"""Loads `tokenizer.json` in a `tokenizers` release and runs texts through it.

`{"texts": [...]}` answers with one object for each text; a two-item text is a pair.
With `"tokens": true`, each also holds a checksum of the token strings.
`{"lines": [...]}` is for the user's own text: see `answer_lines`.
`{"uncut": [...]}` answers with each text's ids without and with special tokens, neither cut nor padded.
With `"split_special": true`, special tokens in the texts are encoded as ordinary text.
`{"plain": [...]}` answers with each text's ids without special tokens, null where it failed.
`{"batches": [[...], ...]}` answers with what truncation and padding made of each batch's first text.
`{"save": true}` answers with the file that the release saves.
`{"capabilities": true}` is for the file of `_readers/capabilities.py`, and answers what works on it.
"""

from __future__ import annotations

import json
import os
import time
from functools import partial
from itertools import chain
from typing import Any, Callable

from tokenizers import Tokenizer

from tokscan._runtimes.child.outputs import (
    LineOutput,
    answer_lines,
    bounded,
    bounded_text,
    checksum,
    outcomes_of,
)


def probe(folder: str, request: dict[str, Any], reach: Callable[..., None]) -> Any:
    tokenizer = Tokenizer.from_file(os.path.join(folder, "tokenizer.json"))
    kept_alive.append(tokenizer)
    if request.get("save"):
        return saved_copy(tokenizer, folder)
    if request.get("capabilities"):
        return capabilities(tokenizer, folder)
    rewritten = hasattr(tokenizer, "compile")
    if request.get("split_special"):
        # An old release would take the attribute, and ignore it.
        if not hasattr(tokenizer, "encode_special_tokens"):
            raise NotImplementedError("this release cannot split special tokens")
        tokenizer.encode_special_tokens = True
    if "uncut" in request:
        return uncut_ids(tokenizer, request["uncut"], rewritten)
    if rewritten:
        reach("compile")
        tokenizer = compiled(tokenizer, request.get("chances", []))
        kept_alive.append(tokenizer)
    if "lines" in request:
        reach("encode")
        return answer_lines(request, partial(run_line, tokenizer))
    if "plain" in request:
        reach("encode")
        return [plain_ids(tokenizer, text) for text in request["plain"]]
    if "batches" in request:
        reach("encode")
        return [first_of_batch(tokenizer, batch) for batch in request["batches"]]
    return run_all(tokenizer, request, rewritten, reach)


# Returning from `probe` must not free the tokenizer: the child exits instead, which is much quicker.
kept_alive: list[Any] = []
MOST_COMPILES = 24
RECOMPILE_SECONDS = 3


def compiled(loaded: Any, chances: list[Any]) -> Any:
    """Of two entries for the same bytes, 1.0.0 keeps one by chance at each compile.

    So that a probe does not pass by luck, compile until the first text of `chances` gets its id.
    """
    tokenizer = loaded.compile()
    if not chances:
        return tokenizer
    text, chance_id = chances[0]
    deadline = time.process_time() + RECOMPILE_SECONDS
    for _ in range(MOST_COMPILES):
        if time.process_time() > deadline or gives(tokenizer, text, chance_id):
            break
        tokenizer = loaded.compile()
    return tokenizer


def gives(tokenizer: Any, text: Any, token_id: int) -> bool:
    try:
        return token_id in tokenizer.encode(*encode_arguments(text, rewritten=True)).ids
    except BaseException:  # The run of all texts reports it, at its own stage.
        return False


def run_all(
    tokenizer: Any, request: dict[str, Any], rewritten: bool, reach: Callable[..., None]
) -> list[Any]:
    """A text that raises gets an empty object, and the rest are run before the first error goes on."""
    outputs: list[dict[str, Any]] = []
    failures: list[tuple[Any, str, int]] = []
    for index, text in enumerate(request["texts"]):
        stage = "encode"
        try:
            reach(stage, index)
            ids, output = encode(tokenizer, encode_arguments(text, rewritten), request.get("tokens", False))
            stage = "decode"
            reach(stage, index)
            outputs.append({**output, **decode(tokenizer, ids)})
        except MemoryError:
            raise
        except BaseException as error:  # A Rust panic is no Exception.
            outputs.append({})
            failures.append((error, stage, index))
    if not failures:
        return outputs
    first_error, stage, index = failures[0]
    reach(stage, index)
    first_error.answer = outputs
    raise first_error


def encode(tokenizer: Any, arguments: list[Any], with_tokens: bool) -> tuple[list[int], dict[str, Any]]:
    encoding = tokenizer.encode(*arguments, add_special_tokens=True)
    plain = tokenizer.encode(*arguments, add_special_tokens=False)
    ids = encoding.ids
    output: dict[str, Any] = {
        "ids": bounded(ids),
        "plain_ids": bounded(plain.ids),
        "type_ids": bounded(encoding.type_ids),
        "offsets": flat_offsets(encoding),
    }
    if with_tokens and hasattr(encoding, "tokens"):
        output["tokens"] = checksum(encoding.tokens)
    return ids, output


def decode(tokenizer: Any, ids: list[int]) -> dict[str, str]:
    return {
        "decoded": bounded_text(tokenizer.decode(ids, skip_special_tokens=False)),
        "plain_decoded": bounded_text(tokenizer.decode(ids, skip_special_tokens=True)),
    }


def encode_arguments(text: Any, rewritten: bool) -> Any:
    """From 1.0.0, a pair is one argument."""
    if isinstance(text, str):
        return [text]
    return [tuple(text)] if rewritten else text


def flat_offsets(encoding: Any) -> list[int] | None:
    spans = getattr(encoding, "offsets", None)
    if spans is None:
        return None
    return bounded(list(chain.from_iterable(spans)))


def uncut_ids(tokenizer: Any, texts: list[str], rewritten: bool) -> list[list[list[int]]]:
    """transformers, too, turns off the file's truncation and padding unless a call asks for them."""
    if rewritten:
        tokenizer.truncation = None
        tokenizer.padding = None
        tokenizer = tokenizer.compile()
        kept_alive.append(tokenizer)
    else:
        tokenizer.no_truncation()
        tokenizer.no_padding()
    return [[tokenizer.encode(text, add_special_tokens=add).ids for add in (False, True)] for text in texts]


def run_line(tokenizer: Any, line: str, add_special_tokens: bool) -> LineOutput:
    encoding = tokenizer.encode(line, add_special_tokens=add_special_tokens)
    decoded = tokenizer.decode(encoding.ids, skip_special_tokens=False)
    return LineOutput(encoding.ids, decoded, (encoding.ids, encoding.type_ids, decoded))


def plain_ids(tokenizer: Any, text: str) -> list[int] | None:
    try:
        return list(tokenizer.encode(text, add_special_tokens=False).ids)
    except MemoryError:
        raise
    except BaseException:  # A Rust panic is no Exception.
        return None


def first_of_batch(tokenizer: Any, batch: list[Any]) -> dict[str, Any]:
    encoding = tokenizer.encode_batch([text if isinstance(text, str) else tuple(text) for text in batch])[0]
    padded = list(encoding.attention_mask).count(0)
    return {"ids": bounded(encoding.ids), "count": len(encoding.ids) - padded, "padded": padded}


def saved_copy(tokenizer: Any, folder: str) -> str:
    # Other probes may be reading this folder.
    path = os.path.join(folder, f"saved-{os.getpid()}.json")
    tokenizer.save(path)
    with open(path, encoding="utf-8", newline="") as file:
        return file.read()


def capabilities(loaded: Any, folder: str) -> dict[str, bool]:
    """The file has the words `a` and `b`, with the ids 0 and 1, and cuts a text after two."""
    tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
    encoding = tokenizer.encode("a b b")
    return outcomes_of(
        offsets=lambda: list(encoding.offsets) == [(0, 1), (2, 3)],
        tokens=lambda: encoding.tokens == ["a", "b"],
        word_ids=lambda: encoding.word_ids == [0, 1],
        special_tokens_mask=lambda: encoding.special_tokens_mask == [0, 0],
        overflowing=lambda: encoding.overflowing[0].ids == [1],
        pretokenized=lambda: takes_words(tokenizer),
        pair_arguments=lambda: tokenizer.encode("b", "a").ids == [1, 0],
        encodes_as_loaded=lambda: loaded.encode("b").ids == [1],
        saves_format_1=lambda: json.loads(saved_copy(loaded, folder))["version"] == "1.0",
        # It changes the tokenizer, so it comes last.
        training=lambda: learns(loaded, "c"),
    )


def takes_words(tokenizer: Any) -> bool:
    try:
        return bool(tokenizer.encode(["b", "a"], is_pretokenized=True).ids == [1, 0])
    except BaseException as error:
        # 0.x takes the words, and then asks NumPy whether they are an array. A runtime has no NumPy.
        return "No module named 'numpy'" in str(error)


def learns(tokenizer: Any, word: str) -> bool:
    tokenizer.train_from_iterator([word])
    return tokenizer.token_to_id(word) is not None
