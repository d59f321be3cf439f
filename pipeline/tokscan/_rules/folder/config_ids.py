"""Token ids that the files around a tokenizer disagree on, or that the model has no row for."""

import re
from collections.abc import Iterator

from tokscan._formats.folder.folder import ADDED_TOKENS, MODEL_CONFIG, DeclaredId, TokenizerFolder
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._model.records import Severity
from tokscan._rules.families import folder_rule
from tokscan._rules.rule import Hit, and_more, quoted

_MEDIA_TOKEN = re.compile("(image|video|audio)_token_(index|id)")


def _doubted(folder: TokenizerFolder, ids: dict[str, int]) -> list[DeclaredId]:
    # Where tokenizer.json states the same id and the library renumbers it, that file is the one to change.
    agreed = set()
    if folder.tokenizer:
        agreed = {(token.content, token.id) for token in folder.tokenizer.added_tokens}
    differing = [entry for entry in folder.declared_ids if ids.get(entry.token) != entry.id]
    return [entry for entry in differing if (entry.token, entry.id) not in agreed]


def _conflict(entry: DeclaredId, ids: dict[str, int], tokens: dict[int, str]) -> str:
    if entry.token in ids:
        return f"{quoted(entry.token)} has id {entry.id} here and {ids[entry.token]}"
    return f"Id {entry.id} is {quoted(entry.token)} here and {quoted(tokens[entry.id])}"


@folder_rule(
    "config-id-conflict",
    title="The files give a token different ids",
    explanation="`added_tokens_decoder` and `added_tokens.json` repeat the ids of `tokenizer.json`. Fast "
    "tokenizers go by `tokenizer.json`, and slow ones and other tools by the copies.",
    remedy="Load the tokenizer that the model was trained with, save it to an empty folder with "
    "`save_pretrained`, and replace all the tokenizer's files with those.",
    severity="warning",
)
def id_conflict(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    if not folder.declared_ids:
        return
    if folder.ids:
        source = TOKENIZER
        copies = [TOKENIZER_CONFIG, ADDED_TOKENS]
        ids = folder.ids
    else:
        source = TOKENIZER_CONFIG
        copies = [ADDED_TOKENS]
        ids = {entry.token: entry.id for entry in folder.declared_ids if entry.file == source}
    doubted = _doubted(folder, ids)
    if not doubted:
        return
    tokens = {number: token for token, number in ids.items()}
    for name in copies:
        wrong = []
        for entry in doubted:
            is_taken = entry.token in ids or entry.id in tokens
            if entry.file == name and is_taken:
                wrong.append(entry)
        if wrong:
            message = f"{_conflict(wrong[0], ids, tokens)} in {source}{and_more(len(wrong))}."
            yield Hit(wrong[0].pointer, message, file=name)


def _never_looked_up(folder: TokenizerFolder, beyond: list[tuple[int, str]]) -> bool:
    """Whether everyday use keeps all these ids and tokens away from the embedding table."""
    reads_audio = any(name.endswith("ForCTC") for name in folder.architectures)
    if reads_audio:
        return True
    masks = {"<mask>", "[MASK]"}
    if "mask" in folder.roles:
        masks.add(folder.roles["mask"].value)
    # A placeholder for an image or a sound is swapped out before the text's table is looked up.
    config = folder.config(MODEL_CONFIG)
    media = [value for key, value in config.items() if _MEDIA_TOKEN.fullmatch(key)]
    return all(token in masks or number in media for number, token in beyond)


@folder_rule(
    "id-beyond-vocab-size",
    title="The tokenizer has ids that the model has no embedding for",
    explanation="Text that holds such a token makes the model fail with an index error. A `vocab_size` above "
    "the highest id is normal. It is a note if only the mask token or a placeholder for images, video or "
    "audio is beyond it, or if the model reads audio and only writes tokens.",
    remedy="Call `resize_token_embeddings(len(tokenizer))` and save the model again, or remove the tokens.",
    severity="warning",
)
def beyond_vocab_size(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    setting = folder.model_setting("text_vocab_size", "vocab_size")
    if not setting or folder.remote_code:
        return
    rows = setting.value
    ids = {entry.token: entry.id for entry in folder.declared_ids}
    ids.update(folder.ids or {})
    beyond = [(number, token) for token, number in ids.items() if number >= rows]
    if not beyond:
        return
    number, token = min(beyond)
    message = (
        f"The model has {rows:,} embeddings, but {quoted(token)} has id {number}{and_more(len(beyond))}."
    )
    severity: Severity | None = "note" if _never_looked_up(folder, beyond) else None
    yield Hit(setting.pointer, message, severity=severity, file=MODEL_CONFIG)
