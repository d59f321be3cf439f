"""The edits after which transformers 4, transformers 5 and `tokenizer.json` alone all give the same ids.

They keep the steps of the file, and the special tokens that transformers 4 puts around a text.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple

from tokscan._formats.folder.classes import GENERIC, v4_defaults
from tokscan._formats.folder.folder import Declared, TokenizerFolder
from tokscan._formats.folder.frames import Frame, as_post_processor, file_frame, role_tokens, shown, v4_frame
from tokscan._formats.folder.rebuilding import Rebuild, chosen_class, rebuild_of
from tokscan._formats.json.edits import Edit, SetValue
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._rules.repair import CannotRepair, Plan, Repair

LOAD_THE_FILE = f"If `{TOKENIZER}` is right, load it with `tokenizers.Tokenizer.from_file`"


class Alignment(NamedTuple):
    remedy: str
    plan: Plan


def alignment(folder: TokenizerFolder) -> Alignment | None:
    """None if the files show nothing to align."""
    file = folder.tokenizer
    if file is None:
        return None
    rebuild = rebuild_of(folder)
    own, wanted = file_frame(file), v4_frame(folder)
    if rebuild is not None and _needs_another_class(rebuild, wanted):
        return _leave_class(rebuild, None if wanted == own else wanted)
    if own and wanted and own.single != wanted.single:
        return _write_frame(file, wanted)
    return None


def _plan(folder: TokenizerFolder) -> Plan:
    found = alignment(folder)
    return found.plan if found else CannotRepair("The files alone do not show what to change.")


ALIGN = Repair(
    kind="changes",
    summary=f"Where the class changes `{TOKENIZER}`, name `{GENERIC}` with the class's defaults. Write the "
    "special tokens that transformers 4 adds into the post-processor.",
    plan=_plan,
    changes=("ids", "type_ids", "decoded", "offsets"),
    reads=("config", "tokenizer"),
)


def as_members(settings: Mapping[str, object]) -> str:
    return ", ".join(f'"{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in settings.items())


def _needs_another_class(rebuild: Rebuild, wanted: Frame | None) -> bool:
    """A class with a post-processor of its own would also discard a mended one."""
    if rebuild.contradicts_file or rebuild.changes:
        return True
    return bool(rebuild.build.frame and wanted and rebuild.frame and rebuild.frame.single != wanted.single)


def _leave_class(rebuild: Rebuild, frame: Frame | None) -> Alignment:
    folder = rebuild.folder
    if not rebuild.contradicts_file and rebuild.mending_switches:
        members = as_members(rebuild.mending_switches)
        remedy = f"If `{TOKENIZER}` is right, put `{members}` in `{TOKENIZER_CONFIG}`."
        return Alignment(remedy, CannotRepair(f"The files do not say which of them is right. {remedy}"))
    generic = Declared(GENERIC, TOKENIZER_CONFIG, "/tokenizer_class")
    if chosen_class(folder, generic) not in (None, generic):
        reason = f"For this `model_type`, transformers 5 takes {rebuild.name} whatever class is declared."
        return Alignment(f"{reason} {LOAD_THE_FILE}, or keep to transformers 4.", CannotRepair(reason))
    settings = _generic_settings(rebuild)
    remedy = f"Put `{as_members(settings)}` in `{TOKENIZER_CONFIG}`."
    framing = _write_frame(rebuild.file, frame) if frame else Alignment("", [])
    remedy = f"{remedy} {framing.remedy}".strip()
    if isinstance(framing.plan, CannotRepair):
        return Alignment(remedy, framing.plan)
    if TOKENIZER_CONFIG not in folder.files:
        return Alignment(remedy, CannotRepair(f"There is no {TOKENIZER_CONFIG} to edit. {remedy}"))
    edits: list[Edit] = [SetValue(f"/{key}", value, TOKENIZER_CONFIG) for key, value in settings.items()]
    return Alignment(remedy, [*edits, *framing.plan])


def _generic_settings(rebuild: Rebuild) -> dict[str, object]:
    """The generic class, and what the model's own class gave without being told."""
    folder = rebuild.folder
    config = folder.config(TOKENIZER_CONFIG)
    implied: dict[str, object] = {}
    for role, token in role_tokens(folder, rebuild.name).items():
        if role not in folder.roles:
            implied[f"{role}_token"] = token
    defaults = v4_defaults(folder.class_name)
    implied["model_input_names"] = defaults.model_input_names if defaults else ["input_ids", "attention_mask"]
    if defaults and defaults.padding_side == "left":
        implied["padding_side"] = "left"
    settings = {"tokenizer_class": GENERIC} | {key: implied[key] for key in implied if key not in config}
    # In transformers 4 even the generic class sets this option of a lone ByteLevel step from the config.
    prefix_space = rebuild.file.document.get("/pre_tokenizer/add_prefix_space")
    if rebuild.file.byte_level and prefix_space not in (None, config.get("add_prefix_space", False)):
        settings["add_prefix_space"] = prefix_space
    return settings


def _write_frame(file: TokenizerFile, frame: Frame) -> Alignment:
    second = " ".join(f"{mark.name}:1" for mark in frame.pair[len(frame.single) :])
    single = shown(frame.single)
    remedy = (
        f"Give `{TOKENIZER}` a `TemplateProcessing` post-processor with `{single}` for one text and "
        f"`{single} {second}` for a pair, which is what transformers 4 adds."
    )
    if any(mark.id is None for mark in frame.single):
        return Alignment(remedy, CannotRepair(f"{TOKENIZER} lacks a token that transformers 4 adds."))
    processor = as_post_processor(frame)
    trimming = [step.fields for step in file.find("post_processor", "ByteLevel")]
    if trimming:
        processor = {"type": "Sequence", "processors": [*trimming, processor]}
    return Alignment(remedy, [SetValue("/post_processor", processor, TOKENIZER)])
