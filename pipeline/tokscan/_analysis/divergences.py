"""Compares what working runtimes made of the same probes."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import msgspec

from tokscan._analysis.probes import Probe, shown
from tokscan._records import Divergence, OutputKind, Result

_FIELDS: dict[OutputKind, tuple[str, ...]] = {
    "ids": ("ids", "plain_ids"),
    "type_ids": ("type_ids",),
    "decoded": ("decoded", "plain_decoded"),
    "offsets": ("offsets",),
}
_MAX_OUTPUT = 2000
Outputs = list[dict[str, Any]]


class Difference(NamedTuple):
    kind: OutputKind
    probe: Probe
    earlier: object
    later: object


def find_divergences(
    results: Sequence[Result], probes: Sequence[Probe], random: Collection[str] = ()
) -> list[Divergence]:
    """Compare every pair of the results, which come oldest first. `random` names the kinds to leave out."""
    working = [result for result in results if result.status == "ok" and result.outputs]
    distinct = {result.outputs for result in working}
    if len(distinct) < 2:
        return []
    parsed: dict[bytes, Outputs] = {outputs: msgspec.json.decode(outputs) for outputs in distinct}
    known: dict[tuple[bytes, bytes], list[Difference]] = {}
    divergences = []
    for earlier, later in combinations(working, 2):
        pair = (earlier.outputs, later.outputs)
        if pair[0] != pair[1] and pair not in known:
            known[pair] = first_differences(parsed[pair[0]], parsed[pair[1]], probes)
        divergences += [_row(each, earlier, later) for each in known.get(pair, ()) if each.kind not in random]
    return divergences


def first_differences(earlier: Outputs, later: Outputs, probes: Sequence[Probe]) -> list[Difference]:
    """Return the first of each kind. Rare text counts only where everyday text shows nothing of that kind."""
    first: dict[OutputKind, Difference] = {}
    for difference in sorted(differences(earlier, later, probes), key=lambda each: each.probe.rare):
        first.setdefault(difference.kind, difference)
    return list(first.values())


def differences(earlier: Outputs, later: Outputs, probes: Sequence[Probe]) -> Iterator[Difference]:
    for probe, old, new in zip(probes, earlier, later, strict=False):
        for kind, fields in _FIELDS.items() if old != new else ():
            pairs = ((old.get(field), new.get(field)) for field in fields)
            if pair := next((each for each in pairs if each[0] != each[1] and None not in each), None):
                yield Difference(kind, probe, *pair)
                if kind == "ids":
                    # Whatever else differs on this text follows from the ids.
                    break


def _row(difference: Difference, earlier: Result, later: Result) -> Divergence:
    return Divergence(
        library=later.library,
        version=later.version,
        variant=later.variant,
        other_library=earlier.library,
        other_version=earlier.version,
        other_variant=earlier.variant,
        kind=difference.kind,
        rare=difference.probe.rare,
        text=shown(difference.probe.text),
        output=msgspec.json.encode(difference.later).decode()[:_MAX_OUTPUT],
        other_output=msgspec.json.encode(difference.earlier).decode()[:_MAX_OUTPUT],
    )
