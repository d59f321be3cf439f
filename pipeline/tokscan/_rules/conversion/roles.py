"""The special tokens, where a conversion has others than its source."""

from collections.abc import Iterator

from tokscan._formats.conversion.conversion import Conversion
from tokscan._formats.conversion.roles import ADDING_KEYS
from tokscan._formats.gguf.keys import SPECIAL_KEYS
from tokscan._formats.json.spans import join
from tokscan._model.evidence import Evidence
from tokscan._rules.conversion.wording import CONVERT_AGAIN, on_one_vocabulary, set_key
from tokscan._rules.families import conversion_rule
from tokscan._rules.pair.wording import literal
from tokscan._rules.rule import Hit

_NOT_IN_A_PROMPT = ("pad", "mask")


@conversion_rule(
    "conversion-special-id-changed",
    title="A special token of the GGUF file is not that of its source",
    explanation="With another bos, every prompt starts wrongly, and with another eos the model may not stop. "
    "Any id that one of the source's files gives for the role is faithful, and so is an eos with which its "
    "template ends an answer. It is a note for the pad and mask tokens.",
    remedy=CONVERT_AGAIN,
    severity="warning",
)
@on_one_vocabulary
def special_id_changed(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    conversion = evidence.parsed
    for role, inherited, own, is_stated in conversion.roles.changes():
        if role == "eos" and _ends_an_answer(evidence, own):
            continue
        here = "The header has none."
        if own is not None:
            taken = _described(conversion, own)
            lead = "Here it is" if is_stated else "The header has none, so llama.cpp takes"
            here = f"{lead} {taken}."
        yield Hit(
            join(SPECIAL_KEYS[role]),
            f"The source's {role} token is {_described(conversion, inherited)}. {here}",
            severity="note" if role in _NOT_IN_A_PROMPT else None,
            remedy=set_key(SPECIAL_KEYS[role], inherited),
        )


def _ends_an_answer(evidence: Evidence[Conversion], number: int | None) -> bool:
    """Converters choose that token on purpose, where the source's configs have one that ends no turn."""
    token = None if number is None else evidence.parsed.tokens.at(number)
    if token is None or token not in evidence.parsed.source.added:
        return False
    return evidence.contrast.chats.turn_end.lstrip().startswith(token)


def _described(conversion: Conversion, number: int) -> str:
    token = conversion.tokens.at(number)
    return str(number) if token is None else f"{number} ({literal(token)})"


@conversion_rule(
    "conversion-framing-changed",
    title="The GGUF file puts other tokens around a text than its source",
    explanation="A model that was trained with a bos token at the start of each text does worse without it, "
    "and one that was trained without does worse with it. Where the source's `tokenizer.json` and "
    "`tokenizer_config.json` disagree, either is faithful.",
    remedy=CONVERT_AGAIN,
    severity="warning",
)
@on_one_vocabulary
def framing_changed(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    roles = evidence.parsed.roles
    for role, key in ADDING_KEYS.items():
        own, inherited = roles.adds(role), roles.source_adds(role)
        if role == "bos" and own is None:
            own = next((trial.adds_bos for trial in evidence.contrast.trials), None)
        if None not in (own, inherited) and own != inherited:
            where = "here, and not in the source" if own else "in the source, and not here"
            remedy = set_key(key, "true" if inherited else "false")
            yield Hit(join(key), f"The {role} token is added to each text {where}.", remedy=remedy)
