"""What a rule is. A module declares one with a `RuleFamily`, and nothing else has to list it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Generic, Literal, NamedTuple

from packaging.version import Version

from tokscan._model.evidence import Evidence
from tokscan._model.records import LOADING, Divergence, Fault, OutputKind, Severity, Stage
from tokscan._rules.repair import Repair, Subject

Effect = Literal["foreign", "ignored", "differs"]


@lru_cache(maxsize=1024)
def leads_to(release: str) -> Version:
    """A release candidate or a development build behaves like its release. This is no order of releases."""
    return Version(Version(release).base_version)


class Cause(NamedTuple):
    id: str
    title: str
    explanation: str
    remedy: str


@dataclass(frozen=True)
class Releases:
    since: str | None = None
    until: str | None = None
    """The first release outside the range."""

    def __contains__(self, release: str) -> bool:
        if self.since is not None and leads_to(release) < leads_to(self.since):
            return False
        return self.until is None or leads_to(release) < leads_to(self.until)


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
    explains: tuple[Divergence, ...] = ()
    """Further divergences that it explains, on whichever side of that edge they lie."""
    versions: tuple[str, ...] | None = None
    """Narrows it to these tested versions."""
    severity: Severity | None = None
    fault: Fault | None = None
    remedy: str | None = None
    library: str | None = None
    file: str | None = None
    offset: int | None = None
    """The byte to show, where that is more exact than the pointer."""
    cause: str | None = None


@dataclass(frozen=True, kw_only=True)
class Rule(Generic[Subject]):
    """Its texts are Markdown with no markup but backticks."""

    id: str
    title: str
    explanation: str
    remedy: str
    severity: Severity
    fault: Fault
    subject: type[Subject]
    """The kind of parsed unit that it is about."""
    library: str
    """The reader whose results it sees and explains."""
    also: tuple[str, ...] = ()
    """Further readers on which the same fault tells. A hit explains their failures too, in one finding."""
    repair: Repair[Subject] | None
    effect: Effect | None
    """`foreign`: the file is another library's. `ignored`: its versions load the file and skip a feature.
    `differs`: it is reported only if a real divergence bears it out."""
    detect: Callable[[Evidence[Subject]], Iterable[Hit]] | None = None
    """None for a rule whose findings come from the engine or from a command."""

    def __call__(self, detect: Callable[[Evidence[Subject]], Iterable[Hit]]) -> "Rule[Subject]":
        """Lets a rule decorate its detector."""
        return replace(self, detect=detect)

    def hits(self, parsed: Subject) -> list[Hit]:
        """Return what it sees in the bytes alone."""
        if self.detect is None:
            return []
        return list(self.detect(Evidence(parsed)))


@dataclass(frozen=True)
class RuleFamily(Generic[Subject]):
    """Calling it declares a rule about one kind of parsed unit."""

    subject: type[Subject]
    library: str
    """The reader that its rules are about, unless one names another."""
    title: str

    def __call__(
        self,
        id: str,
        *,
        title: str,
        explanation: str,
        remedy: str,
        severity: Severity = "error",
        fault: Fault = "file",
        repair: Repair[Subject] | None = None,
        library: str | None = None,
        also: tuple[str, ...] = (),
        effect: Effect | None = None,
    ) -> Rule[Subject]:
        return Rule(
            id=id,
            title=title,
            explanation=explanation,
            remedy=remedy,
            severity=severity,
            fault=fault,
            subject=self.subject,
            library=library or self.library,
            also=also,
            repair=repair,
            effect=effect,
        )


@dataclass(frozen=True, kw_only=True)
class CatchAll:
    """The rules that take what no other explains, for the reader and the kind of unit of `failure`."""

    failure: Rule[Any]
    untested: Rule[Any]
    difference: Rule[Any]
    outgrown_at: tuple[Stage, ...]
    """The stages at which a failure that only older releases have is a mere note."""
    names_slot: bool = False
    """Whether the cause of a failure says which part of the file it lies in."""


def quoted(value: object, limit: int = 40) -> str:
    """Return a value from the file, cut short, for use in a message."""
    text = value if isinstance(value, str) else repr(value)
    if len(text) > limit:
        text = text[:limit] + "…"
    return f'"{text}"'


def and_more(count: int, noun: str = "") -> str:
    """Return the words that follow the first of `count` examples."""
    if count <= 1:
        return ""
    more = f"{count - 1:,} more {noun}".rstrip()
    return f" (and {more})"
