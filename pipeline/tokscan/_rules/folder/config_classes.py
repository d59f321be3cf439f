"""`tokenizer_class`, which decides what `AutoTokenizer` builds."""

from collections.abc import Iterator

from tokscan._formats.folder.classes import GENERIC, find_class, is_generic, nearest_class, right_spelling
from tokscan._formats.folder.folder import Declared, TokenizerFolder
from tokscan._formats.json.edits import SetValue
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._rules.families import folder_rule
from tokscan._rules.folder.transformers_releases import V4, refusal
from tokscan._rules.repair import CannotRepair, Plan, Repair
from tokscan._rules.rule import Failure, Hit, quoted

_NO_SUCH_CLASS = "does not exist or is not currently imported"
_SAVE_THE_FILE = (
    f"Write a `{TOKENIZER}` with `save_pretrained` of transformers 5, and then set `tokenizer_class` to "
    f'`"{GENERIC}"`.'
)


def _own_class(folder: TokenizerFolder) -> Declared | None:
    """With remote code, the name is that of the repo's class and may be anything."""
    return None if folder.remote_code else folder.declared_class


def _respell(folder: TokenizerFolder) -> Plan:
    declared = _own_class(folder)
    if declared is None:
        return []
    right = right_spelling(declared.value)
    if right is None:
        return []
    return [SetValue(declared.pointer, right, declared.file)]


@folder_rule(
    "class-misspelled",
    title="The tokenizer class is misspelled",
    explanation="transformers 4 refuses a class that it cannot find by its exact name. transformers 5 falls "
    "back on its generic class without a word.",
    remedy="Spell `tokenizer_class` as transformers does.",
    repair=Repair(
        kind="safe", summary="Spell `tokenizer_class` as transformers does.", plan=_respell, reads=("config",)
    ),
)
def misspelled(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    declared = _own_class(evidence.parsed)
    if declared is None:
        return
    right = right_spelling(declared.value)
    if right:
        yield Hit(
            declared.pointer,
            f"There is no class {quoted(declared.value)}; it is spelled {right}. transformers 4 refuses it.",
            V4,
            refusal(evidence, V4, _NO_SUCH_CLASS),
            remedy=f'Set `tokenizer_class` to `"{right}"`.',
            file=declared.file,
        )


def _v5_class(folder: TokenizerFolder) -> Declared | None:
    declared = _own_class(folder)
    if declared is None:
        return None
    known = find_class(declared.value)
    if known is None or known.in_v4:
        return None
    return declared


def _use_generic_class(folder: TokenizerFolder) -> Plan:
    declared = _v5_class(folder)
    if declared is None:
        return []
    if not is_generic(declared.value):
        return CannotRepair("transformers 4 has no class that is sure to do the same.")
    if TOKENIZER not in folder.present or declared.file != TOKENIZER_CONFIG:
        return CannotRepair(f"{GENERIC} needs both {TOKENIZER} and {TOKENIZER_CONFIG} to do the same.")
    edits = [SetValue(declared.pointer, GENERIC, TOKENIZER_CONFIG)]
    if "model_input_names" not in folder.config(TOKENIZER_CONFIG):
        # v4 would otherwise add token_type_ids, which v5 leaves out and most models refuse.
        edits.append(SetValue("/model_input_names", ["input_ids", "attention_mask"], TOKENIZER_CONFIG))
    return edits


@folder_rule(
    "class-needs-v5",
    title="The tokenizer class exists only in transformers 5",
    explanation="transformers 5 saves its generic class as `TokenizersBackend`, a name that transformers 4 "
    f"refuses, though it has the same thing as `{GENERIC}`. For a class that came with a new model, this is "
    "only a note.",
    remedy=f'Set `tokenizer_class` to `"{GENERIC}"`, which both know, and `model_input_names` to '
    '`["input_ids", "attention_mask"]` unless it is set.',
    repair=Repair(
        kind="safe",
        summary=f"Name the class `{GENERIC}`, and keep the model inputs that transformers 5 gives.",
        plan=_use_generic_class,
        reads=("config", "tokenizer"),
    ),
)
def needs_v5(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    declared = _v5_class(evidence.parsed)
    if declared is None:
        return
    message = f"{declared.value} exists only in transformers 5, so transformers 4 refuses it."
    if is_generic(declared.value):
        failure = refusal(evidence, V4, _NO_SUCH_CLASS)
        remedy = None if TOKENIZER in evidence.parsed.present else _SAVE_THE_FILE
        yield Hit(declared.pointer, message, V4, failure, remedy=remedy, file=declared.file)
    else:
        yield Hit(
            declared.pointer,
            message,
            V4,
            Failure(_NO_SUCH_CLASS, otherwise="note"),
            severity="note",
            remedy="Use transformers 5.",
            file=declared.file,
        )


@folder_rule(
    "class-unknown",
    title="The tokenizer class is not one of transformers",
    explanation="No release that tokscan knows has the class, and no `auto_map` says where its code is. It "
    "may belong to another package, or to a newer release. It is an error once a real load fails on it.",
    remedy="Name a class of transformers, or add an `auto_map` for your own.",
)
def unknown(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    declared = _own_class(evidence.parsed)
    if declared is None or find_class(declared.value) or right_spelling(declared.value):
        return
    nearest = nearest_class(declared.value)
    hint = f" Did you mean {nearest}?" if nearest else ""
    yield Hit(
        declared.pointer,
        f"transformers has no class {quoted(declared.value)}.{hint}",
        V4,
        Failure(_NO_SUCH_CLASS, certain=False, otherwise="warning"),
        file=declared.file,
    )


@folder_rule(
    "class-undeclared",
    title="Nothing tells AutoTokenizer which class to build",
    explanation="No file has a `tokenizer_class`, and there is no `model_type` to go by. Wrapping "
    "`tokenizer.json` by hand gives a tokenizer with no pad token and no length limit.",
    remedy=f'Add `"tokenizer_class": "{GENERIC}"` to `{TOKENIZER_CONFIG}`, with roles and a length limit.',
)
def undeclared(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    has_a_lead = folder.declared_class or folder.model_type or folder.remote_code
    if has_a_lead or folder.unreadable:
        return
    has_config = TOKENIZER_CONFIG in folder.present
    # A lone tokenizer.json is not meant for transformers, unless the user asks about it.
    if not has_config and not evidence.results:
        return
    pointer = "/tokenizer_class" if has_config else ""
    yield Hit(
        pointer,
        "No file names a tokenizer class or a model type, so AutoTokenizer may not know what to build.",
        fails=Failure(r"Unrecognized model|config\.json|model_type", certain=False, otherwise="note"),
        file=TOKENIZER_CONFIG,
    )


@folder_rule(
    "remote-code",
    title="The tokenizer is code in the repo",
    explanation="`auto_map` points at a class that needs `trust_remote_code`. tokscan never runs it, so "
    "every transformers release counts as untested.",
    remedy="Read the code before you trust it, and test it yourself.",
    severity="note",
)
def remote_code(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    remote = evidence.parsed.remote_code
    if remote:
        yield Hit(
            remote.pointer,
            f"The tokenizer is remote code, {quoted(remote.value, 80)}, and was not tested in transformers.",
            fails=Failure(certain=False, otherwise="note"),
            versions=tuple(result.version for result in evidence.results),
            file=remote.file,
        )
