"""Imports one release, then forks a child for each probe, so that a hostile file costs one process.

Usage: server.py SITE SCRIPT SCRATCH. SCRIPT defines `probe(folder, request, reach)`, which calls
`reach(stage, text)` as it goes and returns its answer. An error that it raises may carry what it did get
done, as the attribute `answer`.

A request is two lines: the limits, and the script's own JSON. A reply is one line of JSON, then as
many bytes of answer as that line says.
"""

from __future__ import annotations

import contextlib
import json
import mmap
import os
import resource
import runpy
import select
import shutil
import signal
import struct
import sys
import time
import types
from typing import IO, Any, Callable

STAGES = ("load", "compile", "encode", "decode")
POSITION = struct.Struct("ii")
MAX_ANSWER = 256 * 2**20
MAX_STDERR = 2000
NO_MEMORY = "memory allocation failed"
# A probe on a busy machine is waited for up to this many times its limit.
MAX_STRETCH = 5
TICK_SECONDS = 0.1
# Less than this may be a hiccup, or the coarseness of the kernel's count.
MIN_STARVED_SECONDS = 1
CPU_GRACE_SECONDS = 5


def main() -> None:
    site, script, scratch = sys.argv[1:]
    replies = take_standard_output()
    sys.path.insert(0, site)
    offer_outputs()
    probe = runpy.run_path(script)["probe"]
    answer_orders(lambda order, request: serve(probe, order, request, replies.fileno()), replies, scratch)


