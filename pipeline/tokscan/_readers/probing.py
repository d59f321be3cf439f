"""Runs probes, and turns what they come back with into records."""

import re
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from tokscan._model.probe import Lines, Probe
from tokscan._model.records import CorpusResult, Interruption, LimitKind, Result
from tokscan._model.runtime import Runtime
from tokscan._readers.probe_set import PROBE_SET
from tokscan._runtimes.analyst import AnalysisStoppedError, interruption
from tokscan._runtimes.prober import Outcome, Prober
from tokscan._settings import Limits

# What a sound file may need, with room for a busy machine: 100 MB of Unigram takes 3 GB, 9 MB 1.2 s.
_BASE_MEMORY = 128 * 2**20
_MEMORY_A_BYTE = 48
_BASE_SECONDS = 0.5
_SECONDS_A_BYTE = 0.6e-6
_OUT_OF_MEMORY = re.compile("memory|allocat", re.IGNORECASE)


def probe_files(
    files: Mapping[str, bytes], runtimes: Sequence[Runtime], probes: Sequence[Probe], prober: Prober
) -> list[Result]:
    outcomes = prober.probe(runtimes, files, request_for(probes))
    size = sum(map(len, files.values()))
    pairs = zip(runtimes, outcomes, strict=True)
    return [to_result(runtime, outcome, probes, prober.limits, size) for runtime, outcome in pairs]


def request_for(probes: Sequence[Probe]) -> dict[str, object]:
    return {
        "texts": [probe.text for probe in probes],
        "tokens": any(probe.with_tokens for probe in probes),
        "chances": [(probe.text, probe.chance_id) for probe in probes if probe.chance_id is not None],
    }


def digest_lines(
    files: Mapping[str, bytes], runtimes: Sequence[Runtime], lines: Lines, prober: Prober
) -> list[CorpusResult]:
    """Return a checksum of each line's output for each runtime, or why it did not get through them all."""
    outcomes = prober.probe(runtimes, files, lines.request)
    size = sum(map(len, files.values()))
    results = []
    for runtime, outcome in zip(runtimes, outcomes, strict=True):
        summaries = msgspec.json.decode(outcome.answer or b"[]", type=list[tuple[int, int]])
        result = CorpusResult(
            library=runtime.library,
            runtime=runtime.key,
            corpus=lines.corpus,
            digests=tuple(digest for digest, _ in summaries) or None,
            token_counts=tuple(count for _, count in summaries) or None,
            templated=len(lines.rendered),
            interruption=_interruption_of(outcome, prober.limits, size),
        )
        results.append(result)
    return results


def to_result(
    runtime: Runtime, outcome: Outcome, probes: Sequence[Probe], limits: Limits, size: int
) -> Result:
    """`size` is that of the files loaded, which decides whether a limit says anything about them."""
    stop = _interruption_of(outcome, limits, size)
    limit_hit = stop.limit_hit if stop else None
    unsettled = stop is not None and stop.unsettled
    error = outcome.error
    if unsettled and outcome.control_failed:
        error = f"{error}, and a known good file failed too"
    failed_text = None if outcome.text is None else probes[outcome.text].shown
    return Result(
        library=runtime.library,
        version=runtime.version,
        runtime=runtime.key,
        release=runtime.release,
        published=runtime.published,
        probe_set=PROBE_SET,
        status=outcome.status,
        stage=outcome.stage,
        error=error,
        text=failed_text,
        limit_hit=limit_hit,
        timeout=limits.timeout,
        max_memory=limits.max_memory,
        conclusive=not unsettled and not _is_too_tight(limit_hit, limits, size),
        unsettled=unsettled,
        outputs=outcome.answer,
        texts_passed=_texts_passed(outcome, probes),
    )


def require_settled(results: Iterable[Result], limits: Limits) -> None:
    """Stop an analysis that would take a disturbed probe for an answer."""
    for result in results:
        if result.unsettled:
            problem = f"A probe of {result.id} was disturbed: {result.error}."
            raise AnalysisStoppedError(problem, interruption(None, limits))


def require_conclusive(outcome: Outcome, limits: Limits, size: int, what: str) -> None:
    """Stop where the machine or a low limit may be why a child gave no answer."""
    stop = _interruption_of(outcome, limits, size)
    if stop is not None and (stop.unsettled or _is_too_tight(stop.limit_hit, limits, size)):
        raise AnalysisStoppedError(f"{what} did not finish: {outcome.error}.", stop)


def _texts_passed(outcome: Outcome, probes: Sequence[Probe]) -> int:
    if outcome.status == "ok":
        return 0
    if not outcome.answer:
        # Where a hang strikes varies from run to run, so it only counts that the first text passed.
        return 1 if outcome.text else 0
    answered = zip(probes, msgspec.json.decode(outcome.answer), strict=True)
    return sum(bool(output.get("plain_ids")) for probe, output in answered if not probe.rare)


def _interruption_of(outcome: Outcome, limits: Limits, size: int) -> Interruption | None:
    # A kill is the file's doing only if it had taken more memory than a sound one would.
    killed_for_no_reason = outcome.killed_at is not None and outcome.killed_at < _sound_memory(size)
    if outcome.disturbed or killed_for_no_reason:
        return interruption(None, limits)
    limit_hit = outcome.limit_hit
    if _is_too_tight("memory", limits, size) and _may_lack_memory(outcome):
        limit_hit = "memory"
    # Under such a limit the known good file may fail on the calmest machine.
    if outcome.control_failed and not _is_too_tight(limit_hit, limits, size):
        return interruption(None, limits)
    return interruption(limit_hit, limits) if limit_hit else None


def _is_too_tight(limit: LimitKind | None, limits: Limits, size: int) -> bool:
    if limit == "time":
        return limits.timeout < _BASE_SECONDS + size * _SECONDS_A_BYTE
    return limit == "memory" and limits.max_memory < _sound_memory(size)


def _sound_memory(size: int) -> int:
    return _BASE_MEMORY + size * _MEMORY_A_BYTE


def _may_lack_memory(outcome: Outcome) -> bool:
    """A failed allocation can also end as a bare signal, or as an ordinary error."""
    return outcome.status == "crash" or bool(_OUT_OF_MEMORY.search(outcome.error or ""))
