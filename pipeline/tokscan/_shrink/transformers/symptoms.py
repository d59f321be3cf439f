"""What there is to reproduce in a folder or a GGUF file that releases of transformers have loaded."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from tokscan._examine.lab import Lab
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.comparison import Comparison, by_importance
from tokscan._model.outputs import differences_on
from tokscan._model.probe import Probe
from tokscan._model.records import RUNNING, Corpus, Divergence, Examination, Result
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._shrink.symptoms import Symptom, failures_among, in_corpus
from tokscan._shrink.transformers.results import alone_in

_LINES_A_LOAD = 2000


def symptoms_in(examination: Examination, probes: Sequence[Probe], line: int | None = None) -> list[Symptom]:
    """The most pressing first. With a `line`, its text is the one probe, and only what that shows counts."""
    found = _Finder(examination, probes).symptoms()
    if line is None:
        return found
    on_a_text = {result.id for result in examination.results if result.works or result.stage in RUNNING}
    return [replace(each, line=line) for each in found if each.faulty in on_a_text and not each.field]


def suspect_lines(parsed: ParsedUnit, examination: Examination, lab: Lab) -> list[tuple[int, Probe]]:
    """Return lines of the user's text on which two releases part, or else one parts from the file."""
    if lab.corpus is None:
        return []
    usual = [result for result in examination.results if result.variant != "slow"]
    between = {each.line: each.probe for each in in_corpus(usual, examination, lab.corpus) if each.line}
    if between or not isinstance(parsed, TokenizerFolder):
        return list(between.items())
    beside_the_file = [result.version for result in usual if alone_in(result)]
    newest = [runtime for runtime in lab.runtimes if runtime.version in beside_the_file[-1:]]
    return _parting_from_file(parsed, lab.corpus, lab.only(newest))


def _parting_from_file(folder: TokenizerFolder, corpus: Corpus, lab: Lab) -> list[tuple[int, Probe]]:
    """A run of the corpus holds nothing of the file alone, so its lines are probed, the shortest first."""
    lines = sorted(zip(corpus.numbers, map(Probe, corpus.lines), strict=True), key=lambda it: len(it[1].text))
    for start in range(0, len(lines) if lab.runtimes else 0, _LINES_A_LOAD):
        batch = lines[start : start + _LINES_A_LOAD]
        result, *_ = lab.probe(folder, [probe for _, probe in batch])
        for (number, probe), output in zip(batch, result.parsed_outputs(), strict=False):
            if any(differences_on(probe, output.get("file", {}), output)):
                return [(number, probe)]
    return []


class _Finder:
    def __init__(self, examination: Examination, probes: Sequence[Probe]) -> None:
        self._examination = examination
        self._probes = list(probes)
        self._by_text = {probe.shown: probe for probe in probes}
        own = [each for each in examination.results if each.library == TRANSFORMERS.name and each.conclusive]
        self._usual = [result for result in own if result.variant != "slow"]
        self._slow = [result for result in own if result.variant == "slow"]

    def symptoms(self) -> list[Symptom]:
        lasting, outgrown = failures_among(self._usual, self._by_text)
        differing = [*self._between(self._usual), *self._from_the_file()]
        of_slow, outgrown_slow = failures_among(self._slow, self._by_text)
        # Slow tokenizers are gone from transformers 5, and few ever agreed with the fast ones on every text.
        minor = [replace(each, minor=True) for each in (*self._between(self._slow), *self._from_the_fast())]
        found = [*lasting, *differing, *outgrown, *of_slow, *outgrown_slow, *minor]
        return sorted(found, key=lambda symptom: symptom.minor)

    def _between(self, results: Sequence[Result]) -> Iterator[Symptom]:
        """The later is the faulty one, unless the cause's findings name the earlier alone."""
        for before, after in reversed(list(pairwise(result for result in results if result.works))):
            for row in self._rows(before, after):
                is_outgrown = self._is_named(before, row) and not self._is_named(after, row)
                faulty, other = (before, after) if is_outgrown else (after, before)
                yield self._difference(row, faulty, *self._file_agreeing(row, faulty, other), other)

    def _from_the_file(self) -> Iterator[Symptom]:
        for result in reversed(self._usual):
            if alone := alone_in(result):
                yield from (self._difference(row, result, alone) for row in self._rows(alone, result))

    def _from_the_fast(self) -> Iterator[Symptom]:
        fast = {result.version: result for result in self._usual}
        for slow in reversed(self._slow):
            if other := fast.get(slow.version):
                yield from (self._difference(row, slow, other) for row in self._rows(other, slow))

    def _file_agreeing(self, row: Divergence, faulty: Result, other: Result) -> list[Result]:
        """The file is the better measure, as a script can ask it in the same run."""
        alone = alone_in(faulty)
        if alone is None or row.kind != "ids":
            return []
        probe = self._by_text[row.text]
        index = self._probes.index(probe)
        of_file, of_other = alone.parsed_outputs()[index], other.parsed_outputs()[index]
        return [alone] if of_file and not any(differences_on(probe, of_file, of_other)) else []

    def _difference(self, row: Divergence, faulty: Result, *others: Result) -> Symptom:
        """A row whose text is no probe's is about a role of a GGUF file, such as `eos_token`."""
        probe = self._by_text.get(row.text)
        field = None if probe else f"{row.text}_id"
        ids = tuple(other.id for other in others)
        return Symptom(faulty.id, ids, probe or Probe(""), row.cause, row.kind, not row.everyday, field=field)

    def _rows(self, one: Result, other: Result) -> list[Divergence]:
        return by_importance(Comparison.recorded(self._examination, one, other).divergences)

    def _is_named(self, result: Result, row: Divergence) -> bool:
        findings = self._examination.findings
        return any(result.version in finding.versions for finding in findings if finding.cause == row.cause)
