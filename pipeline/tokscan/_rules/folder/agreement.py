"""`tokenizer.json` against what the other files of its folder say."""

from collections.abc import Iterator

from tokscan._formats.folder.classes import v4_defaults
from tokscan._formats.folder.folder import Declared, TokenizerFolder
from tokscan._formats.folder.vocabularies import Disagreement, disagreements
from tokscan._formats.json.edits import SetValue
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._rules.families import folder_rule
from tokscan._rules.folder.transformers_releases import PREDICTED, V5
from tokscan._rules.repair import Plan, Repair
from tokscan._rules.rule import EVERY_RELEASE, Hit, and_more, quoted

# A limit of this share of the context, or less, is far below it.
_FAR_BELOW = 1 / 4
# Encoders have at most this many positions, give or take their two reserved ones.
_ENCODER_POSITIONS = 1026


def _example(found: Disagreement) -> str:
    token = quoted(found.token)
    if found.own_id is None:
        return f"{token} is only in {found.name}"
    if found.other_id is None:
        return f"{token} is only in {TOKENIZER}"
    return f"{token} has id {found.own_id} in the first and {found.other_id} in the second"


@folder_rule(
    "vocabulary-files-disagree",
    title="tokenizer.json holds another vocabulary than the file beside it",
    explanation="One of them is stale. Fast tokenizers read `tokenizer.json`, while slow ones and many "
    "converters read `vocab.txt`, `vocab.json` or the SentencePiece model. A null `tokenizer_file` hides "
    "`tokenizer.json` from transformers 4, but not from 5. Added tokens, and the even shift of ids that "
    "converters give to SentencePiece models, are no fault.",
    remedy="Keep the file that the model was trained with, and make the other anew from it or delete it.",
    severity="warning",
)
def vocabularies_disagree(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    rows = folder.model_setting("vocab_size")
    defaults = v4_defaults(folder.class_name)
    has_slow_form = defaults is not None and bool(defaults.file_keys)
    is_hidden = has_slow_form and folder.config(TOKENIZER_CONFIG).get("tokenizer_file", "") is None
    for found in disagreements(folder):
        size = len(folder.ids or ())
        message = (
            f"{TOKENIZER} ({size:,} tokens) disagrees with {found.name} ({found.size:,}): "
            f"{_example(found)}{and_more(found.differing)}."
        )
        fitting = rows.value if rows and size != found.size else None
        file, pointer, remedy = TOKENIZER, "/model/vocab", None
        if fitting == found.size:
            message += f" The model's vocab_size of {fitting:,} fits {found.name}."
            remedy = f"Delete `{TOKENIZER}`, or make it anew from `{found.name}`."
        elif fitting == size:
            message += f" The model's vocab_size of {fitting:,} fits {TOKENIZER}."
            file, pointer = found.name, ""
            remedy = f"Replace `{found.name}` with the one that `{TOKENIZER}` was made from."
        if is_hidden:
            message += f" transformers 4 reads {found.name}, as tokenizer_file is null, and 5 does not."
        releases = V5 if is_hidden and file == TOKENIZER else EVERY_RELEASE
        rows_of_ids = tuple(row for row in evidence.divergences if row.kind == "ids" and not row.rare)
        yield Hit(pointer, message, releases, PREDICTED, explains=rows_of_ids, remedy=remedy, file=file)


@folder_rule(
    "declared-token-not-in-file",
    title="The config declares a token that tokenizer.json lacks",
    explanation="transformers adds the token when it loads. A program that reads only `tokenizer.json` "
    "splits it into pieces, and cannot decode its id.",
    remedy="Load the tokenizer with `AutoTokenizer`, and save it again with `save_pretrained`.",
    severity="warning",
)
def declared_token_missing(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    ids = folder.ids
    if ids is None or folder.remote_code:
        return
    roles = {token.value for token in folder.roles.values()}
    absent = [entry for entry in folder.declared_ids if entry.token not in ids]
    # An id that another token has is a conflict, and a role is another rule's too.
    taken = set(ids.values()) if absent else set()
    free = [entry for entry in absent if entry.file == TOKENIZER_CONFIG and entry.id not in taken]
    declared = [Declared(entry.token, entry.file, entry.pointer) for entry in free]
    missing = [token for token in declared if token.value not in roles]
    if missing:
        first = missing[0]
        message = f"{quoted(first.value)}{and_more(len(missing))} is declared here, and not in {TOKENIZER}."
        yield Hit(first.pointer, message, file=first.file)


def _clipping_length(folder: TokenizerFolder) -> int | None:
    """Encoders for search and similarity are cut short on purpose, so only a model that generates counts."""
    length = folder.tokenizer.document.get("/truncation/max_length") if folder.tokenizer else None
    positions = folder.positions
    if type(length) is not int or positions is None or not folder.generates:
        return None
    if not folder.architectures and positions <= _ENCODER_POSITIONS:
        return None
    return length if 0 <= length <= positions * _FAR_BELOW else None


def _stop_truncating(folder: TokenizerFolder) -> Plan:
    return [] if _clipping_length(folder) is None else [SetValue("/truncation", None, TOKENIZER)]


@folder_rule(
    "truncation-below-context",
    title="A saved truncation cuts prompts far below the model's context",
    explanation="`AutoTokenizer` overrides it, but servers that read `tokenizer.json` directly cut every "
    "prompt without a word. It counts if the model generates, and the limit is a quarter of its context or "
    "less.",
    remedy=f"Set `truncation` to `null` in `{TOKENIZER}`.",
    severity="warning",
    repair=Repair(
        kind="changes",
        summary="Set `truncation` to `null`.",
        plan=_stop_truncating,
        changes=("ids", "type_ids", "decoded", "offsets"),
        reads=("config", "tokenizer"),
    ),
)
def truncation_below_context(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    length = _clipping_length(evidence.parsed)
    if length is not None:
        message = (
            f"Programs that read {TOKENIZER} directly cut every text to {length:,} tokens, far below the "
            f"model's context of {evidence.parsed.positions:,}."
        )
        yield Hit("/truncation", message, file=TOKENIZER)
