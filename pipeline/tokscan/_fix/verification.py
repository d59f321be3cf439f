"""Decides from what the real releases do whether a repair may be offered."""

from collections.abc import Collection
from typing import Any

from tokscan._fix.agreement import departs, differing_texts, is_held_against_rust
from tokscan._fix.records import Behaviour, VersionChange
from tokscan._fix.scope import is_pair_rule
from tokscan._fix.state import FolderState, Probes
from tokscan._formats.json.editing import apply_edits
from tokscan._formats.json.edits import InsertValue
from tokscan._model.comparison import Comparison, measure
from tokscan._model.layout import TOKENIZER
from tokscan._model.outputs import FIELDS, OUTPUT_NAMES
from tokscan._model.probe import Probe
from tokscan._model.records import LIMIT_FLAGS, LOADING, Divergence, OutputKind, Result, RuntimeId
from tokscan._readers import REFERENCE
from tokscan._rules.engine.verdict import is_own_failure, is_unfinished
from tokscan._rules.repair import Repair
from tokscan._rules.rule import Releases, quoted


class Rejected(Exception):
    """The message tells the file's owner why."""


class Inconclusive(Rejected):
    """A limit was hit, which says nothing about the repair."""


def verify_step(
    before: FolderState, after: FolderState, rule: str, library: str, repair: Repair[Any]
) -> str | None:
    """Check one repair against the files just before it. Return a text whose output it changes, if any."""
    _require_results(before, after, library)
    stopped = _require_no_loss(before, after, repair.needs)
    gained = [runtime for runtime in after.loading(library) if runtime not in before.loading()]
    if not gained and any(finding.rule == rule for finding in after.findings):
        raise Rejected("It neither ends the finding nor makes the file work on another version.")
    _require_no_new_error(before, after, library, stopped)
    if is_pair_rule(rule):
        _require_nearer_to_base(before, after)
    example = _require_declared_changes(before, after, repair.changes, stopped)
    if gained and library == REFERENCE.name:
        _require_declared_model(after, gained)
        _require_sound_gain(before, after, gained, repair)
    return example


def require_witness(state: FolderState, library: str, kinds: Collection[OutputKind]) -> None:
    """That a repair keeps an output can be shown only by a version that gave it."""
    given: set[str] = set()
    for runtime in state.running():
        if runtime.library == library:
            given.update(*state.answers(runtime, state.probes).parsed_outputs())
    for kind in kinds:
        if given.isdisjoint(FIELDS[kind]):
            raise Rejected(f"None of the versions tried gives {OUTPUT_NAMES[kind]} to compare it with.")


def verify_revival(after: FolderState, library: str) -> None:
    """Check files whose original worked nowhere, which leaves the releases to compare with each other."""
    readers = [runtime for runtime in after.loading(library) if not after.ignores(runtime)]
    if not readers:
        results = [result for result in after.results.values() if result.library == library]
        raise Rejected(f"The file would still work on no version: {_sentence(results[-1].error)}")
    if is_held_against_rust(library):
        _require_agreement(after, readers[-1])
        return
    for runtime in readers:
        problem = _disagreement(after, readers[0], runtime)
        if problem:
            raise Rejected(f"The versions that read the repaired file do not agree. {problem}")


def _require_agreement(state: FolderState, runtime: RuntimeId) -> None:
    """A refusal is better than other ids without a word. What only a note reports is no such difference."""
    for finding in state.findings:
        is_its_own = finding.library == runtime.library and runtime.version in finding.versions
        if is_its_own and finding.severity != "note":
            raise Rejected(f"It would turn an error into other output. {finding.message}")


def verify_gain(before: FolderState, after: FolderState, library: str) -> None:
    """Ending one cause of a difference helps nobody if another spoils the same texts."""
    releases = [runtime for runtime in after.results if runtime.library == library]
    if not any(_comes_nearer(before, after, runtime) for runtime in releases):
        raise Rejected(f"It would not bring {library} to agree with {REFERENCE.name} on any more texts.")


def _comes_nearer(before: FolderState, after: FolderState, runtime: RuntimeId) -> bool:
    if behaviour_of(before, runtime) != behaviour_of(after, runtime):
        return True
    earlier, later = (differing_texts(state, runtime, after.probes) for state in (before, after))
    return earlier is None or (later is not None and later < earlier)


def matrix(before: FolderState, after: FolderState) -> tuple[VersionChange, ...]:
    columns = []
    for runtime in dict.fromkeys([*after.results, *before.results]):
        now = "differs" if _strays(before, after, runtime) else behaviour_of(after, runtime)
        error = before.results[runtime].error if runtime in before.results else None
        columns.append(
            VersionChange(**runtime._asdict(), before=behaviour_of(before, runtime), after=now, error=error)
        )
    return tuple(columns)


