"""The line from a conversion to its findings, and to one word for how it stands to its source."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from tokscan._examine.conversion.chats import compare_chats
from tokscan._examine.conversion.trials import IdTrials
from tokscan._examine.lab import Lab
from tokscan._examine.pair.kinship import UncomparableError, kinship_by
from tokscan._examine.unfinished import unfinished_finding
from tokscan._formats.conversion.conversion import Conversion, parse_conversion
from tokscan._model.evidence import Evidence
from tokscan._model.lineage import Contrast, Gap, Kinship, not_compared
from tokscan._model.records import SEVERITIES, Examination, Finding, Interruption
from tokscan._model.unit import Unit
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._rules.conversion.chats import chat_changed
from tokscan._rules.conversion.ids import ids_differ
from tokscan._rules.conversion.tokens import ids_moved, token_lost, vocabulary_replaced
from tokscan._rules.engine.findings import apply_rules, conclude
from tokscan._rules.pair.wording import literal
from tokscan._rules.rule import and_more
from tokscan._runtimes.analyst import AnalysisStoppedError


def examine_conversion(unit: Unit, contents: Sequence[bytes], lab: Lab) -> Examination:
    """It runs in an analyst. The result holds findings and a `Kinship`, and no results."""
    conversion = parse_conversion(unit, contents)
    obstacle = _obstacle(conversion)
    if obstacle is not None:
        return Examination(details=msgspec.json.encode(obstacle).decode())
    runs = _Runs(conversion, lab)
    if not conversion.tokens.is_replaced:
        runs.make()
    evidence = Evidence(conversion, contrast=runs.contrast)
    found = conclude(evidence, apply_rules(evidence)).findings
    findings = (*sorted(found, key=_roots_first), *runs.unfinished)
    gaps = _gaps(conversion, runs.contrast)
    kinship = kinship_by(findings, replaced=vocabulary_replaced.id) or runs.refusal
    if kinship is None:
        kinship = _likeness(conversion, findings, gaps)
    if kinship.change != "replaced":
        builds = tuple(build.key for build in lab.runtimes_of(LLAMA_CPP))
        kinship = replace(kinship, gaps=gaps, builds=builds if conversion.source.file else None)
    details = msgspec.json.encode(kinship).decode()
    return Examination(findings=findings, details=details, interruption=runs.interruption)


class _Runs:
    """A child that fails or is stopped costs only what it would have shown."""

    def __init__(self, conversion: Conversion, lab: Lab) -> None:
        self._conversion = conversion
        self._lab = lab
        self.contrast = Contrast()
        self.refusal: Kinship | None = None
        self.unfinished: list[Finding] = []
        self.interruption: Interruption | None = None

    def make(self) -> None:
        try:
            self.contrast = Contrast(chats=compare_chats(self._conversion, self._lab.prober))
            self._try_builds()
        except UncomparableError as error:
            self.refusal = error.kinship
        except AnalysisStoppedError as stop:
            self.unfinished.append(unfinished_finding(stop))
            self.interruption = stop.interruption

    def _try_builds(self) -> None:
        builds = self._lab.runtimes_of(LLAMA_CPP)
        source = self._conversion.source.file
        if not builds or source is None:
            return
        trials = IdTrials(self._conversion, source, self.contrast.chats.prompt, self._lab)
        for build in builds:
            try:
                self.contrast = self.contrast._replace(trials=(*self.contrast.trials, trials.run(build)))
            except UncomparableError as error:
                self.refusal = error.kinship


def _roots_first(finding: Finding) -> tuple[int, bool, bool]:
    """The first gives the cause. Other tokens change all else, and anything may change a chat or its ids."""
    is_a_root = finding.rule in (ids_moved.id, token_lost.id)
    may_follow = finding.rule in (chat_changed.id, ids_differ.id)
    return SEVERITIES.index(finding.severity), not is_a_root, may_follow


def _obstacle(conversion: Conversion) -> Kinship | None:
    gguf, source = conversion.gguf, conversion.source
    if gguf.error is not None:
        return Kinship("unknown", "not-loaded", f"Its header cannot be read. {gguf.error}")
    if not gguf.header.tokens:
        return Kinship("unknown", "no-tokenizer", "Its header lists no tokens.")
    if not source.entries:
        problem = f"No vocabulary could be read from the source's {source.anchor}."
        return Kinship("unknown", "base-not-loaded", problem)
    return None


def _gaps(conversion: Conversion, contrast: Contrast) -> tuple[Gap, ...]:
    compared: dict[Gap, bool] = {
        "merges": conversion.merging.is_comparable,
        "special-ids": conversion.roles.is_comparable,
        "chat": contrast.chats.is_whole,
        "ids": bool(contrast.trials),
    }
    return tuple(part for part, was_compared in compared.items() if not was_compared)


def _likeness(conversion: Conversion, notes: Sequence[Finding], gaps: Sequence[Gap]) -> Kinship:
    """The detail says what keeps the word from being the whole truth."""
    tokens = conversion.tokens
    sentences = [note.message for note in notes[:1]]
    if gaps:
        sentences.append(not_compared(gaps))
    if tokens.new:
        first = f"{literal(next(iter(tokens.new)))}{and_more(len(tokens.new))}"
        return Kinship("extended", "added-tokens", " ".join([f"The source lacks {first}.", *sentences]))
    if tokens.renamed:
        return Kinship("extended", "renamed-reserved-tokens", " ".join(sentences) or None)
    return Kinship("same", None, " ".join(sentences) or None)
