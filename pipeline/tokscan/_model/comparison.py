"""What differs between two results, on which texts, and whether that counts.

`queries/diff.sql` repeats `Comparison.change` for a whole store, and a property test holds the two together.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal, Self, get_args

import msgspec

from tokscan._model.outputs import FIELDS, Difference, first_differences
from tokscan._model.probe import Probe
from tokscan._model.records import (
    RAISED,
    UNANALYSED,
    Corpus,
    CorpusResult,
    Divergence,
    Examination,
    Result,
    Variant,
)
from tokscan._model.windows import windows_of

ChangeKind = Literal["regressed", "changed", "untested", "fixed", "still_broken", "same"]
"""The gravest first."""
_MAX_OUTPUT = 2000


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """One way in which the second result differs from the first, or cannot be compared with it."""

    change: ChangeKind
    variant: Variant = "default"
    cause: str | None = None
    stage: str | None = None
    error: str | None = None
    """The second result's error, or for `fixed`, the first one's."""
    kind: str | None = None
    text: str | None = None
    before: str | None = None
    after: str | None = None
    lines: tuple[int, ...] = ()
    """The lines of the user's own text that show it."""


@dataclass(frozen=True)
class LineChanges:
    """What became of the user's own text, by line number."""

    changed: tuple[int, ...] = ()
    """Both versions run these, with other output."""
    failing: tuple[int, ...] = ()
    """Only the second version raises on these."""
    mended: tuple[int, ...] = ()
    """Only the first version raises on these."""
    obstacle: str | None = None
    """The cause for which some or all of the lines could not be compared."""
    tokens: tuple[int, int] | None = None
    """How many each version makes of the lines that both run."""


@dataclass(frozen=True)
class Comparison:
    before: Result
    after: Result
    divergences: tuple[Divergence, ...] = ()
    lines: LineChanges = LineChanges()

    @classmethod
    def recorded(
        cls, examination: Examination, before: Result, after: Result, corpus: Corpus | None = None
    ) -> Self:
        """Return the comparison of two of an examination's results, in either order."""
        pair = {before.id, after.id}
        rows = tuple(row for row in examination.divergences if {row.id, row.other_id} == pair)
        if corpus is None or after.variant == "slow":
            return cls(before, after, rows)
        return cls(before, after, rows, _compare_lines(examination, before, after, corpus))

    @property
    def everyday(self) -> list[Divergence]:
        """The divergences that count, the most important first."""
        return [row for row in by_importance(self.divergences) if row.everyday]

    @property
    def change(self) -> ChangeKind:
        """The gravest of the changes."""
        kinds = [each.change for each in self.changes()]
        return min(kinds, key=get_args(ChangeKind).index, default="same")

    def changes(self, *, any_difference: bool = False) -> list[Change]:
        """`any_difference` also counts offsets, and text with rare characters."""
        obstacle = self._obstacle()
        if obstacle:
            return [Change(change="untested", variant=self.after.variant, cause=obstacle)]
        rows = by_importance(self.divergences) if any_difference else self.everyday
        found = self._output_changes(rows) + self._line_changes()
        if not (self.before.works and self.after.works):
            return [self._status_change(), *found]
        if self.lines.obstacle:
            found.append(Change(change="untested", variant=self.after.variant, cause=self.lines.obstacle))
        return found

    def _obstacle(self) -> str | None:
        for result in (self.after, self.before):
            if not result.conclusive:
                return result.cause or "limit-reached"
        both_work = self.before.works and self.after.works
        if both_work and UNANALYSED in (self.before.probe_set, self.after.probe_set):
            return "analysis-unfinished"
        if both_work and self.before.probe_set != self.after.probe_set:
            return "other-probes"
        return None

    def _status_change(self) -> Change:
        if self.after.works:
            return _failure_change("fixed", self.before)
        if self.before.works or self._fails_more():
            return _failure_change("regressed", self.after)
        return _failure_change("still_broken", self.after)

    def _fails_more(self) -> bool:
        """Whether a failure on some texts has spread to more of them, or to the load."""
        countable = self.before.probe_set == self.after.probe_set or self.after.texts_passed == 0
        return countable and self.after.texts_passed < self.before.texts_passed

    def _output_changes(self, rows: list[Divergence]) -> list[Change]:
        """Other ids bring other decoded text with them, so one example of each cause says it all."""
        by_cause: dict[str | None, Change] = {}
        for row in rows:
            outputs = {row.id: row.output, row.other_id: row.other_output}
            change = Change(
                change="changed",
                variant=self.after.variant,
                cause=row.cause,
                kind=row.kind,
                text=row.text,
                before=outputs[self.before.id],
                after=outputs[self.after.id],
            )
            by_cause.setdefault(row.cause, change)
        return list(by_cause.values())

    def _line_changes(self) -> list[Change]:
        variant = self.after.variant
        candidates = (
            Change(change="regressed", variant=variant, cause="texts-fail", lines=self.lines.failing),
            Change(change="changed", variant=variant, cause="texts-differ", lines=self.lines.changed),
            Change(change="fixed", variant=variant, cause="texts-mended", lines=self.lines.mended),
        )
        return [change for change in candidates if change.lines]


