"""The user's own text, from `--texts`."""

import hashlib
import logging
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tokscan._errors import InputError
from tokscan._model.records import Corpus
from tokscan._textfile import read_text

log = logging.getLogger(__name__)

CHAT_MARK = "chat:"
"""Starts the key of a corpus with conversations. `queries/diff.sql` goes by it."""
_FIELDS = ("text", "messages", "prompt")
_KEYS_SHOWN = 8


class _Sample(NamedTuple):
    text: str
    chat: str | None = None


def read_corpus(path: str | Path, field: str | None = None, *, keep_chats: bool = False) -> Corpus:
    """Read one sample a line. With a `field`, or in `.jsonl` and `.ndjson`, each line is JSON.

    Without `keep_chats`, a conversation is only its messages' words.
    """
    is_json = field is not None or Path(path).suffix.lower() in (".jsonl", ".ndjson")
    samples = {}
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            samples[number] = _from_json(line, field, f"{path}, line {number}") if is_json else _Sample(line)
    if not samples:
        raise InputError(f"{path} holds no text. Put one sample on each line.")
    texts = {number: sample.text for number, sample in samples.items()}
    chats = tuple((index, sample.chat) for index, sample in enumerate(samples.values()) if sample.chat)
    if chats and keep_chats:
        return Corpus(CHAT_MARK + _hash_of([texts, chats]), tuple(texts.values()), tuple(texts), chats)
    if chats:
        log.info("This command takes the words of the messages in %s, without a chat template.", path)
    return Corpus(_hash_of(texts), tuple(texts.values()), tuple(texts))


def _hash_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()


def _from_json(line: str, field: str | None, place: str) -> _Sample:
    try:
        record = msgspec.json.decode(line, type=str | dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        raise InputError(f"{place}: expected a JSON string or object, one on each line.") from None
    if isinstance(record, str):
        return _Sample(record)
    name = _field_in(record, field, place)
    if isinstance(record[name], str):
        return _Sample(record[name])
    if not _is_conversation(record[name]):
        raise InputError(
            f'{place}: "{name}" is neither a string nor a list of messages that each have a "role". '
            "Convert it, or name another field with --text-field."
        )
    return _conversation(record[name], record.get("tools"))


def _field_in(record: dict[str, Any], field: str | None, place: str) -> str:
    wanted = _FIELDS if field is None else (field,)
    for name in wanted:
        if record.get(name) is not None:
            return name
    null = [name for name in wanted if name in record]
    if null:
        raise InputError(
            f'{place}: "{null[0]}" is null. Remove the line, or name another field with --text-field.'
        )
    names = " or ".join(f'"{name}"' for name in wanted)
    present = ", ".join(name[:40] for name in list(record)[:_KEYS_SHOWN]) or "no fields"
    raise InputError(f"{place}: there is no {names}. It has {present}. Name the field with --text-field.")


def _is_conversation(value: object) -> bool:
    if not isinstance(value, list) or not value:
        return False
    return all(isinstance(message, dict) and isinstance(message.get("role"), str) for message in value)


def _conversation(messages: list[dict[str, Any]], tools: object) -> _Sample:
    """One that does not end with the assistant's answer is a prompt for it."""
    arguments = {
        "messages": messages,
        "tools": tools,
        "documents": None,
        "add_generation_prompt": messages[-1]["role"] != "assistant",
    }
    return _Sample("\n".join(map(_words_of, messages)), msgspec.json.encode(arguments).decode())


def _words_of(message: dict[str, Any]) -> str:
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    return " ".join(text for text in texts if isinstance(text, str))
