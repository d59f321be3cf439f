"""Puts a proof into words."""

import json
import unicodedata

from tokscan._formats.pair.files import FilePair
from tokscan._formats.pair.pair import FolderPair
from tokscan._model.evidence import Evidence
from tokscan._model.lineage import Aspect, Proof, Shown

_MAX_IDS = 16
_IDS_BEFORE = 4
_MAX_TEXT = 60
_OUTCOMES: dict[Shown, str] = {
    "ids": "gives {}",
    "ids in a batch": "beside a longer text gives {}",
    "type_ids": "gives the type ids {}",
    "count": "gives {} ids",
    "decoded": "is decoded as {}",
    "plain_decoded": "is decoded without special tokens as {}",
}


def proved(evidence: Evidence[FolderPair], aspect: Aspect) -> list[tuple[FilePair, Proof, str]]:
    """Return the files, the proof and a sentence that gives it, or nothing if there is no proof."""
    files, contrast = evidence.parsed.files, evidence.contrast
    if files is None or aspect not in contrast.proofs:
        return []
    proof = contrast.proofs[aspect]
    base, own = both_outputs(proof)
    outcome = _OUTCOMES[proof.output].format(base)
    return [(files, proof, f"In {contrast.release}, {_text(proof)} {outcome} in the base and {own} here.")]


def both_outputs(proof: Proof) -> tuple[str, str]:
    """Return the base's, and the derivative's."""
    start = _start_of_difference(proof)
    return _shown(proof.base, start), _shown(proof.own, start)


def is_cleared(evidence: Evidence[FolderPair], aspect: Aspect) -> bool:
    return aspect in evidence.contrast.cleared


def literal(text: str, limit: int = _MAX_TEXT) -> str:
    """Write a text as JSON. One that would look like another, or like none, is spelled in escapes."""
    reads_as_it_is = text.replace("\n", "").isprintable() and unicodedata.is_normalized("NFC", text)
    cut = json.dumps(text[:limit], ensure_ascii=not reads_as_it_is)
    return cut if len(text) <= limit else f"{cut}… ({len(text):,} characters)"


def _text(proof: Proof) -> str:
    if isinstance(proof.text, str):
        return literal(proof.text)
    return f"the pair ({', '.join(map(literal, proof.text))})"


def _start_of_difference(proof: Proof) -> int:
    """Of long lists, only the stretch around the first difference is shown."""
    if not isinstance(proof.base, list) or not isinstance(proof.own, list):
        return 0
    pairs = zip(proof.base, proof.own, strict=False)
    first = next((index for index, (one, other) in enumerate(pairs) if one != other), 0)
    return first - _IDS_BEFORE if first >= _MAX_IDS else 0


def _shown(output: object, start: int) -> str:
    if output is None:
        return "(an error)"
    if isinstance(output, str):
        return literal(output)
    if not isinstance(output, list):
        return f"{output:,}"
    items = [str(number) for number in output[start : start + _MAX_IDS]]
    before = ["…"] if start else []
    after = ["…"] if len(output) > start + _MAX_IDS else []
    return f"[{', '.join([*before, *items, *after])}]"
