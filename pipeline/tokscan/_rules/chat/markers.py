"""What the tokenizer makes of the text that a template writes."""

from collections.abc import Iterator, Mapping

from tokscan._formats.chat.chat import Chat
from tokscan._formats.chat.markers import is_text_by_custom, lookalike
from tokscan._formats.chat.transcripts import Seam
from tokscan._formats.gguf.keys import TOKEN_TYPES
from tokscan._formats.json.spans import join
from tokscan._model.evidence import Evidence
from tokscan._rules.chat.wording import hit_in, listed, literal, reader_of, with_ids
from tokscan._rules.families import chat_rule
from tokscan._rules.rule import Hit, and_more

_FIRST_IDS = 4


def split_markers(chat: Chat) -> dict[str, Seam]:
    """Return each marker that does not come out as one token, with a place where that shows."""
    split: dict[str, Seam] = {}
    if chat.main is None or not chat.shows_markers:
        return split
    whole_on_load = set(chat.setup.added_on_load) - set(chat.setup.without_id)
    for seam in chat.main.seams:
        for marker in chat.markers(seam):
            if marker not in whole_on_load and not _is_whole(chat, marker, seam):
                split.setdefault(marker, seam)
    return split


def _is_whole(chat: Chat, marker: str, seam: Seam) -> bool:
    """A token that is `normalized` or a `single_word` can match on its own, and not after a word."""
    number = chat.setup.control_tokens.get(marker)
    if chat.setup.gguf:
        return number is not None
    if number is None:
        alone = chat.ids(marker) or []
        return len(alone) == 1 and alone[0] in (chat.ids(seam.text) or [])
    return (chat.ids(seam.text) or []).count(number) >= chat.markers(seam).count(marker)


def _how_it_splits(chat: Chat, marker: str, seam: Seam) -> str:
    tokens = chat.setup.control_tokens
    in_place = f"The template writes {with_ids(chat, seam.text)}."
    if marker in tokens:
        return (
            f"{literal(marker)} has id {tokens[marker]}, which it does not get in a conversation. {in_place}"
        )
    pieces = "several" if chat.setup.gguf else listed(chat.ids(marker) or [])
    message = f"{literal(marker)} is not a token, and becomes {pieces}. {in_place}"
    if marker in chat.setup.without_id:
        message += " Only transformers adds it when it loads, at an id that no file states."
    similar = lookalike(marker, tokens)
    return f"{message} The vocabulary has {literal(similar)}." if similar else message


def _of_the_wrong_type(chat: Chat, ids: Mapping[str, int]) -> Iterator[Hit]:
    """The type of a bos or eos token is judged with the rest of the header."""
    with_a_role = (chat.setup.variables.get("bos_token"), chat.setup.variables.get("eos_token"))
    markers = [marker for marker in ids if marker not in with_a_role]
    if markers:
        message = (
            f"The template writes {literal(markers[0])}{and_more(len(markers))}. "
            f"It has id {ids[markers[0]]}, but not the type of a control token, so it is split in a prompt."
        )
        remedy = "Make the markers special tokens in the original model, and convert it again."
        yield Hit(join(TOKEN_TYPES), message, remedy=remedy, library=reader_of(chat))


@chat_rule(
    "chat-marker-split",
    title="A turn marker of the chat template is not one token",
    explanation="The model sees the marker in pieces, and no id can stop generation on it. The template "
    "usually comes from another model, or the tokens were never added. It is a note for `[INST]` and for "
    "`<|user|>` and its kin where the vocabulary has none of them, since many models learnt those as text.",
    remedy="Use the template that was made for this vocabulary, or add the markers as special tokens and "
    "train their embeddings.",
    severity="warning",
)
def marker_split(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    mistyped = chat.setup.gguf.mistyped if chat.setup.gguf else {}
    all_split = split_markers(chat)
    yield from _of_the_wrong_type(chat, {each: mistyped[each] for each in all_split if each in mistyped})
    split = {marker: seam for marker, seam in all_split.items() if marker not in mistyped}
    if chat.main is None or not split:
        return
    unusual = [marker for marker in split if not is_text_by_custom(marker, chat.setup.control_tokens)]
    first, *others = unusual or split
    message = _how_it_splits(chat, first, split[first])
    if others:
        message += f" {literal(others[0])}{and_more(len(others))} is split too."
    switch = chat.setup.splitting
    if switch and first in chat.setup.control_tokens:
        yield Hit(join(switch.key), message, remedy=f"Set `{switch.key}` to false.", file=switch.file)
        return
    remedy = None
    if first in chat.setup.control_tokens:
        remedy = "Set `normalized` and `single_word` to false for this added token."
    if not unusual:
        remedy = "Nothing, if the model was trained with this template."
    yield hit_in(
        chat, chat.main.template, message, first, severity=None if unusual else "note", remedy=remedy
    )


@chat_rule(
    "chat-double-bos",
    title="A rendered chat that is encoded again starts with two bos tokens",
    explanation="The template writes the token, and the post-processor adds another. Many sound models are "
    "like this, and `apply_chat_template(tokenize=True)` adds none.",
    remedy="Encode rendered chats with `add_special_tokens=False`. Leave the token in the template.",
    severity="note",
)
def double_bos(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    if chat.main and _header_adds_another_bos(chat):
        message = f"The prompt {literal(chat.opening)} starts with the bos token, and the file asks for one."
        remedy = "Turn off the added bos when you encode a rendered chat. Leave the token in the template."
        yield hit_in(chat, chat.main.template, message, remedy=remedy)
    encoded = (chat.encodings or {}).get(chat.opening)
    if chat.main is None or encoded is None or not encoded.ids:
        return
    plain, framed = encoded
    if framed[:2] == [plain[0], plain[0]] != plain[:2]:
        message = (
            f"The prompt {literal(chat.opening)} starts with {listed(framed[:_FIRST_IDS])}, and with "
            f"add_special_tokens=False with {listed(plain[: _FIRST_IDS - 1])}."
        )
        yield hit_in(chat, chat.main.template, message)


def _header_adds_another_bos(chat: Chat) -> bool:
    bos = str(chat.setup.variables.get("bos_token"))
    adds_bos = chat.setup.gguf is not None and chat.setup.gguf.adds_bos
    return adds_bos and bos in chat.setup.control_tokens and chat.opening.startswith(bos)


@chat_rule(
    "chat-not-encoded",
    title="The chat template's markers were not tested",
    explanation="The template was rendered, but there is no `tokenizer.json` that a tested release of "
    "`tokenizers` runs, or the tokenizer is the repo's own code. So nothing says that each marker is one "
    "token.",
    remedy="Add a `tokenizer.json` that loads, or encode a rendered chat yourself and look at its markers.",
    severity="note",
)
def not_encoded(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    if chat.main and not chat.shows_markers:
        reason = "the tokenizer is remote code" if chat.setup.has_own_code else "no tokenizer could be run"
        yield hit_in(chat, chat.main.template, f"The template renders, but {reason}, so nothing was encoded.")
