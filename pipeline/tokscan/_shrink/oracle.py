"""Asks the real releases, and the rules, whether an example still shows one symptom."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from tokscan._examine.lab import Lab
from tokscan._model.probe import Probe
from tokscan._model.records import Result
from tokscan._quantities import format_size
from tokscan._readers.probing import require_settled
from tokscan._shrink.example import Example, Observation, Reproduction, finding_for
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.symptoms import Signature, Symptom


def reduce(
    shrinker: Shrinker,
    files: Mapping[str, bytes],
    symptom: Symptom,
    whole_lab: Lab,
    seconds: float,
    announce: Callable[[str], None],
) -> tuple[Reproduction, bool] | None:
    """Return the reproduction and whether the time sufficed, or None if its text alone shows nothing."""
    sides = {(side.library, side.version) for side in symptom.sides}
    runtimes = [runtime for runtime in whole_lab.runtimes if (runtime.library, runtime.version) in sides]
    lab = whole_lab.only(runtimes).without_corpus()
    example = Example(files, symptom.probe.text)
    first = _observe(example, shrinker, symptom, lab)
    require_settled(first.examination.results, lab.limits)
    wanted = shrinker.signature(first, symptom)
    if wanted is None:
        return None
    versions = " and ".join(runtime.version for runtime in lab.runtimes_of(shrinker.reader))
    announce(f"Shrinking {format_size(example.size)}: {wanted.cause} on {versions}")
    oracle = _Oracle(shrinker, symptom, lab, first, wanted)
    finished = shrinker.reducer(example, oracle, seconds).run()
    return oracle.reproduction(whole_lab), finished


def _observe(example: Example, shrinker: Shrinker, symptom: Symptom, lab: Lab) -> Observation:
    probe = Probe(example.text, symptom.probe.rare)
    return Observation(example, shrinker.examine(example.files, probe, lab))


class _Oracle:
    def __init__(
        self, shrinker: Shrinker, symptom: Symptom, lab: Lab, first: Observation, wanted: Signature
    ) -> None:
        self._shrinker = shrinker
        self._symptom = replace(symptom, cause=wanted.cause, kind=wanted.kind)
        self._lab = lab
        self._wanted = wanted
        self._accepted = first

    @property
    def ids(self) -> Collection[int]:
        return self._accepted.ids

    def accepts(self, example: Example) -> bool:
        observation = _observe(example, self._shrinker, self._symptom, self._lab)
        if self._shrinker.signature(observation, self._symptom) != self._wanted:
            return False
        if self._shrinker.slips(self._accepted, observation, self._symptom):
            return False
        self._accepted = observation
        return True

    def reproduction(self, whole_lab: Lab) -> Reproduction:
        accepted = self._accepted
        faulty, *others = map(accepted.result, self._symptom.sides)
        cause = self._wanted.cause
        return Reproduction(
            example=accepted.example,
            cause=cause,
            kind=self._wanted.kind,
            results=tuple(in_order_of(self._lab, [faulty, *others])),
            faulty=faulty,
            measure=next((result for result in others if result.works), None),
            entangled=tuple(sorted(set(self._shrinker.causes(accepted, faulty)) - {cause})),
            further=self._further(whole_lab, faulty),
            finding=finding_for(accepted.examination, cause, faulty.version),
            spellings=accepted.spellings,
            line=self._symptom.line,
            named_field=self._symptom.field,
        )

    def _further(self, whole_lab: Lab, faulty: Result) -> tuple[Result, ...]:
        own = whole_lab.runtimes_of(self._shrinker.reader)
        rest = [runtime for runtime in own if runtime not in self._lab.runtimes]
        if not rest:
            return ()
        of_other_readers = [runtime for runtime in self._lab.runtimes if runtime not in own]
        lab = self._lab.only(of_other_readers + rest)
        results = _observe(self._accepted.example, self._shrinker, self._symptom, lab).examination.results
        return tuple(
            each for each in results if (each.library, each.variant) == (faulty.library, faulty.variant)
        )


def in_order_of(lab: Lab, results: Iterable[Result]) -> list[Result]:
    """One that is of none of its runtimes comes first."""
    places = {(runtime.library, runtime.version): place for place, runtime in enumerate(lab.runtimes)}
    return sorted(results, key=lambda result: places.get((result.library, result.version), -1))
