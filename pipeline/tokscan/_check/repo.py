"""Examines each unit of one repo, and gives what it finds to the files that it is about."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from msgspec.structs import replace as replace_fields
from packaging.specifiers import SpecifierSet

from tokscan._check.base import BaseCheck, NamedBase
from tokscan._check.entries import (
    checked_trips,
    fitting_repairs,
    fitting_unit_repairs,
    with_findings,
    with_runs,
)
from tokscan._check.report import CheckedFile
from tokscan._check.requirement import unmet
from tokscan._check.scope import with_scope
from tokscan._check.texts import ExaminedUnit, TextCheck, lab_for
from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._examine.offers import sp_model_advice
from tokscan._hub import Snapshot, Unavailable
from tokscan._model.layout import TOKENIZER, beside, kind_of
from tokscan._model.records import Examination, Finding
from tokscan._model.unit import Unit, UnitKind, units_of
from tokscan._readers import REFERENCE
from tokscan._rules.engine.pin import suggest_pin
from tokscan._rules.engine.verdict import judge, judge_other

log = logging.getLogger(__name__)


class RepoCheck:
    def __init__(
        self,
        snapshot: Snapshot,
        lab: Lab,
        required: SpecifierSet | None,
        base: NamedBase | None = None,
        examples: int = 0,
    ) -> None:
        self._snapshot = snapshot
        self._lab = lab
        self._required = required
        self._examples = examples
        self._base = BaseCheck(snapshot, base, lab)
        self._files: dict[str, CheckedFile] = {}
        self._contents: dict[str, bytes] = {}

    def run(self) -> list[CheckedFile]:
        """One folder's bytes are in memory at a time. Its unread files come after the others."""
        checked = []
        for _, group in groupby(self._units(), _place):
            units = list(group)
            self._files = {}
            self._contents = {}
            lab = lab_for(units, self._lab)
            examined = [self._check(unit, lab) for unit in units]
            self._enter_texts([each for each in examined if each is not None], lab)
            self._compare_with_base([unit for unit in units if unit.kind is not UnitKind.CONFIGURED][-1])
            files = sorted(self._files.values(), key=lambda file: file.problem is not None)
            checked += with_scope(files, units[0].folder, round_trip=self._lab.round_trip)
        return checked

    def _units(self) -> list[Unit]:
        kinds = [UnitKind.FILE, UnitKind.CONFIGS, UnitKind.GGUF]
        named = self._snapshot.named
        if self._lab.reading(UnitKind.CONFIGURED).runtimes:
            kinds.append(UnitKind.CONFIGURED)
        if self._lab.reading(UnitKind.FOLDER).runtimes:
            kinds.append(UnitKind.FOLDER)
            if named is not None and kind_of(named) is None:
                log.info("transformers reads only a file named %s, so it was not run.", TOKENIZER)
        return units_of(self._snapshot.repo.paths, kinds, named)

    def _check(self, unit: Unit, lab: Lab) -> ExaminedUnit | None:
        contents = self._read(unit)
        # With a file unread, the rest would be judged on a false picture.
        if contents is None:
            return None
        examination = examine(unit, contents, lab)
        if unit.kind is UnitKind.FILE:
            self._enter_tokenizer(unit.path, examination)
        else:
            self._enter_other(unit, contents, examination)
        return ExaminedUnit(unit, contents, examination)

    def _enter_texts(self, examined: Sequence[ExaminedUnit], lab: Lab) -> None:
        if lab.corpus is None:
            return
        for each in examined:
            file = self._files[_host(each.unit)]
            texts = TextCheck(lab.corpus, lab, self._examples).results(each, examined)
            self._files[file.path] = replace(file, texts=(*file.texts, *texts))

    def _enter_other(self, unit: Unit, contents: Sequence[bytes], examination: Examination) -> None:
        host = _host(unit)
        self._files[host] = with_runs(self._files[host], examination)
        if unit.kind.is_folder:
            self._files[host] = replace(self._files[host], sp_model=sp_model_advice(examination))
        self._spread(examination.findings, host, unit.paths)
        if unit.kind is UnitKind.CONFIGURED:
            self._note_repairs(unit, contents, examination.findings)
        if examination.interruption and unit.kind is not UnitKind.CONFIGURED:
            self._leave_untested(unit.paths)

    def _note_repairs(self, unit: Unit, contents: Sequence[bytes], findings: Sequence[Finding]) -> None:
        fits = fitting_unit_repairs(unit, contents, findings, self._lab)
        for path in unit.paths:
            self._files[path] = replace(self._files[path], repair_fits=self._files[path].repair_fits | fits)

    def _compare_with_base(self, unit: Unit) -> None:
        compared = self._base.compare(unit, self._contents)
        if compared is None:
            return
        host = _host(unit)
        for path, file in self._files.items():
            found = [each for each in compared.findings if self._place_of(each, host) == path]
            # A file that the user names stands in for tokenizer.json, whatever it is called.
            found = [replace_fields(each, file=None) if each.file == TOKENIZER else each for each in found]
            if found:
                file = with_findings(file, found)
            lineage = compared.lineage if path == host or found else None
            self._files[path] = replace(
                file, lineage=lineage, repair_fits={**file.repair_fits, **compared.fits}
            )

    def _place_of(self, finding: Finding, host: str) -> str:
        path = beside(host, finding.file or "")
        return path if path in self._contents else host

    def _leave_untested(self, paths: Sequence[str]) -> None:
        """A `tokenizer.json` has had an examination of its own."""
        for path in paths:
            if kind_of(path) != "tokenizer":
                self._files[path] = replace(self._files[path], verdict="untested")

    def _read(self, unit: Unit) -> list[bytes] | None:
        """Give each of its files an entry, with the one that stands for it first."""
        for path in sorted(unit.paths, key=unit.path.__ne__):
            if path not in self._files:
                self._files[path] = self._read_file(path)
        if any(path not in self._contents for path in unit.paths):
            return None
        return [self._contents[path] for path in unit.paths]

    def _read_file(self, path: str) -> CheckedFile:
        trips = () if self._lab.round_trip else None
        entry = CheckedFile(repo_id=self._snapshot.repo.repo_id, path=path, round_trips=trips)
        try:
            data = self._snapshot.read(path, self._lab.limits.max_file_size)
        except Unavailable as error:
            return replace(entry, problem=str(error))
        self._contents[path] = data
        return replace(entry, sha256=hashlib.sha256(data).hexdigest())

    def _enter_tokenizer(self, path: str, examination: Examination) -> None:
        data = self._contents[path]
        reference = [runtime.version for runtime in self._lab.runtimes_of(REFERENCE)]
        verdict, works_on = judge(examination, reference)
        findings = list(examination.findings)
        if self._required and not examination.interruption:
            findings += unmet(self._required, examination.results, works_on)
        file = with_runs(self._files[path], examination)
        file = with_findings(file, findings)
        if self._lab.round_trip:
            file = replace(file, round_trips=tuple(checked_trips(examination)))
        pin = None if verdict == "untested" else suggest_pin(examination)
        fits = fitting_repairs(file, data, self._lab)
        self._files[path] = replace(file, verdict=verdict, works_on=works_on, pin=pin, repair_fits=fits)

    def _spread(self, findings: Sequence[Finding], host: str, paths: Sequence[str]) -> None:
        """Give each finding to the file to change, or where that is not there, to the host."""
        by_path: dict[str, list[Finding]] = {path: [] for path in paths}
        for finding in findings:
            path = beside(host, finding.file or "")
            by_path.get(path, by_path[host]).append(finding)
        for path, own in by_path.items():
            file = with_findings(self._files[path], own)
            if not file.is_tokenizer:
                file = replace(file, verdict=judge_other(file.results, file.findings))
            self._files[path] = file


def _place(unit: Unit) -> tuple[bool, str]:
    return unit.kind is UnitKind.GGUF, beside(unit.path, "")


def _host(unit: Unit) -> str:
    """Return the file whose entry holds what is said of the whole unit."""
    return unit.path if unit.path in unit.paths else unit.paths[0]
