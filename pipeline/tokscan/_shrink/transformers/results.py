"""Brings what a load in transformers holds on the side into the shape of other results and outputs."""

import msgspec
from msgspec.structs import replace

from tokscan._model.records import Examination, Result
from tokscan._readers.transformers.answers import file_alone, loaded


def completed(examination: Examination) -> Examination:
    """Add `tokenizer.json` alone as a result, and each role's id to the outputs for a GGUF file."""
    results = [_with_roles(each) if each.variant == "gguf" else each for each in examination.results]
    alone = {each.id: each for each in map(alone_in, results) if each}
    return replace(examination, results=(*alone.values(), *results))


def alone_in(result: Result) -> Result | None:
    """Return what the release's own `tokenizers` made of the file, if it made anything."""
    if result.variant != "default" or not result.works:
        return None
    alone = replace(file_alone(result), details=None)
    return alone if any(alone.parsed_outputs()) else None


def class_of(result: Result) -> str | None:
    facts = loaded(result)
    return facts.class_name if facts else None


def _with_roles(result: Result) -> Result:
    facts = loaded(result)
    if facts is None:
        return result
    roles = {f"{role}_token_id": number for role, number in facts.role_ids.items()}
    return replace(result, outputs=msgspec.json.encode([each | roles for each in result.parsed_outputs()]))
