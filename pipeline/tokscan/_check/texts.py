"""What each version made of the user's own text, for the units of one folder."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec.structs import replace as replace_fields

from tokscan._check.report import TextResult
from tokscan._examine.lab import Lab
from tokscan._examine.line_examples import line_examples
from tokscan._model.comparison import Comparison
from tokscan._model.line_example import LineExample
from tokscan._model.parting import yardstick_of
from tokscan._model.records import LOADING, Corpus, Examination, Result
from tokscan._model.unit import Unit, UnitKind
from tokscan._runtimes.analyst import AnalysisStoppedError

log = logging.getLogger(__name__)


class ExaminedUnit(NamedTuple):
    unit: Unit
    contents: Sequence[bytes]
    examination: Examination


def lab_for(units: Sequence[Unit], lab: Lab) -> Lab:
    """A file that is named alone has no template, so conversations are only their words."""
    can_have_a_template = any(unit.kind.is_folder or unit.kind is UnitKind.GGUF for unit in units)
    if lab.corpus is None or can_have_a_template or not lab.corpus.chats:
        return lab
    log.info("The messages are taken as plain words. To use the chat template, name the folder.")
    return replace(lab, corpus=replace_fields(lab.corpus, chats=()))


@dataclass(frozen=True)
class TextCheck:
    corpus: Corpus
    lab: Lab
    examples: int

    def results(self, examined: ExaminedUnit, others: Sequence[ExaminedUnit]) -> Iterator[TextResult]:
        """Compare each version with its yardstick, or else the oldest of its library that ran any line."""
        runner = self._runner(examined, others)
        examination = replace_fields(examined.examination, corpus_results=runner.examination.corpus_results)
        baselines: dict[str, Result] = {}
        shown: set[tuple[str, tuple[int, ...] | None]] = set()
        for result in examination.results:
            run = examination.corpus_result(result, self.corpus.sha256)
            is_its_own = result.variant not in ("slow", "uncut") and result.conclusive
            if not is_its_own or result.stage in LOADING or run is None or run.unsettled:
                continue
            failed = examination.lines_raising(result, self.corpus)
            if len(failed) < len(self.corpus.lines):
                baselines.setdefault(result.library, result)
            baseline = yardstick_of(result, examination.results) or baselines.get(result.library, result)
            lines = Comparison.recorded(examination, baseline, result, self.corpus).lines
            # Versions that agree with each other share their examples.
            numbers = () if (result.library, run.digests) in shown else (*lines.changed, *lines.failing)
            shown.add((result.library, run.digests))
            yield TextResult(
                library=result.library,
                version=result.version,
                baseline=str(baseline.id) if baseline.is_yardstick else baseline.version,
                samples=len(self.corpus.lines),
                changed=lines.changed,
                failed=failed,
                random=examination.random,
                tokens_before=lines.tokens[0] if lines.tokens else None,
                tokens_after=lines.tokens[1] if lines.tokens else None,
                conversations=len(self.corpus.chats),
                templated=run.templated,
                examples=tuple(self._examples(runner, baseline, result, sorted(numbers)[: self.examples])),
            )

    def _runner(self, examined: ExaminedUnit, others: Sequence[ExaminedUnit]) -> ExaminedUnit:
        """Return the unit on which its text was run. For conversations that is the folder."""
        folders = [each for each in others if each.unit.kind.is_folder]
        return folders[0] if self.corpus.chats and folders else examined

    def _examples(
        self, runner: ExaminedUnit, before: Result, after: Result, numbers: Sequence[int]
    ) -> list[LineExample]:
        if not numbers:
            return []
        runtimes = {(runtime.library, runtime.version): runtime for runtime in self.lab.runtimes}
        pair = [runtimes[result.library, result.version] for result in (before, after)]
        prober = self.lab.prober
        try:
            return prober.analyse(
                line_examples, runner.unit, runner.contents, self.corpus.only(numbers), *pair, prober
            )
        except AnalysisStoppedError as stop:
            log.warning("No examples for %s: %s", after.id, stop)
            return []
