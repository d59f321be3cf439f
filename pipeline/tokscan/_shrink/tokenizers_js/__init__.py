"""A fault of tokenizers.js: what it does otherwise than the Rust library, or than its other releases."""

from collections.abc import Mapping
from pathlib import Path

from tokscan._examine.lab import Lab
from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._model.records import Examination, Result
from tokscan._model.runtime import Runtime
from tokscan._model.unit import Unit, UnitKind
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._shrink.cutting.configured import NO_CONFIG, ConfiguredReducer
from tokscan._shrink.example import Observation, Reproduction
from tokscan._shrink.shrinker import Shrinker, interpreter_version
from tokscan._shrink.symptoms import Signature, Symptom
from tokscan._shrink.tokenizers_js import sameness, script
from tokscan._shrink.tokenizers_js.symptoms import SymptomFinder

_PACKAGES = "node_modules"


class TokenizersJsShrinker(Shrinker):
    reader = TOKENIZERS_JS
    unit = Unit(UnitKind.CONFIGURED, TOKENIZER, (TOKENIZER, TOKENIZER_CONFIG))
    takes = TOKENIZER
    reducer = ConfiguredReducer
    script_name = script.NAME
    tracker = "https://github.com/huggingface/tokenizers.js/issues"

    def files_of(self, parsed: ParsedUnit) -> Mapping[str, bytes]:
        return {TOKENIZER_CONFIG: NO_CONFIG, **super().files_of(parsed)}

    def symptoms(self, parsed: ParsedUnit, examination: Examination, lab: Lab) -> list[Symptom]:
        assert isinstance(parsed, ConfiguredFile)
        return SymptomFinder(parsed, examination, lab.corpus).symptoms()

    def signature(self, observation: Observation, symptom: Symptom) -> Signature | None:
        return sameness.signature(observation, symptom)

    def slips(self, before: Observation, after: Observation, symptom: Symptom) -> bool:
        return not sameness.troubles(after) <= sameness.troubles(before)

    def causes(self, observation: Observation, faulty: Result) -> set[str]:
        return sameness.causes(observation, faulty)

    def script(self, reproduction: Reproduction) -> str:
        return script.node_script(reproduction)

    def rehearsal(self, runtime: Runtime, folder: Path) -> list[str]:
        (folder / _PACKAGES).symlink_to(Path(runtime.site, self.reader.name, _PACKAGES))
        return [runtime.python, self.script_name]

    def commands(self, reproduction: Reproduction) -> list[str]:
        return script.commands(reproduction)

    def measure_name(self, measure: Result, faulty: Result) -> str:
        return f"the Rust library ({measure.id})" if measure.is_yardstick else str(measure.id)

    def engine(self, runtime: Runtime) -> list[str]:
        return [f"Node {interpreter_version(runtime)}"]
