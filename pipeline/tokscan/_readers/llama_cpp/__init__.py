"""llama.cpp, through the `llama-tokenize` of a build that the user has installed."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from tokscan._errors import IncompleteError, InputError
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.probe import Probe
from tokscan._model.records import Result
from tokscan._model.runtime import Runtime
from tokscan._model.unit import UnitKind
from tokscan._model.versions import Build, Newest, VersionName
from tokscan._readers.llama_cpp import loading, programs, registry
from tokscan._readers.reader import Reader
from tokscan._runtimes.builds import BuildIdentity, is_build_name, is_label, parse_build
from tokscan._runtimes.prober import Prober
from tokscan._runtimes.uv import redact

_EXAMPLE = "as in llama.cpp@dev=../llama.cpp/build/bin"


class LlamaCpp(Reader):
    name = registry.LIBRARY
    oldest = "1"
    kinds = (UnitKind.GGUF,)
    program = programs.PROGRAM

    def releases(self, oldest: str | None = None) -> list[str]:
        return []

    def parse_version(self, text: str) -> VersionName:
        text = text.strip().removeprefix(f"{self.name}@")
        if text == "latest":
            return Newest()
        if text.partition("=")[2].strip():
            return parse_build(text, _EXAMPLE)
        if is_label(text):
            return Build(text)
        raise self.not_a_version(text)

    def sort_key(self, release: str) -> tuple[int, ...]:
        """A build of unknown number is more likely a checkout than an old release, so it comes last."""
        return int(release == registry.UNNUMBERED), *super().sort_key(release)

    def not_a_version(self, text: str) -> InputError:
        return InputError(
            f"{redact(text)!r} names no build of {self.name}, and tokscan installs none. Write {self.name} "
            f"alone for the {self.program} on the PATH, or give a label and a path, {_EXAMPLE}."
        )

    def install(self, release: str, *, python_download: bool) -> Runtime:
        raise self.not_a_version(release)

    def install_build(self, label: str, source: str, *, python_download: bool) -> Runtime:
        """Without a label, the build gets one of its own."""
        program = registry.recall(source) if is_build_name(source) else programs.find_program(source)
        return registry.register(program, label or program.own_label)

    def identify_build(self, source: str) -> BuildIdentity:
        name = source if is_build_name(source) else programs.find_program(source).name
        return BuildIdentity(name, name)

    def reproduce(self, runtime: Runtime, wheel: bytes | None, *, python_download: bool) -> Runtime:
        """A program cannot be sent to another machine as a wheel can, so it has to be there."""
        program = programs.find_same(runtime.key, [runtime.program, self.program])
        if program is None:
            raise IncompleteError(
                f"A node lacks {self.name} {runtime.version}. Install the same build on every node, "
                f"at {runtime.program} or on the PATH."
            )
        return replace(registry.register(program, runtime.version), release=runtime.release)

    def files_of(self, parsed: ParsedUnit) -> Mapping[str, bytes]:
        assert isinstance(parsed, GgufFile)
        return loading.files_of(parsed)

    def probe(
        self, parsed: ParsedUnit, runtimes: Sequence[Runtime], probes: Sequence[Probe], prober: Prober
    ) -> list[Result]:
        assert isinstance(parsed, GgufFile)
        return loading.load_header(parsed, runtimes, probes, prober)


LLAMA_CPP = LlamaCpp()