def behaviour_of(state: FolderState, runtime: RuntimeId) -> Behaviour:
    result = state.results.get(runtime)
    if result is None or not result.conclusive:
        return "untested"
    if result.status != "ok":
        return "fails"
    if is_held_against_rust(runtime.library) and departs(state, runtime):
        return "differs"
    return "ignores" if state.ignores(runtime) else "works"


def _require_results(before: FolderState, after: FolderState, library: str) -> None:
    for state in (before, after):
        for finding in filter(is_own_failure, state.findings):
            kind = Inconclusive if is_unfinished(finding) else Rejected
            raise kind(f"It cannot be verified. {finding.message}")
        for runtime, result in state.results.items():
            if result.conclusive or runtime.library != library or runtime.variant != "default":
                continue
            if result.limit_hit:
                limit = LIMIT_FLAGS[result.limit_hit]
                raise Inconclusive(f"It could not be verified on {runtime}. Raise {limit}.")
            raise Rejected(f"It cannot be verified on {runtime}: {_sentence(result.error)}")


def _require_no_loss(before: FolderState, after: FolderState, needs: str | None) -> list[RuntimeId]:
    """Return the versions that stop working because they are older than the repair says that it needs."""
    lost = [runtime for runtime in before.loading() if runtime not in after.loading()]
    lost += [runtime for runtime in before.running() if runtime not in after.running()]
    for runtime in lost:
        result = after.results.get(runtime)
        if not (result and needs and _is_too_old(result, needs)):
            error = result.error if result else None
            raise Rejected(f"It would stop the file working on {runtime}: {_sentence(error)}")
    if lost and set(lost) == set(before.running()):
        raise Rejected(f"Verifying it takes a release from {needs} on that reads the file as it is.")
    return lost


def _is_too_old(result: Result, needs: str) -> bool:
    is_older = result.library == REFERENCE.name and result.release in Releases(until=needs)
    return is_older and result.stage in LOADING


def _require_no_new_error(
    before: FolderState, after: FolderState, library: str, stopped: Collection[RuntimeId]
) -> None:
    """A fault that another one hid can only come to light on versions that failed until now.

    Where no release of the repair's library was run, nothing shows that a new error was merely hidden.
    """
    known = {finding.rule for finding in before.findings}
    worked = {(runtime.library, runtime.version) for runtime in before.loading() if runtime not in stopped}
    for finding in after.findings:
        affected = {(finding.library, version) for version in finding.versions}
        is_a_loss = bool(affected & worked) or not after.is_run_by(library)
        if finding.severity == "error" and finding.rule not in known and is_a_loss:
            raise Rejected(f"It would bring a new error, {finding.rule}: {finding.message}")


def _require_nearer_to_base(before: FolderState, after: FolderState) -> None:
    """A part of the base may not suit the rest of the derivative, its config files included."""
    known = {finding.rule for finding in before.findings}
    for finding in after.findings:
        matters = finding.severity == "error" or (
            finding.severity == "warning" and is_pair_rule(finding.rule)
        )
        if matters and finding.rule not in known:
            raise Rejected(f"It would bring a new {finding.severity}, {finding.rule}: {finding.message}")


def _require_declared_changes(
    before: FolderState, after: FolderState, declared: Collection[str], stopped: Collection[RuntimeId]
) -> str | None:
    example = None
    # The repaired file's own texts hold whatever the repair has brought in.
    probes = tuple(dict.fromkeys((*before.probes, *after.probes)))
    own_texts = _own_texts(before)
    if before.loading() and _dropout(before) != _dropout(after) and "ids" not in declared:
        raise Rejected("It would change the dropout, and so the ids.")
    if "ids" in declared:
        # Other ids are other tokens.
        declared = {*declared, "tokens"}
    for runtime in before.running():
        is_untouched = runtime.library == REFERENCE.name and not after.differs_in_file(before)
        if runtime in stopped or is_untouched:
            continue
        if is_held_against_rust(runtime.library):
            _require_no_new_difference(before, after, runtime, probes)
            continue
        for row in _changes_on(runtime, before, after, probes):
            if row.kind not in declared:
                output = OUTPUT_NAMES[row.kind]
                raise Rejected(f"It would change the {output} of {quoted(row.text)} on {runtime}.")
            # The example goes into the pull request, where the user's own text does not belong.
            if example is None and row.text not in own_texts:
                example = row.text[:100]
    return example


