"""Decides which of a unit's results are compared with which."""

from collections.abc import Sequence
from itertools import combinations, product

from tokscan._formats.parsed import ParsedUnit
from tokscan._model.comparison import Comparison, measure
from tokscan._model.probe import Probe
from tokscan._model.records import Examination, Result
from tokscan._readers import READERS
from tokscan._readers.probe_set import PROBE_SET


def compare(
    parsed: ParsedUnit, results: Sequence[Result], probes: Sequence[Probe], earlier: Examination
) -> tuple[Comparison, ...]:
    """Compare each reader's versions with each other, and with those of the other readers of the unit."""
    answering = [result for result in results if result.gives_ids]
    current = [result for result in answering if result.probe_set == PROBE_SET]
    comparisons = kept_comparisons(answering, earlier)
    of_earlier_readers: list[Result] = []
    for reader in READERS:
        own = [result for result in current if result.library == reader.name]
        if own:
            comparisons += reader.compare(parsed, own, probes)
        comparisons += measure(product(of_earlier_readers, own), probes, parsed.random_outputs)
        of_earlier_readers += own
    return tuple(comparisons)


def kept_comparisons(results: Sequence[Result], earlier: Examination) -> list[Comparison]:
    """Outputs of an older probe set answer other texts, so what was found with them stands.

    That holds beside a release that has been probed anew too, but a label may now mean another build.
    """
    kept = []
    for before, after in combinations(results, 2):
        renewed = [result for result in (before, after) if result.probe_set == PROBE_SET]
        if len(renewed) < 2 and all(result.published for result in renewed):
            kept.append(Comparison.recorded(earlier, before, after))
    return kept
