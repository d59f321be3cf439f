"""Everything that tokscan does with one `tokenizer.json`."""

from collections.abc import Sequence

from msgspec.structs import replace

from tokscan._analysis.components import describe
from tokscan._analysis.divergences import find_divergences
from tokscan._analysis.findings import Documents, assess, detect
from tokscan._analysis.leftovers import leftover_hits, with_generic_cause
from tokscan._analysis.probes import PROBE_SET, Probe, probes_for
from tokscan._analysis.tokenizer_file import TokenizerFile
from tokscan._corpus import Corpus
from tokscan._examine.locating import locate
from tokscan._examine.probing import oldest_first, run_corpus, to_result
from tokscan._layout import TOKENIZER
from tokscan._records import Divergence, Examination, Result
from tokscan._runtimes import Prober, Runtime


def examine_file(
    data: bytes,
    prober: Prober,
    runtimes: Sequence[Runtime],
    *,
    earlier: Examination | None = None,
    corpus: Corpus | None = None,
    probes: list[Probe] | None = None,
) -> Examination:
    """Probe the runtimes that `earlier` has no result for, and explain all the results together.

    `probes` replaces the probe set, for results that are not stored.
    """
    earlier = earlier or Examination()
    file = TokenizerFile(data)
    probes = probes_for(file) if probes is None else probes
    file.results = results = _probe(data, probes, prober, runtimes, earlier.results)
    divergences = _compare(file, probes, earlier)
    documents: Documents = {None: file.document}

    hits = detect("file", file)
    assessment = assess(hits, documents, results, divergences)
    claimed = {result.version for result in assessment.results if result.cause}
    if unclaimed := [r for r in results if r.status != "ok" and r.conclusive and r.version not in claimed]:
        file.culprits = locate(file, unclaimed, probes, prober, runtimes, earlier.findings)
        hits = detect("file", file)
        assessment = assess(hits, documents, results, divergences, file.culprits)
    if leftovers := list(leftover_hits(file, assessment.results, assessment.divergences)):
        assessment = assess([*hits, *leftovers], documents, results, divergences, file.culprits)

    return Examination(
        results=assessment.results,
        components=tuple(map(describe, file.steps)),
        findings=assessment.findings,
        divergences=tuple(map(with_generic_cause, assessment.divergences)),
        corpus_results=run_corpus(
            {TOKENIZER: data}, prober, runtimes, corpus, earlier.corpus_results, results
        ),
        vocabulary=file.vocabulary.fingerprint if file.vocabulary else None,
        vocabulary_size=file.vocabulary.size if file.vocabulary else None,
        random=bool(file.random_outputs),
    )


def _probe(
    data: bytes, probes: list[Probe], prober: Prober, runtimes: Sequence[Runtime], earlier: Sequence[Result]
) -> list[Result]:
    done = {result.runtime for result in earlier}
    missing = [runtime for runtime in runtimes if runtime.key not in done]
    request = {"texts": [probe.text for probe in probes]}
    outcomes = prober.probe(missing, {TOKENIZER: data}, request) if missing else []
    pairs = zip(missing, outcomes, strict=True)
    return oldest_first([*earlier, *(to_result(*pair, probes, prober.limits, len(data)) for pair in pairs)])


def _compare(file: TokenizerFile, probes: list[Probe], earlier: Examination) -> list[Divergence]:
    """Outputs of an older probe set answer other texts, so what was found between them is kept as it is."""
    current = [result for result in file.results if result.probe_set == PROBE_SET]
    older = {result.version for result in file.results if result.probe_set != PROBE_SET}
    kept = (row for row in earlier.divergences if {row.version, row.other_version} <= older)
    return [
        *(replace(row, cause=None) for row in kept),
        *find_divergences(current, probes, file.random_outputs),
    ]
