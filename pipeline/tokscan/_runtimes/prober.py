"""Runs files through runtimes, and through tokscan's own analysis, a fixed number at a time."""

import hashlib
import shutil
import signal
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from tokscan._errors import IncompleteError
from tokscan._model.records import LimitKind, Stage, Status
from tokscan._model.runtime import Runtime
from tokscan._runtimes.analyst import Analysts
from tokscan._runtimes.calls import Callback, RelayedProber
from tokscan._runtimes.capacity import probe_slots
from tokscan._runtimes.child.server import MAX_ANSWER
from tokscan._runtimes.forkserver import ForkServer, Reply, ServerLostError
from tokscan._runtimes.process import is_from_outside
from tokscan._runtimes.recent import RecentRuns
from tokscan._settings import Limits

Analysed = TypeVar("Analysed")

# The known good file. It tests the machine, so a reader of another format passes by refusing it.
_CONTROL_FILES = {
    "tokenizer.json": b'{"version": "1.0", "added_tokens": [], '
    b'"model": {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "a"}}',
    "tokenizer_config.json": b'{"tokenizer_class": "PreTrainedTokenizerFast"}',
}
_CONTROL_REQUEST = b'{"texts": ["a"]}'
_MAX_KEPT_ANSWER = 2**17


@dataclass(frozen=True)
class Outcome:
    status: Status
    stage: Stage | None = None
    error: str | None = None
    text: int | None = None
    """The index of the text that failed."""
    limit_hit: LimitKind | None = None
    answer: bytes = b""
    """What the probe script returned, or had got done when it failed, as JSON."""
    disturbed: bool = False
    """Whether something outside ended it, or may have."""
    control_failed: bool = False
    """Whether the known good file gave no answer either."""
    killed_at: int | None = None
    """The bytes of memory that it had reached, if SIGKILL ended it."""

    @property
    def answered(self) -> bool:
        return self.status not in ("crash", "timeout")


