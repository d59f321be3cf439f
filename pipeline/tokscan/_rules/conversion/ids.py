"""The ids that llama.cpp gives for a conversion, where they are not its source's."""

from collections.abc import Iterator

from tokscan._formats.conversion.conversion import Conversion
from tokscan._formats.conversion.splitting import name_of_split
from tokscan._formats.gguf.keys import BYTE_LEVEL_BPE, SPECIAL_KEYS, TOKENIZER_MODEL
from tokscan._formats.json.spans import join
from tokscan._model.evidence import Evidence
from tokscan._model.lineage import BuildTrial, Proof
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._rules.conversion.steps import merges_changed, split_changed
from tokscan._rules.conversion.tokens import ids_moved, token_lost, token_type_changed
from tokscan._rules.conversion.wording import shown_by
from tokscan._rules.families import conversion_rule
from tokscan._rules.rule import Hit

_OF_THE_HEADER = (ids_moved, token_lost, token_type_changed, merges_changed, split_changed)
_MEND_THE_HEADER = "Mend what else was found at this key, and check again."


@conversion_rule(
    "conversion-ids-differ",
    title="Everyday text gets other ids in llama.cpp than with the source",
    explanation="llama.cpp has tokenizers of its own, and a header cannot say all that a `tokenizer.json` "
    "does. Where the header is faithful, the difference is llama.cpp's doing, and converting again does not "
    "help. Otherwise it shows what the header's fault costs.",
    remedy="Try a newer llama.cpp. If that differs too, report the text to its makers, or encode with the "
    "source and give llama.cpp the ids.",
    severity="warning",
    fault="library",
    library=LLAMA_CPP.name,
)
def ids_differ(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    for trial in evidence.contrast.trials:
        for proof in trial.proofs.get("plain", ())[:1]:
            pointer = _fault_behind(evidence, proof)
            if pointer is None:
                yield _of_the_library(evidence.parsed, trial, proof)
            else:
                yield Hit(pointer, _difference(trial, proof), fault="file", remedy=_MEND_THE_HEADER)


@conversion_rule(
    "conversion-odd-text-differs",
    title="Some text gets other ids in llama.cpp than with the source",
    explanation="Text in Latin letters and the chat prompt get the same ids. Most faithful conversions "
    "differ somewhere else: llama.cpp does not compose accents, ignores the flags of added tokens, and "
    "splits some scripts in a way of its own.",
    remedy="Nothing, unless your text is of this kind. Then give llama.cpp the source's ids for it.",
    severity="note",
    fault="library",
    library=LLAMA_CPP.name,
)
def odd_text_differs(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    for trial in evidence.contrast.trials:
        proofs = trial.proofs.get("other scripts") or trial.proofs.get("odd")
        if proofs and "plain" not in trial.proofs and _fault_behind(evidence, proofs[0]) is None:
            yield _of_the_library(evidence.parsed, trial, proofs[0])


def _of_the_library(conversion: Conversion, trial: BuildTrial, proof: Proof) -> Hit:
    blame = f"The header is faithful in all that bears on this, so it is the doing of {LLAMA_CPP.name}."
    if conversion.gguf.model == BYTE_LEVEL_BPE and name_of_split(conversion.source) is None:
        blame = "tokscan knows no name for the source's way of splitting text, so the header's may be wrong."
    return Hit(join(TOKENIZER_MODEL), f"{_difference(trial, proof)} {blame}")


def _difference(trial: BuildTrial, proof: Proof) -> str:
    count = sum(map(len, trial.proofs.values()))
    return (
        f"{shown_by(trial, proof)} Of {trial.texts} texts, {count} {'differs' if count == 1 else 'differ'}."
    )


def _fault_behind(evidence: Evidence[Conversion], proof: Proof) -> str | None:
    """Point at the first fault of the header that may be why this text differs."""
    for rule in _OF_THE_HEADER:
        assert rule.detect is not None
        for hit in rule.detect(evidence):
            if hit.severity != "note":
                return hit.pointer
    for change in evidence.parsed.roles.changes():
        if change.role == "unk" and isinstance(proof.base, list) and change.source in proof.base:
            return join(SPECIAL_KEYS["unk"])
    return None
