"""What the rules about conversions share."""

from collections.abc import Callable, Iterable
from functools import wraps

from tokscan._formats.conversion.conversion import Conversion
from tokscan._model.evidence import Evidence
from tokscan._model.lineage import BuildTrial, Proof
from tokscan._rules.pair.wording import both_outputs, literal
from tokscan._rules.rule import Hit

ConversionDetector = Callable[[Evidence[Conversion]], Iterable[Hit]]

CONVERT_AGAIN = "Convert the model again from the source's current files, with a current llama.cpp."


def on_one_vocabulary(detect: ConversionDetector) -> ConversionDetector:
    """Of two unrelated vocabularies, all that there is to say is that they are."""

    @wraps(detect)
    def guarded(evidence: Evidence[Conversion]) -> Iterable[Hit]:
        return () if evidence.parsed.tokens.is_replaced else detect(evidence)

    return guarded


def shown_by(trial: BuildTrial, proof: Proof) -> str:
    source, own = both_outputs(proof)
    text = literal(str(proof.text))
    return f"{text} gives {source} with the source in {trial.release}, and {own} in {trial.build}."


def set_key(key: str, value: object) -> str:
    return f"Convert the model again, or set `{key}` to {value}."
