"""Compares another reader with the Rust library text by text, and ties each difference to its place."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, product

import msgspec
from msgspec.structs import replace

from tokscan._examine.configured.tracing import Tracer
from tokscan._examine.lab import Lab, usualness
from tokscan._formats.configured import ConfiguredFile
from tokscan._model.comparison import Comparison, divergence_of
from tokscan._model.outputs import Difference, Output, differences_on
from tokscan._model.parting import Parting, Trace, trace_of, yardstick_of
from tokscan._model.probe import Probe
from tokscan._model.records import Divergence, Result
from tokscan._readers import REFERENCE
from tokscan._readers.probe_set import PROBE_SET

Ranked = Mapping[int, Probe]
"""The probes by their positions, in the order in which they make good examples."""

# Control characters and byte order marks, which JavaScript and Rust count as spaces differently.
_ODD = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]")
_MADE_FOR_PAIRS = ("TemplateProcessing", "BertProcessing", "RobertaProcessing")


def ranked(probes: Sequence[Probe], file: ConfiguredFile) -> Ranked:
    """Nearly every sound file differs on odd characters, and on a pair unless it is made for pairs.

    So those count as rare here.
    """
    takes_pairs = bool(file.tokenizer.find("post_processor", *_MADE_FOR_PAIRS))
    marked = {}
    for index, probe in enumerate(probes):
        is_unusual = bool(_ODD.search(probe.text)) if isinstance(probe.text, str) else not takes_pairs
        marked[index] = probe._replace(rare=probe.rare or is_unusual)
    return dict(sorted(marked.items(), key=lambda item: (item[1].rare, not isinstance(item[1].text, str))))


def compare_every_text(
    own: Sequence[Result], yardsticks: Sequence[Result], probes: Ranked, skipped: Collection[str]
) -> list[Comparison]:
    answering = list(filter(_is_comparable, own))
    comparisons = []
    for before, after in (
        *product(filter(_is_comparable, yardsticks), answering),
        *combinations(answering, 2),
    ):
        rows = []
        for found in _differences(before, after, probes, skipped).values():
            rows += [divergence_of(difference, before, after) for difference in found]
        comparisons.append(Comparison(before, after, tuple(rows)))
    return comparisons


def traced(
    result: Result, yardsticks: Sequence[Result], file: ConfiguredFile, probes: Ranked, lab: Lab
) -> Result:
    """Return it with a `Trace`. One that a later run finds in the store needs no runtime to be explained."""
    at_hand = {runtime.key: runtime for runtime in lab.runtimes if runtime.library == result.library}
    comparable = {each.runtime: each for each in yardsticks if _is_comparable(each)}
    candidates = [runtime for runtime in lab.runtimes_of(REFERENCE) if runtime.key in comparable]
    if not candidates or result.runtime not in at_hand or not _is_comparable(result):
        return result
    rust = max(candidates, key=lambda runtime: _merit(comparable[runtime.key]))
    yardstick = comparable[rust.key]
    earlier = yardstick_of(result, comparable.values())
    if earlier is not None and _merit(earlier) >= _merit(yardstick):
        return result
    differences = _differences(yardstick, result, probes, file.random_outputs)
    theirs = yardstick.parsed_outputs()
    ours = result.parsed_outputs()
    plain = {index for index in differences if _needs_a_search(probes[index], theirs[index], ours[index])}
    texts = Tracer(file, rust, at_hand[result.runtime], lab.prober).trace(differences, plain)
    return replace(result, details=msgspec.json.encode(Trace(rust.key, tuple(texts))).decode())


def partings_of(
    result: Result, yardsticks: Sequence[Result], probes: Ranked, comparisons: Sequence[Comparison]
) -> Iterator[Parting]:
    trace = trace_of(result)
    yardstick = yardstick_of(result, filter(_is_comparable, yardsticks))
    if trace is None or yardstick is None or not _is_comparable(result):
        return
    differences = _differences(yardstick, result, probes, ())
    rows = [row for each in comparisons if result in (each.before, each.after) for row in each.divergences]
    for text in trace.texts:
        for difference in differences.get(text.probe, ()):
            if difference.kind == text.kind:
                shown = difference.probe.shown
                about_it = tuple(row for row in rows if (row.kind, row.text) == (text.kind, shown))
                yield Parting(result, yardstick, text.place, difference, about_it)


def without_shared_causes(partings: Sequence[Parting]) -> tuple[Parting, ...]:
    """Where two releases differ from each other, a place at which both part from Rust is not why."""
    places: dict[Divergence, Counter[str]] = defaultdict(Counter)
    for parting in partings:
        for row in parting.divergences:
            places[row][parting.place.pointer] += 1

    def may_be_why(parting: Parting, row: Divergence) -> bool:
        return places[row][parting.place.pointer] == min(places[row].values())

    return tuple(
        each._replace(divergences=tuple(row for row in each.divergences if may_be_why(each, row)))
        for each in partings
    )


def _needs_a_search(probe: Probe, theirs: Output, ours: Output) -> bool:
    """Where the ids agree without special tokens, or a pair just ends early, the last step is at fault."""
    expected = theirs["plain_ids"]
    if not isinstance(probe.text, str):
        expected = expected[: len(ours["plain_ids"])]
    return bool(expected != ours["plain_ids"])


def _merit(yardstick: Result) -> tuple[bool, tuple[bool, bool, tuple[int, ...]]]:
    return yardstick.works, usualness(yardstick)


def _is_comparable(result: Result) -> bool:
    return result.gives_ids and result.probe_set == PROBE_SET


def _differences(
    before: Result, after: Result, probes: Ranked, skipped: Collection[str]
) -> dict[int, list[Difference]]:
    old = before.parsed_outputs()
    new = after.parsed_outputs()
    found = {}
    for index, probe in probes.items():
        on_it = differences_on(probe, old[index], new[index])
        counted = [difference for difference in on_it if difference.kind not in skipped]
        if counted:
            found[index] = counted
    return found
