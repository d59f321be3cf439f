"""What a worker does: download a file, and examine a unit. It knows nothing of Ray or of the store."""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab, prober_for
from tokscan._formats.gguf.header import read_header
from tokscan._hub import Access, HubClient
from tokscan._hub.budget import Reading
from tokscan._model.records import Examination
from tokscan._model.unit import Unit
from tokscan._readers import reader_named
from tokscan._scan.goal import Goal
from tokscan._scan.member import Member


@dataclass(frozen=True)
class Setup:
    """All that a worker needs, since it may share neither disk nor environment with the driver."""

    goal: Goal
    access: Access
    wheels: Mapping[str, bytes]
    """Unreleased builds, by runtime key."""
    python_download: bool


@dataclass(frozen=True)
class Download:
    sha256: str
    size: int
    requests: int = 0
    quota: Reading | None = None
    was_archived: bool = False


def read_member(member: Member, client: HubClient, max_size: int) -> tuple[Download, bytes]:
    file = member.open(client)
    data = read_header(file.read_range) if member.blob.header else file.read(member.content_id, max_size)
    return Download(hashlib.sha256(data).hexdigest(), len(data)), data


class Worker:
    """Its methods run in several threads, which share `slots` probes, so no core idles on a last file."""

    def start(self, setup: Setup, slots: int) -> None:
        runtimes = []
        for runtime in setup.goal.runtimes:
            reader = reader_named(runtime.library)
            wheel = setup.wheels.get(runtime.key)
            runtimes.append(reader.reproduce(runtime, wheel, python_download=setup.python_download))
        goal = setup.goal
        self._lab = Lab(
            prober_for(runtimes, goal.limits, goal.corpus, slots), runtimes, goal.corpus, goal.round_trip
        )
        self._client = HubClient(setup.access, hub_seen=True)
        self._lock = threading.Lock()
        self._reported = 0

    def stop(self) -> None:
        self._lab.prober.close()

    def fetch(self, member: Member) -> tuple[Download, bytes]:
        download, data = read_member(member, self._client, self._lab.limits.max_file_size)
        with self._lock:
            requests = self._client.requests.total() - self._reported
            self._reported += requests
        return replace(download, requests=requests, quota=self._client.budgets["resolvers"].reading()), data

    def examine(self, unit: Unit, earlier: Examination | None, *contents: bytes) -> Examination:
        return examine(unit, contents, self._lab, earlier)
