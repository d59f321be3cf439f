"""Adds what an examination found to a file's entry."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import msgspec

from tokscan._check.report import CheckedFile, CheckedTrip
from tokscan._examine.lab import Lab
from tokscan._examine.repairable import RepairFit, repair_fits, unit_repair_fits
from tokscan._model.records import SEVERITIES, Examination, Finding
from tokscan._model.unit import Unit
from tokscan._rules.catalogue import RULES
from tokscan._runtimes.analyst import AnalysisStoppedError


def with_findings(file: CheckedFile, findings: Sequence[Finding]) -> CheckedFile:
    # A file and its folder can stop the analysis in the same way.
    distinct = dict.fromkeys((*file.findings, *findings))
    merged = sorted(distinct, key=lambda finding: SEVERITIES.index(finding.severity))
    return replace(file, findings=tuple(merged))


def with_runs(file: CheckedFile, examination: Examination) -> CheckedFile:
    results = tuple(result for result in examination.results if not result.is_yardstick)
    return replace(
        file,
        results=file.results + results,
        divergences=file.divergences + examination.divergences,
        details=msgspec.json.decode(examination.details or "null") or file.details,
        unsettled=file.unsettled or examination.unsettled,
    )


def checked_trips(examination: Examination) -> Iterator[CheckedTrip]:
    """Name each round trip's runtimes by their versions, oldest first."""
    trips = {(trip.library, trip.saver, trip.reader): trip for trip in examination.round_trips}
    for saver, reader in product(examination.results, repeat=2):
        trip = trips.get((saver.library, saver.runtime, reader.runtime))
        if trip is not None and reader.library == saver.library:
            fields = msgspec.structs.asdict(trip) | {"saved_by": saver.version, "read_by": reader.version}
            yield msgspec.convert(fields, CheckedTrip)


def fitting_repairs(file: CheckedFile, data: bytes, lab: Lab) -> dict[str, RepairFit | None]:
    """None stands for a repair of which it could not be found out."""
    rules = frozenset(finding.rule for finding in file.findings if RULES[finding.rule].repair)
    if not rules:
        return {}
    try:
        return dict(lab.prober.analyse(repair_fits, rules, data))
    except AnalysisStoppedError:
        return dict.fromkeys(rules)


def fitting_unit_repairs(
    unit: Unit, contents: Sequence[bytes], findings: Sequence[Finding], lab: Lab
) -> dict[str, RepairFit | None]:
    """The same for a unit of several files."""
    rules = frozenset(finding.rule for finding in findings if RULES[finding.rule].repair)
    if not rules:
        return {}
    try:
        return dict(lab.prober.analyse(unit_repair_fits, rules, unit, contents))
    except AnalysisStoppedError:
        return dict.fromkeys(rules)
