"""How a derivative's tokenizer stands to that of its base model."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from msgspec import Struct

from tokscan._model.probe import Text

Descent = Literal["same", "extended", "changed", "replaced", "unknown"]
OF_THE_DERIVATIVE = ("no-tokenizer", "unread", "not-loaded")
"""The causes of `unknown` that lie in the derivative's own files."""
Aspect = Literal[
    "vocabulary",
    "ids",
    "tokens",
    "added_tokens",
    "special_flags",
    "matching",
    "normalizer",
    "pre_tokenizer",
    "model",
    "post_processor",
    "start_token",
    "decoder",
    "truncation",
    "padding",
]
"""What a difference in output is put down to."""
Shown = Literal["ids", "ids in a batch", "type_ids", "count", "decoded", "plain_decoded"]

Gap = Literal["merges", "special-ids", "chat", "ids"]
"""A part of a conversion that was not compared with its source."""
_GAPS: dict[Gap, str] = {
    "merges": "merges or scores",
    "special-ids": "special ids",
    "chat": "rendered chat",
    "ids": "ids in llama.cpp",
}
TextKind = Literal["plain", "other scripts", "odd"]
"""`plain` is everyday text in Latin letters, and a rendered chat."""


class Proof(NamedTuple):
    """One text, and what the two files made of it in the same release."""

    text: Text
    base: object
    own: object
    output: Shown = "ids"
    """What the two values are."""
    token: str | None = None
    """The token that the text is about."""


class ChatChange(NamedTuple):
    """A conversation that a conversion's template writes in another way than its source's."""

    template: str
    """Its name in the source."""
    conversation: str
    base: str
    own: str | None
    error: str | None
    """Why there is no `own`."""


class Chats(NamedTuple):
    """What rendering a conversion's templates and its source's showed."""

    changes: Sequence[ChatChange] = ()
    prompt: str | None = None
    """What the source writes for a question."""
    turn_end: str = ""
    """What the source writes after an answer."""
    is_whole: bool = True
    """False if two templates differ, and cannot be told apart by rendering them."""


class BuildTrial(NamedTuple):
    """What one build of llama.cpp made of a conversion, beside what the Rust library makes of its source."""

    build: str
    release: str
    texts: int
    """How many were compared."""
    proofs: Mapping[TextKind, Sequence[Proof]]
    """Those with other ids."""
    adds_bos: bool
    better_split: str | None = None
    """The name of a pre-tokenizer with which the plainest kind of text that differs gets the source's ids."""


class Contrast(NamedTuple):
    """What running both sides showed."""

    release: str | None = None
    """The one that ran the files, if they had to be run."""
    proofs: Mapping[Aspect, Proof] = MappingProxyType({})
    cleared: frozenset[Aspect] = frozenset()
    """Those in which the files differ, though no text that was tried shows it."""
    prompt: str | None = None
    """What the base's chat template writes for a question, if the derivative has none."""
    chats: Chats = Chats()
    trials: Sequence[BuildTrial] = ()
    """Only a conversion has these two."""


class Kinship(Struct, frozen=True):
    """`Examination.details` of a pair, of whatever kind the derivative is."""

    change: Descent
    cause: str | None = None
    detail: str | None = None
    gaps: tuple[Gap, ...] = ()
    builds: tuple[str, ...] | None = None
    """The keys of the builds of llama.cpp that were at hand. None where they have nothing to add."""


def not_compared(gaps: Sequence[Gap]) -> str:
    """Return a sentence, or nothing if there are no gaps."""
    return f"Not compared: {', '.join(_GAPS[gap] for gap in gaps)}." if gaps else ""
