"""How far a reader that is held against the Rust library agrees with it, in one state of the files."""

from tokscan._fix.records import Agreement
from tokscan._fix.state import FolderState, Probes
from tokscan._model.outputs import FIELDS
from tokscan._model.records import RuntimeId
from tokscan._model.unit import UnitKind
from tokscan._readers import reader_named


def is_held_against_rust(library: str) -> bool:
    return UnitKind.CONFIGURED in reader_named(library).kinds


def differing_texts(state: FolderState, runtime: RuntimeId, probes: Probes) -> set[int] | None:
    """Return the positions of the probes on which the two do not give the same ids.

    None if no Rust release runs the file.
    """
    yardstick = state.yardstick(probes)
    if yardstick is None:
        return None
    own = dict(enumerate(state.answers(runtime, probes).parsed_outputs()))
    differing = set()
    for index, theirs in enumerate(yardstick.parsed_outputs()):
        ours = own.get(index, {})
        if not theirs or any(theirs[field] != ours.get(field) for field in FIELDS["ids"]):
            differing.add(index)
    return differing


def agreement(before: FolderState, after: FolderState) -> Agreement | None:
    """Count for the newest release of such a reader. None without one, or without a yardstick."""
    held = [runtime for runtime in after.results if is_held_against_rust(runtime.library)]
    if not held:
        return None
    probes = after.probes
    earlier, later = (differing_texts(state, held[-1], probes) for state in (before, after))
    if later is None:
        return None
    texts = len(probes)
    agreed = 0 if earlier is None else texts - len(earlier)
    return Agreement(runtime=str(held[-1]), texts=texts, before=agreed, after=texts - len(later))


def departs(state: FolderState, runtime: RuntimeId) -> bool:
    """Whether it gives other output than the Rust library on everyday text."""
    return any(row.id == runtime and row.everyday for row in state.departures)
