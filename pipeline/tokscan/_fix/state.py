"""Runs one state of a tokenizer's files in the real releases."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._fix.texts import thorough_probes
from tokscan._formats.configured import ConfiguredFile, configured_part
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.json.editing import apply_edits
from tokscan._formats.json.edits import SetValue
from tokscan._formats.parsed import ParsedUnit
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import TOKENIZER
from tokscan._model.probe import Probe
from tokscan._model.records import RUNNING, Divergence, Examination, Finding, Result, RuntimeId
from tokscan._model.unit import LONE_FILE, Unit, UnitKind
from tokscan._readers import REFERENCE, reader_named
from tokscan._readers.probing import require_settled
from tokscan._rules.engine.verdict import ignores_a_feature
from tokscan._rules.leftover.javascript import follows_another_release

Probes = tuple[Probe, ...]


@dataclass
class FolderState:
    """A folder's files, before or after some repairs. Each load happens once, when it is first needed."""

    lab: Lab
    """Its corpus is text on which each release must give what it gave before."""
    files: Mapping[str, bytes]
    present: Collection[str]
    of_file: Examination | None = None
    base: Mapping[str, bytes] = field(default_factory=dict)
    """The base model's files, if it is held against one."""
    is_folder: bool = True
    """False where a config is among the files only for a reader that takes it with `tokenizer.json`."""
    _answers: dict[tuple[Probes, str], dict[RuntimeId, Result]] = field(default_factory=dict)
    _yardsticks: dict[Probes, Result] = field(default_factory=dict)

    def changed(self, files: Mapping[str, bytes]) -> "FolderState":
        kept = None if TOKENIZER in files else self.of_file
        return FolderState(self.lab, {**self.files, **files}, self.present, kept, self.base, self.is_folder)

    @cached_property
    def tokenizer(self) -> TokenizerFile | None:
        return TokenizerFile(self.files[TOKENIZER]) if TOKENIZER in self.files else None

    @cached_property
    def findings(self) -> list[Finding]:
        findings: list[Finding] = []
        for examination in self._examinations:
            findings += examination.findings
        return findings

    @cached_property
    def results(self) -> dict[RuntimeId, Result]:
        results: dict[RuntimeId, Result] = {}
        for examination in self._examinations:
            results |= {result.id: result for result in examination.results if not result.is_yardstick}
        return results

    @cached_property
    def departures(self) -> list[Divergence]:
        """Where another reader differs from the Rust library for a reason of its own."""
        rows = chain(*(examination.divergences for examination in self._examinations))
        return [
            row for row in rows if row.other_variant == "uncut" and row.cause != follows_another_release.id
        ]

    @cached_property
    def probes(self) -> Probes:
        return tuple(thorough_probes(self.tokenizer, self.lab.corpus))

    def loading(self, library: str | None = None) -> list[RuntimeId]:
        working = [result.id for result in self.results.values() if result.works]
        return [runtime for runtime in working if library in (None, runtime.library)]

    def is_run_by(self, library: str) -> bool:
        return any(runtime.library == library for runtime in self.lab.runtimes)

    def differs_in_file(self, other: "FolderState") -> bool:
        return self.files.get(TOKENIZER) != other.files.get(TOKENIZER)

    def running(self) -> list[RuntimeId]:
        """Return the versions that work, and those that load the files and raise on some text."""
        return [result.id for result in self.results.values() if result.works or _raises_on_text(result)]

    def ignores(self, runtime: RuntimeId) -> bool:
        return runtime in self.results and ignores_a_feature(self.results[runtime], self.findings)

    def answers(self, runtime: RuntimeId, probes: Probes) -> Result:
        """Return a result with an empty output for each text that raises.

        Where the release cannot go on after a failure, the outputs end before that text.
        """
        key = probes, runtime.library
        if key not in self._answers:
            self._answers[key] = self._ask_all(runtime.library, probes)
        unanswered = replace(self.results[runtime], outputs=b"")
        return self._answers[key].get(runtime, unanswered)

    def yardstick(self, probes: Probes) -> Result | None:
        """Return the answers of the most usual Rust release that runs the file, without its lengths."""
        running = {runtime.version for runtime in self.running() if runtime.library == REFERENCE.name}
        usual = [runtime for runtime in self.lab.most_usual_first() if runtime.version in running]
        if usual and probes not in self._yardsticks:
            results = REFERENCE.probe(self._steady(UnitKind.CONFIGURED), usual[:1], probes, self.lab.prober)
            require_settled(results, self.lab.limits)
            self._yardsticks[probes] = results[0]
        return self._yardsticks.get(probes)

    @cached_property
    def _examinations(self) -> list[Examination]:
        lab = self.lab.without_corpus()
        found = []
        if TOKENIZER in self.files:
            self.of_file = self.of_file or examine(LONE_FILE, [self.files[TOKENIZER]], lab)
            found.append(self.of_file)
        if TOKENIZER in self.files and reads_the_config(lab):
            files = configured_part(self.files)
            found.append(examine(Unit(UnitKind.CONFIGURED, TOKENIZER, tuple(files)), [*files.values()], lab))
        if reads_folders(lab) or (self.is_folder and self.files.keys() != {TOKENIZER}):
            found.append(examine_folder(self.files, self.present, lab))
        if self.base:
            found.append(_examine_pair(self.files, self.base, lab))
        for examination in found:
            require_settled(examination.results, lab.limits)
        return found

    def _ask_all(self, library: str, probes: Probes) -> dict[RuntimeId, Result]:
        versions = [runtime.version for runtime in self.running() if runtime.library == library]
        texts = [probe.shown for probe in probes]
        answers = {}
        for result in self._ask(library, versions, probes):
            answers[result.id] = result
            if result.text is None or result.gives_ids:
                continue
            before_the_failure = probes[: texts.index(result.text)]
            for again in self._ask(library, [result.version], before_the_failure):
                if again.id == result.id:
                    answers[result.id] = again
        return answers

    def _ask(self, library: str, versions: Sequence[str], probes: Probes) -> list[Result]:
        reader = reader_named(library)
        runtimes = [runtime for runtime in self.lab.runtimes_of(reader) if runtime.version in versions]
        results = reader.probe(self._steady(reader.kinds[0]), runtimes, probes, self.lab.prober)
        require_settled(results, self.lab.limits)
        return results

    def _steady(self, kind: UnitKind) -> ParsedUnit:
        if kind is UnitKind.CONFIGURED:
            return ConfiguredFile(configured_part(self._steady_folder.files))
        parsed = self._steady_file if kind is UnitKind.FILE else self._steady_folder
        assert parsed is not None
        return parsed

    @cached_property
    def _steady_file(self) -> TokenizerFile | None:
        """Random ids cannot be compared, but those that the same merges give without dropout can."""
        if self.tokenizer is None or self.tokenizer.dropout <= 0:
            return self.tokenizer
        return TokenizerFile(apply_edits(self.tokenizer.data, [SetValue("/model/dropout", None)]))

    @cached_property
    def _steady_folder(self) -> TokenizerFolder:
        files = dict(self.files)
        if self._steady_file is not None:
            files[TOKENIZER] = self._steady_file.data
        return TokenizerFolder(files, self.present)


def _raises_on_text(result: Result) -> bool:
    return result.stage in RUNNING and result.conclusive and result.limit_hit is None


def _examine_pair(files: Mapping[str, bytes], base: Mapping[str, bytes], lab: Lab) -> Examination:
    theirs = Unit(UnitKind.PAIR, TOKENIZER, tuple(base))
    ours = Unit(UnitKind.PAIR, TOKENIZER, tuple(files), base=theirs)
    return examine(ours, [*files.values(), *base.values()], lab)


def reads_folders(lab: Lab) -> bool:
    """Whether it can verify the repair of a config file."""
    return bool(lab.reading(UnitKind.FOLDER).runtimes)


def reads_the_config(lab: Lab) -> bool:
    return bool(lab.reading(UnitKind.CONFIGURED).runtimes)


def examine_folder(files: Mapping[str, bytes], present: Collection[str], lab: Lab) -> Examination:
    """`files` and `present` are plain names."""
    names = tuple(files)
    return examine(Unit(UnitKind.FOLDER, names[0], names, tuple(present)), list(files.values()), lab)
