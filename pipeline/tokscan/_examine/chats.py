"""Renders a unit's chat templates and encodes the text, for the rules about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from tokscan._examine.lab import Lab
from tokscan._examine.unfinished import unfinished_finding
from tokscan._formats.chat.chat import Chat, Encoded
from tokscan._formats.chat.conversations import CONVERSATIONS
from tokscan._formats.chat.setup import ChatSetup
from tokscan._formats.chat.templates import DEFAULT, TOOL_USE, ChatTemplate
from tokscan._formats.chat.transcripts import Rendering, Transcript
from tokscan._formats.folder.chat_setup import chat_setup
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.gguf.chat_setup import gguf_chat_setup
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.evidence import Evidence
from tokscan._model.records import Interruption
from tokscan._readers.chat.encoding import encode_rendered
from tokscan._readers.chat.rendering import render
from tokscan._rules.engine.claims import Claim
from tokscan._rules.engine.findings import apply_rules
from tokscan._runtimes.analyst import AnalysisStoppedError
from tokscan._runtimes.prober import Prober

Encoder = Callable[[Sequence[str]], Mapping[str, Encoded] | None]
# Each costs a child. The most that a known model has is three.
_MAX_TEMPLATES = 8


class ChatClaims(NamedTuple):
    claims: Sequence[Claim] = ()
    interruption: Interruption | None = None


def judge_chat(evidence: Evidence[ParsedUnit], lab: Lab) -> ChatClaims:
    """Apply the chat rules. A child that is stopped costs the unit only their findings."""
    try:
        chat = chat_of(evidence.parsed, lab)
    except AnalysisStoppedError as stop:
        return ChatClaims([Claim(unfinished_finding(stop))], stop.interruption)
    if chat is None:
        return ChatClaims()
    # No reader is given a GGUF file's chats, so its loads bear out nothing about them.
    results = () if chat.setup.gguf else evidence.results
    return ChatClaims(apply_rules(Evidence(chat, results)))


def chat_of(parsed: ParsedUnit, lab: Lab) -> Chat | None:
    """Return None for a unit without a template. Raises `AnalysisStoppedError`."""
    if isinstance(parsed, GgufFile):
        declared = gguf_chat_setup(parsed)
        return try_chat(declared, lab.prober, None) if declared else None
    if not isinstance(parsed, TokenizerFolder):
        return None
    setup = chat_setup(parsed)
    if setup is None:
        return None
    encoder = None
    if parsed.tokenizer and not setup.has_own_code:
        encoder = partial(
            encode_rendered,
            parsed.tokenizer.data,
            lab.most_usual_first(),
            lab.prober,
            split_special=setup.splitting is not None,
        )
    return try_chat(setup, lab.prober, encoder)


def try_chat(setup: ChatSetup, prober: Prober, encoder: Encoder | None) -> Chat:
    """It takes a child for each distinct template, and one call of the encoder."""
    render_once = cache(partial(render, variables=setup.variables, prober=prober))

    def transcribe(template: ChatTemplate) -> Transcript:
        if template.flaw:
            return Transcript(template, dict.fromkeys(CONVERSATIONS, Rendering(error=template.flaw)))
        return Transcript(template, render_once(template.source))

    used = list(map(transcribe, _foremost(setup.templates)))
    chat = Chat(setup, used, list(map(transcribe, _foremost(setup.copies))))
    if encoder is None or chat.main is None:
        return chat
    return replace(chat, encodings=encoder(chat.texts))


def _foremost(templates: Sequence[ChatTemplate]) -> list[ChatTemplate]:
    """Those that transformers picks by itself come first."""
    ranked = sorted(templates, key=lambda template: template.name not in (DEFAULT, TOOL_USE))
    return ranked[:_MAX_TEMPLATES]
