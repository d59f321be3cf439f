"""Gets each distinct file once, within the quota, and notes what came of it."""

import asyncio
from collections import OrderedDict
from contextlib import ExitStack
from typing import TYPE_CHECKING

from tokscan._hub import HubClient, Unavailable
from tokscan._hub.repo import repo_name
from tokscan._scan.goal import Goal
from tokscan._scan.plan import Plan
from tokscan._scan.progress import Progress
from tokscan._scan.subjects import Member
from tokscan._scan.worker import Download, read_member
from tokscan._store.rows import Blob

if TYPE_CHECKING:
    from tokscan._scan.executor.pool import RemoteWorker

# An ordinary file costs the redirect and the request that it leads to.
REQUESTS_A_DOWNLOAD = 2
# Folders share files, so with those in the goal, recent bytes stay in Ray's object store.
_KEPT_BYTES = 512 * 2**20
_KEPT_FILES = 50_000

Fetched = tuple[Download, object]


class Downloads:
    def __init__(self, goal: Goal, plan: Plan, client: HubClient, progress: Progress) -> None:
        self._goal, self._plan, self._client, self._progress = goal, plan, client, progress
        self._recent: OrderedDict[str, Fetched] = OrderedDict()
        self._recent_bytes = 0
        self._under_way: dict[str, asyncio.Event] = {}
        self.blobs: list[Blob] = []
        """Rows that wait for the next commit."""

    async def get(self, member: Member, worker: "RemoteWorker") -> Fetched:
        key = member.content_id
        while other := self._under_way.get(key):
            await other.wait()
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
        self.blobs.append(Blob(content_id=key, status="ok", sha256=fetched[0].sha256, size=fetched[0].size))
        self._plan.downloaded.add(key)
        if "configs" in self._goal.layers:
            self._keep(key, fetched)
        return fetched

    def note_failure(self, member: Member, error: Unavailable) -> None:
        """What an earlier download of the same content showed is never overwritten."""
        key = member.content_id
        if error.size:
            self._plan.sizes[key] = error.size
        if key not in self._plan.downloaded:
            status = "missing" if error.status == "disabled" else error.status
            # Repos share a blob, so its message must not name the one that was tried: it may be private.
            reason = str(error).replace(member.root or repo_name(member.repo_id), "the repo")
            self.blobs.append(Blob(content_id=key, status=status, size=error.size, error=reason))

    def forget(self) -> None:
        """Bytes may have been lost with a node."""
        self._recent.clear()
        self._recent_bytes = 0

    async def _fetch(self, member: Member, worker: "RemoteWorker") -> Fetched:
        if member.root:
            # Only the driver can see a local folder.
            return await asyncio.to_thread(read_member, member, self._client, self._goal.limits.max_file_size)
        budget = self._client.budgets["resolvers"]
        with ExitStack() as spending:
            await asyncio.to_thread(spending.enter_context, budget.spend(REQUESTS_A_DOWNLOAD))
            download, data = await worker.fetch(member)
            budget.observe(download.quota)
        self._progress.downloaded(download.size, download.requests)
        return download, data

    def _keep(self, key: str, fetched: Fetched) -> None:
        self._recent[key] = fetched
        self._recent_bytes += fetched[0].size
        while self._recent_bytes > _KEPT_BYTES or len(self._recent) > _KEPT_FILES:
            self._recent_bytes -= self._recent.popitem(last=False)[1][0].size
