"""Cuts a failing or diverging file and text to a minimal pair with the same cause."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tokscan._errors import IncompleteError, InputError
from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._formats.parsed import parse_unit
from tokscan._hub import HubClient, Snapshot, open_target
from tokscan._model.records import TRY_AGAIN, Corpus, Examination, Fault
from tokscan._model.unit import Unit
from tokscan._readers import REFERENCE
from tokscan._readers.provision import Wanted
from tokscan._readers.transformers import TRANSFORMERS, WITH_TRANSFORMERS
from tokscan._rules.engine.verdict import is_own_failure
from tokscan._runtimes.calls import Callback
from tokscan._runtimes.prober import Prober
from tokscan._settings import Limits
from tokscan._shrink.example import Reproduction, finding_for
from tokscan._shrink.issue import Issue, IssueWriter
from tokscan._shrink.oracle import reduce
from tokscan._shrink.privacy import Discretion
from tokscan._shrink.rehearsal import rehearse
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.shrinkers import SHRINKERS, shrinkers_for
from tokscan._shrink.symptoms import Symptom

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shrunk:
    shrinker: Shrinker
    path: str
    original_size: int
    reproduction: Reproduction
    finished: bool
    """False if the time ran out. The reproduction still holds, but is not minimal."""
    verified: bool | None
    """Whether the script showed the fault when it was run. None for one that only prints."""
    other_causes: tuple[str, ...]
    fault: Fault | None
    """Whose it is, if a finding says."""
    issue: Issue


class _Shrinkable(NamedTuple):
    shrinker: Shrinker
    snapshot: Snapshot
    unit: Unit


def shrink(
    target: str | Path,
    wanted: Wanted,
    *,
    cause: str | None = None,
    corpus: Corpus | None = None,
    seconds: float,
    limits: Limits,
) -> Shrunk:
    """Shrink the first unit of the target that has something to show."""
    shrinkers = shrinkers_for(wanted)
    seen: list[Symptom] = []
    examinations = []
    with HubClient() as client, Prober(limits) as prober:
        candidates = _candidates(client, target, shrinkers)
        lab = Lab(prober, shrinkers[0].provide(wanted), corpus)
        for candidate in candidates:
            shrinker, snapshot, unit = candidate
            contents = snapshot.read_unit(unit, limits.max_file_size)
            examination = examine(unit, contents, lab)
            examinations.append(examination)
            if examination.interruption:
                continue
            files, found = prober.analyse(_survey, shrinker, unit, contents, examination, lab)
            seen += found
            for symptom in _worth_shrinking(found, cause):
                outcome = prober.analyse(reduce, shrinker, files, symptom, lab, seconds, Callback(log.info))
                if outcome is not None:
                    return _conclude(candidate, sum(map(len, contents)), examination, outcome, seen, lab)
    _require_tested(str(target), examinations)
    if not (cause and seen):
        _require_a_measure(str(target), examinations, shrinkers[0])
    raise InputError(_nothing_found(str(target), cause, seen, lab, shrinkers[0]))


def _conclude(
    candidate: _Shrinkable,
    size: int,
    of_the_whole: Examination,
    outcome: tuple[Reproduction, bool],
    seen: Sequence[Symptom],
    lab: Lab,
) -> Shrunk:
    shrinker, snapshot, unit = candidate
    small, finished = outcome
    others = tuple(each for each in _causes(seen) if each != small.cause)
    verified = rehearse(shrinker, small, lab)
    # The blame can depend on what the other versions do, and the example was judged on two at most.
    finding = finding_for(of_the_whole, small.cause, small.faulty.version) or small.finding
    fault = finding.fault if finding else None
    writer = IssueWriter(shrinker, small, lab, Discretion(snapshot, unit.path, lab.runtimes), fault)
    issue = writer.write(finished=finished, verified=verified)
    return Shrunk(shrinker, unit.path, size, small, finished, verified, others, fault, issue)


def _candidates(client: HubClient, target: str | Path, shrinkers: Sequence[Shrinker]) -> list[_Shrinkable]:
    """Those nearest the top of their repo come first."""
    snapshots = open_target(client, target)

    def taken_by(one: Shrinker) -> list[_Shrinkable]:
        return [_Shrinkable(one, each, unit) for each in snapshots for unit in each.units([one.unit.kind])]

    if found := [candidate for shrinker in shrinkers for candidate in taken_by(shrinker)]:
        return sorted(found, key=lambda candidate: candidate.unit.path.count("/"))
    problem = f"{target} has no {' or '.join(each.takes for each in shrinkers)} to shrink."
    for other in filter(taken_by, SHRINKERS):
        raise InputError(f"{problem} For its {other.takes}, {_asking_for(other)}.")
    raise InputError(f"{problem} `tokscan check` explains its other files.")


def _asking_for(shrinker: Shrinker) -> str:
    if shrinker.reader is REFERENCE:
        return "leave out --readers"
    flags = WITH_TRANSFORMERS if shrinker.reader is TRANSFORMERS else f"--readers {shrinker.reader.name}"
    return f"use {flags}"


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
