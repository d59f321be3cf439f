import json

import pytest
from click.testing import CliRunner

from tokscan._cli import cli
from tokscan._errors import TokscanError


@pytest.fixture
def run_shrink(tmp_path, monkeypatch):
    """Shrink into `bug`. Return the JSON or the text that it prints, or the message that it ends with."""
    monkeypatch.chdir(tmp_path)

    def run(target, *options, code=0, output="json"):
        arguments = [target, "--versions", "0.23.3", "--out", "bug", "--format", output, *options]
        done = CliRunner().invoke(cli, ["shrink", *map(str, arguments)])
        if code:
            assert isinstance(done.exception, TokscanError), done.output
            assert done.exception.exit_code == code, done.exception
            return str(done.exception)
        assert done.exit_code == 0, done.exception
        return json.loads(done.stdout) if output == "json" else done.stdout

    return run
