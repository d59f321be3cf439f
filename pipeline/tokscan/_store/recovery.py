"""`tokscan recover`: one commit makes a damaged store sound, and leaves what was lost to the next scan."""

import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq

from tokscan._quantities import counted
from tokscan._store import leftovers
from tokscan._store.folder import has_lost_its_manifest
from tokscan._store.integrity import check_part, highest_seq
from tokscan._store.losses import Loss, find_incomplete_examinations, forget_examinations, keep_run_ids_unique
from tokscan._store.manifest import (
    MANIFEST,
    DamageError,
    Files,
    Part,
    live_parts,
    read_manifest,
    read_manifest_file,
    written_at,
)
from tokscan._store.rows import now
from tokscan._store.salvage import newest_manifest
from tokscan._store.tables import TABLES
from tokscan._store.writer import Writer

_SET_ASIDE = "set-aside"
# What the usual scan does not bring back by itself.
_LASTING_LOSSES = {
    "repos": "Repos that were scanned by name may be missing until they are named again.",
    "history": "The history lacks those rows for good, so `tokscan changes` may show their files as new.",
    "unit_history": "The history of folders and GGUF files lacks those rows, so `changes` may miss some.",
    "trend": "The trend lacks those runs for good.",
    "runs": "The records of those runs are gone for good.",
    "pull_requests": "The ledger lacks those rows. Before it opens more, tokscan looks for them on the Hub.",
}


def recover(store: Path) -> list[str]:
    """Return what was found and done, as sentences. A sound store gives none."""
    with _Recovery(store) as recovery:
        return recovery.run()


class _Recovery(Writer):
    def _require_usable(self, store: Path) -> None:
        if not (store / MANIFEST).exists() and not has_lost_its_manifest(store):
            # It says why this is no store.
            read_manifest(store)

    def _open(self) -> None:
        self._source, self.manifest = newest_manifest(self.folder)
        self._aside = self.folder / _SET_ASIDE / f"{now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
        self._lines: list[str] = []

    def run(self) -> list[str]:
        with self._disk_errors():
            self._check_manifest()
            losses = self._find_losses()
            sound = self._sound_parts(losses)
            self._check_next_seq(sound)
            if self._lines:
                self._commit_without(losses, sound)
            else:
                leftovers.delete_uncommitted(self.folder, self.manifest)
            self._set_strays_aside()
        return self._lines

    def _check_manifest(self) -> None:
        if self._source == MANIFEST:
            return
        try:
            read_manifest_file(self.folder, MANIFEST)
        except DamageError as damage:
            problem = damage.problem
        else:
            problem = "does not match the store's files"
        self._lines.append(f"{MANIFEST} {problem}. It is written again from {self._source}.")

    def _find_losses(self) -> list[Loss]:
        losses = []
        for name, files in self.manifest.tables.items():
            for part in files.all:
                try:
                    check_part(self.folder, part)
                except DamageError as damage:
                    self._lines.append(f"{part.path} {damage.problem}. Its rows are left out.")
                    first_seq = 0 if part == files.base else written_at(files.base.path)
                    losses.append(Loss(name, part, first_seq, last_seq=written_at(part.path)))
        return losses

    def _sound_parts(self, losses: list[Loss]) -> list[Part]:
        lost = {loss.part for loss in losses}
        return [part for part in live_parts(self.manifest) if part not in lost]

    def _check_next_seq(self, sound: list[Part]) -> None:
        reached = highest_seq(self.folder, sound)
        if reached < self.manifest.next_seq:
            return
        self.manifest.next_seq = reached + 1
        if self._source == MANIFEST:
            self._lines.append(f"{MANIFEST} has a next_seq that its rows have passed. It is raised.")

    def _commit_without(self, losses: list[Loss], sound: list[Part]) -> None:
        self._keep_old_manifest()
        # The journal may be of a later commit than this manifest, so it proves nothing.
        (self.folder / leftovers.JOURNAL).unlink(missing_ok=True)
        # The damaged files are to be set aside, so the commit must not take them for replaced.
        self._committed = {part.path for part in sound}
        lost_tables = {loss.table for loss in losses}
        for name in sorted(lost_tables):
            self._keep_only_sound_files(name, sound)
        incomplete = find_incomplete_examinations(self, losses)
        self._migrate()
        forgotten = forget_examinations(self, incomplete)
        if "runs" in lost_tables:
            keep_run_ids_unique(self)
        if lost_tables & {"repos", "listed", "listings"}:
            # A crawl would otherwise ask only for what has changed since its watermark.
            self.clear("listings")
        self.commit()
        if forgotten:
            self._lines.append(f"To be examined again, as rows may be missing: {counted(forgotten, 'file')}.")
        self._lines += [words for name, words in _LASTING_LOSSES.items() if name in lost_tables]
        if losses:
            self._lines.append("Run your usual scan, which redoes what is missing.")

    def _keep_only_sound_files(self, table: str, sound: list[Part]) -> None:
        files = self.manifest.tables[table]
        parts = [part for part in files.parts if part in sound]
        base = files.base
        if base not in sound:
            # It must have the columns of the table's other files, which may be of an older format.
            schema = pq.read_schema(self.folder / parts[0].path) if parts else TABLES[table].schema
            base = self._write(table, schema, [])
        self.manifest.tables[table] = Files(base, parts)

    def _keep_old_manifest(self) -> None:
        if (self.folder / MANIFEST).is_file():
            self._aside.mkdir(parents=True)
            # One that the disk can no longer read must not stop the recovery.
            with suppress(OSError):
                shutil.copyfile(self.folder / MANIFEST, self._aside / MANIFEST)
        elif (self.folder / MANIFEST).exists():
            self._move_aside(MANIFEST)

    def _set_strays_aside(self) -> None:
        strays = leftovers.unaccounted_files(self.folder, self.manifest)
        for path in strays:
            self._move_aside(path)
        if strays:
            self._lines.append(f"Moved {counted(len(strays), 'unused file')} to {self._aside}.")

    def _move_aside(self, path: str) -> None:
        (self._aside / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).rename(self._aside / path)
