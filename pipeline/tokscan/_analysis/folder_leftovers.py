"""Gives a finding to each failure and divergence of transformers that no rule has claimed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from tokscan._analysis.causes import UNICODE_TABLES, error_shape
from tokscan._analysis.findings import Assessment, Documents, assess
from tokscan._analysis.folder import Declared
from tokscan._analysis.rule import LOADING, RUNNING, Failure, Hit, Rule, quoted
from tokscan._analysis.rules.transformers_leftovers import (
    conversion_fails,
    load_fails,
    output_changed,
    slow_differs,
    untested,
)
from tokscan._records import Divergence, Result

Hits = Iterator[tuple[Rule[Any], Hit]]
_CALLS = {"default": "", "slow": " with use_fast=False", "gguf": ""}
_VERBS = {"error": "fails", "panic": "panics", "crash": "crashes", "timeout": "hangs"}


def assess_loads(
    hits: Sequence[tuple[Rule[Any], Hit]],
    documents: Documents,
    results: Sequence[Result],
    divergences: Sequence[Divergence],
    place: Declared | None = None,
) -> Assessment:
    """Like `assess`, but every failure and divergence ends with a cause. New findings point at `place`."""
    first = assess(hits, documents, results, divergences)
    leftovers = [*_failure_hits(first.results), *_difference_hits(first.divergences)]
    if place:
        leftovers = [(rule, replace(hit, file=place.file, pointer=place.pointer)) for rule, hit in leftovers]
    final = assess([*hits, *leftovers], documents, results, divergences) if leftovers else first
    rows = (msgspec.structs.replace(row, cause=row.cause or _generic_cause(row)) for row in final.divergences)
    return final._replace(divergences=tuple(rows))


def _failure_hits(results: Sequence[Result]) -> Hits:
    alike = defaultdict(list)
    for result in results:
        if result.status != "ok" and not result.cause:
            alike[result.variant, result.conclusive, error_shape(result)].append(result)
    for (variant, conclusive, shape), failures in alike.items():
        last = failures[-1]
        on_text = "" if last.text is None else f" on {quoted(last.text)}"
        what = f"{_VERBS[last.status]} at {last.stage}" if conclusive else "could not be tested"
        hit = Hit(
            "",
            f"transformers {last.version} {what}{_CALLS[variant]}{on_text}: {(last.error or '')[:300]}",
            fails=Failure(_any_error_of(failures), LOADING + RUNNING, certain=False),
            versions=tuple(result.version for result in failures),
        )
        if not conclusive:
            yield untested, hit
        elif variant == "gguf":
            yield conversion_fails, replace(hit, cause=f"{conversion_fails.id}.{shape}")
        else:
            yield load_fails, _blamed(replace(hit, cause=f"{load_fails.id}.{shape}"), last, results)


def _any_error_of(failures: Iterable[Result]) -> str:
    return "|".join(rf"\A{re.escape(result.error or '')}\Z" for result in failures)


def _blamed(hit: Hit, failure: Result, results: Sequence[Result]) -> Hit:
    """The results come oldest first."""
    if failure.variant == "slow":
        return replace(hit, severity="warning", fault="library", remedy="Use the fast tokenizer.")
    working = [result for result in results if result.status == "ok" and result.variant == "default"]
    if not working:
        return hit
    if results.index(working[0]) < results.index(failure):
        remedy = f"Use transformers {working[0].version}, and report the failure to its maintainers."
        return replace(hit, fault="library", remedy=remedy)
    return replace(hit, severity="note", remedy=f"Use transformers {working[0].version} or later.")


def _generic_cause(row: Divergence) -> str:
    if row.rare:
        return UNICODE_TABLES
    if row.variant != row.other_variant:
        return slow_differs.id
    return f"{output_changed.id}.{row.kind.replace('_', '-')}"


def _difference_hits(divergences: Sequence[Divergence]) -> Hits:
    alike = defaultdict(list)
    for row in divergences:
        if not row.cause and not row.rare:
            alike[_generic_cause(row), row.variant].append(row)
    for (cause, variant), rows in alike.items():
        first = rows[0]
        other = f"other {first.kind.replace('_', ' ').replace('decoded', 'decoded text')}"
        if cause == slow_differs.id:
            rule = slow_differs
            message = f"In {first.version}, use_fast=False gives {other} for {quoted(first.text)}."
        else:
            rule, rows = output_changed, [row for row in rows if row.other_version == first.other_version]
            message = f"{first.version}{_CALLS[variant]} gives {other} than {first.other_version} "
            message += f"for {quoted(first.text)}."
        versions = tuple(row.version for row in rows)
        yield (
            rule,
            Hit("", message, versions=versions, severity="note" if variant == "slow" else None, cause=cause),
        )
