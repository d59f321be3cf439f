"""Runs a command in this process, which spares a test the start of Python."""

from click.testing import CliRunner

from tokscan._cli import cli
from tokscan._errors import TokscanError


def run(*arguments, code=0):
    """Check the exit code, and return what it printed, or else its error."""
    done = CliRunner().invoke(cli, list(map(str, arguments)))
    if isinstance(done.exception, TokscanError):
        assert done.exception.exit_code == code, done.exception
        return str(done.exception)
    if not isinstance(done.exception, SystemExit | None):
        raise done.exception
    assert done.exit_code == code, done.output
    return done.stdout
