"""A fault of llama.cpp: a GGUF header that it fails on, or on which two builds differ."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.runtime import Runtime
from tokscan._model.unit import Unit, UnitKind
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.provision import Wanted, further_readers, provide_as_named
from tokscan._shrink.cutting.gguf import MODEL, HeaderReducer
from tokscan._shrink.example import Observation, Reproduction, output_of
from tokscan._shrink.llama_cpp import script
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.symptoms import Symptom, whole_error


class LlamaCppShrinker(Shrinker):
    reader = LLAMA_CPP
    unit = Unit(UnitKind.GGUF, MODEL, (MODEL,))
    takes = "GGUF file"
    reducer = HeaderReducer
    script_name = script.NAME
    tracker = "https://github.com/ggml-org/llama.cpp/issues"

    def provide(self, wanted: Wanted) -> Sequence[Runtime]:
        """Builds may have no number, so the one that is named first is taken for the oldest."""
        return provide_as_named(self.reader, further_readers(wanted.readers)[self.reader])

    def files_of(self, parsed: ParsedUnit) -> Mapping[str, bytes]:
        return {MODEL: super().files_of(parsed)[MODEL]}

    def slips(self, before: Observation, after: Observation, symptom: Symptom) -> bool:
        """No other library vouches for the smaller header, so the rules about headers have to."""
        if _errors(after) != _errors(before) or not _causes(after) <= _causes(before):
            return True
        return after.example.text == before.example.text and _tokens(after) != _tokens(before)

    def script(self, reproduction: Reproduction) -> str:
        return script.shell_script(reproduction)

    def rehearsal(self, runtime: Runtime, folder: Path) -> list[str]:
        assert runtime.program
        # Otherwise a crash would start a debugger.
        return ["env", "GGML_NO_BACKTRACE=1", "sh", self.script_name, runtime.program]

    def commands(self, reproduction: Reproduction) -> list[str]:
        return [f"sh {self.script_name} PATH/TO/{self.reader.program}"]

    def files_beside(self, reproduction: Reproduction) -> list[str]:
        return [MODEL]

    def engine(self, runtime: Runtime) -> list[str]:
        return []


def _errors(observation: Observation) -> list[str]:
    return list(map(whole_error, observation.examination.results))


def _causes(observation: Observation) -> set[str]:
    return {finding.cause for finding in observation.examination.findings}


def _tokens(observation: Observation) -> list[list[bytes | None]]:
    """Return what each build made of the text itself, in a form that outlasts renumbering."""
    tokens = dict(enumerate(GgufFile(observation.example.files[MODEL]).header.tokens))
    outputs = map(output_of, observation.examination.results)
    return [list(map(tokens.get, output.get("plain_ids", ()))) for output in outputs]
