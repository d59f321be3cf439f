"""The base model that a repo is held against: the one that the user names, or else the one it declares."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec.structs import replace as replace_fields

from tokscan._check.entries import fitting_unit_repairs
from tokscan._check.report import CheckedLineage
from tokscan._errors import IncompleteError
from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._examine.pair.examination import kinship_of
from tokscan._examine.repairable import RepairFit
from tokscan._hub import Snapshot, Unavailable
from tokscan._model.layout import TOKENIZER
from tokscan._model.lineage import Kinship
from tokscan._model.pairing import conversion_of, own_source, pair_of
from tokscan._model.records import Examination, Finding
from tokscan._model.unit import Unit, UnitKind
from tokscan._rules.engine.verdict import is_own_failure

_UNREAD = Kinship("unknown", "unread", "Its own files could not be read.")


class NamedBase(NamedTuple):
    argument: str
    snapshot: Snapshot


@dataclass(frozen=True)
class Compared:
    lineage: CheckedLineage
    findings: tuple[Finding, ...] = ()
    fits: Mapping[str, RepairFit | None] = field(default_factory=dict)


class BaseCheck:
    """Whatever is wrong with a declared base is no fault of the repo's. With a named one, it is raised."""

    def __init__(self, snapshot: Snapshot, named: NamedBase | None, lab: Lab) -> None:
        self._snapshot = snapshot
        self._named = named
        self._lab = lab
        self._base = named.snapshot if named else None
        self._refusal: Kinship | None = None
        self._contents: dict[tuple[str, str], bytes] = {}

    def compare(self, unit: Unit, contents: Mapping[str, bytes]) -> Compared | None:
        """`unit` is the widest of its folder. Return None if there is no base."""
        if self._named is None and self._snapshot.repo.base_model is None:
            return None
        at_home = self._source_at_home(unit)
        if at_home is not None:
            return self._against_own_source(at_home, contents)
        if self._refusal is None:
            try:
                return self._compare(unit, contents)
            except (Unavailable, IncompleteError) as error:
                if self._named:
                    raise
                status = error.status if isinstance(error, Unavailable) else "unreachable"
                self._refusal = Kinship("unknown", f"base-{status}".replace("_", "-"), str(error))
        return Compared(self._lineage(self._refusal))

    def _compare(self, unit: Unit, contents: Mapping[str, bytes]) -> Compared:
        base = self._base = self._base or self._snapshot.open_base()
        if self._named is None and self._snapshot.repo.name in (base.repo.name, base.repo.base_model):
            return self._unknown("circular", "It is declared to be derived from itself.")
        if unit.kind is UnitKind.GGUF:
            return self._against_source(conversion_of(unit, base.repo.paths, base.named), base, contents)
        pair = pair_of(unit, base.repo.paths, base.named)
        if pair is None or pair.base is None:
            return self._without_a_file(unit)
        if any(path not in contents for path in pair.paths):
            return Compared(self._lineage(_UNREAD))
        data = [contents[path] for path in pair.paths] + [self._read(base, path) for path in pair.base.paths]
        examination = examine(pair, data, self._lab)
        kinship = kinship_of(examination)
        findings = _of_the_pair(examination)
        lineage = self._lineage(kinship)
        if kinship.change not in ("changed", "unknown") and not (pair.has_file and pair.base.has_file):
            lineage = self._without_a_file(unit).lineage
        return Compared(lineage, findings, fitting_unit_repairs(pair, data, findings, self._lab))

    def _source_at_home(self, unit: Unit) -> Unit | None:
        """A base that the user names is the source, whatever else the repo holds."""
        if unit.kind is not UnitKind.GGUF or self._named:
            return None
        return own_source(unit, self._snapshot.repo.paths)

    def _against_own_source(self, pair: Unit, contents: Mapping[str, bytes]) -> Compared:
        try:
            compared = self._against_source(pair, self._snapshot, contents)
        except (Unavailable, IncompleteError) as error:
            compared = self._unknown("unread", str(error))
        lineage = replace_fields(compared.lineage, base_model=self._snapshot.repo.name)
        return replace(compared, lineage=lineage)

    def _against_source(self, pair: Unit | None, source: Snapshot, contents: Mapping[str, bytes]) -> Compared:
        if pair is None or pair.base is None:
            return self._unknown("base-no-tokenizer", "The base has no one tokenizer to compare it with.")
        if pair.path not in contents:
            return Compared(self._lineage(_UNREAD))
        data = [contents[pair.path], *(self._read(source, path) for path in pair.base.paths)]
        examination = examine(pair, data, self._lab)
        return Compared(self._lineage(kinship_of(examination)), _of_the_pair(examination))

    def _read(self, base: Snapshot, path: str) -> bytes:
        key = base.repo.repo_id, path
        if key not in self._contents:
            self._contents[key] = base.read(path, self._lab.limits.max_file_size)
        return self._contents[key]

    def _without_a_file(self, unit: Unit) -> Compared:
        if unit.has_file:
            return self._unknown("base-no-tokenizer", f"The base has no {TOKENIZER} to compare it with.")
        return self._unknown("no-tokenizer", f"Only a {TOKENIZER} can be compared, and it has none.")

    def _unknown(self, cause: str, detail: str) -> Compared:
        return Compared(self._lineage(Kinship("unknown", cause, detail)))

    def _lineage(self, kinship: Kinship) -> CheckedLineage:
        name = self._named.argument if self._named else self._snapshot.repo.base_model
        assert name is not None
        declared = self._named is None
        return CheckedLineage(name, declared, kinship.change, kinship.cause, kinship.detail, kinship.gaps)


def _of_the_pair(examination: Examination) -> tuple[Finding, ...]:
    """That the comparison did not finish is told by its `Kinship`."""
    return tuple(finding for finding in examination.findings if not is_own_failure(finding))
