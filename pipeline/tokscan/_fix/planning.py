"""Works out one repo's verified repairs."""

import hashlib
import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tokscan._errors import IncompleteError, InputError, TokscanError
from tokscan._examine.lab import Lab
from tokscan._fix.bases import Bases, NoCounterpartError
from tokscan._fix.reading import RepoFiles
from tokscan._fix.records import Fix, RepoFix, Unrepaired
from tokscan._fix.repairing import repair
from tokscan._fix.scope import Scope
from tokscan._fix.state import FolderState, examine_folder, reads_folders, reads_the_config
from tokscan._hub import Snapshot, Unavailable
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG, FileKind, folders, kind_of, name_of
from tokscan._model.unit import Unit, UnitKind
from tokscan._readers.transformers import WITH_TRANSFORMERS
from tokscan._rules.catalogue import RULES
from tokscan._runtimes.analyst import AnalysisStoppedError
from tokscan._runtimes.calls import Callback

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Planner:
    """Repairs each distinct content once, however many repos have it."""

    files: RepoFiles
    lab: Lab
    scope: Scope
    bases: Bases
    reads_configs: bool = False
    """Whether to look for config repairs without `--transformers`, which costs a request for each file."""
    arguments: tuple[str, ...] = ()
    """The options that a command which it prints must repeat."""

    def plan(self, snapshot: Snapshot) -> RepoFix:
        fixes: list[Fix] = []
        errors: list[TokscanError] = []
        base = None
        try:
            base = self.bases.of_repo(snapshot)
        except (Unavailable, InputError) as error:
            errors.append(error)
        for unit in self._units(snapshot, with_base=base is not None):
            try:
                fixes.append(self._fix(snapshot, unit, base))
            except (Unavailable, NoCounterpartError) as error:
                errors.append(error)
        errors += [IncompleteError(f"{fix.path} {fix.obstacle}") for fix in fixes if fix.obstacle]
        return RepoFix(
            repo=snapshot.repo,
            fixes=tuple(fixes),
            errors=tuple(map(str, errors)),
            exit_code=max((error.exit_code for error in errors), default=0),
        )

    def why_nothing(self, snapshot: Snapshot) -> str:
        """Say why a plan for this repo is empty."""
        paths = snapshot.repo.paths
        if folders(paths) and not reads_folders(self.lab):
            return f"It has no tokenizer.json. To look for repairs in real loads, add {WITH_TRANSFORMERS}."
        if any(kind_of(path) == "gguf" for path in paths):
            return (
                "Its tokenizer is in a GGUF file, which tokscan does not repair. `tokscan check` examines it."
            )
        return "It has no tokenizer.json. Check the name."

    def _units(self, snapshot: Snapshot, *, with_base: bool) -> list[Unit]:
        """A folder's repairs include those of its `tokenizer.json`."""
        units = snapshot.units([UnitKind.FOLDER]) if reads_folders(self.lab) else []
        units = units or self._static_units(snapshot, with_base)
        if snapshot.named and not units:
            remedy = "Name one, or its folder."
            if kind_of(snapshot.named) == "config" and not reads_folders(self.lab):
                remedy = "Add --transformers to repair its folder."
            raise InputError(f"{snapshot.named} is not a tokenizer.json. {remedy}")
        return units

    def _static_units(self, snapshot: Snapshot, with_base: bool) -> list[Unit]:
        """A file goes without its configs where it can, since its copies then share one repair."""
        units = {unit.path: unit for unit in snapshot.units([UnitKind.FILE])}
        if self.reads_configs:
            for unit in snapshot.units([UnitKind.CONFIGS]):
                if with_base or self._has_config_repair(snapshot, unit):
                    units[unit.path] = unit
        return list(units.values())

    def _has_config_repair(self, snapshot: Snapshot, unit: Unit) -> bool:
        if all(kind_of(path) != "config" for path in unit.paths):
            return False
        try:
            files = {name_of(path): self.files.read(snapshot, path) for path in unit.paths}
        except Unavailable:
            return False
        for finding in examine_folder(files, list(map(name_of, unit.folder)), self.lab).findings:
            matters = finding.severity != "note" or finding.rule in self.scope.named
            if matters and RULES[finding.rule].repair:
                return True
        return False

    def _fix(self, snapshot: Snapshot, unit: Unit, base: Snapshot | None) -> Fix:
        folder = _FolderReads(self.files, snapshot, unit)
        names = [TOKENIZER] if unit.kind is UnitKind.FILE else sorted(map(name_of, unit.paths))
        if reads_the_config(self.lab) and unit.kind is UnitKind.FILE and TOKENIZER_CONFIG in folder.paths:
            names.append(TOKENIZER_CONFIG)
        is_withheld = base is not None and self.bases.is_withheld(base)
        if base is not None and not is_withheld:
            folder.base = self.bases.read(base, unit)
        fix = self._repair_once(folder, folder.named(names))
        if is_withheld:
            fix = replace(fix, unrepaired=(*fix.unrepaired, *self.bases.refusals()))
        return replace(
            fix,
            path=unit.path,
            unrepaired=tuple(self._addressed(each, _target(snapshot, unit)) for each in fix.unrepaired),
            files=tuple(replace(file, path=folder.paths[file.path]) for file in fix.files),
            inputs=tuple(folder.paths[name] for name in folder.read),
        )

    def _repair_once(self, folder: "_FolderReads", files: Mapping[str, bytes]) -> Fix:
        """Which neighbours matter is known only once a file has been repaired, so that is kept as well."""
        kinds_needed = self._kept("reads", files, folder)
        if kinds_needed.exists():
            folder.of_kinds(msgspec.msgpack.decode(kinds_needed.read_bytes()))
            earlier = self._kept("fix", folder.read, folder)
            if earlier.exists():
                return msgspec.msgpack.decode(earlier.read_bytes(), type=Fix)
        logger.info(f"Verifying {folder.title}")
        state = FolderState(
            self.lab, files, list(folder.paths), base=folder.base, is_folder=bool(folder.listing)
        )
        try:
            fix = self.lab.prober.analyse(repair, state, self.scope, Callback(folder.of_kinds))
        except AnalysisStoppedError as stop:
            fix = Fix(obstacle=f"could not be examined. {stop}")
            if stop.interruption.unsettled:
                return fix
        kinds_needed.write_bytes(msgspec.msgpack.encode(sorted(folder.consulted)))
        self._kept("fix", folder.read, folder).write_bytes(msgspec.msgpack.encode(fix))
        return fix

    def _addressed(self, finding: Unrepaired, target: str) -> Unrepaired:
        """Copies of a file share its repair, so a command gets its target last."""
        if not finding.command:
            return finding
        return replace(finding, command=(*finding.command, *self.arguments, target))

    def _kept(self, kind: str, files: Mapping[str, bytes], folder: "_FolderReads") -> Path:
        described = _digests(files), folder.listing, _digests(folder.base)
        key = hashlib.sha256(ascii(described).encode()).hexdigest()
        return self.files.scratch / f"{key}.{kind}"


