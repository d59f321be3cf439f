"""Makes a detector from a function that says why one traced difference arises."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.tokenizer.components import Step
from tokscan._model.evidence import Evidence
from tokscan._model.outputs import OUTPUT_NAMES
from tokscan._model.parting import Parting
from tokscan._model.records import Severity
from tokscan._rules.rule import Hit, quoted


class Reason(NamedTuple):
    words: str
    """A sentence."""
    pointer: str | None = None
    """Where that is deeper than the trace went."""
    severity: Severity | None = None


Detector = Callable[[Evidence[ConfiguredFile]], Iterator[Hit]]
Explainer = Callable[[Parting, ConfiguredFile], Reason | None]
StepExplainer = Callable[[Parting, Step, ConfiguredFile], Reason | None]


def explains(explainer: Explainer) -> Detector:
    """Such a rule never guesses: it speaks only of a place that swapping components has shown to matter."""

    def detect(evidence: Evidence[ConfiguredFile]) -> Iterator[Hit]:
        alike = defaultdict(list)
        for parting in evidence.partings:
            reason = explainer(parting, evidence.parsed)
            if reason is not None:
                alike[parting.place.pointer, parting.place.file, reason].append(parting)
        for (pointer, _, reason), partings in alike.items():
            hit = hit_for(partings, reason.words)
            yield replace(hit, pointer=reason.pointer or pointer, severity=hit.severity or reason.severity)

    return detect


def explains_step(slot: str, *types: str) -> Callable[[StepExplainer], Detector]:
    """Like `explains`, for the differences that were traced to a step of one of these types."""

    def narrow(explainer: StepExplainer) -> Detector:
        def at_the_step(parting: Parting, file: ConfiguredFile) -> Reason | None:
            step = None if parting.place.file else file.step_at(parting.place.pointer)
            if step is None or step.slot != slot or (types and step.type not in types):
                return None
            return explainer(parting, step, file)

        return explains(at_the_step)

    return narrow


def hit_for(partings: Sequence[Parting], reason: str) -> Hit:
    """What shows only on rare text is a note."""
    example = min(partings, key=lambda parting: parting.difference.probe.rare)
    difference = example.difference
    what = "the pair " if example.is_pair else ""
    outcome = (
        f"{example.result.id} gives other {OUTPUT_NAMES[difference.kind]} than {example.yardstick.id} "
        f"for {what}{quoted(example.text)}."
    )
    return Hit(
        example.place.pointer,
        f"{outcome} {reason}".strip(),
        explains=tuple(row for parting in partings for row in parting.divergences),
        versions=tuple(parting.result.version for parting in partings),
        severity="note" if difference.probe.rare else None,
        file=example.place.file,
    )
