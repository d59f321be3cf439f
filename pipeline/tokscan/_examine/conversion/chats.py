"""Renders the same conversations with a conversion's templates and with its source's."""

from collections.abc import Iterator, Mapping

from tokscan._examine.chats import try_chat
from tokscan._formats.chat.conversations import PROMPT
from tokscan._formats.chat.transcripts import Transcript
from tokscan._formats.conversion.conversion import Conversion
from tokscan._formats.gguf.stops import role_ids_with_defaults
from tokscan._model.lineage import ChatChange, Chats
from tokscan._readers.chat.rendering import render
from tokscan._runtimes.prober import Prober


def compare_chats(conversion: Conversion, prober: Prober) -> Chats:
    """Raises `AnalysisStoppedError`."""
    setup = conversion.source_chat
    if setup is None:
        return Chats(is_whole=conversion.source.has_configs)
    chat = try_chat(setup, prober, None)
    variables = _own_variables(conversion, setup.variables)
    changes: list[ChatChange] = []
    is_whole = not any(template.flaw for template in setup.templates)
    for theirs, ours in conversion.templates:
        if ours is None or (ours.source, variables) == (theirs.source, setup.variables):
            continue
        base = chat.named(theirs.name)
        if base is None or not _renders_any(base) or _is_only_a_name(ours.source):
            is_whole = False
            continue
        own = Transcript(ours, render(ours.source, variables, prober))
        changes += _changes(base, own, _added_start(conversion))
    if chat.main is None:
        return Chats(changes, is_whole=is_whole)
    ending = chat.main.after_last_answer
    return Chats(changes, chat.main.text_of(PROMPT), ending.written if ending else "", is_whole)


def _own_variables(conversion: Conversion, inherited: Mapping[str, object]) -> dict[str, object]:
    """Those of the source, so that only what the header itself changes can show."""
    variables = dict(inherited)
    for role, number in role_ids_with_defaults(conversion.gguf).items():
        if role in ("bos", "eos") and f"{role}_token" in variables:
            variables[f"{role}_token"] = conversion.gguf.token(number)
    return variables


def _renders_any(transcript: Transcript) -> bool:
    return any(rendering.text is not None for rendering in transcript.renderings.values())


def _is_only_a_name(template: str) -> bool:
    """llama.cpp has some templates built in, under names such as `mistral-v7`."""
    return template.replace("-", "").replace("_", "").isalnum()


def _added_start(conversion: Conversion) -> str:
    """Where llama.cpp starts each text with the bos token, it is all one whether a template writes it."""
    number = role_ids_with_defaults(conversion.gguf).get("bos")
    return conversion.gguf.token(number) if number is not None and conversion.roles.adds("bos") else ""


def _changes(base: Transcript, own: Transcript, start: str) -> Iterator[ChatChange]:
    """What the source's template cannot write shows nothing, nor does a list of parts that it only prints."""
    for conversation, expected in base.renderings.items():
        if expected.text is None or (conversation.form == "parts" and not _takes_parts(base)):
            continue
        found = own.renderings[conversation]
        if found.text is None or found.text.removeprefix(start) != expected.text.removeprefix(start):
            yield ChatChange(
                base.template.name, conversation.description, expected.text, found.text, found.error
            )


def _takes_parts(transcript: Transcript) -> bool:
    as_parts, as_text = (transcript.renderings[PROMPT.in_form(form)].text for form in ("parts", "text"))
    return transcript.form == "parts" or as_parts == as_text
