"""How complete and how fresh a store is."""

from datetime import datetime
from pathlib import Path

import msgspec

from tokscan._archive.archive import Archive
from tokscan._archive.overview import ArchiveOverview, StoreShare, overview, share_of
from tokscan._scan.statements import statement
from tokscan._scan.summary import Standing, standing_of
from tokscan._store import connect, fetch
from tokscan._store.locks import has_writer
from tokscan._store.manifest import live_parts, read_manifest
from tokscan._store.rows import Run, now
from tokscan._store.selection import ALL_REPOS
from tokscan._store.staleness import newer_release_notice, older_rules_notice

_RUNS_SHOWN = 5


class Crawl(msgspec.Struct, frozen=True):
    selection: str
    phase: str
    watermark: datetime | None
    last_full_at: datetime | None


class StoreStatus(Standing, frozen=True, kw_only=True):
    format: int
    size: int
    scanning: bool
    listed_not_merged: int
    crawls: list[Crawl]
    runs: list[Run]
    archive: ArchiveOverview
    archived: StoreShare
    notes: list[str]
    last_progress_at: datetime | None
    """When a run last finished its work, or got some done before it had to stop."""

    @property
    def age(self) -> float | None:
        return (now() - self.last_progress_at).total_seconds() if self.last_progress_at else None


def status(store: Path, named_archive: Path | None = None) -> StoreStatus:
    archive = Archive(named_archive)
    with connect(store) as connection:
        manifest = read_manifest(store)
        scanning = has_writer(store)
        runs = fetch(connection, "FROM runs ORDER BY run_id DESC LIMIT $count", {"count": _RUNS_SHOWN})
        crawls = fetch(connection, "FROM stored.listings WHERE selection LIKE 'crawl%' ORDER BY selection")
        for run in runs:
            if run["status"] == "running" and not scanning:
                run.update(status="interrupted", reason="Killed.")
        return StoreStatus(
            **msgspec.structs.asdict(standing_of(connection, ALL_REPOS)),
            format=manifest.format,
            size=sum(part.size for part in live_parts(manifest)),
            scanning=scanning,
            listed_not_merged=sum(part.rows for part in manifest.tables["listed"].parts),
            crawls=msgspec.convert(crawls, list[Crawl]),
            archived=share_of(archive, connection),
            archive=overview(archive),
            notes=list(filter(None, [newer_release_notice(connection), older_rules_notice(connection)])),
            runs=msgspec.convert(runs, list[Run]),
            last_progress_at=fetch(connection, statement("last_progress"))[0]["at"],
        )
