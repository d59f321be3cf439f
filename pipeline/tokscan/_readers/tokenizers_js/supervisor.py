"""Stands in for a fork server, since Node cannot fork. It needs only the standard library.

Usage: supervisor.py NODE PREFIX SCRATCH. One Node process reads file after file. It is replaced once it
dies, runs out of time or has grown large, so a hostile file still costs one process.
"""

import contextlib
import json
import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokscan._runtimes.child import server
from tokscan._runtimes.child.outputs import LineOutput, bounded, bounded_text, line_answer

_CHILD = Path(__file__).with_name("child.mjs")
_WORN_OUT = 400 * 2**20
# With less, Node hangs as it starts its threads.
_LEAST_MEMORY = 120 * 2**20
_OUT_OF_MEMORY = (b"out of memory", b"Allocation failed", b"bad_alloc", b"OOM")
# Code and buffers need the rest, and V8 collects garbage in earnest only near the limit of its heap.
_SHARE_OF_THE_HEAP = 0.75


class NodeProcess:
    def __init__(self, node: str, prefix: str, max_memory: int) -> None:
        heap = max(int(max_memory * _SHARE_OF_THE_HEAP) // 2**20, 1)
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        self._process = subprocess.Popen(
            [node, f"--max-old-space-size={heap}", "--single-threaded", _CHILD, prefix],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            # The allocator that suits the Python releases never gives memory back.
            env={name: value for name, value in os.environ.items() if name != "LD_PRELOAD"},
            preexec_fn=lambda: _confine(max_memory),
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def start_clock(self, timeout: float) -> server.ChildClock:
        """The kernel's limit ends a process whose supervisor was killed."""
        used = 0.0
        if sys.platform == "linux":
            with contextlib.suppress(OSError, ValueError, OverflowError):
                _, used = server.read_state(self._process.pid)
                soft_limit = int(used + timeout) + server.CPU_GRACE_SECONDS
                resource.prlimit(self._process.pid, resource.RLIMIT_CPU, (soft_limit, resource.RLIM_INFINITY))
        return server.ChildClock(self._process.pid, timeout, used)

    def ask(self, request: dict[str, Any], clock: server.ChildClock) -> Iterator[dict[str, Any]]:
        """Yield its messages. They end early if it dies or runs out of time."""
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
        unfinished = bytearray()
        for chunk in self._chunks(self._process.stdout.fileno(), clock):
            unfinished += chunk
            if b"\n" in chunk:
                *lines, unfinished = unfinished.split(b"\n")
                yield from map(json.loads, lines)
            if len(unfinished) > server.MAX_ANSWER:
                return

    def end(self) -> dict[str, Any]:
        """Return what a reply says about its death."""
        peak_memory = 0
        if self._process.returncode is None:
            os.kill(self._process.pid, signal.SIGKILL)
            _, status, usage = os.wait4(self._process.pid, 0)
            self._process.returncode = os.waitstatus_to_exitcode(status)
            peak_memory = server.peak_bytes(usage)
        with self._stderr:
            self._stderr.seek(0)
            last_words = self._stderr.read(server.MAX_STDERR)
        if any(words in last_words for words in _OUT_OF_MEMORY):
            return {"stderr": server.NO_MEMORY}
        code = self._process.returncode
        cause = -code if code < 0 else None
        return {"signal": cause, "peak_memory": peak_memory, "stderr": last_words.decode(errors="replace")}

    def _chunks(self, pipe: int, clock: server.ChildClock) -> Iterator[bytes]:
        while seconds := clock.seconds_to_wait():
            ready = select.select([0, pipe], [], [], seconds)[0]
            if 0 in ready:
                self.end()
                raise SystemExit
            if ready:
                chunk = os.read(pipe, 2**16)
                if not chunk:
                    return
                yield chunk


class Supervisor:
    def __init__(self, node: str, prefix: str) -> None:
        self._program = node
        self._prefix = prefix
        self._idle: NodeProcess | None = None

    def serve(self, order: dict[str, Any], encoded: bytes) -> tuple[dict[str, Any], bytes]:
        if order["max_memory"] < _LEAST_MEMORY:
            return {"stderr": server.NO_MEMORY}, b""
        node = self._take_node(order["max_memory"])
        clock = node.start_clock(order["timeout"])
        request = json.loads(encoded)
        position: dict[str, Any] = {"stage": "load"}
        outputs = []
        for message in node.ask({**request, "folder": order["folder"]}, clock):
            if "stage" in message:
                position = message
            elif "output" in message:
                outputs.append(_recorded(message["output"], request))
            else:
                self._put_back(node, message["memory"])
                return position, _answer(message["error"], outputs, order["folder"])
        return {**position, **node.end(), "timed_out": clock.timed_out, "starved": clock.starved}, b""

    def _take_node(self, max_memory: int) -> NodeProcess:
        node = self._idle
        self._idle = None
        if node is not None and node.is_alive:
            return node
        return NodeProcess(self._program, self._prefix, max_memory)

    def _put_back(self, node: NodeProcess, memory: int) -> None:
        if memory > _WORN_OUT:
            node.end()
        else:
            self._idle = node


def _recorded(output: dict[str, Any], request: dict[str, Any]) -> object:
    """Give one text's output the form that the probe of the Rust library gives it."""
    if "plain" in request:
        return output.get("plain_ids")
    if "lines" in request:
        # Without an id for each token, the line has failed. An example may still show where.
        has_failed = not output or (output["decoded"] is None and not request.get("whole"))
        return line_answer(None if has_failed else _line_output(output), request)
    recorded: dict[str, object] = {}
    for name, value in output.items():
        if isinstance(value, str):
            recorded[name] = bounded_text(_whole_characters(value))
        elif isinstance(value, list):
            recorded[name] = bounded([number if type(number) is int else None for number in value])
    return recorded


def _line_output(output: dict[str, Any]) -> LineOutput:
    type_ids = output.get("type_ids") or [0] * len(output["ids"])
    decoded = _whole_characters(output["decoded"] or "")
    return LineOutput(output["ids"], decoded, (output["ids"], type_ids, decoded))


def _whole_characters(text: str) -> str:
    """A JavaScript string may hold half of one."""
    return text.encode(errors="replace").decode()


def _answer(error: str | None, outputs: list[object], folder: str) -> bytes:
    if error is None:
        return server.three_lines("ok", None, outputs)
    return server.three_lines("error", server.storable_error(error, folder), outputs or None)


def _confine(max_memory: int) -> None:
    """V8 reserves far more address space than it uses, so the limit is on what it may write to."""
    for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, max_memory)):
        with contextlib.suppress(ValueError, OSError, OverflowError):
            resource.setrlimit(limit, (value, value))


if __name__ == "__main__":
    _, node_program, npm_prefix, scratch = sys.argv
    server.answer_orders(Supervisor(node_program, npm_prefix).serve, server.take_standard_output(), scratch)
