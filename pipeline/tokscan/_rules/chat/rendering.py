"""Templates that raise, or that leave out what they were given."""

import re
from collections.abc import Iterator

from tokscan._formats.chat.chat import Chat
from tokscan._formats.chat.conversations import (
    PROMPT,
    TOOL_ARGUMENT,
    TOOL_CALL,
    TOOL_CALL_AS_TEXT,
    Form,
)
from tokscan._formats.chat.templates import DEFAULT, TOOL_USE
from tokscan._formats.chat.transcripts import Rendering, Transcript
from tokscan._model.evidence import Evidence
from tokscan._model.outputs import shared_length
from tokscan._model.records import Severity
from tokscan._rules.chat.wording import hit_in, literal, with_ids
from tokscan._rules.families import chat_rule
from tokscan._rules.rule import Failure, Hit, quoted

_TAKES_MEDIA = re.compile("image|audio|video", re.IGNORECASE)
_DOES_NOT_COMPILE = ("TemplateSyntaxError", "TemplateAssertionError")
# How a tokenizer fails to load when a file is not UTF-8, or a list holds something else than named templates.
_UNLOADABLE = "UnicodeDecodeError|KeyError: '(name|template)'|not subscriptable|indices must be"
_BYTE_ORDER_MARK = "\ufeff"
_LEAD = 20


def _why(rendering: Rendering) -> str:
    where = f" (line {rendering.line} of the template)" if rendering.line else ""
    return f"{(rendering.error or '').rstrip('.')}{where}."


def _forms_meant(transcript: Transcript) -> tuple[Form, ...]:
    """A template for images or sound may rightly take its content only in parts."""
    if transcript.form == "parts" and _TAKES_MEDIA.search(transcript.template.source):
        return ("parts",)
    return "text", "system"


