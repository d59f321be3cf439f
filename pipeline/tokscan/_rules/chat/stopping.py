"""Whether generation stops where the template ends the assistant's turn."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from tokscan._formats.chat.chat import Chat
from tokscan._formats.chat.markers import is_text_by_custom
from tokscan._formats.chat.setup import StopIds
from tokscan._formats.chat.transcripts import Seam, Transcript
from tokscan._formats.json.edits import InsertValue, SetValue
from tokscan._model.evidence import Evidence
from tokscan._model.outputs import shared_length
from tokscan._rules.chat.markers import split_markers
from tokscan._rules.chat.wording import hit_in, listed, literal, with_ids
from tokscan._rules.families import chat_rule
from tokscan._rules.repair import CannotRepair, Plan, Repair
from tokscan._rules.rule import Hit

_ENDING = re.compile("end|eo[st]", re.IGNORECASE)


class OpenEnd(NamedTuple):
    """The end of an assistant's turn, on which nothing stops."""

    seam: Seam
    token: str | None
    """None if the template writes no token that ends the turn."""
    is_ambiguous: bool = False
    """Whether the token also stands inside the turn, where stopping would cut off the answer."""


def tokens_in(chat: Chat, seam: Seam | None) -> list[str]:
    return [marker for marker in chat.markers(seam) if marker in chat.setup.control_tokens]


def _closing_tokens(chat: Chat, main: Transcript) -> list[str]:
    """Return what a model learns to write after an answer.

    Phi-3 follows the last answer alone with a further token, which ends the document. gpt-oss ends the last
    answer in another way than earlier ones. GLM writes nothing, and stops on the user's marker.
    """
    last = tokens_in(chat, main.after_last_answer)
    earlier = tokens_in(chat, main.after_earlier_answer)
    after_every_answer = last[: shared_length(last, earlier)]
    return after_every_answer or last or earlier[:1]


def _opens_a_turn(chat: Chat, token: str, seam: Seam) -> bool:
    is_only_bos = token == chat.setup.variables.get("bos_token") != chat.setup.variables.get("eos_token")
    return is_only_bos or re.search(rf"{re.escape(token)}user\b", seam.written) is not None


def _is_reported_as_split(chat: Chat, seam: Seam) -> bool:
    """Such a marker has no id to stop on."""
    tokens = chat.setup.control_tokens
    for marker in chat.markers(seam)[:1]:
        is_a_token = marker in tokens and marker not in split_markers(chat)
        return not is_a_token and not is_text_by_custom(marker, tokens)
    return False


def open_end(chat: Chat, stops: StopIds) -> OpenEnd | None:
    main = chat.main
    if main is None or chat.setup.has_own_code:
        return None
    ends_itself = bool(chat.markers(main.after_last_answer))
    seam = main.after_last_answer if ends_itself else main.after_earlier_answer
    if seam is None or _is_reported_as_split(chat, seam):
        return None
    closing = _closing_tokens(chat, main)
    ids = [chat.setup.control_tokens[token] for token in closing] or chat.ids(seam.written) or []
    if set(ids) & set(stops.ids) or any(each in seam.written for each in stops.strings):
        return None
    if not closing or (not ends_itself and _opens_a_turn(chat, closing[0], seam)):
        return OpenEnd(seam, None)
    inside = main.after_reasoning.written if main.after_reasoning else ""
    only_at_the_end = [token for token in closing if token not in inside]
    return OpenEnd(seam, _last_ending(only_at_the_end or closing), is_ambiguous=not only_at_the_end)


def _last_ending(closing: list[str]) -> str:
    """Command R ends the answer and then the turn. Some templates go on to open the next one."""
    endings = list(takewhile(_ENDING.search, closing))
    return endings[-1] if endings else closing[0]


def _add_stop_id(chat: Chat) -> Plan:
    stops = chat.setup.stops
    end = open_end(chat, stops) if stops else None
    if stops is None or end is None:
        return []
    if end.token is None:
        return CannotRepair("The template writes no token that ends the assistant's turn.")
    if end.is_ambiguous:
        return CannotRepair(f"{literal(end.token)} also ends the reasoning, so no answer would follow it.")
    if not stops.is_the_models:
        return CannotRepair("No file of the model's states its stop ids.")
    number = chat.setup.control_tokens[end.token]
    stated = chat.documents[stops.file].get(stops.pointer)
    if stated not in (None, list(stops.ids), *stops.ids):
        return CannotRepair("`eos_token_id` holds something other than ids. Write each as a whole number.")
    if isinstance(stated, list):
        return [InsertValue(f"{stops.pointer}/-", number, stops.file)]
    return [SetValue(stops.pointer, [*stops.ids, number] if stops.ids else number, stops.file)]


def _stopping_on(chat: Chat, stops: StopIds) -> str:
    if not stops.ids:
        return f"{stops.file} states no stop id"
    names = [literal(token) for token, number in chat.setup.control_tokens.items() if number in stops.ids]
    known = f" ({', '.join(names[:3])})" if names else ""
    if stops.is_the_models:
        return f"generation stops only on {listed(stops.ids)}{known}"
    return f"the eos token is {stops.ids[0]}{known}, and no file here states the model's own stop ids"


@chat_rule(
    "chat-stop-token-missing",
    title="Generation does not stop at the end of the assistant's turn",
    explanation="`generate` stops on `eos_token_id` in `generation_config.json`, or without that file in "
    "`config.json`. If the token that ends a turn is not among those, a chat model goes on to write the "
    "user's next turn. It is a note if neither file states stop ids, if the template writes no token "
    "between turns, or if the token also ends the reasoning. A base model that was never trained on its "
    "template needs no change.",
    remedy="Add the id of the token that ends the turn to `eos_token_id` in `generation_config.json`.",
    severity="warning",
    repair=Repair(
        kind="changes",
        summary="Add the id of the token that ends the assistant's turn to `eos_token_id`.",
        plan=_add_stop_id,
        reads=("config", "template", "tokenizer"),
    ),
)
def stop_token_missing(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    stops = None if chat.setup.gguf else chat.setup.stops
    end = open_end(chat, stops) if stops else None
    if chat.main is None or stops is None or end is None:
        return
    written = f"After an answer the template writes {with_ids(chat, end.seam.written)}"
    if end.token is None:
        uses_tokens = bool(tokens_in(chat, end.seam))
        yield hit_in(
            chat,
            chat.main.template,
            f"{written}, in which no token ends the turn, and {_stopping_on(chat, stops)}.",
            severity=None if uses_tokens else "note",
            remedy="End each of the assistant's turns with a token that generation stops on.",
        )
        return
    number = chat.setup.control_tokens[end.token]
    message = (
        f"{written}. The turn ends with {literal(end.token)}, id {number}, but {_stopping_on(chat, stops)}."
    )
    if end.is_ambiguous:
        message += " That token also ends the reasoning, so stopping on it would cut off the answer."
        remedy = "Make sure that a stop id names the token that the model was trained to write last."
        yield Hit(stops.pointer, message, severity="note", remedy=remedy, file=stops.file)
    elif stops.is_the_models:
        remedy = f"Add {number} to `eos_token_id` in `{stops.file}`."
        yield Hit(stops.pointer, message, remedy=remedy, file=stops.file)
    else:
        yield Hit(stops.pointer, message, severity="note", file=stops.file)
