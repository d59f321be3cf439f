"""Gives a cause to what no rule has claimed, where a reader is held against the Rust library."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.json.spans import split
from tokscan._model.evidence import Evidence
from tokscan._model.parting import Parting
from tokscan._model.records import Divergence, Result
from tokscan._readers.probe_set import is_settled
from tokscan._rules.engine.claims import Claim, finding_of, uphold
from tokscan._rules.engine.leftovers import failure_message
from tokscan._rules.javascript.explaining import hit_for
from tokscan._rules.leftover.javascript import (
    fails_too,
    follows_another_release,
    other_tables,
    output_differs,
)
from tokscan._rules.rule import Hit


def set_aside_disputes(
    evidence: Evidence[ConfiguredFile],
) -> tuple[Evidence[ConfiguredFile], list[Divergence]]:
    """Take out the rows where it sides with one Rust release against another. The file has that finding."""
    traced = {result.id for result in evidence.results if result.details}
    parted = {row for parting in evidence.partings for row in parting.divergences}

    def is_a_dispute(row: Divergence) -> bool:
        return row.id in traced and row.other_library != row.library and row not in parted

    disputes = [row for row in evidence.divergences if is_a_dispute(row)]
    rest = [
        replace(each, divergences=tuple(row for row in each.divergences if not is_a_dispute(row)))
        for each in evidence.comparisons
    ]
    caused = [msgspec.structs.replace(row, cause=follows_another_release.id) for row in disputes]
    return replace(evidence, comparisons=tuple(rest)), caused


def claim_shared_failures(evidence: Evidence[ConfiguredFile], failures: Sequence[Result]) -> list[Claim]:
    shared = [result for result in failures if result.conclusive]
    fails_in_rust = all(each.conclusive and not each.works for each in evidence.yardsticks)
    if not (shared and evidence.yardsticks and fails_in_rust):
        return []
    hit = Hit("", failure_message(shared[-1]))
    return [Claim(finding_of(fails_too, hit, shared, evidence), shared)]


def claim_partings(evidence: Evidence[ConfiguredFile], claims: Sequence[Claim]) -> list[Claim]:
    on_recent_characters = []
    by_place = defaultdict(list)
    for parting in evidence.partings:
        if any(_explains(claim, parting) for claim in claims):
            continue
        if parting.difference.probe.rare and not is_settled(parting.text):
            on_recent_characters.append(parting)
        else:
            by_place[parting.place.pointer, parting.place.file].append(parting)
    leftovers = []
    for partings in by_place.values():
        hit = replace(hit_for(partings, ""), cause=_cause_of(partings[0], evidence.parsed))
        leftovers.append(uphold(output_differs, hit, evidence))
    if on_recent_characters:
        leftovers.append(uphold(other_tables, hit_for(on_recent_characters, ""), evidence))
    return [claim for claim in leftovers if claim is not None]


def _explains(claim: Claim, parting: Parting) -> bool:
    """A rule may point deeper than the trace did."""
    is_there = f"{claim.finding.pointer}/".startswith(f"{parting.place.pointer}/")
    return is_there and not set(parting.divergences).isdisjoint(claim.divergences)


def _cause_of(parting: Parting, file: ConfiguredFile) -> str:
    if parting.place.file or not parting.place.pointer:
        return f"{output_differs.id}.{'config' if parting.place.file else 'file'}"
    step = file.step_at(parting.place.pointer)
    words = [output_differs.id, split(parting.place.pointer)[0].replace("_", "-")]
    if step and step.type and step.type.isalnum():
        words.append(step.type.lower())
    return ".".join(words)
