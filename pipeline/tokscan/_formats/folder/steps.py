"""Tells whether two lists of normalizers and pre-tokenizers treat text alike, however they are spelled."""

import re
from typing import Any

from tokscan._formats.folder.classes import Steps
from tokscan._formats.tokenizer.file import TokenizerFile

SavedStep = dict[str, Any]

TEXT_SLOTS = ("normalizer", "pre_tokenizer")
# The fields that bear on ids, with the value that the library takes where one is left out.
_OPTIONS: dict[str, SavedStep] = {
    "BertNormalizer": dict.fromkeys(("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")),
    "ByteLevel": {"add_prefix_space": False, "use_regex": True},
    "Digits": {"individual_digits": False},
    "Metaspace": {"replacement": None, "prepend_scheme": "always", "split": True},
    "Prepend": {"prepend": None},
    "Punctuation": {"behavior": "Isolated"},
    "Replace": {"pattern": None, "content": None},
    "Split": {"pattern": None, "behavior": None, "invert": False},
    "Strip": {"strip_left": None, "strip_right": None},
}
GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
# The patterns of that family end so, and match every character of any text.
_MATCHES_ALL = r"|\s+(?!\S)|\s+"
# Markers such as <|endoftext|> are added tokens, which are cut out before a pattern sees the text.
_LEADING_MARKERS = re.compile(r"\A(?:<\\\|\w+\\\|>\|)+")
_DISCARD_SPACES = ("WhitespaceSplit", "Whitespace", "BertPreTokenizer")
_RUNS_OF_SPACE = ({"Regex": " {2,}"}, {"Regex": " +"}, {"Regex": r"\s+"})
_SPACE = {"String": " "}


def text_steps(file: TokenizerFile) -> Steps:
    steps: Steps = {}
    for slot in TEXT_SLOTS:
        steps[slot] = [step.fields | {"type": step.type or "untyped"} for step in file.find(slot)]
    return steps


def spelled_out(step: SavedStep) -> SavedStep:
    """Return the step with its defaults filled in, and without what bears only on offsets."""
    kind = step["type"]
    full = {name: step.get(name, default) for name, default in _OPTIONS.get(kind, {}).items()}
    if kind == "Metaspace" and step.get("add_prefix_space") is False:
        full["prepend_scheme"] = "never"
    if kind == "BertNormalizer" and full["strip_accents"] is None:
        full["strip_accents"] = full["lowercase"]
    if full.get("pattern") == {"Regex": " "}:
        full["pattern"] = _SPACE
    if kind == "Split":
        full = _plain_split(full)
    return {"type": kind} | full


def treat_text_alike(one: Steps, other: Steps, file: TokenizerFile) -> bool:
    """The file's vocabulary decides whether some differences can show."""
    plain = [_simplified(steps) for steps in (one, other)]
    if plain[0] == plain[1]:
        return True
    unsplit = [_simplified(_without_metaspace_split(steps)) for steps in (one, other)]
    return unsplit[0] == unsplit[1] and not _has_token_across_words(file)


def _plain_split(split: SavedStep) -> SavedStep:
    regex = split["pattern"].get("Regex") if isinstance(split["pattern"], dict) else None
    if not isinstance(regex, str):
        return split
    plain = split | {"pattern": {"Regex": _LEADING_MARKERS.sub("", regex)}}
    keeps_the_matches = (split["behavior"], split["invert"]) in (("Removed", True), ("Isolated", True))
    if keeps_the_matches and regex.endswith(_MATCHES_ALL):
        return plain | {"behavior": "Isolated", "invert": False}
    return plain


def _simplified(steps: Steps) -> tuple[list[SavedStep], list[SavedStep]]:
    normalizers = _without_idle_bert([spelled_out(step) for step in steps["normalizer"]])
    splitters = _with_pattern_apart([spelled_out(step) for step in steps["pre_tokenizer"]])
    if splitters and _only_marks_spaces(splitters[0]):
        marker = splitters.pop(0)["replacement"]
        normalizers.append({"type": "Replace", "pattern": _SPACE, "content": marker})
    if normalizers and splitters and _splits_at_what_is_gone(normalizers[-1], splitters[0]):
        splitters.pop(0)
    if splitters and splitters[0]["type"] in _DISCARD_SPACES:
        while normalizers and _only_tidies_spaces(normalizers[-1]):
            normalizers.pop()
    return normalizers, splitters


def _without_idle_bert(normalizers: list[SavedStep]) -> list[SavedStep]:
    kept = []
    for step in normalizers:
        switched_on = [name for name, value in step.items() if value is True]
        if step["type"] != "BertNormalizer" or switched_on not in ([], ["lowercase"]):
            kept.append(step)
        elif switched_on:
            kept.append({"type": "Lowercase"})
    return kept


def _with_pattern_apart(splitters: list[SavedStep]) -> list[SavedStep]:
    """ByteLevel has a pattern built in, which some files write as a step of its own."""
    apart = []
    for step in splitters:
        if step == {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True}:
            split = {"type": "Split", "pattern": {"Regex": GPT2_PATTERN}, "behavior": "Isolated"}
            apart += [spelled_out(split), step | {"use_regex": False}]
        else:
            apart.append(step)
    return apart


def _only_marks_spaces(step: SavedStep) -> bool:
    return step["type"] == "Metaspace" and step["prepend_scheme"] == "never" and not step["split"]


def _splits_at_what_is_gone(normalizer: SavedStep, splitter: SavedStep) -> bool:
    replaces_spaces = normalizer.get("pattern") == _SPACE and " " not in str(normalizer.get("content"))
    return replaces_spaces and splitter.get("pattern") == _SPACE and not splitter.get("invert")


def _only_tidies_spaces(step: SavedStep) -> bool:
    return step["type"] == "Strip" or (step.get("pattern") in _RUNS_OF_SPACE and step.get("content") == " ")


def _without_metaspace_split(steps: Steps) -> Steps:
    splitters = steps["pre_tokenizer"]
    if not splitters or splitters[-1]["type"] != "Metaspace":
        return steps
    return steps | {"pre_tokenizer": [*splitters[:-1], splitters[-1] | {"split": False}]}


def _has_token_across_words(file: TokenizerFile) -> bool:
    tokens = file.vocabulary.ids if file.vocabulary else {}
    return any("▁" in token[1:] for token in tokens)
