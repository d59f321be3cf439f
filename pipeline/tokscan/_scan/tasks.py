"""From a repo's row to the work on it: its units, and where to get their files."""

from collections.abc import Collection, Iterator, Sequence

import msgspec

from tokscan._archive.claimant import Claimant
from tokscan._hub import Repo
from tokscan._model.layout import kind_of
from tokscan._model.unit import Unit, UnitKey, UnitKind, units_of
from tokscan._scan.member import Member
from tokscan._store.rows import Entry, RepoRow


class Task(msgspec.Struct, frozen=True):
    unit: Unit
    members: tuple[Member, ...]
    """One for each of the unit's paths, and then for each of its base's."""
    claim: UnitKey
    """Its key by content ids, which copies share before anything is downloaded."""

    def stored_key(self, sha256s: Sequence[str]) -> UnitKey:
        """Several files keep their claim. One file can have several ids, so it goes by its own hash."""
        if not self.unit.kind.is_one_file:
            return self.claim
        return self.unit.key(dict(zip(self.unit.paths, sha256s, strict=True)))


def listed_row(repo: Repo, run_id: int, gguf: str | None = None) -> RepoRow:
    """Return the row of a repo of which only the listing is known. `gguf` is a file that the user named."""
    paths = () if repo.disabled else repo.paths
    files: list[str] = []
    others: list[str] = []
    for unit in _units(paths, (UnitKind.FOLDER, UnitKind.GGUF), gguf):
        if unit.kind is UnitKind.FILE:
            files.append(unit.path)
        else:
            others += [path for path in unit.paths if kind_of(path) != "tokenizer"]
    status = "pending" if files or repo.garbled else "no_tokenizer"
    if repo.disabled:
        status = "disabled"
    return RepoRow(
        repo_id=repo.repo_id,
        source=repo.source,
        revision=repo.revision,
        downloads=repo.downloads,
        private=repo.private,
        gated=repo.gated,
        base_model=repo.base_model,
        base_relation=repo.base_relation,
        library_name=repo.library_name,
        pipeline_tag=repo.pipeline_tag,
        created_at=repo.created_at,
        last_modified=repo.last_modified,
        status=status,
        root=repo.root,
        seen_run=run_id,
        files=tuple(map(Entry, sorted(files))),
        others=tuple(map(Entry, others)),
        belief="garbled" if repo.garbled and not repo.disabled else "trusted",
    )


def needed_paths(row: RepoRow, layers: Collection[UnitKind]) -> set[str]:
    needed: set[str] = set()
    for unit in _units_of_row(row, layers):
        needed.update(unit.paths)
    return needed


def members_of(row: RepoRow) -> dict[str, Member]:
    """Return the files whose content ids are known, by path."""
    members = {}
    claimant = Claimant.of(row)
    for entry in row.entries:
        if entry.content_id:
            place = row.repo_id, row.revision, row.root, entry.path
            members[entry.path] = Member(*place, entry.content_id, entry.size, claimant)
    return members


def tasks_of(row: RepoRow, layers: Collection[UnitKind]) -> Iterator[Task]:
    """Yield a task for each unit all of whose content ids are known."""
    members = members_of(row)
    ids = {path: member.content_id for path, member in members.items()}
    for whole in _units_of_row(row, layers):
        unit = whole.narrowed_to(members)
        if all(path in members for path in unit.paths):
            yield Task(unit, tuple(members[path] for path in unit.paths), unit.key(ids))


def _units_of_row(row: RepoRow, layers: Collection[UnitKind]) -> list[Unit]:
    kinds = set(layers)
    # A folder that has been read whole stays that, or its results would be lost.
    if UnitKind.CONFIGS in layers and UnitKind.FOLDER in row.layers:
        kinds.add(UnitKind.FOLDER)
    paths = [entry.path for entry in row.entries]
    # The row's GGUF file has been chosen already, and is the last of the others.
    chosen = paths[-1] if paths else None
    return _units(paths, kinds, chosen)


def _units(paths: Sequence[str], kinds: Collection[UnitKind], gguf: str | None) -> list[Unit]:
    """A scan covers whole repos, so a GGUF file that is named narrows only the choice among those."""
    units = units_of(paths, {UnitKind.FILE, *kinds} - {UnitKind.GGUF})
    if UnitKind.GGUF in kinds:
        units += units_of(paths, [UnitKind.GGUF], gguf)
    return units
