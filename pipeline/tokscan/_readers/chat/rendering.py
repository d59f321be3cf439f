"""Has a child render a template for every conversation."""

import json
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

from tokscan._formats.chat.conversations import CONVERSATIONS, Conversation
from tokscan._formats.chat.transcripts import Rendering
from tokscan._model.runtime import Runtime
from tokscan._readers.probing import require_conclusive
from tokscan._runtimes.forkserver import server_command
from tokscan._runtimes.prober import Outcome, Prober

# Ample: the time goes into compiling, at about 5 microseconds a character.
_BASE_SECONDS = 2
_SECONDS_A_CHARACTER = 50e-6
_SECONDS_A_CONVERSATION = 5e-3


class _Rendered(msgspec.Struct):
    done: list[Rendering]
    rest: Rendering | None = None
    """Why the other conversations were not rendered."""
    out_of_memory: bool = False


def render(source: str, variables: Mapping[str, object], prober: Prober) -> dict[Conversation, Rendering]:
    """Raises `AnalysisStoppedError` if the machine or a low limit may be why there is no answer."""
    renderings = render_each(source, [{**variables, **each.arguments()} for each in CONVERSATIONS], prober)
    return dict(zip(CONVERSATIONS, renderings, strict=True))


def render_each(source: str, arguments: Sequence[Mapping[str, object]], prober: Prober) -> list[Rendering]:
    """The same for conversations of the caller's, each given as all the variables of the template."""
    many = max(len(arguments) - len(CONVERSATIONS), 0)
    job = {
        "source": source,
        "seconds": _BASE_SECONDS + len(source) * _SECONDS_A_CHARACTER + many * _SECONDS_A_CONVERSATION,
        "renderings": arguments,
    }
    # As a file, and escaped, since JSON in a repo may hold half of a surrogate pair.
    (outcome,) = prober.probe([_jinja()], {"job.json": json.dumps(job).encode()}, {})
    if outcome.status == "ok":
        answer = msgspec.json.decode(outcome.answer, type=_Rendered)
    else:
        answer = _Rendered([], Rendering(error=outcome.error))
    if answer.out_of_memory:
        outcome = Outcome("crash", error="it ran out of memory", limit_hit="memory")
    require_conclusive(outcome, prober.limits, len(source), "Rendering the chat template")
    return answer.done + [answer.rest or Rendering()] * (len(arguments) - len(answer.done))


@cache
def _jinja() -> Runtime:
    """The Jinja that tokscan itself is installed with. Only the child imports it."""
    spec = find_spec("jinja2")
    assert spec and spec.origin
    site = str(Path(spec.origin).parents[1])
    return Runtime(
        library="jinja2",
        version="sandbox",
        key="sandbox",
        release="sandbox",
        python=sys.executable,
        site=site,
        command=server_command(sys.executable, site, Path(__file__).with_name("child.py")),
    )
