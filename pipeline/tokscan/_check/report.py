"""What a check returns, and its shape as JSON and as rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from tokscan._check.policy import CheckPolicy
from tokscan._errors import IncompleteError, TokscanError
from tokscan._examine.repairable import RepairFit
from tokscan._model.layout import beside, kind_of
from tokscan._model.line_example import LineExample
from tokscan._model.lineage import OF_THE_DERIVATIVE, Descent, Gap
from tokscan._model.records import TRY_AGAIN, Divergence, Finding, Result, Status, Verdict
from tokscan._rules.engine.pin import Pin
from tokscan._rules.engine.verdict import is_own_failure, is_unfinished
from tokscan._runtimes.uv import redact

COLUMNS = (
    *("repo_id", "path", "verdict", "rule", "severity", "fault", "library", "versions"),
    *("pointer", "line", "column", "message", "remedy"),
)
_RESULT_KEYS = (
    *("library", "version", "variant", "status", "stage", "error"),
    *("text", "cause", "limit_hit", "conclusive"),
)


class TextResult(msgspec.Struct, frozen=True, kw_only=True):
    """What one version made of the user's own text, by line number."""

    library: str
    version: str
    baseline: str
    """The oldest version of that library that ran the text."""
    samples: int
    changed: tuple[int, ...]
    failed: tuple[int, ...]
    random: bool = False
    """Whether its output changes from run to run, so that only failures were looked for."""
    tokens_before: int | None = None
    tokens_after: int | None = None
    """What the baseline and this version make of the lines that both run."""
    conversations: int = 0
    templated: int = 0
    """How many of those a chat template wrote."""
    examples: tuple[LineExample, ...] = ()


class CheckedTrip(msgspec.Struct, frozen=True, kw_only=True):
    """A round trip, with the columns of the view."""

    library: str
    saved_by: str
    read_by: str
    status: Status
    same_ids: bool | None
    stage: str | None
    error: str | None
    text: str | None
    conclusive: bool
    saved_sha256: str | None


