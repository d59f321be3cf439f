import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from samples import case
from testhub import Hub
from tokscan._scan.options import ScanOptions
from tokscan._scan.run import scan as run_scan
from tokscan._store import Writer

OLD, NEW = "0.15.2", "0.23.3"
KNOWN = ("healthy-wordlevel", "healthy-wordpiece")


@pytest.fixture
def scan(scan):
    """Most of these tests are about the crawl, for which one version is enough."""
    return lambda *targets, versions=(NEW,), **options: scan(*targets, versions=versions, **options)


@pytest.fixture(scope="session")
def seeded_store(shared_ray, tmp_path_factory):
    """Knows the files of `KNOWN`, and no repo."""
    store = tmp_path_factory.mktemp("seeded") / "store"
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        hub.add_repo("seed/files", {f"{name}/tokenizer.json": case(name) for name in KNOWN})
        run_scan(ScanOptions(targets=["seed/files"], store=store, versions=[NEW], python_download=False))
    with Writer(store) as writer:
        for table in ("repos", "history", "unit_history", "runs", "trend"):
            writer.clear(table)
        writer.commit()
    return store


@pytest.fixture
def seeded(seeded_store, tmp_path):
    """Spares a test about listings and retries the start of a worker."""
    shutil.copytree(seeded_store, tmp_path / "store")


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
