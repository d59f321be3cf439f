"""Asks the real releases, and the rules, whether an example still shows one symptom."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._model.probe import Probe
from tokscan._quantities import format_size
from tokscan._readers.probing import require_settled
from tokscan._shrink.example import Example, Observation, Reproduction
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
    sides = {(side.library, side.version) for side in (symptom.faulty, *symptom.others)}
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
    return oracle.reproduction(), finished


def _observe(example: Example, shrinker: Shrinker, symptom: Symptom, lab: Lab) -> Observation:
    contents = [example.files[path] for path in shrinker.unit.paths]
    probe = Probe(example.text, symptom.probe.rare)
    return Observation(example, examine(shrinker.unit, contents, lab, probes=[probe]))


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
        if self._shrinker.slips(self._accepted, observation):
            return False
        self._accepted = observation
        return True

    def reproduction(self) -> Reproduction:
        accepted = self._accepted
        faulty, *others = map(accepted.result, (self._symptom.faulty, *self._symptom.others))
        order = [(runtime.library, runtime.version) for runtime in self._lab.runtimes]
        results = sorted([faulty, *others], key=lambda result: order.index((result.library, result.version)))
        measure = next((result for result in others if result.works), None)
        cause, kind = self._wanted.cause, self._wanted.kind
        entangled = sorted(each for each in self._shrinker.causes(accepted, faulty) if each != cause)
        return Reproduction(accepted.example, cause, kind, tuple(results), faulty, measure, tuple(entangled))
