"""What a model declares about chatting. Each format that holds templates fills this in."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tokscan._formats.chat.templates import ChatTemplate
from tokscan._formats.json.document import Document


class StopIds(NamedTuple):
    """The ids on which generation ends, and where they are written."""

    ids: tuple[int, ...]
    file: str | None
    pointer: str
    is_the_models: bool = True
    """False where only the tokenizer's eos token is known, and the model may bring more."""
    strings: tuple[str, ...] = ()


class Switch(NamedTuple):
    file: str
    key: str


class GgufFacts(NamedTuple):
    """A GGUF header states what becomes of a marker, so nothing has to be encoded."""

    mistyped: Mapping[str, int]
    """The tokens that are shaped like markers, and have the type of ordinary text."""
    adds_bos: bool


@dataclass(frozen=True, kw_only=True)
class ChatSetup:
    templates: Sequence[ChatTemplate]
    """Those that are used, under their names."""
    copies: Sequence[ChatTemplate] = ()
    """Those that only some programs use in their place."""
    variables: Mapping[str, object]
    """The special tokens that a template can name, such as `bos_token`."""
    control_tokens: Mapping[str, int]
    """The added tokens that could mark a turn, with their ids."""
    added_on_load: Collection[str] = ()
    """Tokens that the reader adds to the vocabulary, which the encoder here therefore lacks."""
    without_id: Collection[str] = ()
    """Those of them that have no role, and no id in any file."""
    splitting: Switch | None = None
    """The setting, if it is on, that has special tokens in a text encoded as ordinary text."""
    stops: StopIds | None
    """None for a model that does not generate, or of which nothing is known."""
    has_own_code: bool = False
    """Whether code in the repo, which tokscan never runs, may render and encode in another way."""
    gguf: GgufFacts | None = None
    documents: Mapping[str | None, Document] = field(default_factory=dict)
