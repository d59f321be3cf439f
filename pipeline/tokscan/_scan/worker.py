"""What a worker does: download a file, and examine a subject. It knows nothing of Ray or of the store."""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tokscan._analysis.gguf import read_header
from tokscan._errors import TokscanError
from tokscan._examine.file import examine_file
from tokscan._examine.folder import examine_folder
from tokscan._examine.gguf import examine_gguf
from tokscan._hub import Access, HubClient, Unavailable
from tokscan._hub.budget import Reading
from tokscan._layout import kind_of, name_of
from tokscan._records import Examination
from tokscan._runtimes import Prober, reproduce
from tokscan._scan.goal import Goal
from tokscan._scan.subjects import Member, Subject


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


def read_member(member: Member, client: HubClient, max_size: int) -> tuple[Download, bytes]:
    """Of a GGUF file, only the metadata is read."""
    file = member.open(client)
    is_gguf = kind_of(member.path) == "gguf"
    data = read_header(file.read_range) if is_gguf else file.read(member.content_id, max_size)
    return Download(hashlib.sha256(data).hexdigest(), len(data)), data


class Worker:
    """Its methods run in several threads, which share `slots` probes, so no core idles on a last file."""

    def start(self, setup: Setup, slots: int) -> None:
        runtimes = [
            reproduce(each, setup.wheels.get(each.key), python_download=setup.python_download)
            for each in setup.goal.runtimes
        ]
        self._goal = replace(setup.goal, runtimes=runtimes)
        self._client = HubClient(setup.access, hub_seen=True)
        self._prober = Prober(setup.goal.limits, slots)
        self._lock = threading.Lock()
        self._reported = 0

    def stop(self) -> None:
        self._prober.close()

    def fetch(self, member: Member) -> tuple[Download, bytes]:
        download, data = read_member(member, self._client, self._goal.limits.max_file_size)
        with self._lock:
            requests = self._client.requests.total() - self._reported
            self._reported += requests
        return replace(download, requests=requests, quota=self._client.budgets["resolvers"].reading()), data

    def examine(self, subject: Subject, earlier: Examination | None, *data: bytes) -> Examination:
        prober, runtimes, corpus = self._prober, self._goal.runtimes_for(subject.kind), self._goal.corpus
        try:
            if subject.is_folder:
                files = {name_of(each.path): body for each, body in zip(subject.members, data, strict=True)}
                return examine_folder(
                    files, subject.present, prober, runtimes, earlier=earlier, corpus=corpus
                )
            examine = examine_file if subject.kind == "file" else examine_gguf
            return examine(data[0], prober, runtimes, earlier=earlier, corpus=corpus)
        except TokscanError:
            raise
        except Exception as error:  # One file must not end a crawl, even through a fault of tokscan's own.
            message = f"tokscan failed on {subject.path} ({error!r:.200}). Please report it."
            raise Unavailable("unreachable", message) from None
