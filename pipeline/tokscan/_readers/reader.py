"""What tokscan needs to know about a library that reads tokenizers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from types import MappingProxyType

from packaging.version import InvalidVersion, Version

from tokscan._errors import InputError
from tokscan._formats.parsed import ParsedUnit
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.comparison import Comparison, measure
from tokscan._model.layout import TOKENIZER
from tokscan._model.probe import Probe
from tokscan._model.records import Result
from tokscan._model.runtime import Runtime
from tokscan._model.unit import UnitKind
from tokscan._model.versions import Build, Newest, Release, VersionName
from tokscan._readers.probing import probe_files
from tokscan._runtimes.builds import BuildIdentity, is_label, parse_build
from tokscan._runtimes.prober import Prober
from tokscan._runtimes.uv import redact

_SERIES = re.compile(r"v?(\d+(?:\.\d+)?)\.[x*]", re.IGNORECASE)
_PHASES = ("dev", "a", "b", "rc", "final")


class Reader(ABC):
    """A subclass gives its name, its releases and how to install one.

    The rest suits a library that has numbered releases, and reads a `tokenizer.json` alone.
    """

    name: str
    oldest: str
    """The first release that its probe can run."""
    kinds: tuple[UnitKind, ...] = (UnitKind.FILE,)
    flag: str | None = None
    """Its own option on the command line. Without one, it is named in `--readers`."""
    program: str | None = None
    """For a reader with builds and no releases: the command on the PATH that its name alone means."""
    landmarks: tuple[str, ...] = ()
    """The releases at which a search of its whole history starts."""
    is_small = False
    """Whether installing every release is a fair price for an answer."""
    places_errors = False
    """Whether an error that ends in a line and a column points into the file that failed."""
    saves = False
    """Whether its probe answers `{"save": true}` with the text of the file as it would save it."""
    capabilities: Mapping[str, str] = MappingProxyType({})
    """What its probe measures for `{"capabilities": true}`, each with the words that follow "offers"."""

    # Versions

    @abstractmethod
    def releases(self, oldest: str | None = None) -> list[str]:
        """Return the published releases from `oldest` on, oldest first, without pre-releases."""

    def newest_release(self, wanted: Newest) -> str | None:
        return self.choose(wanted, self.releases())

    def parse_version(self, text: str) -> VersionName:
        """Every option, argument and query parameter that takes one version reads it here."""
        text = text.strip().removeprefix(f"{self.name}@")
        if "=" in text:
            return parse_build(text)
        if text == "latest":
            return Newest()
        series = _SERIES.fullmatch(text)
        if series:
            return Newest(tuple(map(int, series[1].split("."))))
        try:
            return Release(self._spell(Version(text)))
        except InvalidVersion:
            if is_label(text):
                return Build(text)
            raise self.not_a_version(text) from None

    def not_a_version(self, text: str) -> InputError:
        return InputError(
            f"{redact(text)!r} is not a {self.name} version. "
            "Write a release number, a series such as 1.x, latest, or LABEL=SOURCE."
        )

    def choose(self, name: Release | Newest, releases: Iterable[str]) -> str | None:
        """Return the one of these releases that the name means."""
        if isinstance(name, Release):
            return name.number if name.number in releases else None
        return max(filter(name.admits, releases), key=self.sort_key, default=None)

    def sort_key(self, release: str) -> tuple[int, ...]:
        """The order of releases, as numbers that SQL can sort too. A pre-release precedes its release."""
        version = Version(release)
        numbers = (*version.release, 0, 0, 0)[:4]
        # Without a phase of its own, a development build comes before the first alpha.
        unnamed_phase = "dev" if version.dev is not None and version.post is None else "final"
        phase, step = version.pre or (unnamed_phase, 0)
        post = -1 if version.post is None else version.post
        return *numbers, _PHASES.index(phase), step, post, int(not version.is_devrelease), version.dev or 0

    def arguments(self, versions: Sequence[str]) -> list[str]:
        """Return the words that ask a command for these versions."""
        if self.flag:
            return [self.flag, ",".join(versions)]
        return ["--readers", ",".join(f"{self.name}@{version}" for version in versions)]

    def _spell(self, version: Version) -> str:
        """`v0.20` is `0.20.0`."""
        if self.sort_key(str(version)) < self.sort_key(self.oldest):
            raise InputError(f"{self.name} {version} is too old: tokscan runs {self.oldest} and later.")
        padded = version.base_version + ".0" * (3 - len(version.release))
        return str(version).replace(version.base_version, padded, 1)

    # Installs

    @abstractmethod
    def install(self, release: str, *, python_download: bool) -> Runtime:
        """Return the runtime of a release, installing it on first use."""

    def install_build(self, label: str, source: str, *, python_download: bool) -> Runtime:
        raise self._takes_no_build()

    def identify_build(self, source: str) -> BuildIdentity:
        """Say what the source is now, without building it."""
        raise self._takes_no_build()

    def reproduce(self, runtime: Runtime, wheel: bytes | None, *, python_download: bool) -> Runtime:
        """Return another machine's runtime on this one. `wheel` is the content of an unreleased build's."""
        return self.install(runtime.release, python_download=python_download)

    def _takes_no_build(self) -> InputError:
        return InputError(f"tokscan cannot run an unreleased build of {self.name}. Name a release.")

    # Probes

    def files_of(self, parsed: ParsedUnit) -> Mapping[str, bytes]:
        """Return the files that its probe is given, by name."""
        assert isinstance(parsed, TokenizerFile)
        return {TOKENIZER: parsed.data}

    def probe(
        self, parsed: ParsedUnit, runtimes: Sequence[Runtime], probes: Sequence[Probe], prober: Prober
    ) -> list[Result]:
        """Return a result for each runtime, or for each of its variants."""
        return probe_files(self.files_of(parsed), runtimes, probes, prober)

    def compare(
        self, parsed: ParsedUnit, results: Sequence[Result], probes: Sequence[Probe]
    ) -> list[Comparison]:
        """Compare those of its own results that gave ids. They come oldest first."""
        return measure(combinations(results, 2), probes, parsed.random_outputs)
