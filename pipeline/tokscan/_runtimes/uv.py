"""Runs `uv`, and tells its refusals apart."""

import os
import re
import subprocess
import tempfile

from uv import find_uv_bin

from tokscan._errors import IncompleteError

# Looked up once: the lookup is not safe between threads.
_UV = find_uv_bin()


class UnknownReleaseError(Exception):
    """The package index has no such version."""


class NoWheelError(Exception):
    """The version exists, but not for this interpreter and platform."""


def run_uv(*arguments: str, stdin: str = "") -> str:
    """Return what `uv` printed."""
    environment = {name: value for name, value in os.environ.items() if not _is_hub_token(name)}
    if "PIP_INDEX_URL" in environment and "UV_INDEX_URL" not in environment:
        environment.setdefault("UV_DEFAULT_INDEX", environment["PIP_INDEX_URL"])
    # An empty folder keeps uv from taking settings from the project that the user stands in.
    with tempfile.TemporaryDirectory() as folder:
        command = [_UV, "--color=never", "--no-progress", *arguments]
        done = subprocess.run(
            command, input=stdin, env=environment, cwd=folder, capture_output=True, text=True
        )
    if done.returncode:
        raise _refusal(" ".join(done.stderr[max(done.stderr.find("error:"), 0) :].split()))
    return done.stdout


def _is_hub_token(name: str) -> bool:
    return name.startswith(("HF_", "HUGGING")) and "TOKEN" in name


def _refusal(message: str) -> Exception:
    if re.search(r"no (usable )?wheels|does not satisfy Python|incompatible with the current", message):
        return NoWheelError(message)
    if re.search(r"there is no version of|there are no versions of|only .* available", message):
        return UnknownReleaseError(message)
    cause = re.sub(r"(?<=://)[^/\s]*@", "", message.removeprefix("error: "))
    return IncompleteError(f"uv failed: {cause[:500]}. Check the network and the package index, then retry.")
