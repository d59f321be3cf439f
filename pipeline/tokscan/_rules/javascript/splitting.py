"""Normalizers and pre-tokenizers that tokenizers.js runs in another way."""

import re
import string
import unicodedata
from collections.abc import Callable
from itertools import pairwise

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.tokenizer.components import Step
from tokscan._model.parting import Parting
from tokscan._rules.families import javascript_rule
from tokscan._rules.javascript.explaining import Reason, explains, explains_step
from tokscan._rules.javascript.respelling import (
    respell_digits,
    respell_metaspace,
    respell_punctuation,
    respell_whitespace,
)
from tokscan._rules.repair import Plan, Repair
from tokscan._rules.rule import Releases, quoted

_DISPUTED_SPACES = "\x85\ufeff"
_SPLIT_AT_SPACES = ("Whitespace", "WhitespaceSplit", "BertPreTokenizer", "ByteLevel", "Strip")
_ASCII_CLASSES = re.compile(r"(?<!\\)(?:\\\\)*(\\[wWdDbBsS]|\[:\w+:\])")
_UNTRANSLATED = Releases(until="0.2.0")


def _as_a_split(plan: Callable[[ConfiguredFile], Plan]) -> Repair[ConfiguredFile]:
    summary = (
        "Write the step as a Split that does the same. Its pattern goes by other Unicode tables, so a "
        "character that Unicode added lately can get other ids."
    )
    return Repair(kind="safe", summary=summary, plan=plan, changes=("ids",))


def _has_disputed_space(parting: Parting) -> bool:
    return not set(parting.text).isdisjoint(_DISPUTED_SPACES)


@javascript_rule(
    "js-other-spaces",
    title="JavaScript has another idea of a space",
    explanation="To JavaScript U+FEFF is a space and U+0085 is not. To Rust it is the other way round.",
    remedy="Nothing, unless your text holds these characters: then remove them first.",
    severity="note",
    fault="library",
)
@explains
def other_spaces(parting: Parting, file: ConfiguredFile) -> Reason | None:
    step = file.step_at(parting.place.pointer)
    splits = step is not None and step.slot != "decoder" and step.type in _SPLIT_AT_SPACES
    if splits and _has_disputed_space(parting):
        return Reason("The two disagree on whether U+0085 and U+FEFF are spaces.")
    return None


