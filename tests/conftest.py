"""Fixtures for every test. Nothing here reaches the real Hub or the user's login."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# huggingface_hub reads these when it is imported.
_HF_HOME = tempfile.TemporaryDirectory()
for name in ("HF_TOKEN", "HF_HUB_OFFLINE", "RAY_ADDRESS", "TOKSCAN_STORE"):
    os.environ.pop(name, None)
os.environ.update(
    HF_HOME=_HF_HOME.name,
    HF_ENDPOINT="http://127.0.0.1:9",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",
    HF_HUB_ETAG_TIMEOUT="10",
    HF_HUB_DOWNLOAD_TIMEOUT="10",
)

import pytest  # noqa: E402

from tokscan._runtimes import Prober, provide_all  # noqa: E402
from tokscan._settings import DEFAULT_VERSIONS, Limits  # noqa: E402


@pytest.fixture(scope="session")
def runtimes():
    """The default releases, oldest first."""
    return provide_all("tokenizers", DEFAULT_VERSIONS, python_download=False)


@pytest.fixture(scope="session")
def prober():
    with Prober(Limits()) as prober:
        yield prober


@pytest.fixture
def hub(monkeypatch):
    """An empty test Hub, which tokscan finds through HF_ENDPOINT."""
    from testhub import Hub

    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


class Completed(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def tokscan(tmp_path):
    """Run the installed command in `tmp_path`, and check its exit code."""

    def run(*arguments, code=0, stdin="", env=None):
        command = [Path(sys.executable).with_name("tokscan"), *map(str, arguments)]
        environment = os.environ | (env or {})
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, input=stdin, capture_output=True, text=True, timeout=300
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return Completed(command, done.returncode, done.stdout, done.stderr)

    return run
