"""Files and a text that may show a fault, and what the real releases made of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from tokscan._model.outputs import FIELDS, differences_on
from tokscan._model.probe import Probe, Text
from tokscan._model.records import Examination, Finding, OutputKind, Result, RuntimeId


class Example(NamedTuple):
    files: Mapping[str, bytes]
    """By name."""
    text: Text

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))

    @property
    def texts(self) -> tuple[str, ...]:
        """The text, or both of a pair."""
        return (self.text,) if isinstance(self.text, str) else self.text

    def with_file(self, name: str, data: bytes) -> "Example":
        return Example({**self.files, name: data}, self.text)


class Observation(NamedTuple):
    example: Example
    examination: Examination
    """Of that text alone."""

    def result(self, runtime: RuntimeId) -> Result:
        return next(result for result in self.examination.results if result.id == runtime)

    @property
    def ids(self) -> set[int]:
        """Those that any release gave."""
        outputs = map(output_of, self.examination.results)
        return {number for output in outputs for number in output.get("ids", ()) if number is not None}

    @property
    def spellings(self) -> dict[int, str]:
        """The tokens around each difference, by id."""
        windows = [
            window for row in self.examination.divergences for window in (row.tokens, row.other_tokens)
        ]
        pairs = [pair for each in windows if each for pair in zip(each.ids, each.strings, strict=False)]
        return {number: string for number, string in pairs if number is not None and string is not None}


@dataclass(frozen=True)
class Reproduction:
    """The smallest example, from which a reader writes its script."""

    example: Example
    cause: str | None
    kind: OutputKind | None
    """The output that differs, or None for a failure."""
    results: tuple[Result, ...]
    faulty: Result
    measure: Result | None
    """The result that the faulty one is held against, if any works."""
    entangled: tuple[str, ...]
    """Other causes that change the same output, and that no cut could take out."""
    further: tuple[Result, ...]
    """What the reader's other tested versions make of the example."""
    finding: Finding | None
    """What the rules say of the cause, if they say anything."""
    spellings: Mapping[int, str]
    line: int | None
    """The line of the user's own text that the example's is a piece of."""
    named_field: str | None

    @property
    def field(self) -> str:
        """The output that the script prints."""
        if self.named_field:
            return self.named_field
        fields = FIELDS[self.kind or "ids"]
        if self.kind is None or self.measure is None:
            return fields[0]
        actual = output_of(self.faulty)
        expected = output_of(self.measure)
        return next((name for name in fields if actual.get(name) != expected.get(name)), fields[0])

    def value(self, result: Result) -> Any:
        return output_of(result).get(self.field)

    def observed(self, result: Result) -> str:
        if not result.works:
            return f"{result.status} at {result.stage}: {result.error}"
        return f"{self.field.removeprefix('plain_')} {self.value(result)!a}"

    def is_alike(self, result: Result) -> bool:
        """Whether it comes from the calls that the script makes, in whichever version."""
        return (result.library, result.variant) == (self.faulty.library, self.faulty.variant)

    def is_as_expected(self, result: Result) -> bool:
        """Where the fault is a failure, it is enough to work."""
        if self.kind is None or self.measure is None:
            return result.works
        return result.works and self.value(result) == self.value(self.measure)


def finding_for(examination: Examination, cause: str | None, version: str) -> Finding | None:
    """Of several with that cause, the first that names the version."""
    findings = [finding for finding in examination.findings if finding.cause == cause]
    return max(findings, key=lambda finding: version in finding.versions, default=None)


def output_of(result: Result) -> dict[str, Any]:
    """Return the output for an example's one text, which is empty if that failed."""
    return next(iter(result.parsed_outputs()), {})


def differing_kinds(one: Result, other: Result) -> list[OutputKind]:
    """The most important first."""
    return [difference.kind for difference in differences_on(Probe(""), output_of(one), output_of(other))]
