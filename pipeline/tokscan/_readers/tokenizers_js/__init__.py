"""The npm package `@huggingface/tokenizers`, a separate implementation for browsers and Node."""

import logging
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from tokscan._errors import IncompleteError, InputError
from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.runtime import Runtime
from tokscan._model.unit import UnitKind
from tokscan._readers.reader import Reader
from tokscan._readers.tokenizers_js import node
from tokscan._runtimes import cache
from tokscan._runtimes.uv import redact

log = logging.getLogger(__name__)

PACKAGE = "@huggingface/tokenizers"
_SUPERVISOR = Path(__file__).with_name("supervisor.py")
# Runs it with tokscan's modules in reach, and without importing the readers above it, which is slow.
_LAUNCH = """
import runpy, sys
sys.path.append(sys.argv.pop(1))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""
_PLAIN_RELEASE = re.compile(r"\d+\.\d+\.\d+")


class TokenizersJs(Reader):
    name = "tokenizers.js"
    # The one before it has another API.
    oldest = "0.0.2"
    kinds = (UnitKind.CONFIGURED,)
    is_small = True

    def releases(self, oldest: str | None = None) -> list[str]:
        node.find_node()
        released = filter(_PLAIN_RELEASE.fullmatch, node.published_versions(PACKAGE))
        first = self.sort_key(oldest or self.oldest)
        return sorted((each for each in released if self.sort_key(each) >= first), key=self.sort_key)

    def not_a_version(self, text: str) -> InputError:
        return InputError(
            f"{redact(text)!r} is not a {self.name} version. "
            "Write a release number, a series such as 0.x, or latest."
        )

    def install(self, release: str, *, python_download: bool) -> Runtime:
        """Node brings the Unicode tables and the patterns, so its major version is part of the key."""
        program, major = node.find_node()
        folder = cache.runtime_folder(f"{self.name}-{release}")
        runtime = cache.load_or_install(folder, lambda site: self._fetch(release, site))
        root = str(Path(__file__).parents[3])
        prefix = str(Path(runtime.site, self.name))
        command = sys.executable, "-I", "-S", "-c", _LAUNCH, root, str(_SUPERVISOR), program, prefix
        return replace(runtime, key=f"{release}+node-{major}", python=program, command=command)

    def reproduce(self, runtime: Runtime, wheel: bytes | None, *, python_download: bool) -> Runtime:
        local = self.install(runtime.release, python_download=python_download)
        if local.key != runtime.key:
            raise IncompleteError(
                f"A worker would run {self.name} {local.key}, and the driver runs {runtime.key}. "
                "Install the same major version of Node.js on every machine."
            )
        return local

    def files_of(self, parsed: ParsedUnit) -> Mapping[str, bytes]:
        assert isinstance(parsed, ConfiguredFile)
        return parsed.files

    def _fetch(self, release: str, site: Path) -> Runtime:
        log.info("Installing %s %s", self.name, release)
        try:
            node.install(PACKAGE, release, site / self.name)
        except node.NoSuchVersionError:
            raise InputError(
                f"{self.name} {release} is not a published release. Check the number, or use latest."
            ) from None
        program = node.find_node().program
        return Runtime(
            library=self.name, version=release, key=release, release=release, python=program, site=str(site)
        )


TOKENIZERS_JS = TokenizersJs()
