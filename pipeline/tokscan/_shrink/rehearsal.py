"""Runs a script as its reader's maintainer would, before it is handed over."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tokscan._examine.lab import Lab
from tokscan._model.records import Result
from tokscan._runtimes.capacity import probe_slots
from tokscan._runtimes.child.outputs import bounded, bounded_text
from tokscan._runtimes.process import LONGEST_WAIT, bare_environment
from tokscan._settings import Limits
from tokscan._shrink.destination import write
from tokscan._shrink.example import Reproduction
from tokscan._shrink.shrinker import Shrinker

# The script is tokscan's, but what it loads is the repo's. A system that refuses a limit goes without.
_CONFINE = 'ulimit -c 0; ulimit -d "$0"; exec "$@"'


class _Ending(NamedTuple):
    passed: bool
    printed: bytes


def rehearse(shrinker: Shrinker, reproduction: Reproduction, lab: Lab) -> bool | None:
    """Return whether it does on each version what the probe did, or None for a script with no verdict."""
    results = filter(reproduction.is_alike, reproduction.results)
    # Importing transformers takes seconds.
    with ThreadPoolExecutor(probe_slots(lab.limits.max_memory)) as pool:
        verdicts = list(pool.map(partial(_bears_out, shrinker, reproduction, lab), results))
    if None in verdicts:
        return None
    return all(verdicts) and not _expects_a_checksum(reproduction)


def _bears_out(shrinker: Shrinker, reproduction: Reproduction, lab: Lab, result: Result) -> bool | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        command = shrinker.rehearsal(shrinker.runtime_of(result, lab), folder)
        if command is None:
            return None
        write(shrinker, reproduction, folder)
        ending = _run(command, folder, lab.limits)
    # A script that does not even start fails too, so it must have got as far as its output.
    got_there = shrinker.sign_of(reproduction, result).encode() in ending.printed
    return got_there and ending.passed == reproduction.is_as_expected(result)


def _expects_a_checksum(reproduction: Reproduction) -> bool:
    """A probe keeps only the start of a long output, and no release could ever give just that."""
    if reproduction.kind is None or reproduction.measure is None or reproduction.named_field:
        return False
    expected = reproduction.value(reproduction.measure)
    return bool(expected != (bounded_text(expected) if isinstance(expected, str) else bounded(expected)))


def _run(command: Sequence[str], folder: Path, limits: Limits) -> _Ending:
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(
            ["/bin/sh", "-c", _CONFINE, str(limits.max_memory // 1024), *command],
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=bare_environment() | {"HOME": str(folder), "TMPDIR": str(folder)},
            start_new_session=True,
        )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(min(limits.timeout, LONGEST_WAIT))
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        printed.seek(0)
        return _Ending(process.returncode == 0, printed.read())