@javascript_rule(
    "js-whitespace-ascii",
    title="tokenizers.js knows only ASCII letters in Whitespace",
    explanation="Whitespace cuts text into words and runs of other signs. In tokenizers.js a word is ASCII, "
    "so `café` becomes `caf` and `é`, and other scripts stay joined to their punctuation.",
    remedy="Write the step as a Split with Unicode property classes.",
    severity="warning",
    fault="library",
    repair=_as_a_split(respell_whitespace),
)
@explains_step("pre_tokenizer", "Whitespace")
def whitespace_ascii(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    sees_other_characters = not parting.text.isascii() or len(file.tokenizer.find(step.slot)) > 1
    if sees_other_characters and not _has_disputed_space(parting):
        return Reason("Its Whitespace takes only ASCII for letters and digits.")
    return None


@javascript_rule(
    "js-digits-ascii",
    title="tokenizers.js knows only 0 to 9 in Digits",
    explanation="The Rust library also splits at the digits of other scripts, and at signs such as `½` and "
    "`²`.",
    remedy=r"Write the step as a Split on `\p{N}`, if your text holds such characters.",
    severity="note",
    fault="library",
    repair=_as_a_split(respell_digits),
)
@explains_step("pre_tokenizer", "Digits")
def digits_ascii(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    return None if parting.text.isascii() else Reason("Its Digits splits only at 0 to 9.")


def _is_punctuation(character: str) -> bool:
    return character in string.punctuation or unicodedata.category(character).startswith("P")


@javascript_rule(
    "js-punctuation-runs",
    title="tokenizers.js keeps a run of punctuation together",
    explanation="Its Punctuation always behaves as `Contiguous`, whatever `behavior` says.",
    remedy="Write the step as a Split on one punctuation mark.",
    severity="warning",
    fault="library",
    repair=_as_a_split(respell_punctuation),
)
@explains_step("pre_tokenizer", "Punctuation")
def punctuation_runs(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    behavior = step.get("behavior", "Isolated")
    has_a_run = any(all(map(_is_punctuation, pair)) for pair in pairwise(parting.text))
    if behavior == "Contiguous" or (behavior == "Isolated" and not has_a_run):
        return None
    return Reason(f"Its Punctuation ignores the behavior {behavior}.")


def _ignores_behavior(step: Step) -> bool:
    behavior = step.get("behavior")
    if step.get("invert"):
        return bool(behavior != "Removed")
    keeps_the_string = behavior == "Removed" and step.pattern("String") is not None
    return keeps_the_string or behavior not in ("Isolated", "Removed")


def _untranslated_class(parting: Parting, step: Step) -> str | None:
    found = _ASCII_CLASSES.search(step.pattern("Regex") or "")
    is_affected = parting.result.release in _UNTRANSLATED and not parting.text.isascii()
    return found[1] if found and is_affected else None


@javascript_rule(
    "js-split-behavior",
    title="tokenizers.js ignores the `behavior` of a Split",
    explanation="It isolates each match, or removes the matches of a Regex, or with `invert` keeps them "
    "alone. It never merges a match with a neighbour.",
    remedy='Spell the pieces that you want in the pattern, and use `"Isolated"`.',
    severity="warning",
    fault="library",
)
@explains_step("pre_tokenizer", "Split")
def split_behavior(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    if _ignores_behavior(step) and not _untranslated_class(parting, step):
        return Reason(f"It does not apply {step.get('behavior')} here.", f"{step.pointer}/behavior")
    return None


@javascript_rule(
    "js-pattern-class",
    title="A class in a pattern means something else in JavaScript",
    explanation=r"There `\w`, `\d` and `\b` know only ASCII, and `\s` has other members. tokenizers.js "
    "translates them from 0.2.0.",
    remedy=r"Use tokenizers.js 0.2.0 or later, or Unicode property classes such as `\p{L}` in the pattern.",
    severity="warning",
    fault="library",
)
@explains
def pattern_class(parting: Parting, file: ConfiguredFile) -> Reason | None:
    step = file.step_at(parting.place.pointer)
    name = _untranslated_class(parting, step) if step else None
    if name is None:
        return None
    words = f"The pattern has {name}, which this release leaves to JavaScript."
    return Reason(words, f"{parting.place.pointer}/pattern/Regex")


@javascript_rule(
    "js-metaspace",
    title="tokenizers.js runs Metaspace in another way",
    explanation="It never splits the text at the marker, so a token can reach across words, or an unknown "
    "one swallow the marker. With `first`, it marks every piece that an earlier step has cut off.",
    remedy="Add a Split after it that isolates each marker with what follows. To the Rust library that "
    "changes nothing.",
    severity="warning",
    fault="library",
    repair=Repair(
        kind="safe", summary="Add a Split after Metaspace that cuts at each marker.", plan=respell_metaspace
    ),
)
@explains_step("pre_tokenizer", "Metaspace")
def metaspace(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    follows_a_step = file.tokenizer.find(step.slot)[0] is not step or file.tokenizer.find(
        "normalizer", "Strip"
    )
    if step.get("prepend_scheme") == "first" and follows_a_step:
        return Reason("It puts the marker before pieces that are not at the start of the text.")
    if step.get("add_prefix_space") is False and "prepend_scheme" not in step.fields:
        return Reason("It ignores add_prefix_space.", f"{step.pointer}/add_prefix_space")
    return Reason("It does not split at the marker.") if step.get("split", True) else None


@javascript_rule(
    "js-precompiled",
    title="tokenizers.js does not read the character map",
    explanation="It replaces every Precompiled normalizer with one fixed imitation of SentencePiece's "
    "default.",
    remedy="Test your own text with `--texts`. Only a model with a map of its own differs on much.",
    severity="warning",
    fault="library",
)
@explains_step("normalizer", "Precompiled")
def precompiled(parting: Parting, step: Step, file: ConfiguredFile) -> Reason:
    return Reason("It applies NFKC and a fixed clean-up in the place of this map.")


@javascript_rule(
    "js-config-changes-text",
    title="`tokenizer_config.json` changes the text in tokenizers.js alone",
    explanation="tokenizers.js applies `remove_space` and `do_lowercase_and_remove_accent` before the "
    "normalizer. The Rust library never sees the config, so the two files contradict each other.",
    remedy="Make the normalizer do what the model was trained with, and set the key to `false`.",
    severity="warning",
)
@explains
def config_changes_text(parting: Parting, file: ConfiguredFile) -> Reason | None:
    if parting.place.file is None:
        return None
    return Reason(f"It applies {quoted(parting.place.pointer[1:])}, which tokenizer.json does not match.")
