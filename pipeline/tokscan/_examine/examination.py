"""The line from a unit to its findings: parse, probe, compare, explain."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from tokscan._errors import TokscanError
from tokscan._examine.chats import judge_chat
from tokscan._examine.comparing import compare
from tokscan._examine.configured.examination import examine_configured
from tokscan._examine.lab import Lab
from tokscan._examine.locating import locate
from tokscan._examine.offers import offers
from tokscan._examine.own_text import run_corpus
from tokscan._examine.pair.examination import examine_pair
from tokscan._examine.spelling import spell_out
from tokscan._examine.unfinished import keep_what_is_known
from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.parsed import ParsedUnit, parse_unit
from tokscan._formats.tokenizer.components import describe
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._formats.tokenizer.token_blocks import list_added_tokens
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER
from tokscan._model.probe import Probe
from tokscan._model.records import Examination, Result
from tokscan._model.unit import Unit, UnitKind
from tokscan._readers import READERS, REFERENCE, oldest_first
from tokscan._readers.probe_set import probes_for
from tokscan._readers.probing import probe_files
from tokscan._rules.engine.claims import Claim
from tokscan._rules.engine.findings import (
    Assessment,
    apply_rules,
    conclude,
    own_failure,
    unexplained_failures,
)
from tokscan._runtimes.analyst import AnalysisStoppedError
from tokscan._runtimes.calls import Callback

_NOTHING_YET = Examination()


def examine(
    unit: Unit,
    contents: Sequence[bytes],
    lab: Lab,
    earlier: Examination | None = None,
    probes: Sequence[Probe] | None = None,
) -> Examination:
    """Probe the runtimes that `earlier` has no result for, and explain all the results together.

    `probes` replaces the probe set, for results that are not stored.
    All that reads the contents runs in an analyst, under the lab's limits.
    """
    if earlier is None or unit.kind is UnitKind.PAIR:
        earlier = _NOTHING_YET
    probed: list[tuple[Result, ...]] = []
    try:
        if unit.kind is UnitKind.PAIR:
            return lab.prober.analyse(examine_pair, unit, contents, lab)
        return lab.prober.analyse(_examine, unit, contents, lab, earlier, probes, Callback(probed.append))
    except AnalysisStoppedError as stop:
        results = probed[-1] if probed else _probe_unparsed(unit, contents, lab.reading(unit.kind), earlier)
        return keep_what_is_known(earlier, results, stop)
    except (TokscanError, MemoryError):
        raise
    except Exception as error:  # One file must not end a crawl, even through a fault of tokscan's own.
        finding = own_failure("The examination", REFERENCE.name, error)
        return replace(earlier, findings=(*earlier.findings, finding), interruption=None)


def _probe_unparsed(unit: Unit, contents: Sequence[bytes], lab: Lab, earlier: Examination) -> list[Result]:
    """A lone file can be given to the releases as it is. A folder must first be read, to be made safe."""
    results = list(earlier.results)
    if unit.kind is UnitKind.FILE:
        for reader in READERS:
            missing = lab.lacking(reader, earlier.results)
            results += probe_files({TOKENIZER: contents[0]}, missing, probes_for(), lab.prober)
    return oldest_first(results)


def _examine(
    unit: Unit,
    contents: Sequence[bytes],
    whole_lab: Lab,
    earlier: Examination,
    chosen: Sequence[Probe] | None,
    hand_over: Callable[[tuple[Result, ...]], None],
) -> Examination:
    """`hand_over` takes the results out of the analyst, in case the rules are the end of it."""
    lab = whole_lab.reading(unit.kind)
    parsed = parse_unit(unit, contents)
    if isinstance(parsed, ConfiguredFile):
        return examine_configured(parsed, lab, earlier, chosen, hand_over)
    probes = chosen or _probes(parsed, lab, earlier)
    results = lab.probe(parsed, probes, earlier.results)
    hand_over(results)
    trips = lab.run_round_trips(parsed, results, probes, earlier.round_trips)
    comparisons = compare(parsed, results, probes, earlier)
    evidence: Evidence[ParsedUnit] = Evidence(parsed, results, comparisons, round_trips=trips)
    chat = judge_chat(evidence, whole_lab)
    assessment = _explain(evidence, chat.claims, probes, lab, earlier)
    return replace(
        _described(parsed),
        results=assessment.results,
        findings=assessment.findings,
        divergences=spell_out(assessment.divergences, parsed),
        corpus_results=run_corpus(parsed, unit.kind, results, earlier.corpus_results, whole_lab),
        round_trips=trips,
        interruption=chat.interruption,
    )


def _probes(parsed: ParsedUnit, lab: Lab, earlier: Examination) -> list[Probe]:
    """Drawing texts from a vocabulary takes time, and a unit that nothing loads needs none."""
    if lab.runtimes or earlier.results:
        return probes_for(parsed)
    return []


def _explain(
    evidence: Evidence[Any], of_chat: Sequence[Claim], probes: Sequence[Probe], lab: Lab, earlier: Examination
) -> Assessment:
    """Where no rule knows a failure, the release is asked where it lies, and the rules look again."""
    claims = [*apply_rules(evidence), *of_chat]
    culprits = locate(evidence.parsed, unexplained_failures(evidence, claims), probes, lab, earlier.findings)
    if not culprits:
        return conclude(evidence, claims)
    located = evidence.with_culprits(culprits)
    return conclude(located, [*apply_rules(located), *of_chat])


def _described(parsed: ParsedUnit) -> Examination:
    """Return what the bytes alone say."""
    facts = Examination(random=bool(parsed.random_outputs))
    if isinstance(parsed, TokenizerFolder):
        return replace(facts, details=msgspec.json.encode(offers(parsed)).decode())
    if isinstance(parsed, GgufFile):
        details = msgspec.json.encode(parsed.details()).decode()
        return replace(facts, vocabulary_size=len(parsed.header.tokens) or None, details=details)
    if not isinstance(parsed, TokenizerFile):
        return facts
    added_tokens, blocks = list_added_tokens(parsed)
    components = tuple(map(describe, parsed.steps))
    facts = replace(facts, components=components, added_tokens=added_tokens, token_blocks=blocks)
    if parsed.vocabulary is None:
        return facts
    return replace(facts, vocabulary=parsed.vocabulary.fingerprint, vocabulary_size=parsed.vocabulary.size)
