"""The special tokens that are put around a text: by `tokenizer.json`, and by a class of transformers."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokscan._formats.folder.classes import v4_defaults, v5_build
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.tokenizer.components import Step
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._formats.tokenizer.templates import pieces, token_uses
from tokscan._model.layout import TOKENIZER_CONFIG

_PAIR_ORDER = {
    "BertProcessing": ("cls", "A", "sep", "B", "sep"),
    "RobertaProcessing": ("cls", "A", "sep", "sep", "B", "sep"),
}


@dataclass(frozen=True)
class Mark:
    """One place in a template. Two are equal if they give the same id."""

    name: str = field(compare=False)
    id: int | str | None
    """`A` or `B` for a text, and None for a token that `tokenizer.json` lacks."""


FIRST = Mark("$A", "A")
SECOND = Mark("$B", "B")
_TEXTS = {"A": FIRST, "B": SECOND}


class Frame(NamedTuple):
    single: tuple[Mark, ...]
    pair: tuple[Mark, ...]


NO_FRAME = Frame((FIRST,), (FIRST, SECOND))


def file_frame(file: TokenizerFile) -> Frame | None:
    """None if the post-processor is too odd to tell."""
    adding = [step for step in file.find("post_processor") if step.type != "ByteLevel"]
    if not adding:
        return NO_FRAME
    if len(adding) > 1:
        return None
    step = adding[0]
    if step.type == "TemplateProcessing":
        return Frame(_template_marks(step, "single"), _template_marks(step, "pair"))
    uses = [Mark(use.token, use.id) for use in token_uses(step)]
    if step.type not in _PAIR_ORDER or len(uses) != 2:
        return None
    marks = _TEXTS | {"cls": uses[0], "sep": uses[1]}
    return Frame((uses[0], FIRST, uses[1]), tuple(marks[name] for name in _PAIR_ORDER[step.type]))


def v4_frame(folder: TokenizerFolder) -> Frame | None:
    """What `add_bos_token` and `add_eos_token` make. None for a class that does not obey them in v4."""
    defaults = v4_defaults(folder.class_name)
    if defaults is None or defaults.adds is None:
        return None
    config = folder.config(TOKENIZER_CONFIG)
    asked = [role for role, default in defaults.adds.items() if config.get(f"add_{role}_token", default)]
    before = ["@bos"] if "bos" in asked else []
    after = ["@eos"] if "eos" in asked else []
    single = [*before, "A", *after]
    return class_frame({"single": single, "pair": [*single, *before, "B", *after]}, folder, folder.class_name)


def class_frame(templates: dict[str, list[str]], folder: TokenizerFolder, name: str | None) -> Frame | None:
    """Fill in a class's templates with the folder's tokens. None if one of the roles has no token."""
    ids = folder.ids or {}
    marks = dict(_TEXTS)
    for role, token in role_tokens(folder, name).items():
        marks[f"@{role}"] = Mark(token, ids.get(token))
    if not marks.keys() >= {*templates["single"], *templates["pair"]}:
        return None
    single = tuple(marks[each] for each in templates["single"])
    return Frame(single, tuple(marks[each] for each in templates["pair"]))


def role_tokens(folder: TokenizerFolder, name: str | None) -> dict[str, str]:
    """The declared roles, and the class's own for those that the config does not mention."""
    build = v5_build(name)
    config = folder.config(TOKENIZER_CONFIG)
    own = build.roles if build else {}
    implied = {role: token for role, token in own.items() if f"{role}_token" not in config}
    return implied | {role: token.value for role, token in folder.roles.items()}


def shown(marks: tuple[Mark, ...]) -> str:
    return " ".join(mark.name for mark in marks)


def as_post_processor(frame: Frame) -> dict[str, Any]:
    """Write a frame whose pair is its single template twice over, as transformers 4 does."""
    second = frame.pair[len(frame.single) :]
    single = [_as_piece(mark, 0) for mark in frame.single]
    special = [mark for mark in frame.single if mark != FIRST]
    return {
        "type": "TemplateProcessing",
        "single": single,
        "pair": single + [_as_piece(mark, 1) for mark in second],
        "special_tokens": {m.name: {"id": m.name, "ids": [m.id], "tokens": [m.name]} for m in special},
    }


def _as_piece(mark: Mark, type_id: int) -> dict[str, Any]:
    if mark in (FIRST, SECOND):
        return {"Sequence": {"id": mark.id, "type_id": type_id}}
    return {"SpecialToken": {"id": mark.name, "type_id": type_id}}


def _template_marks(step: Step, template: str) -> tuple[Mark, ...]:
    table = step.get("special_tokens")
    marks = []
    for piece in pieces(step, template):
        if not piece.special:
            marks.append(_TEXTS.get(piece.name, FIRST))
            continue
        entry = table.get(piece.name) if isinstance(table, dict) else None
        ids = entry.get("ids") if isinstance(entry, dict) else None
        if isinstance(ids, list):
            marks += [Mark(piece.name, number) for number in ids if type(number) is int]
    return tuple(marks)
