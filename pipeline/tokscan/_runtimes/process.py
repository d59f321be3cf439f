"""A long-lived process that reads untrusted files for its owner."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from tokscan._runtimes.allocator import allocator_variables
from tokscan._runtimes.child.server import MAX_STRETCH

# A process brings these on itself. Any other signal was sent to it.
_FAULTS = (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP)
_START_SECONDS = 600
_SPARE_SECONDS = 5
LONGEST_WAIT = 10**6
"""Seconds. The system's timers take little more."""


def is_from_outside(signal_number: int | None) -> bool:
    return signal_number is not None and signal_number not in _FAULTS


class Subordinate:
    """Its standard input and output are one socket, so that no read or write waits for ever on it."""

    def __init__(self, command: Sequence[str], scratch: Path, variables: Mapping[str, str]) -> None:
        self._socket, its_end = socket.socketpair()
        self._socket.settimeout(_START_SECONDS)
        self.incoming = self._socket.makefile("rb")
        self.outgoing = self._socket.makefile("wb")
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        with its_end:
            self._process = subprocess.Popen(
                command,
                stdin=its_end.fileno(),
                stdout=its_end.fileno(),
                stderr=self._stderr,
                cwd=scratch,
                env=_environment(scratch) | allocator_variables() | dict(variables),
                start_new_session=True,
            )
        self.pid = self._process.pid
        self.last_words = ""
        """The last line of its standard error, once it is closed."""

    def allow(self, seconds: float) -> None:
        """From now on, a silence raises `TimeoutError` if it is too long for so many seconds of work."""
        self._socket.settimeout(min(seconds * MAX_STRETCH + _SPARE_SECONDS, LONGEST_WAIT))

    def await_exit(self) -> int:
        """Close one that has stopped answering. Return its exit code, which for a signal is negative."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self.close()
        return self._process.returncode

    def close(self) -> None:
        if self._stderr.closed:
            return
        # Its children may outlive it.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.wait()
        # Another thread may be closing it too.
        with contextlib.suppress(ValueError):
            self._stderr.seek(0)
            self.last_words = self._stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        for stream in (self.incoming, self.outgoing, self._socket, self._stderr):
            with contextlib.suppress(OSError):
                stream.close()


def _environment(scratch: Path) -> dict[str, str]:
    return bare_environment() | {"HOME": str(scratch), "TMPDIR": str(scratch)}


def bare_environment() -> dict[str, str]:
    """Built from nothing, so that no token or other secret reaches the process."""
    environment = {"PATH": os.defpath, "LC_ALL": "C.UTF-8"}
    if "LD_LIBRARY_PATH" in os.environ:
        environment["LD_LIBRARY_PATH"] = os.environ["LD_LIBRARY_PATH"]
    return environment
