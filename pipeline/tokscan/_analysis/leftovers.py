"""Gives a finding to each failure and divergence that no rule has claimed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from tokscan._analysis.causes import error_shape
from tokscan._analysis.components import SLOTS
from tokscan._analysis.rule import LOADING, RUNNING, Failure, Hit, Rule, quoted
from tokscan._analysis.rules.unexplained import (
    limit_reached,
    output_differs,
    unexplained_failure,
    unicode_tables,
)
from tokscan._analysis.tokenizer_file import TokenizerFile
from tokscan._records import Divergence, Result

_ANYHOW = Failure(stages=LOADING + RUNNING, certain=False)
_KINDS = {"ids": "ids", "type_ids": "type ids", "decoded": "decoded text"}
_VERBS = {"error": "fails", "panic": "panics", "crash": "crashes", "timeout": "hangs"}


def leftover_hits(
    file: TokenizerFile, results: Sequence[Result], divergences: Sequence[Divergence]
) -> Iterator[tuple[Rule[Any], Hit]]:
    """The results come oldest first, and they and the divergences bear the causes found so far."""
    if untested := [result for result in results if not result.conclusive]:
        message = f"The probe reached its {untested[0].limit_hit} limit, which the file's size explains."
        yield limit_reached, Hit("", message, fails=_ANYHOW, versions=tuple(r.version for r in untested))
    unclaimed = {r.version for r in results if r.status != "ok" and r.conclusive and not r.cause}
    for culprit in file.culprits:
        if failures := [result for result in culprit.results if result.version in unclaimed]:
            yield unexplained_failure, _failure_hit(culprit.pointer, failures, results)
    yield from ((output_differs, hit) for hit in _difference_hits(results, divergences))


def with_generic_cause(row: Divergence) -> Divergence:
    generic = unicode_tables.id if row.rare else _difference_cause(row.kind)
    return row if row.cause else replace(row, cause=generic)


def _difference_cause(kind: str) -> str:
    return f"{output_differs.id}.{kind.replace('_', '-')}"


def _failure_hit(pointer: str, failures: list[Result], results: Sequence[Result]) -> Hit:
    order = [result.version for result in results]
    working = [index for index, result in enumerate(results) if result.status == "ok"]
    last = failures[-1]
    regressed = bool(working) and working[0] < order.index(last.version)
    outdated = bool(working) and not regressed and last.stage in LOADING
    slot = next((name for name in (*SLOTS, "added_tokens") if pointer.split("/")[1:2] == [name]), "file")
    on_text = "" if last.text is None else f" on {quoted(last.text)}"
    return Hit(
        pointer,
        f"{last.version} {_VERBS[last.status]} at {last.stage}{on_text}: {(last.error or '')[:300]}",
        fails=_ANYHOW,
        versions=tuple(result.version for result in failures),
        severity="note" if outdated else "error",
        fault="library" if working and not outdated else "file",
        remedy=f"Use tokenizers {order[working[0]]} or later." if outdated else None,
        cause=f"{unexplained_failure.id}.{slot.replace('_', '-')}.{error_shape(last)}",
    )


def _difference_hits(results: Sequence[Result], divergences: Sequence[Divergence]) -> Iterator[Hit]:
    """One hit a kind, for the versions that disagree with the oldest version involved."""
    order = [result.version for result in results]
    kinds = defaultdict(list)
    for row in divergences:
        if not row.cause and not row.rare and row.kind in _KINDS:
            kinds[row.kind].append(row)
    for kind, rows in kinds.items():
        oldest = min((row.other_version for row in rows), key=order.index)
        rows = [row for row in rows if row.other_version == oldest]
        yield Hit(
            "",
            f"{rows[0].version} gives other {_KINDS[kind]} than {oldest} for {quoted(rows[0].text)}.",
            versions=tuple(row.version for row in rows),
            cause=_difference_cause(kind),
        )
