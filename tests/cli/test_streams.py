"""What every command does with its output and its errors."""

import os
import subprocess
import sys

import pytest

from tokscan._cli.options import LIST


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_quiet_and_no_gates_exit_code(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    command = [sys.executable, "-m", "tokscan", "query"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=environment)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_password_in_a_misplaced_url_is_not_printed(tokscan):
    error = tokscan("prs", "dev=http://me:secret@127.0.0.1:9/x.git", code=2).stderr
    assert "dev=http://127.0.0.1:9/x.git" in error
    assert "secret" not in error


def test_a_comma_in_a_password_does_not_split_a_list():
    source = "dev=https://me:se,cret@example.org/x@v1"
    assert LIST.convert(f"1.0.0, {source},latest", None, None) == ("1.0.0", source, "latest")
