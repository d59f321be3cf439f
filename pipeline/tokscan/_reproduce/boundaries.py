"""What changed between two releases, as far as one examination shows."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from tokscan._corpus import Corpus
from tokscan._records import Divergence, Examination, Result, Variant

Kind = Literal["regressed", "fixed", "changed", "still_broken"]


class Change(Struct, frozen=True, kw_only=True):
    change: Kind
    """`still_broken` is a failure that gives way to one of another cause."""
    variant: Variant = "default"
    cause: str | None = None
    stage: str | None = None
    error: str | None = None
    """The later release's error, or for `fixed`, the earlier one's."""
    kind: str | None = None
    text: str | None = None
    before: str | None = None
    after: str | None = None
    lines: tuple[int, ...] = ()
    """The lines of the user's own text whose output changed."""


def changes(
    examination: Examination, earlier: str, later: str, corpus: Corpus | None, *, any_difference: bool
) -> list[Change]:
    """Compare two versions in each variant that both have."""
    old, new = (
        {result.variant: result for result in examination.results if result.version == version}
        for version in (earlier, later)
    )
    found: list[Change] = []
    for variant in (variant for variant in old if variant in new):
        before, after = old[variant], new[variant]
        if before.status == after.status == "ok":
            found += _output_changes(examination, before, after, any_difference)
        else:
            found += _status_changes(before, after)
    main = [
        (old[variant], new[variant]) for variant in ("default", "gguf") if variant in old and variant in new
    ]
    if corpus and main and not examination.random:
        found += _corpus_changes(examination, *main[0], corpus)
    return found


def _status_changes(before: Result, after: Result) -> Iterator[Change]:
    if before.cause != after.cause or "ok" in (before.status, after.status):
        kind: Kind = (
            "fixed" if after.status == "ok" else "regressed" if before.status == "ok" else "still_broken"
        )
        failure = before if kind == "fixed" else after
        yield Change(
            change=kind,
            variant=failure.variant,
            cause=failure.cause,
            stage=failure.stage,
            error=failure.error,
            text=failure.text,
        )


def _output_changes(
    examination: Examination, before: Result, after: Result, any_difference: bool
) -> Iterator[Change]:
    between = [
        each
        for each in examination.divergences
        if {each.version, each.other_version} == {before.version, after.version}
        and each.library == each.other_library == after.library
        and each.variant == each.other_variant == after.variant
        and (any_difference or is_everyday(each))
    ]
    # Other ids bring other decoded text with them, so one example of each cause says it all.
    for each in {each.cause: each for each in sorted(between, key=importance, reverse=True)}.values():
        outputs = {each.version: each.output, each.other_version: each.other_output}
        yield Change(
            change="changed",
            variant=each.variant,
            cause=each.cause,
            kind=each.kind,
            text=each.text,
            before=outputs[before.version],
            after=outputs[after.version],
        )


def is_everyday(divergence: Divergence) -> bool:
    return not divergence.rare and divergence.kind != "offsets"


def importance(divergence: Divergence) -> tuple[bool, int]:
    """Lower is more important."""
    return not is_everyday(divergence), ("ids", "type_ids", "decoded", "offsets").index(divergence.kind)


def _corpus_changes(
    examination: Examination, before: Result, after: Result, corpus: Corpus
) -> Iterator[Change]:
    digests = {each.runtime: each.digests for each in examination.corpus_results}
    old, new = digests.get(before.runtime), digests.get(after.runtime)
    if old and new:
        lines = tuple(number for number, a, b in zip(corpus.numbers, old, new, strict=True) if a != b)
        if lines:
            yield Change(change="changed", variant=after.variant, lines=lines)
