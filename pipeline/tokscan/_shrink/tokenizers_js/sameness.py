"""Whether a smaller example still shows the same fault of tokenizers.js.

It parts from the Rust library in many ways, so a careless cut soon finds another.
"""

from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.comparison import Comparison
from tokscan._model.layout import TOKENIZER
from tokscan._model.records import Result
from tokscan._shrink.example import Observation, differing_kinds, output_of
from tokscan._shrink.symptoms import Signature, Symptom, whole_error

Trouble = tuple[object, ...]


def signature(observation: Observation, symptom: Symptom) -> Signature | None:
    examination = observation.examination
    if examination.interruption or not all(result.conclusive for result in examination.results):
        return None
    faulty, *others = map(observation.result, symptom.sides)
    if not all(other.works for other in others):
        return None
    if not faulty.works:
        return Signature(((faulty.status, faulty.stage, whole_error(faulty)),), None, faulty.cause)
    for row in Comparison.recorded(examination, others[0], faulty).divergences:
        is_the_one = symptom.kind in (None, row.kind) and symptom.cause in (None, row.cause)
        if is_the_one and all(row.kind in differing_kinds(other, faulty) for other in others):
            return Signature((), row.kind, row.cause)
    return None


def troubles(observation: Observation) -> set[Trouble]:
    """Return what may go away with a cut, and must not come with one.

    Unknown tokens and empty texts each have faults of their own, which get the cause of their component.
    """
    found: set[Trouble] = set()
    unknown = _unknown_id(observation)
    results = observation.examination.results
    for result in results:
        found.update((result.id, cause) for cause in causes(observation, result))
        ids = output_of(result).get("plain_ids", ())
        if None in ids or unknown in ids:
            found.add((result.id, "unknown token"))
    is_a_difference = all(result.works for result in results)
    if is_a_difference and "" in observation.example.texts:
        found.add(("empty text",))
    return found


def causes(observation: Observation, result: Result) -> set[str]:
    if result.is_yardstick:
        return set()
    examination = observation.examination
    of_findings = {finding.cause for finding in examination.findings if result.version in finding.versions}
    return of_findings | {row.cause for row in examination.divergences if row.id == result.id and row.cause}


def _unknown_id(observation: Observation) -> object:
    file = TokenizerFile(observation.example.files[TOKENIZER])
    token = file.model.get("unk_token")
    return file.id_of(token) if isinstance(token, str) else file.model.get("unk_id")
