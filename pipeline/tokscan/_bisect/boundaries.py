"""What changed between two releases, as far as one examination shows."""

from msgspec.structs import replace

from tokscan._model.comparison import Change, Comparison
from tokscan._model.records import Corpus, Examination, Result, Variant
from tokscan._rules.leftover.javascript import output_differs


def changes_between(
    examination: Examination, earlier: str, later: str, corpus: Corpus | None, *, any_difference: bool
) -> list[Change]:
    """Compare two versions in each variant that both have."""
    old = _by_variant(examination, earlier)
    new = _by_variant(examination, later)
    found = []
    for variant, before in old.items():
        if variant not in new:
            continue
        comparison = Comparison.recorded(examination, before, new[variant], corpus)
        for change in comparison.changes(any_difference=any_difference):
            if _marks_a_boundary(change, before):
                found.append(change)
    return _without_bystanders(found, examination, {earlier, later})


def searched(examination: Examination) -> list[Result]:
    """A yardstick is another library's, though it may bear the same version number."""
    return [result for result in examination.results if not result.is_yardstick]


def _by_variant(examination: Examination, version: str) -> dict[Variant, Result]:
    return {result.variant: result for result in searched(examination) if result.version == version}


def _without_bystanders(changes: list[Change], examination: Examination, both: set[str]) -> list[Change]:
    """A text on which both part from a yardstick has those causes too, though they did not change."""
    if not any(result.is_yardstick for result in examination.results):
        return changes
    shared = {finding.cause for finding in examination.findings if both.issubset(finding.versions)}
    doubtful = [change for change in changes if change.kind and change.cause in shared]
    certain = [change for change in changes if change not in doubtful]
    explained = {change.text for change in certain if change.kind}
    left = [change for change in doubtful if change.text not in explained]
    if len(left) > 1:
        # It lies in one of these causes, and nothing tells in which.
        left = [replace(left[0], cause=f"{output_differs.id}.{left[0].kind}".replace("_", "-"))]
    return [*certain, *left]


def _marks_a_boundary(change: Change, before: Result) -> bool:
    """A failure that lasts is news only where it gives way to one of another cause."""
    if change.change == "still_broken":
        return change.cause != before.cause
    return change.change != "untested"
