import json
from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from tokscan._cli import cli
from tokscan._errors import TokscanError
from tokscan._examine import lab


@pytest.fixture(autouse=True)
def one_prober(prober, monkeypatch):
    """Starting the analysts takes longer than a run here, so runs under the usual limits share them."""
    new_prober = lab.prober_for

    def prober_for(runtimes, limits, *others):
        is_usual = limits == prober.limits and all(runtime.library == "tokenizers" for runtime in runtimes)
        return nullcontext(prober) if is_usual else new_prober(runtimes, limits, *others)

    monkeypatch.setattr(lab, "prober_for", prober_for)


@pytest.fixture
def prs(bot, tmp_path):
    """Run `prs` in this process. The result gains `rows`, and has the exit code that `main` would give."""

    def run(*arguments, store="store"):
        words = ["prs", "--store", str(tmp_path / store), "--format", "json", *arguments]
        result = CliRunner().invoke(cli, words)
        if isinstance(result.exception, TokscanError):
            result.exit_code = result.exception.exit_code
        elif not isinstance(result.exception, SystemExit | None):
            raise result.exception
        result.rows = {(row["repo_id"], row["number"]): row for row in json.loads(result.stdout or "[]")}
        return result

    return run


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr("tokscan._hub.HubClient._sleep", lambda self, seconds: None)
