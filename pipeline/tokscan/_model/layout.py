"""Which of a repo's files tokscan reads, judged by their paths alone."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

FileKind = Literal["tokenizer", "config", "template", "sentencepiece", "vocabulary", "gguf"]

TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
GENERATION_CONFIG = "generation_config.json"
TEMPLATE_FILE = "chat_template.jinja"
PROCESSOR_TEMPLATE = "chat_template.json"
NAMED_TEMPLATES = "additional_chat_templates"
"""The one subfolder whose files belong to the tokenizer above it."""
_NAMED_TEMPLATE = re.compile(rf"(?:\A|/)({NAMED_TEMPLATES}/[^/]+\.jinja)\Z")
_SENTENCEPIECE = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model")
_KINDS: dict[str, FileKind] = {
    TOKENIZER: "tokenizer",
    **dict.fromkeys(
        (TOKENIZER_CONFIG, "special_tokens_map.json", "added_tokens.json", "config.json"), "config"
    ),
    GENERATION_CONFIG: "config",
    **dict.fromkeys((TEMPLATE_FILE, PROCESSOR_TEMPLATE), "template"),
    **dict.fromkeys((*_SENTENCEPIECE, "spm.model", "source.spm", "target.spm"), "sentencepiece"),
    **dict.fromkeys(
        ("vocab.txt", "vocab.json", "merges.txt", "target_vocab.json", "bpe.codes", "normalizer.json"),
        "vocabulary",
    ),
}
# The files that hold the same vocabulary as a `tokenizer.json` beside them.
VOCABULARY_FILES = (*_SENTENCEPIECE, "spm.model", "vocab.txt", "vocab.json")
# A folder holds a tokenizer if it has one of these. The first that it has stands for it in the views.
_ANCHORS = (TOKENIZER, *VOCABULARY_FILES, TOKENIZER_CONFIG)
# Projectors and importance matrices carry no tokenizer, nor do the later shards of a split model.
_NO_TOKENIZER = re.compile(r"mmproj|imatrix|-(?!00001)\d{5}-of-\d{5}\.gguf$", re.IGNORECASE)
# A draft model for speculative decoding has one of these in its name, as a rule at the start.
_DRAFT = re.compile("(?<![A-Za-z0-9])(?:mtp|eagle3|dflash|dspark)-")


@dataclass(frozen=True)
class Folder:
    """A tokenizer with the files beside it."""

    anchor: str
    """The path that stands for the folder."""
    paths: tuple[str, ...]
    """Every file of a known kind in it."""


def name_of(path: str) -> str:
    """Return its name in its tokenizer's folder, which for a named template includes the subfolder."""
    named_template = path.endswith(".jinja") and _NAMED_TEMPLATE.search(path)
    return named_template[1] if named_template else path.rpartition("/")[2]


def beside(path: str, name: str) -> str:
    """Return the path of the file `name` in the same tokenizer's folder as `path`."""
    return path.removesuffix(name_of(path)) + name


def kind_of(path: str) -> FileKind | None:
    """Return None for a file of no interest, and for a path that could leave its repo."""
    name = name_of(path)
    kind = "template" if "/" in name else _KINDS.get(name)
    if kind is None and path[-5:].lower() == ".gguf":
        kind = "gguf"
    if kind is None or _could_escape(path):
        return None
    return kind


def folders(paths: Iterable[str]) -> list[Folder]:
    members = defaultdict(list)
    for path in sorted(paths):
        if kind_of(path) not in (None, "gguf"):
            members[beside(path, "")].append(path)
    found = []
    for prefix, own in members.items():
        anchors = [prefix + name for name in _ANCHORS if prefix + name in own]
        if anchors:
            found.append(Folder(anchors[0], tuple(own)))
    return found


def representative_gguf(paths: Iterable[str]) -> str | None:
    """Quantisations of one model share its tokenizer, so one stands for all. A draft does only if it must."""
    models = [path for path in paths if kind_of(path) == "gguf"]
    with_tokenizer = [path for path in models if not _NO_TOKENIZER.search(path)]
    return min(with_tokenizer, key=_most_telling_first, default=None)


def _most_telling_first(path: str) -> tuple[bool, bool, int, str]:
    name = name_of(path)
    is_a_draft = bool(_DRAFT.match(name.lower()))
    may_be_a_draft = bool(_DRAFT.search(name))
    return is_a_draft, may_be_a_draft, path.count("/"), path


def _could_escape(path: str) -> bool:
    return "\0" in path or not {"", ".", ".."}.isdisjoint(re.split(r"[/\\]", path))
