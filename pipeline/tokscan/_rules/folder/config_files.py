"""Files beside the tokenizer that transformers cannot read, or cannot find."""

import json
from collections.abc import Iterator

from tokscan._formats.folder.classes import TokenizerClass, find_class
from tokscan._formats.folder.folder import MODEL_CONFIG, Declared, TokenizerFolder
from tokscan._formats.json.edits import RemoveValue, SetValue
from tokscan._model.evidence import Evidence
from tokscan._model.layout import GENERATION_CONFIG, PROCESSOR_TEMPLATE, TOKENIZER, TOKENIZER_CONFIG, kind_of
from tokscan._model.records import Severity
from tokscan._rules.families import folder_rule
from tokscan._rules.folder.transformers_releases import V4, refusal
from tokscan._rules.repair import CannotRepair, Plan, Repair
from tokscan._rules.rule import EVERY_RELEASE, Failure, Hit, Releases

_EXTRA = "extra_special_tokens"
_ADDITIONAL = "additional_special_tokens"
_EXPECT_A_MAPPING = Releases("4.47.0", "5.0.0")
_NO_VOCABULARY = (
    "NoneType|not a string|returned False|Can't load tokenizer|Not found|Couldn't instantiate|model_proto"
)


def _byte_offset(error: ValueError) -> int | None:
    if not isinstance(error, json.JSONDecodeError):
        return None
    return len(error.doc[: error.pos].encode())


@folder_rule(
    "config-unreadable",
    title="A config file is not a JSON object",
    explanation="transformers reads its config files as UTF-8 JSON without a byte order mark. It is a "
    "warning for a file that `added_tokens_decoder` makes transformers skip, and for one that a tokenizer "
    "does not load: `generation_config.json` and `chat_template.json`.",
    remedy="Save the file as one valid JSON object, in UTF-8 without a byte order mark.",
)
def unreadable(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    for name, error in folder.unreadable.items():
        message = f"transformers cannot read {name}: {error}."
        if name in (GENERATION_CONFIG, PROCESSOR_TEMPLATE):
            yield Hit("", message, severity="warning", file=name, offset=_byte_offset(error))
            continue
        if name in (TOKENIZER_CONFIG, MODEL_CONFIG) or folder.reads_legacy_files:
            words = "JSON|UnicodeDecodeError|TypeError|AttributeError"
            failure = Failure(words, certain=False, otherwise="error")
        else:
            failure = Failure("JSON", certain=False, otherwise="warning")
        yield Hit("", message, fails=failure, file=name, offset=_byte_offset(error))


def _list_as_additional(folder: TokenizerFolder) -> Plan:
    config = folder.config(TOKENIZER_CONFIG)
    extra = config.get(_EXTRA)
    additional = config.get(_ADDITIONAL) or []
    if not isinstance(extra, list):
        return []
    if not isinstance(additional, list):
        return CannotRepair(f"{_ADDITIONAL} is there already, and is not a list.")
    removal = RemoveValue(f"/{_EXTRA}", TOKENIZER_CONFIG)
    new = [token for token in extra if token not in additional]
    if not new:
        return [removal]
    return [removal, SetValue(f"/{_ADDITIONAL}", [*additional, *new], TOKENIZER_CONFIG)]


@folder_rule(
    "extra-special-tokens-list",
    title="extra_special_tokens is a list",
    explanation=f"transformers 5 saves `{_EXTRA}` as a list. From 4.47, transformers 4 expects a mapping "
    "there and fails; earlier releases ignore the tokens.",
    remedy=f"Move the list to `{_ADDITIONAL}`, which both read.",
    repair=Repair(
        kind="safe",
        summary=f"Move the list in `{_EXTRA}` to `{_ADDITIONAL}`.",
        plan=_list_as_additional,
        reads=("config",),
    ),
)
def extra_tokens_list(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    if isinstance(folder.config(TOKENIZER_CONFIG).get(_EXTRA), list):
        yield Hit(
            f"/{_EXTRA}",
            f"{_EXTRA} is a list, where transformers 4.47 to 4.57 expect a mapping.",
            _EXPECT_A_MAPPING,
            refusal(evidence, _EXPECT_A_MAPPING, "'list' object has no attribute"),
            file=TOKENIZER_CONFIG,
        )


def _library_class(folder: TokenizerFolder) -> TokenizerClass | None:
    return None if folder.remote_code else find_class(folder.class_name)


def _never_needs_the_model(folder: TokenizerFolder) -> bool:
    """A byte-level tokenizer never had such a file, and a class declared with `Fast` never reads it."""
    if folder.class_name and folder.class_name.endswith("Fast"):
        return True
    return folder.tokenizer is not None and folder.tokenizer.byte_level


@folder_rule(
    "sentencepiece-model-missing",
    title="A SentencePiece class lacks its model file",
    explanation="The slow form of the class reads a SentencePiece file. Without it, `use_fast=False` fails "
    "on transformers 4 and nobody can get `sp_model`. Without `tokenizer.json` too, there is no vocabulary.",
    remedy="Upload the SentencePiece file that the tokenizer was made from.",
    severity="warning",
)
def sentencepiece_missing(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    known = _library_class(folder)
    if known is None or known.sentencepiece is None:
        return
    needed = known.sentencepiece
    if needed in folder.present or kind_of(needed) is None:
        return

    severity: Severity
    if TOKENIZER in folder.present and known.fast:
        releases = V4
        severity = "note" if _never_needs_the_model(folder) else "warning"
        effect = "so there is no slow tokenizer and no sp_model"
    else:
        releases = EVERY_RELEASE
        severity = "error"
        effect = "so it has no vocabulary"
    if_it_loads: Severity = "note" if severity == "note" else "warning"

    remedy = None
    if folder.sentencepiece:
        effect = f"and not every release takes {folder.sentencepiece} in its place"
        remedy = f"Copy {folder.sentencepiece} to {needed}."
        if_it_loads = "note"

    implied = Declared(folder.class_name or "", MODEL_CONFIG, "/model_type")
    named = folder.declared_class or implied
    yield Hit(
        named.pointer,
        f"{named.value.removesuffix('Fast')} reads {needed}, which is not there, {effect}.",
        releases,
        Failure(_NO_VOCABULARY, certain=False, otherwise=if_it_loads),
        severity=severity,
        remedy=remedy,
        file=named.file,
    )


@folder_rule(
    "vocabulary-missing",
    title="The folder has a tokenizer's config and no vocabulary",
    explanation="transformers 4 fails. transformers 5 may load a tokenizer that knows only its special "
    "tokens, and raise nothing. It is an error once a real load fails.",
    remedy=f"Upload `{TOKENIZER}`, or remove the tokenizer's config if the tokenizer lives elsewhere.",
)
def vocabulary_missing(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    known = _library_class(folder)
    if known is None or folder.unread_files:
        return
    if not known.files or known.sentencepiece:
        return
    has_vocabulary = any(kind_of(name) not in ("config", "template", None) for name in folder.present)
    if not has_vocabulary:
        yield Hit(
            "",
            f"{folder.class_name} needs a vocabulary, and there is no {TOKENIZER} or other file with one.",
            fails=Failure(certain=False, otherwise="warning"),
            file=TOKENIZER_CONFIG,
        )
