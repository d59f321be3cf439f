"""The roles of special tokens, and the length limit."""

import re
from collections.abc import Iterator, Mapping

from tokscan._formats.folder.classes import is_generic
from tokscan._formats.folder.folder import MODEL_CONFIG, TokenizerFolder
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._model.records import Severity
from tokscan._rules.families import folder_rule
from tokscan._rules.folder.alignment import as_members
from tokscan._rules.rule import Hit, quoted

_USUAL_NAMES = {
    "bos": ("<s>", "<bos>", "[BOS]", "<|begin_of_text|>", "<|startoftext|>"),
    "eos": ("</s>", "<eos>", "[EOS]", "<|end_of_text|>", "<|endoftext|>"),
    "unk": ("<unk>", "[UNK]", "<|unk|>"),
    "pad": ("<pad>", "[PAD]", "<|pad|>", "<|padding|>"),
    "sep": ("[SEP]", "<sep>"),
    "cls": ("[CLS]", "<cls>"),
    "mask": ("<mask>", "[MASK]"),
}
# transformers takes anything above this for "no limit".
_NO_LIMIT = 10**20
_KEEPS_TWO_POSITIONS = re.compile("roberta|camembert|mpnet")
_MAX_LISTED = 8


def _generic(folder: TokenizerFolder) -> bool:
    return is_generic(folder.class_name) and not folder.remote_code and not folder.unreadable


def special_tokens(folder: TokenizerFolder) -> dict[int, str]:
    file = folder.tokenizer
    if file is None:
        return {}
    special = {}
    for token in file.added_tokens:
        if token.fields.get("special") and token.content in file.added_ids:
            special[file.added_ids[token.content]] = token.content
    return special


def _likely_roles(folder: TokenizerFolder) -> dict[str, str]:
    """The special tokens that `config.json` names by id, or else that have a role's usual name."""
    special = special_tokens(folder)
    likely = {}
    for role, names in _USUAL_NAMES.items():
        number = folder.config(MODEL_CONFIG).get(f"{role}_token_id")
        by_name = [name for name in names if name in special.values()]
        if type(number) is int and special.get(number):
            likely[role] = special[number]
        elif by_name:
            likely[role] = by_name[0]
    return likely


def _lines_to_add(settings: Mapping[str, object]) -> str:
    return f"Check these, and put them in `{TOKENIZER_CONFIG}`: `{as_members(settings)}`"


@folder_rule(
    "roles-undeclared",
    title="No file says which token pads or ends a text",
    explanation="`tokenizer.json` marks tokens as special and gives them no role, and a generic class has no "
    "defaults. So `eos_token` is None, and padding raises. It is a note if only an evident pad token is "
    "left out.",
    remedy=f"Set `pad_token`, `eos_token` and the other roles in `{TOKENIZER_CONFIG}`.",
    severity="warning",
)
def roles_undeclared(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    if not _generic(folder) or not folder.tokenizer:
        return
    likely = {f"{role}_token": token for role, token in _likely_roles(folder).items()}
    file_pads = isinstance(folder.tokenizer.root.get("padding"), dict)
    if not folder.roles:
        effect = "eos_token is None" if file_pads else "eos_token is None and padding raises"
        message = f"{folder.class_name} has no roles of its own and no file declares any, so {effect}."
        pointer = "/eos_token" if file_pads else "/pad_token"
        remedy = _lines_to_add(likely) if likely else None
        yield Hit(pointer, message, remedy=remedy, file=TOKENIZER_CONFIG)
    elif "pad" not in folder.roles and not file_pads and "pad_token" in likely:
        pad = likely["pad_token"]
        message = f"No pad token is declared, so padding raises, though {TOKENIZER} has {quoted(pad)}."
        remedy = _lines_to_add({"pad_token": pad})
        yield Hit("/pad_token", message, severity="note", remedy=remedy, file=TOKENIZER_CONFIG)


@folder_rule(
    "length-limit-undeclared",
    title="The tokenizer does not know the model's length limit",
    explanation="Without `model_max_length`, or with the 1e30 that stands for none, `truncation=True` cuts "
    "nothing, and passing the value as `max_length` overflows. It is a warning for a generic class whose "
    "model states a limit.",
    remedy=f"Set `model_max_length` in `{TOKENIZER_CONFIG}` to the most tokens that the model takes.",
    severity="warning",
)
def length_limit_undeclared(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    limit = folder.length_limit
    if limit is not None and limit > _NO_LIMIT:
        stated = "is the 1e30 placeholder"
    elif limit is None and _generic(folder):
        stated = "is not set, and becomes 1e30"
    else:
        return
    positions = folder.positions
    severity: Severity | None = None
    if positions is None or not _generic(folder):
        severity = "note"
    remedy = None
    if positions:
        remedy = _lines_to_add({"model_max_length": _usable(folder, positions)})
    message = f"model_max_length {stated}, so truncation=True cuts nothing."
    yield Hit("/model_max_length", message, severity=severity, remedy=remedy, file=TOKENIZER_CONFIG)


def _usable(folder: TokenizerFolder, positions: int) -> int:
    """RoBERTa and its kin keep two positions for themselves."""
    if _KEEPS_TWO_POSITIONS.search(folder.model_type or ""):
        return positions - 2
    return positions


@folder_rule(
    "role-token-missing",
    title="A role names a token that is not in the vocabulary",
    explanation="transformers appends the token when it loads, at an id that the model never learnt. "
    "It is an error for a pad token that lands past the end of the embedding table.",
    remedy="Name a token that the vocabulary has, or add this one and resize the model's embeddings.",
    severity="warning",
)
def role_token_missing(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    if folder.ids is None or folder.remote_code:
        return
    added = {entry.token for entry in folder.declared_ids}
    rows = folder.model_setting("vocab_size")
    for role, token in folder.roles.items():
        if token.value in folder.ids or token.value in added:
            continue
        message = f"The {role} token {quoted(token.value)} is not in {TOKENIZER}, so loading adds it"
        severity: Severity | None = None
        if rows and rows.value <= len(folder.ids):
            message += f", past the model's vocab_size of {rows.value:,}"
            if role == "pad":
                severity = "error"
        yield Hit(token.pointer, f"{message}.", severity=severity, file=token.file)
