"""What a check returns, and its shape as JSON and as rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from tokscan._layout import beside
from tokscan._records import Divergence, Finding, Library, Result, Verdict

COLUMNS = (
    *("repo_id", "path", "verdict", "rule", "severity", "fault", "library", "versions"),
    *("pointer", "line", "column", "message", "remedy"),
)
_RESULT_KEYS = (
    *("library", "version", "variant", "status", "stage", "error"),
    *("text", "cause", "limit_hit", "conclusive"),
)


class Excerpt(NamedTuple):
    """A stretch of one line, in three parts."""

    before: str
    marked: str
    after: str


class Pin(msgspec.Struct, frozen=True):
    requirement: str
    """Such as `tokenizers>=0.20`, or just `tokenizers` if every tested release will do."""
    transformers: tuple[str, str] | None
    """The first and last known transformers releases that accept it."""


class TextResult(msgspec.Struct, frozen=True, kw_only=True):
    """What one version made of the user's own text, by line number."""

    library: Library
    version: str
    baseline: str
    """The oldest version of that library that ran the text."""
    samples: int
    changed: tuple[int, ...]
    failed: tuple[int, ...]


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
    unrepairable: frozenset[str] = field(default=frozenset(), repr=False)
    """The rules among its findings whose repair does not apply to this file."""
    excerpts: dict[Finding, Excerpt] = field(default_factory=dict, repr=False)

    def path_of(self, finding: Finding) -> str:
        """Return the file to change, which may be one that the folder lacks."""
        return beside(self.path, finding.file) if finding.file else self.path

    def as_json(self) -> dict[str, Any]:
        place = {"repo_id": self.repo_id, "path": self.path, "sha256": self.sha256}
        return place | {
            "verdict": self.verdict,
            "problem": self.problem,
            "works_on": self.works_on,
            "results": [place | {key: getattr(each, key) for key in _RESULT_KEYS} for each in self.results],
            "findings": [place | self._finding(each) for each in self.findings],
            "divergences": [place | msgspec.structs.asdict(each) for each in self.divergences],
            "pin": self.pin,
            "texts": self.texts,
            "sp_model": self.sp_model,
            "details": self.details,
        }

    def rows(self) -> Iterator[list[object]]:
        """One for each finding, or a single one without."""
        own = {"repo_id": self.repo_id, "path": self.path, "verdict": self.verdict, "message": self.problem}
        for finding in [self._finding(each) for each in self.findings] or [{}]:
            yield [(own | finding).get(column) for column in COLUMNS]

    def _finding(self, finding: Finding) -> dict[str, Any]:
        values = msgspec.structs.asdict(finding)
        del values["file"]
        return values | {"path": self.path_of(finding)}


@dataclass(frozen=True)
class CheckReport:
    target: str
    files: tuple[CheckedFile, ...]

    @property
    def failed(self) -> bool:
        """Whether there is an error finding. A required version that does not work is one."""
        return any(finding.severity == "error" for file in self.files for finding in file.findings)

    @property
    def untested(self) -> list[CheckedFile]:
        """The files that could not be read, or on which a probe reached a limit that their size explains."""
        stopped = (file for file in self.files if any(r.limit_hit and not r.conclusive for r in file.results))
        return [file for file in self.files if file.problem] or list(stopped)

    def as_json(self) -> dict[str, Any]:
        """Return what `check --format json` prints."""
        files = [file.as_json() for file in self.files]
        return {"target": self.target, "files": msgspec.to_builtins(files)}