class Prober:
    """Safe to share between threads. Servers start on first use and stay until `close`."""

    def __init__(self, limits: Limits, slots: int | None = None, *, shares_runs: bool = False) -> None:
        """`shares_runs` pays where two units put the same question, as a file and it with its config do."""
        self.limits = limits
        self._recent = RecentRuns(_is_worth_keeping) if shares_runs else None
        slots = slots or probe_slots(limits.max_memory)
        self._pool = ThreadPoolExecutor(slots, thread_name_prefix="probe")
        self._scratch = Path(tempfile.mkdtemp(prefix="tokscan-"))
        # An examination always has work for one core, in its analyst or in a probe.
        self._analysts = Analysts(limits, self._scratch, slots)
        self._lock = threading.Lock()
        self._idle: defaultdict[tuple[str, ...], list[ForkServer]] = defaultdict(list)
        self._servers: list[ForkServer] = []
        self._closed = False

    def probe(
        self, runtimes: Sequence[Runtime], files: Mapping[str, bytes], request: Mapping[str, object]
    ) -> list[Outcome]:
        """Put the files in a folder, and run each runtime's probe script on it with this request."""
        if not runtimes:
            return []
        encoded = msgspec.json.encode(request)
        try:
            with self._folder_of(files) as folder:
                runs = self._start(runtimes, files, folder, encoded)
                wait(runs)
                return [run.result() for run in runs]
        except OSError as error:
            raise IncompleteError(
                f"Cannot run a probe in {self._scratch}: {error.strerror}. Free some space, or set TMPDIR."
            ) from None

    def analyse(self, function: Callable[..., Analysed], *arguments: object) -> Analysed:
        """Call a module's function in another process, under the limits, or raise `AnalysisStoppedError`.

        The arguments are copied there. A `Callback` among them, and any prober that they hold, work here.
        """
        value: Analysed = self._analysts.run(function, arguments)
        return value

    def __reduce__(self) -> tuple[object, ...]:
        return RelayedProber, (self.limits, Callback(self.probe))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._analysts.close()
        for server in self._servers:
            server.close()
        self._pool.shutdown()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(
        self, runtimes: Sequence[Runtime], files: Mapping[str, bytes], folder: Path, request: bytes
    ) -> list[Future[Outcome]]:
        def start(runtime: Runtime) -> Future[Outcome]:
            return self._pool.submit(self._settle, runtime, folder, request)

        if self._recent is None:
            return list(map(start, runtimes))
        question = tuple(
            (name, hashlib.sha256(data).digest()) for name, data in [*files.items(), ("", request)]
        )
        return [self._recent.share((each.command, question), partial(start, each)) for each in runtimes]

    @contextmanager
    def _folder_of(self, files: Mapping[str, bytes]) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
            for name, data in files.items():
                if Path(name).name != name:
                    raise ValueError(f"{name!r} is not a plain file name")
                Path(folder, name).write_bytes(data)
            yield Path(folder)

    def _settle(self, runtime: Runtime, folder: Path, request: bytes) -> Outcome:
        """Believe a timeout or a death only if it comes again, between two passes of a known good file."""
        first = self._attempt(runtime, folder, request)
        if first.answered:
            return first
        passed_before = first.disturbed or self._control_passes(runtime)
        second = self._attempt(runtime, folder, request)
        if second.answered or second.disturbed:
            return second
        if first.disturbed or (first.killed_at is None) != (second.killed_at is None):
            return replace(second, disturbed=True)
        if passed_before and self._control_passes(runtime):
            return second
        return replace(second, control_failed=True)

    def _control_passes(self, runtime: Runtime) -> bool:
        with self._folder_of(_CONTROL_FILES) as folder:
            return self._attempt(runtime, folder, _CONTROL_REQUEST).answered

    def _attempt(self, runtime: Runtime, folder: Path, request: bytes) -> Outcome:
        try:
            return self._run(runtime, folder, request)
        except ServerLostError:
            with self._lock:
                self._require_open()
                # What killed one has probably killed the others.
                self._idle[runtime.command].clear()
            return Outcome("crash", "load", "the probe server was killed or stopped", disturbed=True)

    def _run(self, runtime: Runtime, folder: Path, request: bytes) -> Outcome:
        with self._lock:
            self._require_open()
            idle = self._idle[runtime.command]
            server = idle.pop() if idle else None
        if server is None:
            server = ForkServer(runtime, self._scratch)
            self._servers.append(server)
        reply, answer = server.run(folder, request, self.limits)
        with self._lock:
            idle.append(server)
        return _outcome(reply, answer, self.limits)

    def _require_open(self) -> None:
        if self._closed:
            raise IncompleteError("The probe was cancelled.")


def _is_worth_keeping(outcome: Outcome) -> bool:
    return outcome.answered and len(outcome.answer) <= _MAX_KEPT_ANSWER


def _outcome(reply: Reply, answer: bytes, limits: Limits) -> Outcome:
    if reply.starved:
        return Outcome("timeout", reply.stage, "the process was stopped or starved of CPU", disturbed=True)
    if reply.timed_out:
        return Outcome("timeout", reply.stage, f"no answer in {limits.timeout:g} s", reply.text, "time")
    if len(answer) >= MAX_ANSWER:
        return Outcome("crash", reply.stage, "the answer is too large", reply.text)
    if answer.count(b"\n") != 3:
        return _death(reply)
    first, second, payload, _ = answer.split(b"\n")
    status = msgspec.json.decode(first)
    error = msgspec.json.decode(second)
    if status == "ok":
        return Outcome("ok", answer=payload)
    if status == "crash":
        return _crash(reply, error)
    return Outcome(status, reply.stage, error, reply.text, answer=b"" if payload == b"null" else payload)


def _death(reply: Reply) -> Outcome:
    ending = signal.strsignal(reply.signal) if reply.signal else "no answer"
    died = f"the process died ({ending})"
    # It may be the kernel's out-of-memory killer, and so the file's doing.
    if reply.signal == signal.SIGKILL:
        return Outcome("crash", reply.stage, died, reply.text, "memory", killed_at=reply.peak_memory)
    if is_from_outside(reply.signal):
        return Outcome("crash", reply.stage, died, reply.text, disturbed=True)
    return _crash(reply, reply.stderr.strip().partition("\n")[0] or died)


def _crash(reply: Reply, message: str) -> Outcome:
    if "memory allocation" in message:
        return Outcome("crash", reply.stage, message, reply.text, "memory")
    return Outcome("crash", reply.stage, message, reply.text)