class CheckedLineage(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a folder or a GGUF file stands to its base model, with the columns of the view."""

    base_model: str
    declared: bool
    """False for one that the user named."""
    change: Descent
    cause: str | None
    detail: str | None
    gaps: tuple[Gap, ...] = ()

    @property
    def falls_short(self) -> bool:
        """Whether a base that the user named was not compared, and the target is not the reason."""
        return not self.declared and self.change == "unknown" and self.cause not in OF_THE_DERIVATIVE


@dataclass(frozen=True, kw_only=True)
class CheckedFile:
    repo_id: str
    path: str
    sha256: str | None = None
    """Of the bytes read, which for a GGUF file are its header."""
    verdict: Verdict = "untested"
    problem: str | None = None
    """Why the file could not be read."""
    works_on: tuple[str, ...] = ()
    results: tuple[Result, ...] = ()
    findings: tuple[Finding, ...] = ()
    divergences: tuple[Divergence, ...] = ()
    pin: Pin | None = None
    texts: tuple[TextResult, ...] = ()
    sp_model: str | None = None
    """Whether and how transformers offers `sp_model` for this folder."""
    details: dict[str, Any] | None = None
    """What its folder offers, or what a GGUF header declares."""
    not_examined: tuple[str, ...] = ()
    """Short ids for what this check says nothing about."""
    round_trips: tuple[CheckedTrip, ...] | None = None
    """None unless they were asked for."""
    lineage: CheckedLineage | None = None
    """None without a base model, and for a file that its comparison does not concern."""
    ignored: tuple[Finding, ...] = field(default=(), repr=False)
    """The findings that the user chose not to hear of. The verdict and the pin still rest on them."""
    unsettled: bool = field(default=False, repr=False)
    """Whether something outside disturbed a probe of it."""
    repair_fits: dict[str, RepairFit | None] = field(default_factory=dict, repr=False)
    """How the repair of each rule among its findings fits this file."""

    @property
    def is_tokenizer(self) -> bool:
        """A file that the user names is taken for one, whatever it is called."""
        return kind_of(self.path) in ("tokenizer", None)

    @property
    def root(self) -> Path | None:
        """The local folder that `path` starts from."""
        folder = self.repo_id.removeprefix("local:")
        return None if folder == self.repo_id else Path(folder)

    @property
    def all_findings(self) -> tuple[Finding, ...]:
        return self.findings + self.ignored

    @property
    def cut_short(self) -> bool:
        """Whether tokscan itself failed on it, or was stopped."""
        return any(map(is_own_failure, self.all_findings))

    @property
    def obstacle(self) -> str | None:
        """Why it could not be tested, and what to do about that."""
        if self.problem:
            return self.problem
        for finding in filter(is_unfinished, self.all_findings):
            return f"{finding.message} {finding.remedy}"
        if self.cut_short:
            return "tokscan itself failed on it. Please report that."
        if self.unsettled:
            return f"A probe was killed or starved. {TRY_AGAIN}"
        hit_a_limit = any(result.limit_hit and not result.conclusive for result in self.results)
        if hit_a_limit or not all(trip.conclusive for trip in self.round_trips or ()):
            return "A probe reached a limit. Raise --timeout or --max-memory."
        if self.lineage and self.lineage.falls_short:
            return f"It was not compared with its base. {self.lineage.detail}"
        return None

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    @property
    def caveat(self) -> str | None:
        """Keeps a file that works nowhere from passing in silence, once its errors are ignored."""
        causes = {finding.rule for finding in self.ignored if finding.severity == "error"}
        if self.failed or not causes or self.verdict not in ("broken", "foreign"):
            return None
        return (
            f"works in no tested version, and the cause is ignored ({', '.join(sorted(causes))}). "
            "That may hide other faults."
        )

    def under(self, policy: CheckPolicy) -> Self:
        kept = tuple(finding for finding in self.findings if not policy.ignores(finding))
        return replace(self, findings=kept, ignored=tuple(filter(policy.ignores, self.findings)))

    def path_of(self, finding: Finding) -> str:
        """Return the file to change, which may be one that the folder lacks."""
        return beside(self.path, finding.file) if finding.file else self.path

    def as_json(self) -> dict[str, Any]:
        place = {"repo_id": self.repo_id, "path": self.path, "sha256": self.sha256}
        entry: dict[str, Any] = place | {
            "verdict": self.verdict,
            "problem": self.problem,
            "works_on": self.works_on,
            "results": [place | _result(each) for each in self.results],
            "findings": [place | self._finding(each) for each in self.findings],
            "divergences": [place | msgspec.structs.asdict(each) for each in self.divergences],
            "pin": self.pin,
            "texts": self.texts,
            "sp_model": self.sp_model,
            "details": self.details,
            "not_examined": self.not_examined,
        }
        if self.lineage:
            entry["lineage"] = msgspec.structs.replace(
                self.lineage, base_model=redact(self.lineage.base_model)
            )
        if self.round_trips is None:
            return entry
        return entry | {"round_trips": [place | msgspec.structs.asdict(each) for each in self.round_trips]}

    def rows(self) -> Iterator[list[object]]:
        """One for each finding, or a single one without."""
        own = {"repo_id": self.repo_id, "path": self.path, "verdict": self.verdict, "message": self.problem}
        for finding in [self._finding(each) for each in self.findings] or [{}]:
            yield [(own | finding).get(column) for column in COLUMNS]

    def _finding(self, finding: Finding) -> dict[str, Any]:
        values = msgspec.structs.asdict(finding)
        del values["file"]
        return values | {"path": self.path_of(finding)}


def _result(result: Result) -> dict[str, Any]:
    return {key: getattr(result, key) for key in _RESULT_KEYS}


@dataclass(frozen=True)
class CheckReport:
    target: str
    files: tuple[CheckedFile, ...]
    policy: CheckPolicy = field(default=CheckPolicy(), repr=False)
    error: TokscanError | None = field(default=None, repr=False)
    """Why one of several targets was not checked."""

    @property
    def failed(self) -> bool:
        """Whether a finding is grave enough: by default, an error. A required version that fails is one."""
        return any(any(map(self.policy.fails, file.findings)) for file in self.files)

    @property
    def shortfall(self) -> TokscanError | None:
        """Why the answer is not whole."""
        for file in self.untested:
            return IncompleteError(f"{file.path} could not be tested. {file.obstacle}")
        return self.error

    @property
    def untested(self) -> list[CheckedFile]:
        """The files that could not be read, or else those that something kept from being tested."""
        unread = [file for file in self.files if file.problem]
        return unread or [file for file in self.files if file.obstacle]

    def as_json(self) -> dict[str, Any]:
        """Return what `check --format json` prints."""
        files = [file.as_json() for file in self.files]
        if self.error:
            return {"target": redact(self.target), "files": [], "problem": redact(str(self.error))}
        return {"target": self.target, "files": msgspec.to_builtins(files)}

    def rows(self) -> Iterator[list[object]]:
        if self.error:
            own = {"repo_id": redact(self.target), "verdict": "untested", "message": redact(str(self.error))}
            yield [own.get(column) for column in COLUMNS]
        for file in self.files:
            yield from file.rows()


def without_repeats(reports: Sequence[CheckReport]) -> list[CheckReport]:
    """Leave out each target whose files all belong to another one, as a folder's files do."""
    kept: list[CheckReport] = []
    for report in reports:
        if not any(_covers(earlier, report) for earlier in kept):
            kept = [earlier for earlier in kept if not _covers(report, earlier)]
            kept.append(report)
    return kept


def _covers(report: CheckReport, other: CheckReport) -> bool:
    return bool(other.files) and _places(report) >= _places(other)


def _places(report: CheckReport) -> set[str]:
    return {f"{file.repo_id}/{file.path}" for file in report.files}
