"""Finds out in the real releases whether main still has the faults that a pull request repairs.

That a rule is silent proves little, since another fault may hide it. So three commits are examined:
the run must see the fault where the pull request began, and main must do as well as the pull request does.
"""

import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from tokscan._examine.lab import Lab
from tokscan._fix.bases import Bases
from tokscan._fix.reading import RepoFiles
from tokscan._fix.scope import Scope, is_pair_rule
from tokscan._fix.state import FolderState, reads_folders, reads_the_config
from tokscan._hub import Repo, Snapshot
from tokscan._hub.listing import describe
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG, beside, name_of
from tokscan._model.records import RuntimeId
from tokscan._model.unit import UnitKind
from tokscan._propose.checkups import CannotTell, Checkup, Checkups, shows_the_repair, why_not_mended
from tokscan._propose.marks import Marker
from tokscan._propose.table import ReleaseTable
from tokscan._readers import REFERENCE, reader_named
from tokscan._rules.catalogue import RULES


@dataclass(frozen=True)
class Recheck:
    """One pull request beside one commit of main. What cannot be read or tested raises."""

    files: RepoFiles
    checkups: Checkups
    number: int
    marker: Marker
    table: ReleaseTable
    began: Repo
    main: Repo

    def has_changed(self) -> bool:
        """A neighbour counts too: a fault may lie between two files, and be mended in either."""
        before, now = self._in_its_folders(self.began), self._in_its_folders(self.main)
        return before != now or bool(self.files.changed_since(self.main, self.marker.revision, before))

    def why_still_needed(self, open_lab: Callable[[], Lab]) -> str | None:
        """None means that every fault is gone from every one of its tokenizers."""
        for path in self._in_its_folders(self.began):
            is_needed = path in self.marker.paths or name_of(path) == TOKENIZER
            if is_needed and path not in self.main.paths:
                return f"{path} is no longer on main, so nothing shows that it is mended."
        for rule in self.marker.rules:
            if rule not in RULES:
                raise CannotTell(f"This tokscan has no rule {rule} to check. Close it by hand if it is done.")
        lab = self._narrowed(open_lab())
        proposed = describe(self.files.client, self.main.name, f"refs/pr/{self.number}")
        base = self._base()
        shown: set[str] = set()
        for folder in self._folders:
            before, repaired, now = (
                self._checkup(repo, folder, lab, base) for repo in (self.began, proposed, self.main)
            )
            reason = why_not_mended(before, repaired, now, self.marker.rules)
            if reason:
                return reason
            if not shows_the_repair(before, repaired, self.marker.rules):
                raise CannotTell(
                    f"This run does not see the fault that it repairs in {before.path}. Look at it by hand."
                )
            shown |= before.rules
        self._account_for([rule for rule in self.marker.rules if rule not in shown], lab)
        return None

    @property
    def _folders(self) -> list[str]:
        return list(dict.fromkeys(beside(path, "") for path in self.marker.paths))

    def _in_its_folders(self, repo: Repo) -> list[str]:
        folders = set(self._folders)
        return sorted(path for path in repo.paths if beside(path, "") in folders)

    def _narrowed(self, lab: Lab) -> Lab:
        """Keep the readers that the pull request is about, and require those in which the fault showed."""
        if not self.table.tried:
            raise CannotTell("Its description no longer says where the fault showed. Look at it by hand.")
        _require_releases(self.table.at_fault, lab)
        for library in {RULES[rule].library for rule in self.marker.rules}:
            if not lab.runtimes_of(reader_named(library)):
                _require_releases([each for each in self.table.tried if each.library == library], lab)
                raise CannotTell(f"Only {library} can show its fault, and this run has no release of that.")
        libraries = {REFERENCE.name, *(runtime.library for runtime in self.table.tried)}
        return lab.only([runtime for runtime in lab.runtimes if runtime.library in libraries])

    def _account_for(self, unseen: Sequence[str], lab: Lab) -> None:
        """A fault that was not seen may have lain behind another, or may show only elsewhere."""
        for rule in filter(is_pair_rule, unseen):
            raise CannotTell(f"{rule} does not show beside the declared base model. Look at it by hand.")
        if unseen:
            _require_releases(self.table.tried, lab)

    def _base(self) -> Snapshot | None:
        if not any(map(is_pair_rule, self.marker.rules)):
            return None
        if self.main.base_model is None:
            raise CannotTell("It needs a base model to check, and none is declared. Look at it by hand.")
        return Snapshot(self.files.client, self.main).open_base()

    def _checkup(self, repo: Repo, folder: str, lab: Lab, base: Snapshot | None) -> Checkup:
        snapshot = Snapshot(self.files.client, repo)
        kind = UnitKind.FOLDER if reads_folders(lab) else UnitKind.CONFIGS
        unit = next((each for each in snapshot.units([kind]) if beside(each.path, "") == folder), None)
        if unit is None:
            raise CannotTell(f"{repo.repo_id} has no tokenizer in {folder or 'its top folder'}.")
        paths = {name_of(path): path for path in unit.paths}
        is_folder = reads_folders(lab) or base is not None
        names = list(paths) if is_folder else list(_read_with_the_file(paths, lab))
        files = {name: self.files.read(snapshot, paths[name]) for name in names}
        theirs = Bases(self.files, Scope(), None).read(base, unit) if base else {}
        present = list(map(name_of, unit.folder))
        state = FolderState(lab, files, present, base=theirs, is_folder=is_folder)
        return self.checkups.of(unit.path, state)


def _read_with_the_file(names: Collection[str], lab: Lab) -> Iterator[str]:
    wanted = (TOKENIZER, TOKENIZER_CONFIG) if reads_the_config(lab) else (TOKENIZER,)
    return (name for name in wanted if name in names)


def _require_releases(needed: Collection[RuntimeId], lab: Lab) -> None:
    at_hand = {(runtime.library, runtime.version) for runtime in lab.runtimes}
    lacking = [each for each in needed if (each.library, each.version) not in at_hand]
    if not lacking:
        return
    library = lacking[0].library
    versions = [each.version for each in needed if each.library == library]
    flags = shlex.join(reader_named(library).arguments(versions))
    raise CannotTell(f"Checking it takes {lacking[0]}, which this run lacks. Add {flags}.")
