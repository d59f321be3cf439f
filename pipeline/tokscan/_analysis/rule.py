"""What a rule is. A module in `rules/` declares one with `@rule`, and nothing else has to list it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, Literal

from packaging.version import Version

from tokscan._analysis.repair import Repair, Subject
from tokscan._records import Fault, Library, OutputKind, Severity, Stage

SubjectKind = Literal["file", "folder", "gguf"]
LOADING: tuple[Stage, ...] = ("load", "compile")
RUNNING: tuple[Stage, ...] = ("encode", "decode")


@lru_cache(maxsize=1024)
def release_order(release: str) -> Version:
    """A release candidate or a development build behaves like the release that it leads to."""
    return Version(Version(release).base_version)


@dataclass(frozen=True)
class Releases:
    since: str | None = None
    until: str | None = None
    """The first release outside the range."""

    def __contains__(self, release: str) -> bool:
        version = release_order(release)
        return (self.since is None or version >= release_order(self.since)) and (
            self.until is None or version < release_order(self.until)
        )


EVERY_RELEASE = Releases()
BEFORE_REWRITE = Releases(until="1.0.0")
REWRITE = Releases(since="1.0.0")


@dataclass(frozen=True)
class Failure:
    """How a fault makes a release fail. The rule claims only the real failures that look like this."""

    error: str = ""
    """A regular expression to find in the error."""
    stages: tuple[Stage, ...] = LOADING
    certain: bool = True
    """Whether the bytes alone prove it, so that it is reported even when another fault strikes first."""
    anywhere: bool = False
    """Whether an error that the release places in another part of the file can still be this fault's."""
    otherwise: Severity | None = None
    """The severity if no probe fails. Without one, the hit is then dropped."""


@dataclass(frozen=True)
class Hit:
    """One place where a detector sees its fault. Fields left as None take the rule's value."""

    pointer: str
    message: str
    releases: Releases = EVERY_RELEASE
    """The releases that it affects."""
    fails: Failure | None = None
    """None for a fault that raises nothing."""
    differs: tuple[OutputKind, ...] = ()
    """The divergences that it explains, across the edge of `releases` if that has one."""
    on_text: tuple[str, ...] = ()
    """Narrows those to the divergences whose text, or decoded text, holds one of these."""
    versions: tuple[str, ...] | None = None
    """Narrows it to these tested versions."""
    severity: Severity | None = None
    fault: Fault | None = None
    remedy: str | None = None
    library: Library | None = None
    file: str | None = None
    offset: int | None = None
    """The byte to show, where that is more exact than the pointer."""
    cause: str | None = None


@dataclass(frozen=True, kw_only=True)
class Rule(Generic[Subject]):
    id: str
    title: str
    explanation: str
    remedy: str
    severity: Severity
    fault: Fault
    detect: Callable[[Subject], Iterable[Hit]]
    repair: Repair[Subject] | None
    subject: SubjectKind
    library: Library
    effect: Literal["foreign", "ignored", "differs"] | None
    """`foreign`: the file is another library's. `ignored`: its versions load the file and skip a feature.
    `differs`: it is reported only if a real divergence bears it out."""


def rule(
    id: str,
    *,
    title: str,
    explanation: str,
    remedy: str,
    severity: Severity = "error",
    fault: Fault = "file",
    repair: Repair[Subject] | None = None,
    subject: SubjectKind = "file",
    library: Library = "tokenizers",
    effect: Literal["foreign", "ignored", "differs"] | None = None,
) -> Callable[[Callable[[Subject], Iterable[Hit]]], Rule[Subject]]:
    """Turn a detector into a rule. The texts are Markdown with no markup but backticks."""
    return lambda detect: Rule(
        id=id,
        title=title,
        explanation=explanation,
        remedy=remedy,
        severity=severity,
        fault=fault,
        detect=detect,
        repair=repair,
        subject=subject,
        library=library,
        effect=effect,
    )


def quoted(value: object, limit: int = 40) -> str:
    """Return a value from the file, cut short, for use in a message."""
    text = value if isinstance(value, str) else repr(value)
    return '"' + (text if len(text) <= limit else text[:limit] + "…") + '"'


def and_more(count: int, noun: str = "") -> str:
    """Return the words that follow the first of `count` examples."""
    return f" (and {count - 1:,} more{' ' + noun if noun else ''})" if count > 1 else ""
