"""Whether llama.cpp stops where a GGUF file's template ends the assistant's turn."""

from collections.abc import Iterator

from tokscan._formats.chat.chat import Chat
from tokscan._formats.chat.setup import StopIds
from tokscan._formats.gguf.keys import SPECIAL_KEYS
from tokscan._model.evidence import Evidence
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._rules.chat.stopping import open_end, tokens_in
from tokscan._rules.chat.wording import hit_in, listed, literal
from tokscan._rules.families import chat_rule
from tokscan._rules.rule import Hit

_NAMES_SHOWN = 3


@chat_rule(
    "gguf-eos-not-turn-end",
    title="The GGUF file's eos token does not end the assistant's turn",
    explanation="llama.cpp stops on the eos, eot and eom ids, and on some markers that it knows by name, "
    "such as `<|im_end|>`. If the token that ends a turn is none of those, a chat model goes on to write the "
    "user's next turn. It is a note if the template writes no token between turns, or if the token also "
    "ends the reasoning. A base model that was never trained on its template needs no change.",
    remedy="Make the token that ends the turn the eos or the eot token, with `gguf-new-metadata`.",
    severity="warning",
    library=LLAMA_CPP.name,
)
def eos_not_turn_end(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    stops = chat.setup.stops if chat.setup.gguf else None
    end = open_end(chat, stops) if stops else None
    if chat.main is None or stops is None or end is None:
        return
    written = f"After an answer the template writes {literal(end.seam.written)}"
    if end.token is None:
        yield hit_in(
            chat,
            chat.main.template,
            f"{written}, in which no token ends the turn, and {_stopping_on(chat, stops)}.",
            severity=None if tokens_in(chat, end.seam) else "note",
            remedy="End each of the assistant's turns with the eos token.",
        )
        return
    number = chat.setup.control_tokens[end.token]
    message = (
        f"{written}. The turn ends with {literal(end.token)}, id {number}, but {_stopping_on(chat, stops)}."
    )
    if end.is_ambiguous:
        message += " That token also ends the reasoning, so stopping on it would cut off the answer."
        remedy = "Make sure that the eos is the token that the model was trained to write last."
        yield Hit(stops.pointer, message, severity="note", remedy=remedy)
    else:
        remedy = f"Set `{SPECIAL_KEYS['eos']}` or `{SPECIAL_KEYS['eot']}` to {number}."
        yield Hit(stops.pointer, message, remedy=remedy)


def _stopping_on(chat: Chat, stops: StopIds) -> str:
    if not stops.ids:
        return "the file states no eos id"
    names = [literal(token) for token, number in chat.setup.control_tokens.items() if number in stops.ids]
    known = f" ({', '.join(names[:_NAMES_SHOWN])})" if names else ""
    return f"llama.cpp stops only on {listed(stops.ids)}{known}"
