"""Cuts a failing or diverging file and text to a minimal pair with the same cause."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokscan._errors import IncompleteError, InputError
from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._formats.parsed import parse_unit
from tokscan._hub import HubClient, Snapshot, open_target
from tokscan._model.records import TRY_AGAIN, Corpus, Examination
from tokscan._model.unit import Unit
from tokscan._readers import REFERENCE
from tokscan._readers.provision import Wanted
from tokscan._rules.engine.verdict import is_own_failure
from tokscan._runtimes.calls import Callback
from tokscan._runtimes.prober import Prober
from tokscan._settings import Limits
from tokscan._shrink.example import Reproduction
from tokscan._shrink.oracle import reduce
from tokscan._shrink.rehearsal import rehearse
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.shrinkers import SHRINKERS, shrinker_for
from tokscan._shrink.symptoms import Symptom

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shrunk:
    path: str
    original_size: int
    reproduction: Reproduction
    finished: bool
    """False if the time ran out. The reproduction still holds, but is not minimal."""
    verified: bool | None
    """Whether the script showed the fault when it was run. None for one that only prints."""
    other_causes: tuple[str, ...]


def shrink(
    target: str | Path,
    wanted: Wanted,
    *,
    cause: str | None = None,
    corpus: Corpus | None = None,
    seconds: float,
    limits: Limits,
) -> Shrunk:
    """Shrink the first file of the target that has something to show."""
    shrinker = shrinker_for(wanted.readers)
    seen: list[Symptom] = []
    examinations = []
    with HubClient() as client, Prober(limits) as prober:
        units = _units_of(client, target, shrinker)
        lab = Lab(prober, shrinker.provide(wanted), corpus)
        for snapshot, unit in units:
            contents = snapshot.read_unit(unit, limits.max_file_size)
            examinations.append(examine(unit, contents, lab))
            if examinations[-1].interruption:
                continue
            files, found = prober.analyse(_survey, shrinker, unit, contents, examinations[-1], lab)
            seen += found
            for symptom in _worth_shrinking(found, cause):
                outcome = prober.analyse(reduce, shrinker, files, symptom, lab, seconds, Callback(log.info))
                if outcome is not None:
                    small, finished = outcome
                    others = tuple(each for each in _causes(seen) if each != small.cause)
                    verified = rehearse(shrinker, small, lab)
                    return Shrunk(unit.path, sum(map(len, contents)), small, finished, verified, others)
    _require_tested(str(target), examinations)
    if not (cause and seen):
        _require_a_measure(str(target), examinations, shrinker)
    raise InputError(_nothing_found(str(target), cause, seen, lab, shrinker))


def _units_of(client: HubClient, target: str | Path, shrinker: Shrinker) -> list[tuple[Snapshot, Unit]]:
    """Those nearest the top of their repo come first."""
    snapshots = open_target(client, target)

    def units_for(one: Shrinker) -> list[tuple[Snapshot, Unit]]:
        return [(each, unit) for each in snapshots for unit in each.units([one.unit.kind])]

    if units := units_for(shrinker):
        return sorted(units, key=lambda found: found[1].path.count("/"))
    problem = f"{target} has no {shrinker.takes} to shrink."
    for other in filter(units_for, SHRINKERS):
        step = "leave out --readers" if other.reader is REFERENCE else f"use --readers {other.reader.name}"
        raise InputError(f"{problem} For its {other.takes}, {step}.")
    raise InputError(f"{problem} `tokscan check` explains its other files.")


def _survey(
    shrinker: Shrinker, unit: Unit, contents: Sequence[bytes], examination: Examination, lab: Lab
) -> tuple[Mapping[str, bytes], list[Symptom]]:
    parsed = parse_unit(unit, contents)
    return shrinker.files_of(parsed), shrinker.symptoms(parsed, examination, lab)


def _worth_shrinking(found: list[Symptom], cause: str | None) -> list[Symptom]:
    if cause:
        return [symptom for symptom in found if symptom.cause == cause]
    return [symptom for symptom in found if not symptom.minor]


def _causes(found: Sequence[Symptom]) -> list[str]:
    return list(dict.fromkeys(symptom.cause for symptom in found if symptom.cause))


def _require_tested(target: str, examinations: list[Examination]) -> None:
    for examination in examinations:
        for finding in filter(is_own_failure, examination.findings):
            raise IncompleteError(f"{finding.message} {finding.remedy}")
        if examination.unsettled:
            raise IncompleteError(f"A probe of {target} was killed or starved. {TRY_AGAIN}")
        untested = [result for result in examination.results if not result.conclusive]
        if any(result.limit_hit for result in untested):
            raise IncompleteError(
                f"The limits are too low to test {target}. Raise --timeout or --max-memory."
            )
        for result in untested:
            raise InputError(f"{target} cannot be shrunk: {result.error}. `tokscan check` says why.")


def _require_a_measure(target: str, examinations: list[Examination], shrinker: Shrinker) -> None:
    yardsticks = [result for each in examinations for result in each.results if result.is_yardstick]
    if yardsticks and not any(result.works for result in yardsticks):
        raise InputError(
            f"{target} fails on every tested version of {REFERENCE.name}, so there is nothing to hold "
            f"{shrinker.reader.name} against. Leave out --readers to shrink that failure."
        )


def _nothing_found(target: str, cause: str | None, seen: list[Symptom], lab: Lab, shrinker: Shrinker) -> str:
    causes = _causes(seen)
    names = ", ".join(runtime.version for runtime in lab.runtimes_of(shrinker.reader))
    flag = shrinker.reader.flag or "--readers"
    if shrinker.reader is not REFERENCE:
        names = f"{shrinker.reader.name} {names}"
    choices = f", or --cause with one of: {', '.join(causes)}" if causes else ""
    if cause and cause not in causes:
        problem = f"{target} shows no failure or divergence with the cause {cause} on {names}"
    elif cause or not all(symptom.minor for symptom in seen):
        problem = f"What {target} showed on {names} does not show again on one text alone"
    else:
        problem = f"Nothing to shrink: {target} works the same on {names} for everyday text"
    return f"{problem}. Try other {flag} or --texts{choices}."