@chat_rule(
    "chat-template-fails",
    title="The chat template does not render",
    explanation="`apply_chat_template` raises, or does not end. It is an error if no plain conversation "
    "renders. It is a warning if only some fail, if it is another template than the default one, or if the "
    "repo's own code may call it in another way. So it is in a GGUF file, which still loads, and whose "
    "readers have template engines of their own. A template that refuses a system message or tools with "
    "`raise_exception` is sound.",
    remedy="Correct the template, and try it with `apply_chat_template` on a question and an answer.",
)
def template_fails(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    severity: Severity = "warning" if chat.setup.has_own_code or chat.setup.gguf else "error"
    if chat.named(DEFAULT) is None:
        first = chat.transcripts[0].template
        message = (
            f'No template is named "{DEFAULT}", so apply_chat_template raises unless it is given a name, '
            f"such as {quoted(first.name)}."
        )
        remedy = f'Name the template for plain conversations "{DEFAULT}".'
        yield hit_in(chat, first, message, severity=severity, remedy=remedy)
    for transcript in chat.transcripts:
        template = transcript.template
        first_try = transcript.renderings[PROMPT]
        if template.flaw:
            grade = severity if template.name == DEFAULT or not template.pointer else "warning"
            failure = Failure(_UNLOADABLE, certain=False, otherwise=grade)
            yield hit_in(chat, template, f"No conversation renders: {template.flaw}.", fails=failure)
        elif transcript is chat.main:
            yield from _accident(chat, transcript)
        elif transcript is chat.named(DEFAULT):
            message = f"No plain conversation renders. For {PROMPT.description}: {_why(first_try)}"
            yield hit_in(chat, template, message, first_try.line, severity=severity)
        elif (first_try.error or "").startswith(_DOES_NOT_COMPILE):
            message = f"The template {quoted(template.name)} does not compile: {_why(first_try)}"
            yield hit_in(chat, template, message, first_try.line, severity="warning")


def _accident(chat: Chat, transcript: Transcript) -> Iterator[Hit]:
    for conversation, rendering in transcript.plain(*_forms_meant(transcript)).items():
        if rendering.text is None and not rendering.refused:
            message = f"It renders some conversations, but not {conversation.description}: {_why(rendering)}"
            yield hit_in(chat, transcript.template, message, rendering.line, severity="warning")
            return


@chat_rule(
    "chat-words-dropped",
    title="The chat template leaves out the user's words",
    explanation="The template raises nothing, and the model never sees what it was asked. A misspelled role "
    "or key does that, since Jinja writes nothing for what is undefined.",
    remedy="Write `message['content']` for every message whose role is `user`.",
    severity="warning",
)
def words_dropped(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    if chat.main is None:
        return
    for conversation, rendering in chat.main.plain(*_forms_meant(chat.main)).items():
        lost = [words for words in conversation.user_words if not rendering.has(words)]
        if rendering.text is not None and lost:
            message = (
                f"Given {conversation.description}, it leaves out {literal(lost[0])} and writes "
                f"{with_ids(chat, rendering.text)}."
            )
            yield hit_in(chat, chat.main.template, message)
            return


@chat_rule(
    "chat-template-bom",
    title="The chat template starts with a byte order mark",
    explanation="transformers keeps the mark, so every prompt starts with a character that the model was "
    "not trained to see there.",
    remedy="Save the template in UTF-8 without a byte order mark.",
    severity="warning",
)
def byte_order_mark(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    if chat.main and chat.opening.startswith(_BYTE_ORDER_MARK):
        shown = with_ids(chat, chat.opening).replace(_BYTE_ORDER_MARK, "\\ufeff")
        yield hit_in(chat, chat.main.template, f"A prompt starts with U+FEFF: {shown}.")


@chat_rule(
    "chat-tool-arguments",
    title="The chat template takes a tool call's arguments only as a dict",
    explanation="transformers asks for a dict, but clients of OpenAI's API hold the arguments as JSON text. "
    "Given that, the template raises, or writes them as one quoted string.",
    remedy="Parse the arguments with `json.loads` before they reach the template.",
    severity="note",
)
def tool_arguments(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    transcript = chat.named(TOOL_USE) or chat.main
    if transcript is None or not transcript.renderings[TOOL_CALL].has(TOOL_ARGUMENT):
        return
    as_text = transcript.renderings[TOOL_CALL_AS_TEXT]
    escaped = re.search(rf'"\{{\\".{{,20}}{TOOL_ARGUMENT}\\"\}}"', as_text.text or "")
    if as_text.text is None:
        effect = f"raises {_why(as_text)}"
    elif escaped:
        effect = f"quotes them again: {escaped[0]}."
    elif not as_text.has(TOOL_ARGUMENT):
        effect = "leaves them out."
    else:
        return
    message = f"A tool call renders with its arguments as a dict. With the same as JSON text, it {effect}"
    yield hit_in(chat, transcript.template, message, as_text.line)


def _first_difference(used: Transcript, copy: Transcript) -> str | None:
    """Only conversations in a form that both are meant for are compared."""
    forms: set[Form] = set(_forms_meant(used)) & set(_forms_meant(copy))
    for conversation, one in used.plain(*forms).items():
        other = copy.renderings[conversation]
        if one.text is not None and other.text is None:
            return f"For {conversation.description}, this one fails: {_why(other)}"
        if other.text is not None and one.text is None:
            return f"For {conversation.description}, only this one renders."
        if one.text is not None and other.text is not None and one.text != other.text:
            here, there = _from_where_they_part(other.text, one.text)
            return f"For {conversation.description}, this one writes {here} and that one {there}."
    return None


def _from_where_they_part(one: str, other: str) -> tuple[str, str]:
    start = max(shared_length(one, other) - _LEAD, 0)
    return literal(one[start : start + 4 * _LEAD]), literal(other[start : start + 4 * _LEAD])


@chat_rule(
    "chat-templates-disagree",
    title="Two copies of the chat template differ",
    explanation="A tokenizer takes `chat_template.jinja` before `tokenizer_config.json`, a processor takes "
    "`chat_template.json` before either, and some programs read only the config. So users get different "
    "prompts. It is a note if the copies write the same for plain conversations.",
    remedy="Make every copy the template that the model was trained with, or remove the stale one.",
    severity="warning",
)
def copies_disagree(evidence: Evidence[Chat]) -> Iterator[Hit]:
    chat = evidence.parsed
    for copy in chat.copies:
        used = chat.named(copy.template.name)
        if used is None or _lines(used) == _lines(copy):
            continue
        message = f"It differs from the template in {used.template.file}, which a tokenizer uses."
        difference = _first_difference(used, copy)
        if difference:
            yield hit_in(chat, copy.template, f"{message} {difference}")
        else:
            message += " No plain conversation shows the difference."
            yield hit_in(chat, copy.template, message, severity="note")


def _lines(transcript: Transcript) -> list[str]:
    """Jinja takes every kind of line end alike, and drops the last."""
    return transcript.template.source.splitlines()