def _require_no_new_difference(
    before: FolderState, after: FolderState, runtime: RuntimeId, probes: Probes
) -> None:
    """Its output may change, so long as that takes it no further from the Rust library's."""
    known = differing_texts(before, runtime, probes)
    brought = None if known is None else (differing_texts(after, runtime, probes) or set()) - known
    if brought:
        raise Rejected(
            f"It would make {runtime} differ from {REFERENCE.name} on {_text(probes, min(brought))}."
        )


def _changes_on(
    runtime: RuntimeId, before: FolderState, after: FolderState, probes: Probes
) -> tuple[Divergence, ...]:
    old = before.answers(runtime, probes)
    new = after.answers(runtime, probes)
    if not old.parsed_outputs() and runtime in before.loading():
        raise Inconclusive(f"{runtime} gave no output to compare it with. Raise --timeout or --max-memory.")
    newly_failing = _answered(old) - _answered(new)
    if newly_failing:
        raise Rejected(f"It would make {runtime} fail on {_text(probes, min(newly_failing))}.")
    return _compare(before, old, new, probes).divergences


def _own_texts(state: FolderState) -> set[str]:
    lines = state.lab.corpus.lines if state.lab.corpus else ()
    return {Probe(line).shown for line in lines}


def _dropout(state: FolderState) -> float:
    return state.tokenizer.dropout if state.tokenizer else 0


def _require_declared_model(after: FolderState, gained: list[RuntimeId]) -> None:
    """A release checks a model's `type`, and guesses where there is none. So try the guess with a tag."""
    file = after.tokenizer
    if file is None or file.model.type is None or "type" in file.model.fields:
        return
    data = apply_edits(file.data, [InsertValue("/model/type", file.model.type)])
    versions = {runtime.version for runtime in gained}
    runtimes = [each for each in after.lab.runtimes_of(REFERENCE) if each.version in versions]
    tagged = FolderState(after.lab.only(runtimes), {TOKENIZER: data}, after.present)
    for runtime in gained:
        pair = tagged.answers(runtime, after.probes), after.answers(runtime, after.probes)
        if runtime not in tagged.loading() or _compare(after, *pair, after.probes).divergences:
            raise Rejected(f"{runtime} would load the file as another model than {file.model.type}.")


def _require_sound_gain(
    before: FolderState, after: FolderState, gained: list[RuntimeId], repair: Repair[Any]
) -> None:
    """A refusal is better than other ids without a word."""
    strayings = [_strays(before, after, runtime, strict=True, but=repair.uneven) for runtime in gained]
    problems = list(filter(None, strayings))
    # A backport has no other purpose than the versions that it gains, so none of those may stray.
    most = 0 if repair.kind == "backport" else len(gained) - 1
    if len(problems) > most:
        raise Rejected(f"It would turn an error into other output. {problems[0]}")


def _strays(
    before: FolderState,
    after: FolderState,
    runtime: RuntimeId,
    *,
    strict: bool = False,
    but: Collection[str] = (),
) -> str | None:
    """Say how a version that has just begun to load differs from every version that already worked."""
    if runtime in before.loading() or runtime not in after.loading() or is_held_against_rust(runtime.library):
        return None
    if after.ignores(runtime) and not strict:
        return None
    trusted = [each for each in before.loading(runtime.library) if not after.ignores(each)]
    problems = [_disagreement(after, each, runtime, but) for each in trusted]
    if problems and all(problems):
        return problems[-1]
    return None


def _disagreement(
    state: FolderState, one: RuntimeId, other: RuntimeId, but: Collection[str] = ()
) -> str | None:
    probes = state.probes
    answers = state.answers(one, probes), state.answers(other, probes)
    for result in answers:
        failing = set(range(len(probes))) - _answered(result)
        if failing:
            return f"{result.id} fails on {_text(probes, min(failing))}."
    # Like offsets, token strings are held only to what the same release gave before.
    overlooked = {"tokens", *but}
    differences = [row for row in _compare(state, *answers, probes).everyday if row.kind not in overlooked]
    if not differences:
        return None
    first = differences[0]
    return f"{one} and {other} differ in the {OUTPUT_NAMES[first.kind]} of {quoted(first.text)}."


def _compare(state: FolderState, before: Result, after: Result, probes: Probes) -> Comparison:
    """Tokens that share an id decode differently from one run to the next."""
    vocabulary = state.tokenizer.vocabulary if state.tokenizer else None
    shares_ids = vocabulary is not None and vocabulary.shared_ids
    unsteady = ["decoded"] if shares_ids else []
    return measure([(before, after)], probes, unsteady)[0]


def _answered(result: Result) -> set[int]:
    return {index for index, output in enumerate(result.parsed_outputs()) if output}


def _text(probes: Probes, index: int) -> str:
    return quoted(probes[index].shown)


def _sentence(error: str | None) -> str:
    return " ".join((error or "it does not load").split())[:200].rstrip(".") + "."
