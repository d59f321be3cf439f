"""How a scan's repos stand when it ends, and how the whole store does."""

from collections.abc import Iterator

import msgspec

from tokscan._hub.errors import TOKEN_LACKS_GATED
from tokscan._quantities import counted
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._rules.leftover.unexplained import analysis_unfinished, probe_disturbed, tokscan_failed
from tokscan._scan.goal import Goal
from tokscan._scan.statements import statement
from tokscan._store import fetch
from tokscan._store.lineage import has_heirs
from tokscan._store.reader import Connection, TableName
from tokscan._store.rows import Run
from tokscan._store.staleness import newer_release_notice

UNTESTED_RULES = [tokscan_failed.id, analysis_unfinished.id, probe_disturbed.id]
"""Where one of these has a finding, that there is no other proves nothing."""


class Coverage(msgspec.Struct, frozen=True):
    library: str
    version: str
    ok: int
    failed: int
    untested: int


class Affected(msgspec.Struct, frozen=True):
    repo_id: str
    path: str
    downloads: int
    verdict: str


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    repos: dict[str, int]
    """How many have each status."""
    files: dict[str, int]
    """How many have each status."""
    verdicts: dict[str, int]
    """How many files have each verdict."""
    folders: dict[str, int]
    """How many folders of config files are `with_errors`, `without_errors` or `untested`."""
    gguf_files: dict[str, int]
    lineage: dict[str, int]
    """Of the repos that declare a base model, how many have each `change`."""
    reference: tuple[str, ...]
    """The versions that the verdicts are judged on."""
    versions: list[Coverage]


class Summary(Standing, frozen=True, kw_only=True):
    run: Run
    most_affected: list[Affected]
    notes: list[str]
    """What the user should know of the run as a whole."""

    @property
    def complete(self) -> bool:
        return self.run.status == "complete"


def summarise(connection: Connection, run: Run, goal: Goal, scope: TableName) -> Summary:
    standing = standing_of(connection, scope)
    affected = fetch(connection, statement("most_affected"), {"scope": scope})
    asked = {(runtime.library, runtime.version) for runtime in goal.runtimes}
    versions = [each for each in standing.versions if (each.library, each.version) in asked]
    return Summary(
        **msgspec.structs.asdict(msgspec.structs.replace(standing, versions=versions)),
        run=run,
        most_affected=msgspec.convert(affected, list[Affected]),
        notes=[*_notes(connection, run, scope, standing), *_idle_readers(goal, standing)],
    )


def _notes(connection: Connection, run: Run, scope: TableName, standing: Standing) -> Iterator[str]:
    newer_release = newer_release_notice(connection)
    if newer_release:
        yield newer_release
    if run.rows_unreadable:
        yield f"Skipped {counted(run.rows_unreadable, 'row')} of the Hub's listing that named no repo."
    if "gated" not in standing.repos and "gated" not in standing.files:
        return
    parameters = {"scope": scope, "error": TOKEN_LACKS_GATED}
    (locked,) = fetch(connection, statement("locked_out"), parameters)
    if locked["repos"]:
        yield f"{counted(locked['repos'], 'gated repo')} could not be read. {TOKEN_LACKS_GATED}"


def _idle_readers(goal: Goal, standing: Standing) -> Iterator[str]:
    if goal.runtimes_of(LLAMA_CPP) and not standing.gguf_files:
        yield f"No GGUF file was read, so {LLAMA_CPP.name} was not run."


def standing_of(connection: Connection, scope: TableName) -> Standing:
    counts: dict[str, dict[str, int]] = {name: {} for name in Standing.__struct_fields__}
    for row in fetch(connection, statement("standing"), {"scope": scope, "untested_rules": UNTESTED_RULES}):
        counts[row["counted"]][row["name"]] = row["count"]
    if has_heirs(connection):
        for row in fetch(connection, statement("lineage_counts"), {"scope": scope}):
            counts["lineage"][row["change"]] = row["count"]
    (reference,) = fetch(connection, "SELECT reference_versions() AS reference")
    coverage = {"versions": fetch(connection, statement("coverage"), {"scope": scope})}
    return msgspec.convert(counts | reference | coverage, Standing)
