"""A fault of `AutoTokenizer`: a failure, or other output than another release or `tokenizer.json` gives."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.layout import TOKENIZER, kind_of
from tokscan._model.probe import Probe
from tokscan._model.records import Examination, Result
from tokscan._model.runtime import Runtime
from tokscan._model.unit import Unit, UnitKind
from tokscan._readers.probe_set import probes_for
from tokscan._readers.provision import Wanted, further_readers, provide_all
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._rules.folder.transformers_loads import refuses_file
from tokscan._shrink.cutting.folder import FolderReducer
from tokscan._shrink.cutting.gguf import MODEL, ConvertedHeaderReducer
from tokscan._shrink.example import Observation, Reproduction
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.symptoms import Signature, Symptom
from tokscan._shrink.tokenizers import TokenizersShrinker
from tokscan._shrink.transformers import sameness, script
from tokscan._shrink.transformers.results import class_of, completed
from tokscan._shrink.transformers.symptoms import suspect_lines, symptoms_in

_RUNNER = Path(__file__).with_name("runner.py")


class _TransformersShrinker(Shrinker):
    reader = TRANSFORMERS
    script_name = script.NAME
    tracker = "https://github.com/huggingface/transformers/issues"

    def provide(self, wanted: Wanted) -> Sequence[Runtime]:
        """Each release brings its own `tokenizers`."""
        names = [*wanted.transformers, *further_readers(wanted.readers).get(self.reader, ())]
        return provide_all(self.reader, names, python_download=wanted.python_download)

    def examine(self, files: Mapping[str, bytes], probe: Probe, lab: Lab) -> Examination:
        names = tuple(files)
        unit = Unit(self.unit.kind, TOKENIZER if TOKENIZER in files else names[0], names, names)
        return completed(examine(unit, list(files.values()), lab, probes=[probe]))

    def symptoms(self, parsed: ParsedUnit, examination: Examination, lab: Lab) -> list[Symptom]:
        found = []
        for number, probe in suspect_lines(parsed, examination, lab):
            of_the_line = self.examine(self.files_of(parsed), probe, lab.without_corpus())
            found += symptoms_in(of_the_line, [probe], line=number)
        return found + symptoms_in(completed(examination), probes_for(parsed))

    def signature(self, observation: Observation, symptom: Symptom) -> Signature | None:
        return sameness.signature(observation, symptom)

    def slips(self, before: Observation, after: Observation, symptom: Symptom) -> bool:
        return sameness.slips(before, after, symptom)

    def script(self, reproduction: Reproduction) -> str:
        return script.python_script(reproduction)

    def rehearsal(self, runtime: Runtime, folder: Path) -> list[str]:
        return [runtime.python, "-I", "-S", str(_RUNNER), runtime.site, self.script_name]

    def sign_of(self, reproduction: Reproduction, result: Result) -> str:
        if result.works and reproduction.kind:
            return f"actual:   {reproduction.value(result)!a}"
        return script.sign_of_failure(result) or super().sign_of(reproduction, result)

    def commands(self, reproduction: Reproduction) -> list[str]:
        return script.commands(reproduction.faulty)

    def files_beside(self, reproduction: Reproduction) -> list[str]:
        return script.files_beside(reproduction.example.files)

    def where_to_report(self, reproduction: Reproduction) -> str:
        return TokenizersShrinker.tracker if reproduction.cause == refuses_file.id else self.tracker

    def advice(self, reproduction: Reproduction) -> list[str]:
        if reproduction.cause != refuses_file.id:
            return []
        return ["The error comes from tokenizers. Leave out --transformers for a report with its own cause."]

    def subject(self, reproduction: Reproduction) -> str:
        faulty = reproduction.faulty
        call = " with use_fast=False" if faulty.variant == "slow" else ""
        return f"{class_of(faulty) or 'AutoTokenizer'}{call} in {faulty.library} {faulty.version}"

    def measure_name(self, measure: Result, faulty: Result) -> str:
        if measure.library != faulty.library:
            return f"{TOKENIZER} alone"
        return str(measure.id) if measure.variant == faulty.variant else "the fast tokenizer"

    def engine(self, runtime: Runtime) -> list[str]:
        return [f"tokenizers {runtime.tokenizers}", *super().engine(runtime)]


class FolderShrinker(_TransformersShrinker):
    unit = Unit(UnitKind.FOLDER, TOKENIZER, ())
    takes = "tokenizer folder"
    reducer = FolderReducer

    def may_write(self, name: str) -> bool:
        """Which files matter is known only at the end."""
        return kind_of(name) not in (None, "gguf")


class ConversionShrinker(_TransformersShrinker):
    unit = Unit(UnitKind.GGUF, MODEL, (MODEL,))
    takes = "GGUF file"
    reducer = ConvertedHeaderReducer
