"""Gets each distinct file once, within the quota, and notes what came of it."""

import asyncio
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NamedTuple

from tokscan._archive.fetching import Fetcher
from tokscan._hub import Unavailable
from tokscan._hub.remote import RemoteFile
from tokscan._hub.repo import repo_name
from tokscan._model.unit import Unit, UnitKind
from tokscan._scan.member import BlobKey, Member
from tokscan._scan.plan import WorkPlan
from tokscan._scan.session import Session
from tokscan._scan.worker import Download, read_member
from tokscan._store.rows import Blob

if TYPE_CHECKING:
    from tokscan._scan.executor.pool import RemoteWorker

# An ordinary file costs the redirect and the request that it leads to.
REQUESTS_A_DOWNLOAD = 2
# Folders share files, and pairs their base, so for those, recent bytes stay at hand.
_KEPT_BYTES = 512 * 2**20
_KEPT_FILES = 50_000
_THREADS = 32


class Fetched(NamedTuple):
    download: Download
    data: object
    """The bytes, or what stands for them on a worker's node."""


class Downloads:
    def __init__(self, session: Session, plan: WorkPlan) -> None:
        self._goal = session.goal
        self._plan = plan
        self._client = session.client
        self._fetcher = session.fetcher
        self._progress = session.progress
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="download")
        self._recent: OrderedDict[BlobKey, Fetched] = OrderedDict()
        self._recent_bytes = 0
        self._under_way: dict[BlobKey, asyncio.Event] = {}
        self.blobs: list[Blob] = []
        """Rows that wait for the next commit."""

    async def get(self, member: Member, worker: "RemoteWorker", unit: Unit) -> Fetched:
        key = member.blob
        while key in self._under_way:
            await self._under_way[key].wait()
        if key in self._recent:
            self._recent.move_to_end(key)
            return self._recent[key]
        self._under_way[key] = asyncio.Event()
        try:
            fetched = await self._fetch(member, worker)
        except Unavailable as error:
            self.note_failure(member, error)
            raise
        finally:
            self._under_way.pop(key).set()
        self._note(key, status="ok", sha256=fetched.download.sha256, size=fetched.download.size)
        self._plan.downloaded.add(key)
        is_needed_again = not {UnitKind.CONFIGS, UnitKind.CONFIGURED}.isdisjoint(self._goal.layers)
        if is_needed_again or unit.kind is UnitKind.PAIR:
            self._keep(key, fetched)
        return fetched

    def note_failure(self, member: Member, error: Unavailable) -> None:
        """What an earlier download of the same content showed is never overwritten."""
        key = member.blob
        if error.size:
            self._plan.sizes[key.content_id] = error.size
        if key not in self._plan.downloaded:
            status = "missing" if error.status == "disabled" else error.status
            # Repos share a blob, so its message must not name the one that was tried: it may be private.
            reason = str(error).replace(member.root or repo_name(member.repo_id), "the repo")
            self._note(key, status=status, size=error.size, error=reason)

    def forget(self) -> None:
        """Bytes may have been lost with a node."""
        self._recent.clear()
        self._recent_bytes = 0

    def _note(self, key: BlobKey, **outcome: Any) -> None:
        self.blobs.append(Blob(content_id=key.content_id, header=key.header, **outcome))

    async def _fetch(self, member: Member, worker: "RemoteWorker") -> Fetched:
        file = member.open(self._client)
        if not isinstance(file, RemoteFile):
            # Only the driver can see a local folder.
            max_size = self._goal.limits.max_file_size
            return Fetched(*await asyncio.to_thread(read_member, member, self._client, max_size))
        if self._fetcher is not None:
            return await self._through_the_archive(self._fetcher, file, member)
        budget = self._client.budgets["resolvers"]
        with ExitStack() as spending:
            await asyncio.to_thread(spending.enter_context, budget.spend(REQUESTS_A_DOWNLOAD))
            download, data = await worker.fetch(member)
            budget.observe(download.quota)
        self._progress.downloaded(download.size, download.requests)
        return Fetched(download, data)

    async def _through_the_archive(self, fetcher: Fetcher, file: RemoteFile, member: Member) -> Fetched:
        """The archive is on the driver's disk, so the driver downloads, and the bytes go to the work."""
        loop = asyncio.get_running_loop()
        data, sha256, received = await loop.run_in_executor(
            self._threads, fetcher.fetch, file, member.content_id, member.claimant
        )
        if received is None:
            self._progress.files_from_archive += 1
        else:
            self._progress.downloaded(received, requests=0)
        return Fetched(Download(sha256, len(data), was_archived=received is None), data)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _keep(self, key: BlobKey, fetched: Fetched) -> None:
        self._recent[key] = fetched
        self._recent_bytes += fetched.download.size
        while self._recent_bytes > _KEPT_BYTES or len(self._recent) > _KEPT_FILES:
            _, oldest = self._recent.popitem(last=False)
            self._recent_bytes -= oldest.download.size
