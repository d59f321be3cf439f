"""The `tokscan` command. Each command is a module that parses, calls and prints.

Commands import what they call inside the function, so that `--help` loads no heavy library.
"""

import logging
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from tokscan._cli.output import print_error
from tokscan._errors import IncompleteError, TokscanError
from tokscan._render.escaping import log_line
from tokscan._runtimes.allocator import collect_garbage_rarely

COMMANDS = (
    "check",
    "explain",
    "scan",
    "status",
    "changes",
    "diff",
    "pin",
    "report",
    "sql",
    "query",
    "bisect",
    "shrink",
    "fix",
    "prs",
    "recover",
    "runtimes",
    "archive",
)
# What a shell reports for a program that SIGPIPE ended.
_CLOSED_PIPE_EXIT_CODE = 128 + signal.SIGPIPE


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Left to click, a reader that stops early, such as `head`, would give a gate's exit code."""
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _CLOSED_PIPE_EXIT_CODE


class _StderrHandler(logging.Handler):
    """Looks up standard error for each line, since a progress bar swaps it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(log_line(record.getMessage()), file=sys.stderr, flush=True)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="tokscan")
def cli() -> None:
    """Which Hugging Face models break on which tokenizers release, why, and how to fix them.

    Exit codes: 0 done, 1 a gate found what it guards against, 2 bad usage or input, 3 incomplete.
    """


def _log_to_stderr() -> None:
    logger = logging.getLogger("tokscan")
    logger.addHandler(_StderrHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False


def main() -> None:
    collect_garbage_rarely()
    _log_to_stderr()
    # Otherwise huggingface_hub makes a request of its own while it builds headers.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(_run())


def _invoke() -> int:
    try:
        return cli.main(prog_name="tokscan", standalone_mode=False) or 0
    except (click.ClickException, click.Abort, TokscanError):
        raise
    except Exception:
        from tokscan._store.integrity import raise_if_damaged

        # Rot deep in a large file shows only when a query reaches it, and then as any kind of error.
        raise_if_damaged()
        raise


def _run() -> int:
    try:
        return _invoke()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "tokscan"
        return _fail(f"{error.format_message()} See `{path} --help`.", error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        return _fail("Interrupted. Run the same command to go on.", IncompleteError.exit_code)
    except TokscanError as error:
        return _fail(str(error), error.exit_code)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        message = f"{where}{error.strerror or error}. Mend that and run the command again."
        return _fail(message, IncompleteError.exit_code)


def _fail(message: str, exit_code: int) -> int:
    print_error(message)
    return exit_code
