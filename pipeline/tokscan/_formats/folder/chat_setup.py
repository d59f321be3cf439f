"""What a folder declares about chatting."""

from typing import Any, NamedTuple

from tokscan._formats.chat.setup import ChatSetup, StopIds, Switch
from tokscan._formats.folder.chat_templates import find_templates
from tokscan._formats.folder.folder import MODEL_CONFIG, TokenizerFolder, as_list, content_of
from tokscan._formats.folder.frames import role_tokens
from tokscan._model.layout import GENERATION_CONFIG, TOKENIZER_CONFIG

_SPLITTING = Switch(TOKENIZER_CONFIG, "split_special_tokens")


class StatedIds(NamedTuple):
    ids: tuple[int, ...]
    file: str
    pointer: str


def chat_setup(folder: TokenizerFolder) -> ChatSetup | None:
    """Return None for a folder without a template."""
    templates = find_templates(folder)
    if not templates.used:
        return None
    variables = _variables(folder)
    declared = {entry.token for entry in folder.declared_ids} | {each.value for each in folder.extra_tokens}
    declared.update(value for value in variables.values() if isinstance(value, str))
    in_file = folder.tokenizer.added_ids if folder.tokenizer else {}
    return ChatSetup(
        templates=templates.used,
        copies=templates.copies,
        variables=variables,
        control_tokens=control_tokens(folder),
        added_on_load={token for token in declared if token.strip() and token not in in_file},
        without_id=_without_id(folder),
        splitting=_SPLITTING if folder.config(_SPLITTING.file).get(_SPLITTING.key) is True else None,
        stops=stop_ids(folder) if folder.generates else None,
        has_own_code=folder.remote_code is not None,
        documents=folder.documents,
    )


def _without_id(folder: TokenizerFolder) -> set[str]:
    known = {entry.token for entry in folder.declared_ids} | {role.value for role in folder.roles.values()}
    listed = {token.value for token in folder.extra_tokens} - known
    return {token for token in listed if folder.ids and token not in folder.ids}


def control_tokens(folder: TokenizerFolder) -> dict[str, int]:
    """Added tokens also hold runs of spaces and plain words, which mark nothing."""
    ids = {entry.token: entry.id for entry in reversed(folder.declared_ids)}
    special = set(role_tokens(folder, folder.class_name).values())
    if folder.tokenizer:
        ids |= folder.tokenizer.added_ids
        for role_token in special - ids.keys():
            number = folder.tokenizer.id_of(role_token)
            if number is not None:
                ids[role_token] = number
        special.update(token.content for token in folder.tokenizer.added_tokens if token.has("special"))
    marking = {token for token in ids if token in special or token.startswith(("<", "["))}
    return {token: number for token, number in ids.items() if token in marking and token.strip()}


def stated_ids(folder: TokenizerFolder, file: str, role: str) -> StatedIds:
    """A multimodal model may keep them with the settings of its text model."""
    key = f"{role}_token_id"
    section: dict[str, Any] = folder.config(file)
    pointer = f"/{key}"
    nested = section.get("text_config")
    if section.get(key) is None and isinstance(nested, dict) and key in nested:
        section = nested
        pointer = f"/text_config/{key}"
    ids = tuple(number for number in as_list(section.get(key)) if type(number) is int)
    return StatedIds(ids, file, pointer)


def stop_ids(folder: TokenizerFolder) -> StopIds | None:
    """`generate` goes by `generation_config.json` alone where it can read one, even one without an eos."""
    if GENERATION_CONFIG in folder.files and GENERATION_CONFIG not in folder.unreadable:
        listed = as_list(folder.config(GENERATION_CONFIG).get("stop_strings"))
        strings = tuple(each for each in listed if isinstance(each, str) and each)
        return StopIds(*stated_ids(folder, GENERATION_CONFIG, "eos"), strings=strings)
    stated = stated_ids(folder, MODEL_CONFIG, "eos")
    if stated.ids:
        return StopIds(*stated)
    eos = folder.roles.get("eos")
    number = control_tokens(folder).get(eos.value) if eos else None
    if eos is None or number is None:
        return None
    return StopIds((number,), eos.file, eos.pointer, is_the_models=False)


def _variables(folder: TokenizerFolder) -> dict[str, object]:
    """The `special_tokens_map` of transformers 4 and of 5 together, so that neither gets a false alarm."""
    config = folder.config(TOKENIZER_CONFIG)
    named = {key: value for key, value in config.items() if key.endswith("_token")}
    for key in ("extra_special_tokens", "model_specific_special_tokens"):
        if isinstance(config.get(key), dict):
            named |= config[key]
    variables: dict[str, object] = {
        key: content_of(value) for key, value in named.items() if content_of(value)
    }
    for role, token in role_tokens(folder, folder.class_name).items():
        variables[f"{role}_token"] = token
    if folder.extra_tokens:
        variables["additional_special_tokens"] = [token.value for token in folder.extra_tokens]
    return variables
