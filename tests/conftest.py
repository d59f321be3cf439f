"""Fixtures for every test. Nothing here reaches the real Hub or the user's login."""

import functools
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
    TOKSCAN_ARCHIVE=os.path.join(_HF_HOME.name, "archive"),
    HF_ENDPOINT="http://127.0.0.1:9",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",
    HF_HUB_ETAG_TIMEOUT="10",
    HF_HUB_DOWNLOAD_TIMEOUT="10",
)

import pytest  # noqa: E402

from examining import examine_files  # noqa: E402
from package_index import PackageIndex  # noqa: E402
from samples import EXPECTED, case  # noqa: E402
from sharing import made_once  # noqa: E402
from testhub import Hub  # noqa: E402
from tokscan._fix.options import FixOptions  # noqa: E402
from tokscan._fix.run import fix  # noqa: E402
from tokscan._hub import network  # noqa: E402
from tokscan._propose.run import propose as propose_fixes  # noqa: E402
from tokscan._readers.provision import provide_all  # noqa: E402
from tokscan._readers.tokenizers import TOKENIZERS  # noqa: E402
from tokscan._readers.transformers import TRANSFORMERS  # noqa: E402
from tokscan._runtimes.prober import Prober  # noqa: E402
from tokscan._settings import DEFAULT_VERSIONS, Limits  # noqa: E402

pytest_plugins = ["world"]


@pytest.fixture(autouse=True)
def archive_folder(monkeypatch):
    """Each test starts with an empty default archive."""
    with tempfile.TemporaryDirectory() as parent:
        monkeypatch.setenv("TOKSCAN_ARCHIVE", os.path.join(parent, "archive"))
        yield Path(parent, "archive")


_shared_ssl_context = functools.cache(network._ssl_context)


@pytest.fixture(autouse=True)
def certificates_read_once(request, monkeypatch):
    """A client takes 0.1 s to read the public certificates, and only tests behind a company change them."""
    if "company" not in request.fixturenames:
        monkeypatch.setattr(network, "_ssl_context", _shared_ssl_context)


@pytest.fixture(scope="session")
def runtimes():
    """The default releases, oldest first."""
    return provide_all(TOKENIZERS, DEFAULT_VERSIONS, python_download=False)


@pytest.fixture(scope="session")
def prober():
    with Prober(Limits()) as prober:
        yield prober


@pytest.fixture
def hub(monkeypatch):
    """An empty test Hub, which tokscan finds through HF_ENDPOINT."""
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


@pytest.fixture(scope="session")
def shared_ray():
    """One local Ray for all in-process scans. As `env` of a command, its value makes that use it too."""
    from tokscan._scan.executor import cluster

    with cluster.ray_session(None, cpus=2):
        import ray

        address = ray.get_runtime_context().gcs_address
        yield {"RAY_ADDRESS": address, "RAY_AUTH_TOKEN": cluster._RAY_TOKEN, **cluster.LOOPBACK_ONLY}


@pytest.fixture
def scan(shared_ray, tmp_path):
    """Scan in this process into `tmp_path / "store"`, and return the summary."""
    from tokscan._scan.options import ScanOptions
    from tokscan._scan.run import scan

    def run(*targets, store=tmp_path / "store", **options):
        return scan(ScanOptions(targets=[*map(str, targets)], store=store, python_download=False, **options))

    return run


@pytest.fixture
def sql(tmp_path):
    """Return a query's rows, as tuples, from `tmp_path / "store"`."""
    from tokscan._store import connect

    def run(query, store=tmp_path / "store"):
        with connect(store) as connection:
            return connection.execute(query).fetchall()

    return run


def _scan_the_cases(folder):
    from tokscan._scan.options import ScanOptions
    from tokscan._scan.run import scan

    store = folder / "store"
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        for number, name in enumerate(EXPECTED, start=1):
            hub.add_repo(f"cases/{name}", {"tokenizer.json": case(name)}, downloads=100 * number)
        assert scan(ScanOptions(all_repos=True, store=store, python_download=False)).complete
    return store


@pytest.fixture(scope="session")
def cases_store(request):
    """A real scan of every file case, served as `cases/NAME`."""
    return made_once("cases", request, _scan_the_cases)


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


@pytest.fixture(scope="session")
def releases():
    """The last transformers 4, and a transformers 5."""
    return provide_all(TRANSFORMERS, ("4.57.6", "5.27.1"), python_download=False)


@pytest.fixture
def examine(prober):
    """Examine a folder's files, or the GGUF file among them."""

    def run(files, runtimes=(), **options):
        return examine_files(files, prober, runtimes, **options)

    return run


@pytest.fixture
def index(tmp_path, monkeypatch):
    return PackageIndex(tmp_path, monkeypatch)


@pytest.fixture
def bot(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.add_user("bot"))


@pytest.fixture
def propose(bot, tmp_path):
    """Run `fix --open-prs` in this process, and return what became of each repo."""

    def run(*targets, store="store", confirm=lambda plan, account: True, **settings):
        # One release from each side of the Metaspace regression.
        settings = {"versions": ("0.15.2", "0.22.2"), "open_prs": True, **settings}
        options = FixOptions(targets=targets, store=tmp_path / store, **settings)
        results = propose_fixes(options, confirm) if options.open_prs else fix(options)
        return {result.repo.repo_id: result.pull_request for result in results}

    return run
