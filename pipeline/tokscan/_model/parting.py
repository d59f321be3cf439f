"""Where in a file another reader's output parts from that of the Rust library."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec import Struct

from tokscan._model.outputs import Difference
from tokscan._model.records import Divergence, OutputKind, Result


class Spot(Struct, frozen=True, omit_defaults=True):
    pointer: str
    """Empty if no component could be blamed."""
    file: str | None = None
    """The file that it points into, if that is not `tokenizer.json`."""
    piece: str | None = None
    """For the model or an added token: a piece of the text for which the two give other ids."""


class TracedText(Struct, frozen=True):
    probe: int
    """Its position among the probes."""
    kind: OutputKind
    place: Spot


class Trace(Struct, frozen=True):
    """`Result.details` of such a reader. A text is in it once for each place that changes its output."""

    against: str
    """The key of the Rust runtime that it was held against."""
    texts: tuple[TracedText, ...]


def trace_of(result: Result) -> Trace | None:
    trace: Trace | None = msgspec.json.decode(result.details or "null", type=Trace | None)
    return trace


def yardstick_of(result: Result, results: Iterable[Result]) -> Result | None:
    """Return the one among them that it was held against, if any."""
    yardsticks = {each.runtime: each for each in results if each.is_yardstick}
    trace = trace_of(result) if yardsticks else None
    return yardsticks.get(trace.against) if trace else None


class Parting(NamedTuple):
    """One traced text, as a rule sees it."""

    result: Result
    yardstick: Result
    """What the Rust library did with the same file, without truncation and padding."""
    place: Spot
    difference: Difference
    """`before` is the Rust library's output."""
    divergences: tuple[Divergence, ...]
    """Every row that is about this result and this text."""

    @property
    def text(self) -> str:
        """A pair's two texts are joined."""
        text = self.difference.probe.text
        return text if isinstance(text, str) else " ".join(text)

    @property
    def is_pair(self) -> bool:
        return not isinstance(self.difference.probe.text, str)
