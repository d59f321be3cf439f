"""What a derivative's config files have lost of its base model's."""

from collections.abc import Iterator

from tokscan._formats.chat.conversations import QUESTION
from tokscan._formats.chat.templates import DEFAULT
from tokscan._formats.folder.chat_templates import TEMPLATE_POINTER
from tokscan._formats.folder.frames import role_tokens
from tokscan._formats.json.edits import SetValue
from tokscan._formats.pair.pair import FolderPair
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER_CONFIG
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._rules.families import pair_rule
from tokscan._rules.pair.wording import literal
from tokscan._rules.repair import CannotRepair, Plan, Repair
from tokscan._rules.rule import Hit

_MAX_PROMPT = 400
_NO_CONFIG = CannotRepair(f"There is no {TOKENIZER_CONFIG} to edit. Copy the base model's.")


def _copy_template(pair: FolderPair) -> Plan:
    if TOKENIZER_CONFIG not in pair.derivative.files:
        return _NO_CONFIG
    templates = pair.lost_templates
    value: object = [{"name": each.name, "template": each.source} for each in templates]
    if [each.name for each in templates] == [DEFAULT]:
        value = templates[0].source
    return [SetValue(TEMPLATE_POINTER, value, TOKENIZER_CONFIG)]


@pair_rule(
    "base-template-lost",
    title="The base model's chat template is gone",
    explanation="`apply_chat_template` then raises, and a server either refuses to chat or uses a format of "
    "its own. Newer releases of transformers save the template in `chat_template.jinja`, which is easily "
    "left out of an upload. Another template than the base's is no fault.",
    remedy="Copy the base model's template, or add the one that the model was trained with.",
    severity="warning",
    library=TRANSFORMERS.name,
    repair=Repair(
        kind="changes",
        summary=f"Write the base model's chat template into `{TOKENIZER_CONFIG}`.",
        plan=_copy_template,
    ),
)
def template_lost(evidence: Evidence[FolderPair]) -> Iterator[Hit]:
    inherited = evidence.parsed.lost_templates
    if not inherited:
        return
    message = f"The base has a chat template in {inherited[0].file}, and no file here has one."
    if evidence.contrast.prompt is not None:
        prompt = literal(evidence.contrast.prompt, _MAX_PROMPT)
        message += f" The question {literal(QUESTION)} becomes {prompt} in the base, and nothing here."
    yield Hit(TEMPLATE_POINTER, message, file=TOKENIZER_CONFIG)


def _lost_roles(pair: FolderPair) -> dict[str, str]:
    """Without a declared class, the model's type decides on defaults, and its config is not read here."""
    own = pair.derivative
    if not pair.has_comparable_configs or own.remote_code:
        return {}
    config = own.config(TOKENIZER_CONFIG)
    kept = role_tokens(own, own.class_name)
    lost = {}
    for role, token in pair.base.roles.items():
        is_certain = own.declared_class is not None or f"{role}_token" in config
        if role in ("bos", "eos") and role not in kept and is_certain:
            lost[role] = token.value
    return lost


def _copy_roles(pair: FolderPair) -> Plan:
    return [SetValue(f"/{role}_token", token, TOKENIZER_CONFIG) for role, token in _lost_roles(pair).items()]


@pair_rule(
    "base-role-lost",
    title="The base model's bos or eos token is no longer declared",
    explanation="A template that writes `bos_token` or `eos_token` then writes nothing there, and so does "
    "training code that appends it. Another token than the base's is no fault.",
    remedy=f"Copy the setting from the base model's `{TOKENIZER_CONFIG}`.",
    severity="warning",
    library=TRANSFORMERS.name,
    repair=Repair(
        kind="changes",
        summary="Declare the base model's bos and eos tokens.",
        plan=_copy_roles,
        changes=("ids", "type_ids", "decoded", "offsets"),
    ),
)
def role_lost(evidence: Evidence[FolderPair]) -> Iterator[Hit]:
    for role, token in _lost_roles(evidence.parsed).items():
        message = f"{role}_token is {literal(token)} in the base, and None here."
        yield Hit(f"/{role}_token", message, file=TOKENIZER_CONFIG)


@pair_rule(
    "base-pad-token-replaced",
    title="It pads with its eos token, unlike the base model",
    explanation="That does no harm in generation. In fine-tuning, a collator that masks the pad id hides "
    "every eos from the loss too, and the model unlearns to stop.",
    remedy="Before fine-tuning, set `pad_token` to the base model's.",
    severity="note",
    library=TRANSFORMERS.name,
)
def pad_token_replaced(evidence: Evidence[FolderPair]) -> Iterator[Hit]:
    pair = evidence.parsed
    pad, eos = (pair.derivative.roles.get(role) for role in ("pad", "eos"))
    inherited = pair.base.roles.get("pad")
    if not (pad and eos and inherited and pair.has_comparable_configs):
        return
    if pad.value == eos.value and pad.value != inherited.value:
        yield Hit(
            pad.pointer,
            f"It pads with {literal(eos.value)}, its eos token. The base has {literal(inherited.value)}.",
            remedy=f"Before fine-tuning, set `pad_token` to {literal(inherited.value)}.",
            file=pad.file,
        )
