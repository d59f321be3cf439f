"""Which releases are published. `uv` does the asking, so the user's index settings hold."""

import os
import re

from packaging.version import InvalidVersion, Version

from tokscan._errors import IncompleteError, InputError
from tokscan._records import Library
from tokscan._runtimes.interpreters import running_python
from tokscan._runtimes.uv import NoWheelError, UnknownReleaseError, redact, run_uv

OLDEST: dict[Library, Version] = {"tokenizers": Version("0.10.3"), "transformers": Version("4.30.0")}
# Any platform and any Python that can run a probe: a release that does not install here is still listed.
_ANYWHERE = ("--universal", "--python-version=3.8", "--fork-strategy=requires-python")


def parse_release(library: Library, name: str) -> str:
    """Return the release in its usual spelling: `v0.20` is `0.20.0`."""
    try:
        version = Version(name)
    except InvalidVersion:
        raise InputError(
            f"{redact(name)!r} is not a {library} version. Write a release number, latest, or LABEL=SOURCE."
        ) from None
    if version < OLDEST[library]:
        raise InputError(f"{library} {name} is too old: tokscan runs {OLDEST[library]} and later.")
    padding = ".0" * (3 - len(version.release))
    return str(version).replace(version.base_version, version.base_version + padding, 1)


def newest_release(library: Library) -> str:
    # uv refuses to be told both to refresh and to stay offline.
    newest = _highest(library, *([] if os.environ.get("UV_OFFLINE") else ["--refresh-package", library]))
    if newest is None:
        raise IncompleteError(f"The package index has no wheel of {library}. Check your index settings.")
    return parse_release(library, str(newest))


def published_releases(library: Library, oldest: Version | None = None) -> list[str]:
    """Return every release that has a wheel, oldest first, but for yanked ones and pre-releases."""
    oldest = oldest or OLDEST[library]
    found = []
    # uv has no command that lists versions, so ask again and again for the highest one below the last.
    version: Version | None = Version(newest_release(library))
    while version and version >= oldest:
        found.append(parse_release(library, str(version)))
        try:
            # The first question put the index's page in uv's cache, unless the user has turned that off.
            version = _highest(f"{library}<{version}", "--offline")
        except IncompleteError:
            version = _highest(f"{library}<{version}")
    return found[::-1]


def _highest(requirement: str, *options: str) -> Version | None:
    command = ["pip", "compile", "-", "--python", running_python(), "--no-deps", "--no-build", *_ANYWHERE]
    try:
        pins = run_uv(*command, "--prerelease=disallow", "--no-header", *options, stdin=requirement)
    except (NoWheelError, UnknownReleaseError):
        return None
    return max(map(Version, re.findall(r"^\w+==(\S+)", pins, re.MULTILINE)))
