"""The source's chat templates, where a conversion has lost them or writes something else."""

from collections.abc import Iterator
from itertools import zip_longest

from tokscan._formats.chat.conversations import QUESTION
from tokscan._formats.chat.templates import DEFAULT, ChatTemplate
from tokscan._formats.conversion.conversion import Conversion, template_key
from tokscan._formats.json.spans import join
from tokscan._model.evidence import Evidence
from tokscan._model.lineage import ChatChange
from tokscan._rules.conversion.wording import on_one_vocabulary
from tokscan._rules.families import conversion_rule
from tokscan._rules.pair.wording import literal
from tokscan._rules.rule import Hit, and_more

_MAX_PROMPT = 400
_BEFORE = 30
_AFTER = 70


@conversion_rule(
    "conversion-template-lost",
    title="The source's chat template is missing from the GGUF file",
    explanation="llama.cpp then chats in a format of its own, which the model may never have seen.",
    remedy="Convert the model again, or add the template with `gguf-new-metadata --chat-template-file`.",
    severity="warning",
)
@on_one_vocabulary
def template_lost(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    prompt = evidence.contrast.chats.prompt
    for theirs, ours in evidence.parsed.templates:
        if ours is not None:
            continue
        which = f"in {theirs.file}" if theirs.name == DEFAULT else f"named {literal(theirs.name)}"
        message = f"The source has a chat template {which}, and the header has none."
        if theirs.name == DEFAULT and prompt is not None:
            message += f" The question {literal(QUESTION)} becomes {literal(prompt, _MAX_PROMPT)} there."
        yield Hit(join(template_key(theirs.name)), message)


@conversion_rule(
    "conversion-chat-changed",
    title="The GGUF file writes a conversation in another way than its source",
    explanation="Both templates are rendered for the same conversations, so one that is only written "
    "differently is no fault, nor is one that takes more kinds of conversation. A conversion keeps the "
    "template of its day when the source's is mended, and some makers change it on purpose.",
    remedy="Unless the change is meant, convert the model again, or copy the source's template with "
    "`gguf-new-metadata --chat-template-file`.",
    severity="warning",
)
@on_one_vocabulary
def chat_changed(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    for theirs, ours in evidence.parsed.templates:
        changes = [each for each in evidence.contrast.chats.changes if each.template == theirs.name]
        if changes and ours is not None:
            more = and_more(len(changes), "conversations")
            sentences = [f"For {changes[0].conversation}{more}, {_difference(changes[0])}"]
            yield Hit(ours.pointer, " ".join([*sentences, *_origin(evidence.parsed, theirs, ours)]))


def _difference(change: ChatChange) -> str:
    if change.own is None:
        return f"the source's template works, and this one fails: {change.error}"
    pairs = enumerate(zip_longest(change.base, change.own))
    parting = next(place for place, (theirs, ours) in pairs if theirs != ours)
    return f"the source writes {_around(change.base, parting)}, and this file {_around(change.own, parting)}."


def _around(text: str, place: int) -> str:
    start, end = max(0, place - _BEFORE), place + _AFTER
    return f"{'…' * (start > 0)}{literal(text[start:end], _BEFORE + _AFTER)}{'…' * (end < len(text))}"


def _origin(conversion: Conversion, theirs: ChatTemplate, ours: ChatTemplate) -> list[str]:
    if ours.source == theirs.source:
        return ["The template is the same, but its bos or eos token is not."]
    copies = conversion.source_chat.copies if conversion.source_chat else ()
    files = [copy.file for copy in copies if copy.source == ours.source]
    return [f"It is the source's copy in {file}, which {theirs.file} overrides." for file in files[:1]]
