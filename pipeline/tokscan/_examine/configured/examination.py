"""From a `tokenizer.json` and its config to findings about the reader that takes both.

The Rust library runs too, as the yardstick. What it does with the file is the finding of another unit.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from operator import attrgetter

from msgspec.structs import replace

from tokscan._examine.comparing import kept_comparisons
from tokscan._examine.configured.partings import (
    compare_every_text,
    partings_of,
    ranked,
    traced,
    without_shared_causes,
)
from tokscan._examine.lab import Lab
from tokscan._examine.locating import locate
from tokscan._examine.own_text import run_corpus
from tokscan._examine.spelling import spell_out
from tokscan._formats.configured import ConfiguredFile
from tokscan._model.evidence import Evidence
from tokscan._model.probe import Probe
from tokscan._model.records import Divergence, Examination, Result
from tokscan._model.unit import UnitKind
from tokscan._readers.probe_set import PROBE_SET, probes_for
from tokscan._rules.engine.claims import Claim
from tokscan._rules.engine.findings import apply_rules, conclude, unexplained_failures
from tokscan._rules.engine.partings import claim_partings, claim_shared_failures, set_aside_disputes


def examine_configured(
    file: ConfiguredFile,
    lab: Lab,
    earlier: Examination,
    chosen: Sequence[Probe] | None,
    hand_over: Callable[[tuple[Result, ...]], None],
) -> Examination:
    probes = chosen or probes_for(file.tokenizer)
    probed = lab.probe(file, probes, earlier.results)
    hand_over(probed)
    yardsticks = tuple(result for result in probed if result.is_yardstick)
    in_order = ranked(probes, file)
    judged = [_judged(each, yardsticks, probes) for each in probed if not each.is_yardstick]
    own = tuple(traced(each, yardsticks, file, in_order, lab) for each in judged)
    comparisons = compare_every_text(own, yardsticks, in_order, file.random_outputs)
    of_each = [partings_of(result, yardsticks, in_order, comparisons) for result in own]
    partings = without_shared_causes(list(chain(*of_each)))
    kept = kept_comparisons([result for result in (*yardsticks, *own) if result.gives_ids], earlier)
    evidence = Evidence(file, own, (*kept, *comparisons), partings=partings, yardsticks=yardsticks)
    evidence, disputes = set_aside_disputes(evidence)

    claims = _claims(evidence)
    failures = unexplained_failures(evidence, claims)
    culprits = locate(file.tokenizer, failures, probes, lab, earlier.findings, file.beside)
    if culprits:
        evidence = evidence.with_culprits(culprits)
        claims = _claims(evidence)
    assessment = conclude(evidence, claims)
    # A text can have several causes, of which the assessment gives it the gravest.
    by_every_cause = [replace(row, cause=each.finding.cause) for each in claims for row in each.divergences]
    rows = _first_of_each_cause([*assessment.divergences, *by_every_cause, *disputes])
    return Examination(
        results=(*yardsticks, *assessment.results),
        findings=assessment.findings,
        divergences=spell_out(rows, file),
        corpus_results=run_corpus(file, UnitKind.CONFIGURED, probed, earlier.corpus_results, lab),
        random=bool(file.random_outputs),
    )


def _judged(result: Result, yardsticks: Sequence[Result], probes: Sequence[Probe]) -> Result:
    """An undefined id is a difference where the Rust library has one. Where that raises, both have failed."""
    if not result.works or result.probe_set != PROBE_SET or any(each.works for each in yardsticks):
        return result
    answers = list(zip(probes, result.parsed_outputs(), strict=True))
    failing = [probe for probe, output in answers if None in output["ids"]]
    if not failing:
        return result
    passed = [probe for probe, output in answers if output["plain_ids"] and probe not in failing]
    return replace(
        result,
        status="error",
        stage="encode",
        error="encode() gave undefined for an id",
        text=failing[0].shown,
        texts_passed=sum(not probe.rare for probe in passed),
    )


def _claims(evidence: Evidence[ConfiguredFile]) -> list[Claim]:
    claims = apply_rules(evidence)
    failures = unexplained_failures(evidence, claims)
    return [*claims, *claim_shared_failures(evidence, failures), *claim_partings(evidence, claims)]


def _first_of_each_cause(rows: Sequence[Divergence]) -> tuple[Divergence, ...]:
    """With a row for each cause, accepting one of them in `diff` cannot hide another."""
    first: dict[object, Divergence] = {}
    for row in sorted(rows, key=attrgetter("rare")):
        first.setdefault((row.id, row.other_id, row.kind, row.cause), row)
    return tuple(first.values())