def measure(
    pairs: Iterable[tuple[Result, Result]], probes: Sequence[Probe], skipped: Collection[str] = ()
) -> list[Comparison]:
    """Compare each pair's answers to the same probes. `skipped` names the kinds of output to leave out."""
    # Most versions agree, so few distinct pairs of outputs need to be read.
    known: dict[tuple[bytes, bytes], list[Difference]] = {}
    comparisons = []
    for before, after in pairs:
        outputs = (before.outputs, after.outputs)
        if outputs not in known:
            known[outputs] = _differences(before, after, probes)
        rows = [divergence_of(each, before, after) for each in known[outputs] if each.kind not in skipped]
        comparisons.append(Comparison(before, after, tuple(rows)))
    return comparisons


def by_importance(divergences: Iterable[Divergence]) -> list[Divergence]:
    def rank(row: Divergence) -> tuple[bool, int]:
        return not row.everyday, list(FIELDS).index(row.kind)

    return sorted(divergences, key=rank)


def _differences(before: Result, after: Result, probes: Sequence[Probe]) -> list[Difference]:
    if before.outputs == after.outputs:
        return []
    return first_differences(before.parsed_outputs(), after.parsed_outputs(), probes)


def divergence_of(difference: Difference, before: Result, after: Result) -> Divergence:
    tokens, other_tokens = windows_of(difference)
    return Divergence(
        library=after.library,
        version=after.version,
        variant=after.variant,
        other_library=before.library,
        other_version=before.version,
        other_variant=before.variant,
        kind=difference.kind,
        rare=difference.probe.rare,
        text=difference.probe.shown,
        output=msgspec.json.encode(difference.after).decode()[:_MAX_OUTPUT],
        other_output=msgspec.json.encode(difference.before).decode()[:_MAX_OUTPUT],
        tokens=tokens,
        other_tokens=other_tokens,
    )


def _failure_change(change: ChangeKind, failure: Result) -> Change:
    return Change(
        change=change,
        variant=failure.variant,
        cause=failure.cause,
        stage=failure.stage,
        error=failure.error,
        text=failure.text,
    )


def _compare_lines(examination: Examination, before: Result, after: Result, corpus: Corpus) -> LineChanges:
    old_run = examination.corpus_result(before, corpus.sha256)
    new_run = examination.corpus_result(after, corpus.sha256)
    if old_run is None or new_run is None:
        return LineChanges(obstacle="texts-not-scanned")
    if old_run.digests is None or new_run.digests is None:
        return LineChanges(obstacle="texts-not-finished")
    changed = []
    failing = []
    mended = []
    for number, old, new in zip(corpus.numbers, old_run.digests, new_run.digests, strict=True):
        if old == new:
            continue
        if new == RAISED:
            failing.append(number)
        elif old == RAISED:
            mended.append(number)
        else:
            changed.append(number)
    if examination.random:
        return LineChanges((), tuple(failing), tuple(mended), obstacle="random-output")
    return LineChanges(tuple(changed), tuple(failing), tuple(mended), tokens=_token_totals(old_run, new_run))


def _token_totals(old_run: CorpusResult, new_run: CorpusResult) -> tuple[int, int] | None:
    if not (old_run.digests and new_run.digests and old_run.token_counts and new_run.token_counts):
        return None
    in_both = [RAISED not in pair for pair in zip(old_run.digests, new_run.digests, strict=True)]
    return sum(compress(old_run.token_counts, in_both)), sum(compress(new_run.token_counts, in_both))
