"""The Python API, and the package outside the checkout."""

import asyncio
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import tokscan as api
from samples import case, case_path
from tokscan._runtimes.uv import run_uv

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_python_api_scans_queries_checks_and_reports(hub, shared_ray, tmp_path):
    hub.add_repo("a/m", {"tokenizer.json": case("metaspace-prefix-conflict")})

    async def notebook_cell():
        return api.scan("a/m", store=tmp_path / "store", versions=["0.15.2", "0.23.3"])

    summary = asyncio.run(notebook_cell())
    assert summary.complete and summary.verdicts == {"regressed": 1}
    assert api.connect(tmp_path / "store").sql("SELECT works_on FROM files").fetchall() == [(["0.15.2"],)]
    assert "a/m" in api.report(tmp_path / "store", tmp_path / "report").read_text()
    checked = api.check(case_path("metaspace-prefix-conflict"), versions="0.15.2,0.23.3")
    assert checked.failed and checked.files[0].verdict == "regressed"


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from tokscan._cli import cli; cli(['-h'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "tokscan._cli.scan" in loaded.split()
    assert not {"ray", "duckdb", "pyarrow", "huggingface_hub", "httpx2", "rich", "jinja2", "chardet"} & set(
        loaded.split()
    )


def test_a_wheel_carries_all_that_a_clone_has(hub, runtimes, tmp_path):
    run_uv("build", "--wheel", "--python", sys.executable, "--out-dir", str(tmp_path), str(ROOT))
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    hub.add_repo("a/m", {"README.md": b""})
    # With -S the checkout's editable install is not found; only its dependencies are.
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    }
    for arguments, expected in [
        (["scan", "--job", "full"], "1 no_tokenizer"),
        (["query", "coverage"], "no_tokenizer"),
        (["check", case_path("healthy-wordpiece")], "healthy"),
    ]:
        command = [sys.executable, "-S", "-m", "tokscan", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0 and expected in done.stdout, done.stderr
    assert (tmp_path / "tokscan-report/index.html").exists()
    sources = (path for path in (ROOT / "pipeline").rglob("*.*") if "__pycache__" not in path.parts)
    assert [
        path for path in sources if not (tmp_path / "site" / path.relative_to(ROOT / "pipeline")).exists()
    ] == []
