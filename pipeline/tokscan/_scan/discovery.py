"""Finds the selected repos and puts them in the store, page by page, so that it can stop at any time."""

import hashlib
import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from tokscan._errors import InputError
from tokscan._hub import HubClient, Target, Unavailable
from tokscan._hub.errors import RejectedError
from tokscan._hub.listing import describe, listing_url, read_page
from tokscan._hub.local import local_repos
from tokscan._layout import kind_of
from tokscan._scan.options import ScanOptions
from tokscan._scan.progress import Progress
from tokscan._scan.statements import statement
from tokscan._scan.subjects import listed_row
from tokscan._store import Writer, fetch
from tokscan._store.rows import Listing, RepoRow, now

log = logging.getLogger(__name__)

_COMMIT_SECONDS = 15
_COMMIT_ROWS = 50_000
_NAMES_A_PAGE = 200
_THREADS = 16
# A change can reach the listing later than one made after it.
_OVERLAP = timedelta(hours=1)

# Each page comes with the state to save beside it, if there is any.
Pages = Iterator[tuple[list[RepoRow], Listing | None]]


class Discovery:
    def __init__(
        self,
        options: ScanOptions,
        targets: Sequence[Target],
        writer: Writer,
        client: HubClient,
        progress: Progress,
        run_id: int,
    ) -> None:
        self._options, self._targets, self._run_id = options, targets, run_id
        self._writer, self._client, self._progress = writer, client, progress
        self._prefix = f"{options.author.lower()}/" if options.author else ""
        self._named = {target.repo_id for target in targets if target.name}
        names = hashlib.sha256(ascii(sorted(self._named)).encode()).hexdigest()[:16]
        self._keys = {"named": f"named {names}", "crawl": f"crawl {self._prefix}".strip()}
        self._merge()
        rows = fetch(
            writer.sql, "FROM stored.listings WHERE selection IN $keys", {"keys": [*self._keys.values()]}
        )
        self._listings = {row["selection"]: msgspec.convert(row, Listing) for row in rows}

    @property
    def has_backlog(self) -> bool:
        """Whether an earlier run finished this selection's listing, but not the work that it showed."""
        return any(listing.phase == "working" for listing in self._own_listings())

    def list_repos(self) -> None:
        """What was listed before an error is kept, and the next run goes on from there."""
        try:
            self._stage(self._named_pages())
            if self._options.crawls:
                self._stage(self._crawl_pages())
            elif self._options.top and not self._options.where:
                self._stage(self._top_pages(self._options.top))
        except Unavailable:
            self._merge()
            raise
        self._merge()

    def define_scope(self) -> None:
        """Make the table `scope`."""
        self._writer.sql.register("named", pa.table({"repo_id": pa.array(self._named, pa.string())}))
        prefix = self._prefix if self._options.crawls else None
        self._writer.sql.execute(statement("scope"), {"run_id": self._run_id, "prefix": prefix})

    def work_is_done(self) -> None:
        for listing in self._own_listings():
            if listing.phase == "working":
                self._save(replace(listing, phase="done"))

    def _own_listings(self) -> list[Listing]:
        used = [self._keys["named"]] + [self._keys["crawl"]] * self._options.crawls
        return [self._listings[key] for key in used if key in self._listings]

    def _save(self, listing: Listing) -> None:
        self._listings[listing.selection] = listing
        self._writer.add("listings", [listing])

    def _stage(self, pages: Pages) -> None:
        """A page's rows and the cursor after it go into the same commit."""
        due = time.monotonic() + _COMMIT_SECONDS
        for rows, listing in pages:
            self._writer.add("listed", rows)
            self._progress.listed(len(rows))
            if listing:
                self._save(listing)
            if time.monotonic() > due or self._writer.pending_rows > _COMMIT_ROWS:
                self._writer.commit()
                due = time.monotonic() + _COMMIT_SECONDS

    def _merge(self) -> None:
        self._writer.commit()
        if self._writer.manifest.tables["listed"].parts:
            named_gguf = any(kind_of(target.file or "") == "gguf" for target in self._targets)
            self._writer.add_query("repos", statement("merge_listed"), {"named_gguf": named_gguf})
            self._writer.clear("listed")
            self._writer.commit()

    def _named_pages(self) -> Pages:
        for target in self._targets:
            if target.local:
                yield [listed_row(repo, self._run_id) for repo in local_repos(target.local)], None
        remote = sorted({each.repo_id: each for each in self._targets if each.name}.items())
        key = self._keys["named"]
        earlier = self._listings.get(key)
        first = int(earlier.cursor or 0) if earlier and earlier.phase == "listing" else 0
        pool = ThreadPoolExecutor(_THREADS)
        try:
            for start in range(first, len(remote), _NAMES_A_PAGE):
                end = start + _NAMES_A_PAGE
                found = pool.map(self._describe, (target for _, target in remote[start:end]))
                rows = [row for each in found for row in each]
                self._named.update(row.repo_id for row in rows)
                self._progress.unreachable += sum(row.status == "unreachable" for row in rows)
                state = Listing(
                    selection=key,
                    phase="listing" if end < len(remote) else "working",
                    full=False,
                    started_run=self._run_id,
                    cursor=str(end),
                )
                # A list of one page costs less to ask for again than to keep track of.
                yield rows, state if len(remote) > _NAMES_A_PAGE else None
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _describe(self, target: Target) -> list[RepoRow]:
        assert target.name
        source = "pinned" if target.revision else "hub"
        absent = RepoRow(repo_id=target.repo_id, source=source, status="missing", seen_run=self._run_id)
        try:
            repo = describe(self._client, target.name, target.revision)
        except Unavailable as error:
            log.warning("%s", error)
            return [replace(absent, status=error.status, error=str(error), gated=error.status == "gated")]
        row = listed_row(repo, self._run_id, target.file if kind_of(target.file or "") == "gguf" else None)
        if repo.repo_id == target.repo_id:
            return [row]
        log.info("%s is now %s, and is stored under that name.", target.repo_id, repo.repo_id)
        return [row, replace(absent, status="renamed", error=f"Renamed to {repo.repo_id}.")]

    def _top_pages(self, count: int) -> Pages:
        """Download counts move, so this order has no cursor worth saving."""
        url: str | None = listing_url(self._client, "downloads", self._options.author, count)
        while url and count > 0:
            page = read_page(self._client, url)
            yield [listed_row(repo, self._run_id) for repo in page.repos[:count]], None
            url, count = page.next_url, count - len(page.repos)

    def _crawl_pages(self) -> Pages:
        listing = self._listings.get(self._keys["crawl"])
        if listing and self._can_resume(listing):
            log.info("Going on with the listing that run %d began.", listing.started_run)
            with suppress(RejectedError):  # The cursor has expired.
                yield from self._follow(listing)
                return
        yield from self._follow(self._begin(listing))

    def _can_resume(self, listing: Listing) -> bool:
        suits = listing.full or self._options.incremental
        return listing.phase == "listing" and suits and self._client.is_own(listing.cursor or "")

    def _begin(self, earlier: Listing | None) -> Listing:
        watermark, last_full_at = (earlier.watermark, earlier.last_full_at) if earlier else (None, None)
        due = last_full_at is None or (now() - last_full_at).total_seconds() >= self._options.full_every
        full = not self._options.incremental or watermark is None or due
        author = self._options.author
        # The Hub's own newest time, since this machine's clock may be ahead of it.
        newest = read_page(self._client, listing_url(self._client, "lastModified", author, 1)).repos
        if author and not newest:
            if earlier is None:
                raise InputError(f"The Hub lists no model by {author}. Check the name and its case.")
            log.warning("The Hub lists no model by %s any more.", author)
        changed = newest[0].last_modified if newest else None
        return Listing(
            selection=self._keys["crawl"],
            phase="listing",
            full=full,
            started_run=self._run_id,
            cursor=listing_url(self._client, "createdAt" if full else "lastModified", author),
            next_watermark=changed and min(changed, now()),
            watermark=watermark,
            last_full_at=last_full_at,
        )

    def _follow(self, listing: Listing) -> Pages:
        floor = None if listing.full or not listing.watermark else listing.watermark - _OVERLAP
        while listing.cursor:
            page = read_page(self._client, listing.cursor)
            oldest = page.repos[-1].last_modified if page.repos else None
            past_floor = floor is not None and oldest is not None and oldest < floor
            listing = replace(listing, cursor=None if past_floor else page.next_url)
            rows = [listed_row(repo, self._run_id) for repo in page.repos]
            yield rows, listing if listing.cursor else None
        yield [], self._complete(listing)

    def _complete(self, listing: Listing) -> Listing:
        self._merge()
        if listing.full:
            has_token = bool(self._client.access.token)
            parameters = {"started_run": listing.started_run, "prefix": self._prefix, "has_token": has_token}
            self._writer.add_query("repos", statement("mark_missing"), parameters)
        return replace(
            listing,
            phase="working",
            watermark=listing.next_watermark or listing.watermark,
            last_full_at=now() if listing.full else listing.last_full_at,
        )
