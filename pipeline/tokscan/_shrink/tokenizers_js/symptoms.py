"""What there is to reproduce in a file that tokenizers.js and the Rust library have both been given."""

from collections.abc import Iterator
from itertools import pairwise

from tokscan._examine.lab import usualness
from tokscan._formats.configured import ConfiguredFile
from tokscan._model.comparison import Comparison, by_importance
from tokscan._model.outputs import differences_on
from tokscan._model.probe import Probe
from tokscan._model.records import Corpus, Divergence, Examination, Result
from tokscan._readers.probe_set import probes_for
from tokscan._shrink.symptoms import Symptom, changed_line, symptoms_among


class SymptomFinder:
    def __init__(self, file: ConfiguredFile, examination: Examination, corpus: Corpus | None) -> None:
        self._examination = examination
        self._corpus = corpus
        self._probes = probes_for(file.tokenizer)
        self._by_text = {probe.shown: probe for probe in self._probes}
        results = [result for result in examination.results if result.conclusive]
        self._own = [result for result in results if not result.is_yardstick]
        answering = [result for result in results if result.is_yardstick and result.gives_ids]
        self._rust = max(answering, key=lambda result: (result.works, usualness(result)), default=None)

    def symptoms(self) -> list[Symptom]:
        """The most pressing first: the user's own text, what parts two releases, then the newest's faults."""
        rust = self._rust
        if rust is None:
            among = symptoms_among(self._own, self._examination, self._probes, self._corpus)
            return [symptom for symptom in among if symptom.others]
        found = [*self._in_corpus(rust), *self._between_releases(rust)]
        for result in reversed(self._own):
            found += self._failure(result, rust)
            found += [self._difference(row, result, rust) for row in self._rows(rust, result)]
        return sorted(found, key=lambda symptom: symptom.minor)

    def _in_corpus(self, rust: Result) -> Iterator[Symptom]:
        if self._corpus is None:
            return
        for result in reversed(self._own):
            for symptom in changed_line(self._examination, rust, result, self._corpus):
                # A line on which the Rust library alone raises is no fault of this reader.
                if symptom.faulty == result.id:
                    yield symptom

    def _between_releases(self, rust: Result) -> Iterator[Symptom]:
        for before, after in reversed(list(pairwise(self._own))):
            if before.works != after.works:
                faulty, other = (after, before) if before.works else (before, after)
                yield from self._failure(faulty, rust, other)
            both_wrong = []
            for row in self._rows(before, after):
                was_wrong, is_wrong = (self._is_to_blame(each, row, rust) for each in (before, after))
                if was_wrong and is_wrong:
                    both_wrong.append(self._difference(row, after, rust, before))
                elif is_wrong:
                    yield self._difference(row, after, rust, before)
                elif was_wrong:
                    yield self._difference(row, before, rust, after)
            yield from both_wrong

    def _failure(self, result: Result, *others: Result) -> Iterator[Symptom]:
        if not result.works:
            probe = self._by_text.get(result.text or "", Probe(""))
            yield Symptom(result.id, tuple(other.id for other in others), probe, result.cause)

    def _difference(self, row: Divergence, faulty: Result, *others: Result) -> Symptom:
        ids = tuple(other.id for other in others)
        return Symptom(faulty.id, ids, self._by_text[row.text], row.cause, row.kind, minor=not row.everyday)

    def _rows(self, one: Result, other: Result) -> list[Divergence]:
        return by_importance(Comparison.recorded(self._examination, one, other).divergences)

    def _is_to_blame(self, result: Result, row: Divergence, rust: Result) -> bool:
        """Whether it is wrong on the row's text, and has the row's cause."""
        probe = self._by_text[row.text]
        index = self._probes.index(probe)
        is_wrong = any(differences_on(probe, rust.parsed_outputs()[index], result.parsed_outputs()[index]))
        return is_wrong and any(each.cause == row.cause for each in self._rows(rust, result))
