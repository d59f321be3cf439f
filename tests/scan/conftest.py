import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from samples import case

OLD, NEW = "0.15.2", "0.23.3"


@pytest.fixture
def scan(scan):
    """Most of these tests are about the crawl, for which one version is enough."""
    return lambda *targets, versions=(NEW,), **options: scan(*targets, versions=versions, **options)


@pytest.fixture
def distinct():
    """Sound files that differ from each other."""
    return lambda number: json.dumps(json.loads(case("healthy-wordlevel"))).encode() + b"\n" * number


@pytest.fixture
def views(sql):
    """All that a store says about today."""
    names = ("repos", "files", "results", "components", "findings", "divergences")
    return lambda store: {name: sql(f"FROM {name} ORDER BY ALL", store) for name in names}


@pytest.fixture
def launch(tmp_path):
    """Start `tokscan scan` without waiting for it."""
    started = []

    def start(*arguments, env=None):
        command = [Path(sys.executable).with_name("tokscan"), "scan", "--versions", NEW, *map(str, arguments)]
        options = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "start_new_session": True,
            # A shell's background job ignores Ctrl-C, and passes that on.
            "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        }
        started.append(subprocess.Popen(command, cwd=tmp_path, env=os.environ | (env or {}), **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.05)

    return wait
