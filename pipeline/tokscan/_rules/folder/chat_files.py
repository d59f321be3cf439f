"""What the files of a chat model show before any template is rendered."""

import re
from collections.abc import Iterator

from tokscan._formats.folder.chat_setup import stop_ids
from tokscan._formats.folder.chat_templates import TEMPLATE_POINTER, find_templates
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._model.evidence import Evidence
from tokscan._model.layout import PROCESSOR_TEMPLATE, TOKENIZER_CONFIG
from tokscan._rules.families import folder_rule
from tokscan._rules.folder.config_roles import special_tokens
from tokscan._rules.rule import Hit, quoted

_FOR_PADDING = re.compile("pad", re.IGNORECASE)
_PLACEHOLDER = re.compile("image|vision|video|audio", re.IGNORECASE)


@folder_rule(
    "chat-template-not-in-config",
    title="The chat template is only in a file of its own",
    explanation="transformers saves a template as `chat_template.jinja`, and that is the usual layout. "
    "Programs that read only `tokenizer_config.json`, such as the `AutoTokenizer` of transformers.js, find "
    "none. `chat_template.json` is read only by a processor.",
    remedy=f"For those programs, copy the template into `chat_template` in `{TOKENIZER_CONFIG}`, and keep "
    "the two the same.",
    severity="note",
)
def not_in_config(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    templates = find_templates(evidence.parsed)
    if not templates.used or templates.in_config:
        return
    file = templates.used[0].file
    misses_it = "AutoTokenizer" if file == PROCESSOR_TEMPLATE else "transformers.js"
    message = f"The template is only in {file}, where {misses_it} does not look for it."
    yield Hit(TEMPLATE_POINTER, message, file=TOKENIZER_CONFIG)


def _spare_token(folder: TokenizerFolder) -> str | None:
    """Return a special token that is named for padding, or else the only one that nothing uses."""
    stops = stop_ids(folder)
    written = "".join(template.source for template in find_templates(folder).used)
    in_a_role = {token.value for token in folder.roles.values()}
    spare = []
    for number, token in special_tokens(folder).items():
        is_used = token in in_a_role or token in written or (stops is not None and number in stops.ids)
        if not is_used and not _PLACEHOLDER.search(token):
            spare.append(token)
    return spare[0] if len(spare) == 1 else next(filter(_FOR_PADDING.search, spare), None)


@folder_rule(
    "pad-equals-eos",
    title="A chat model pads with its eos token",
    explanation="That does no harm in generation. In fine-tuning, a collator that masks the pad id, as "
    "`DataCollatorForLanguageModeling` does, also hides every eos from the loss, and the model unlearns "
    "to stop.",
    remedy="Before fine-tuning, set `pad_token` to a special token that nothing else uses.",
    severity="note",
)
def pad_equals_eos(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    pad = folder.roles.get("pad")
    eos = folder.roles.get("eos")
    if not pad or not eos or pad.value != eos.value or not find_templates(folder).used:
        return
    spare = _spare_token(folder)
    yield Hit(
        pad.pointer,
        f"pad_token and eos_token are both {quoted(pad.value)}, so masking the padding masks every eos.",
        remedy=f"Before fine-tuning, set `pad_token` to a spare token, such as {quoted(spare)}."
        if spare
        else None,
        file=pad.file,
    )