def take_standard_output() -> IO[bytes]:
    """Return it for the replies. Releases print there, sometimes hundreds of megabytes."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return replies


def answer_orders(
    serve_one: Callable[[dict[str, Any], bytes], tuple[dict[str, Any], bytes]],
    replies: IO[bytes],
    scratch: str,
) -> None:
    """Say that the server is ready, and answer until its owner is gone. Then end the process."""
    # As an exception, a signal from outside would pass for the release's error.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.dup2(1, 2)
    try:
        reply: dict[str, Any] = {}
        answer = b""
        while True:
            replies.write(json.dumps(dict(reply, size=len(answer))).encode() + b"\n" + answer)
            replies.flush()
            order = sys.stdin.buffer.readline()
            request = sys.stdin.buffer.readline()
            if not request:
                raise SystemExit
            reply, answer = serve_one(json.loads(order), request)
    except (SystemExit, ConnectionError):
        # Input ends only when the owner is gone, which may have been by SIGKILL.
        shutil.rmtree(scratch, ignore_errors=True)
    finally:
        os._exit(0)


def offer_outputs() -> None:
    """Let a probe script import `outputs.py` under its full name, though tokscan is not on the path."""
    module = types.ModuleType("tokscan._runtimes.child.outputs")
    vars(module).update(runpy.run_path(os.path.join(os.path.dirname(__file__), "outputs.py")))
    sys.modules["tokscan._runtimes.child.outputs"] = module


def serve(
    probe: Callable[..., Any], order: dict[str, Any], request: bytes, replies: int
) -> tuple[dict[str, Any], bytes]:
    answer_out, answer_in = os.pipe()
    stderr_out, stderr_in = os.pipe()
    # Shared memory, so that the stage is known even when the child aborts.
    position = mmap.mmap(-1, POSITION.size)
    POSITION.pack_into(position, 0, 0, -1)
    child = os.fork()
    if child == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(stderr_in, 2)
            os.close(replies)
            confine(order)
            with os.fdopen(answer_in, "wb") as pipe:
                pipe.write(attempt(probe, order["folder"], request, position))
        finally:
            # Freeing a large tokenizer takes a third as long as loading it.
            os._exit(0)
    os.close(answer_in)
    os.close(stderr_in)
    clock = ChildClock(child, order["timeout"])
    try:
        answer, stderr = collect(answer_out, stderr_out, clock)
    finally:
        for process in family_of(child):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        _, status, usage = os.wait4(child, 0)
        os.close(answer_out)
        os.close(stderr_out)
    stage, text = POSITION.unpack(position[:])
    # Several threads can reach the CPU limit before the time is up.
    used_its_cpu = usage.ru_utime + usage.ru_stime >= order["timeout"] + CPU_GRACE_SECONDS - 1
    reply = {
        "timed_out": clock.timed_out or (used_its_cpu and not answer),
        "starved": clock.starved,
        "peak_memory": peak_bytes(usage),
        "signal": os.WTERMSIG(status) if os.WIFSIGNALED(status) else None,
        "stage": STAGES[stage],
        "text": None if text < 0 else text,
        "stderr": stderr.decode(errors="replace"),
    }
    return reply, answer


def peak_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def confine(order: dict[str, Any]) -> None:
    """Have the kernel enforce the limits. The CPU limit ends a child whose server was killed."""
    for limit, value in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, int(order["timeout"]) + CPU_GRACE_SECONDS),
        (resource.RLIMIT_AS, order["max_memory"]),
    ):
        # A stricter limit that the system already sets stays.
        with contextlib.suppress(ValueError, OSError, OverflowError):
            resource.setrlimit(limit, (value, value))


def attempt(probe: Callable[..., Any], folder: str, request: bytes, position: mmap.mmap) -> bytes:
    """Return three lines: the status, the error, and the answer."""

    def reach(stage: str, text: int = -1) -> None:
        POSITION.pack_into(position, 0, STAGES.index(stage), text)

    status = "ok"
    message = None
    answer = None
    try:
        answer = probe(folder, json.loads(request), reach)
    except MemoryError:
        status = "crash"
        message = NO_MEMORY
    except BaseException as error:  # A Rust panic is no Exception.
        answer = getattr(error, "answer", None)
        kind = type(error).__name__
        status = "panic" if kind == "PanicException" else "error"
        message = storable_error(str(error), folder) or kind
    return three_lines(status, message, answer)


def storable_error(message: str, folder: str) -> str:
    message = message.replace(folder + os.sep, "").replace(folder, ".")[:1000]
    return message.encode(errors="backslashreplace").decode()


def three_lines(status: str, message: str | None, answer: object) -> bytes:
    lines = (json.dumps(line, separators=(",", ":")) for line in (status, message, answer))
    return "".join(line + "\n" for line in lines).encode()


class ChildClock:
    """Counts the time that a child runs, or sleeps of its own will. A stop or a wait for a core is lost.

    A program that the child has started counts as a part of it.
    """

    def __init__(self, child: int, timeout: float, cpu_so_far: float = 0) -> None:
        self.timed_out = False
        self.starved = False
        self._child = child
        self._timeout = timeout
        self._started = time.monotonic()
        self._last_look = self._started
        self._cpu = cpu_so_far
        self._lost = 0.0

    def seconds_to_wait(self) -> float:
        """Return 0 once the child has timed out or is starved."""
        now = time.monotonic()
        if now - self._last_look >= TICK_SECONDS:
            self._look(now)
        elapsed = now - self._started
        used = elapsed - self._lost
        if used >= self._timeout:
            self.timed_out = True
            return 0
        if elapsed >= max(self._timeout, MIN_STARVED_SECONDS) and elapsed > used * MAX_STRETCH:
            self.starved = True
            return 0
        return min(self._timeout - used, TICK_SECONDS)

    def _look(self, now: float) -> None:
        interval = now - self._last_look
        self._last_look = now
        try:
            states = [read_state(process) for process in family_of(self._child)]
        except OSError:
            # Without /proc, all the time counts.
            return
        is_asleep = all(asleep for asleep, _ in states)
        cpu = sum(seconds for _, seconds in states)
        # A long interval means that this process was held up too, and did not see what the child did.
        slept = min(interval, 2 * TICK_SECONDS) if is_asleep else 0
        self._lost += interval - max(slept, cpu - self._cpu)
        self._cpu = cpu


def family_of(process: int) -> list[int]:
    """Return it and then its descendants, where the system lists them."""
    family = [process]
    with contextlib.suppress(OSError), open(f"/proc/{process}/task/{process}/children") as file:
        for child in file.read().split():
            family += family_of(int(child))
    return family


def read_state(process: int) -> tuple[bool, float]:
    """Return whether it sleeps, and its CPU seconds. proc_pid_stat(5) describes the fields."""
    with open(f"/proc/{process}/stat", "rb") as file:
        after_the_name = file.read().rpartition(b")")[2].split()
    # In user and in system mode: its own, and those of the children that it has waited for.
    ticks = sum(map(int, after_the_name[11:15]))
    return after_the_name[0] == b"S", ticks / os.sysconf("SC_CLK_TCK")


def collect(answer: int, stderr: int, clock: ChildClock) -> tuple[bytes, bytes]:
    """Read both pipes until the child closes them or runs out of time."""
    received = {answer: bytearray(), stderr: bytearray()}
    waiting = [answer, stderr]
    while waiting and len(received[answer]) < MAX_ANSWER:
        seconds = clock.seconds_to_wait()
        if not seconds:
            return b"", b""
        for pipe in select.select([0, *waiting], [], [], seconds)[0]:
            if pipe == 0:
                raise SystemExit
            chunk = os.read(pipe, 2**16)
            received[pipe] += chunk
            if not chunk:
                waiting.remove(pipe)
        del received[stderr][MAX_STDERR:]
    return bytes(received[answer]), bytes(received[stderr])


if __name__ == "__main__":
    main()
