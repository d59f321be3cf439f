"""The Rust library, through its Python package."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.layout import TOKENIZER
from tokscan._model.probe import Probe
from tokscan._model.records import Result
from tokscan._model.runtime import Runtime
from tokscan._readers.python_reader import PythonReader
from tokscan._runtimes.install import PythonPackage
from tokscan._runtimes.prober import Prober
from tokscan._settings import DEFAULT_VERSIONS

_CAPABILITIES = {
    "offsets": "offsets",
    "tokens": "token strings on an encoding",
    "word_ids": "word ids",
    "special_tokens_mask": "the mask of special tokens",
    "overflowing": "the overflow of a truncated text",
    "pretokenized": "pre-split input",
    "pair_arguments": "a pair as encode(a, b)",
    "encodes_as_loaded": "encoding without compile()",
    "training": "training",
    "saves_format_1": "saved files that 0.x and transformers can read",
}


class Tokenizers(PythonReader):
    name = "tokenizers"
    oldest = "0.10.3"
    flag = "--versions"
    landmarks = DEFAULT_VERSIONS
    is_small = True
    places_errors = True
    saves = True
    capabilities = _CAPABILITIES
    package = PythonPackage(name, ("--excludes", str(Path(__file__).with_name("excludes.txt"))), engine=name)
    script = Path(__file__).with_name("child.py")

    def files_of(self, parsed: ParsedUnit) -> Mapping[str, bytes]:
        if isinstance(parsed, ConfiguredFile):
            return {TOKENIZER: parsed.uncut}
        return super().files_of(parsed)

    def probe(
        self, parsed: ParsedUnit, runtimes: Sequence[Runtime], probes: Sequence[Probe], prober: Prober
    ) -> list[Result]:
        results = super().probe(parsed, runtimes, probes, prober)
        if isinstance(parsed, ConfiguredFile):
            return [replace(result, variant="uncut") for result in results]
        return results


TOKENIZERS = Tokenizers()
