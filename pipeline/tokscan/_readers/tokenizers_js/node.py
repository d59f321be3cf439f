"""Runs the user's own `node` and `npm`."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from tokscan._errors import IncompleteError
from tokscan._runtimes.uv import environment_without_token, redact

OLDEST_NODE = 18
_SECONDS = 600
_MAX_CAUSE = 400
_GET_NODE = f"Install Node.js {OLDEST_NODE} or later, or leave tokenizers.js out of --readers."


class Node(NamedTuple):
    program: str
    major: int


class NoSuchVersionError(Exception):
    """The registry has the package, but not this version."""


def find_node() -> Node:
    return _describe(_on_the_path("node"))


def published_versions(package: str) -> list[str]:
    listed = msgspec.json.decode(_run_npm("view", package, "versions", "--json"), type=list[str] | str)
    return [listed] if isinstance(listed, str) else listed


def install(package: str, version: str, prefix: Path) -> None:
    prefix.mkdir(parents=True)
    quiet = ("--no-audit", "--no-fund", "--no-package-lock")
    _run_npm(
        "install", "--ignore-scripts", "--no-global", *quiet, f"--prefix={prefix}", f"{package}@{version}"
    )


def _on_the_path(name: str) -> str:
    program = shutil.which(name)
    if program is None:
        raise IncompleteError(f"tokenizers.js needs {name}, which is not on the PATH. {_GET_NODE}")
    return os.path.abspath(program)


@cache
def _describe(program: str) -> Node:
    """A version manager's shim needs the user's environment, which a probe lacks. Node knows its own path."""
    done = _run(program, "--print", "JSON.stringify([process.execPath, parseInt(process.versions.node)])")
    try:
        node = msgspec.json.decode(done.stdout, type=Node)
    except msgspec.DecodeError:
        raise IncompleteError(f"{program} does not run: {_cause(done)}. {_GET_NODE}") from None
    if node.major < OLDEST_NODE:
        raise IncompleteError(f"{program} is Node.js {node.major}. {_GET_NODE}")
    return node


def _run_npm(*arguments: str) -> str:
    done = _run(_on_the_path("npm"), "--no-update-notifier", "--no-color", *arguments)
    if "ETARGET" in done.stderr:
        raise NoSuchVersionError
    if done.returncode:
        raise IncompleteError(
            f"npm failed: {_cause(done)}. Check the network and npm's registry, then retry."
        )
    return done.stdout


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    # An empty folder keeps npm from taking settings from the project that the user stands in.
    with tempfile.TemporaryDirectory() as folder:
        try:
            return subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                env=environment_without_token(),
                cwd=folder,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise IncompleteError(f"{command[0]} does not run: {error}. {_GET_NODE}") from None


def _cause(done: subprocess.CompletedProcess[str]) -> str:
    words = redact(done.stderr).replace("npm error", "").replace("npm ERR!", "").split()
    return " ".join(words)[:_MAX_CAUSE].rstrip(".") or "no message"