def _digests(files: Mapping[str, bytes]) -> list[tuple[str, str]]:
    return sorted((name, hashlib.sha256(data).hexdigest()) for name, data in files.items())


def _target(snapshot: Snapshot, unit: Unit) -> str:
    if snapshot.root is None:
        return snapshot.repo.repo_id
    path = snapshot.root / unit.path
    # Naming a file lets it be a link to anywhere, which is for the user to choose.
    return str(path if unit.path == snapshot.named else path.parent)


class _FolderReads:
    """Reads a unit's files and their neighbours by plain name, and remembers which."""

    def __init__(self, files: RepoFiles, snapshot: Snapshot, unit: Unit) -> None:
        self._files = files
        self._snapshot = snapshot
        self.title = f"{unit.path} of {snapshot.repo.repo_id.removeprefix('local:')}"
        self.paths = {name_of(path): path for path in unit.folder}
        if unit.kind is UnitKind.FILE:
            self.paths[TOKENIZER] = unit.path
        self.listing = sorted(self.paths) if unit.kind.is_folder else []
        """A folder's findings depend on which files are there, read or not."""
        self.read: dict[str, bytes] = {}
        self.base: dict[str, bytes] = {}
        """The base model's files, if it is held against one."""
        self.consulted: set[FileKind] = set()

    def named(self, names: Iterable[str]) -> dict[str, bytes]:
        files = {}
        for name in names:
            if name not in self.read:
                self.read[name] = self._files.read(self._snapshot, self.paths[name])
            files[name] = self.read[name]
        return files

    def of_kinds(self, kinds: Collection[FileKind]) -> dict[str, bytes]:
        self.consulted.update(kinds)
        return self.named(name for name in self.paths if kind_of(name) in kinds)
