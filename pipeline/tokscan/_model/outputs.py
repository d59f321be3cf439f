"""What a probe records for each text, and where two such records differ."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokscan._model.probe import Probe
from tokscan._model.records import OutputKind

Output = dict[str, Any]

# The most important kind comes first. `plain_` is the same call without special tokens.
FIELDS: dict[OutputKind, tuple[str, ...]] = {
    "ids": ("ids", "plain_ids"),
    "type_ids": ("type_ids",),
    "decoded": ("decoded", "plain_decoded", "default_decoded"),
    "tokens": ("tokens",),
    "offsets": ("offsets",),
}
OUTPUT_NAMES: dict[str, str] = {
    "ids": "ids",
    "type_ids": "type ids",
    "decoded": "decoded text",
    "tokens": "token strings",
    "offsets": "offsets",
}


class Difference(NamedTuple):
    kind: OutputKind
    probe: Probe
    before: object
    after: object


def first_differences(
    before: Sequence[Output], after: Sequence[Output], probes: Sequence[Probe]
) -> list[Difference]:
    """Return the first of each kind. Rare text counts only where everyday text shows nothing of that kind."""
    everyday: list[Difference] = []
    rare: list[Difference] = []
    for probe, old, new in zip(probes, before, after, strict=False):
        if old != new:
            found = rare if probe.rare else everyday
            found.extend(differences_on(probe, old, new))
    first: dict[OutputKind, Difference] = {}
    for difference in everyday + rare:
        first.setdefault(difference.kind, difference)
    return list(first.values())


def differences_on(probe: Probe, old: Output, new: Output) -> Iterator[Difference]:
    for kind in FIELDS:
        field = _differing_field(kind, old, new)
        if field is None:
            continue
        yield Difference(kind, probe, old[field], new[field])
        if kind == "ids":
            # Whatever else differs on this text follows from the ids.
            return


def _differing_field(kind: OutputKind, old: Output, new: Output) -> str | None:
    """A field that one side does not offer, such as offsets, is no difference."""
    for field in FIELDS[kind]:
        both_have_it = old.get(field) is not None and new.get(field) is not None
        if both_have_it and old[field] != new[field]:
            return field
    return None


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    """Return how much the two have in common from the start."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))
