"""Whether a smaller example still shows the same fault of transformers.

A class builds steps that the file lacks, so almost any cut makes the two differ, and under the same cause.
A cut of the files must therefore leave the outputs as they were.
"""

from collections.abc import Mapping

from tokscan._formats.gguf.file import GgufFile
from tokscan._model.comparison import Comparison
from tokscan._model.layout import TOKENIZER
from tokscan._model.outputs import FIELDS, Output
from tokscan._model.records import Result
from tokscan._shrink.cutting.folder_tokens import ids_in
from tokscan._shrink.cutting.gguf import MODEL
from tokscan._shrink.example import Observation, differing_kinds, output_of
from tokscan._shrink.symptoms import Signature, Symptom, whole_error
from tokscan._shrink.transformers.results import class_of


def signature(observation: Observation, symptom: Symptom) -> Signature | None:
    examination = observation.examination
    tested = {result.id for result in examination.results if result.conclusive}
    if examination.interruption or not tested.issuperset(symptom.sides):
        return None
    sides = [observation.result(side) for side in symptom.sides]
    faulty, *others = sides
    if not all(other.works for other in others):
        return None
    outcomes = tuple((each.status, each.stage, whole_error(each), class_of(each)) for each in sides)
    if not faulty.works:
        return Signature(outcomes, None, faulty.cause)
    if not others or not _stands_alone(faulty, others, symptom):
        return None
    rows = [row for other in others for row in Comparison.recorded(examination, other, faulty).divergences]
    if any((row.kind, row.cause) == (symptom.kind, symptom.cause) for row in rows):
        return Signature(outcomes, symptom.kind, symptom.cause)
    return None


def slips(before: Observation, after: Observation, symptom: Symptom) -> bool:
    if not _errors(after) <= _errors(before):
        return True
    if symptom.kind is None:
        return False
    if after.example.text != before.example.text:
        # An empty text has faults of its own.
        return "" in after.example.texts
    return _outputs(after, symptom) != _outputs(before, symptom)


def _stands_alone(faulty: Result, others: list[Result], symptom: Symptom) -> bool:
    measure = others[0]
    if symptom.field:
        return bool(output_of(measure).get(symptom.field) != output_of(faulty).get(symptom.field))
    others_agree = not any(differing_kinds(measure, other) for other in others)
    return others_agree and symptom.kind in differing_kinds(measure, faulty)


def _errors(observation: Observation) -> set[str]:
    return {finding.cause for finding in observation.examination.findings if finding.severity == "error"}


def _outputs(observation: Observation, symptom: Symptom) -> list[object]:
    """Return what each side gave, in a form that outlasts renumbering."""
    tokens = _tokens(observation.example.files)
    outputs = [output_of(observation.result(side)) for side in symptom.sides]
    if symptom.field:
        return [tokens.get(output.get(symptom.field)) for output in outputs]
    return [_spelled(output, tokens, symptom) for output in outputs]


def _spelled(output: Output, tokens: Mapping[object, object], symptom: Symptom) -> list[object]:
    spelled: list[object] = [[tokens.get(number) for number in output[field]] for field in FIELDS["ids"]]
    if symptom.kind and symptom.kind != "ids":
        spelled += [output.get(field) for field in FIELDS[symptom.kind]]
    return spelled if tokens else [*spelled, output.get("decoded")]


def _tokens(files: Mapping[str, bytes]) -> dict[object, object]:
    """Some classes shift the ids of a plain vocabulary, so there the decoded text has to speak for them."""
    if MODEL in files:
        return dict(enumerate(GgufFile(files[MODEL]).header.tokens))
    return {number: token for token, number in ids_in(files).items()} if TOKENIZER in files else {}
