"""The special tokens around a text, where the files or the releases disagree on them."""

from collections.abc import Iterator
from typing import NamedTuple

from tokscan._formats.folder.classes import v5_build
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.folder.frames import FIRST, Frame, class_frame, file_frame, shown, v4_frame
from tokscan._formats.folder.rebuilding import chosen_class, rebuild_of
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._model.records import Result
from tokscan._readers.transformers.acceptance import NEWEST_MEASURED
from tokscan._readers.transformers.answers import only_adds_other_tokens
from tokscan._rules.families import folder_rule
from tokscan._rules.folder.alignment import ALIGN, alignment
from tokscan._rules.folder.transformers_releases import PREDICTED, V4, V5, differences_from_file, fast_results
from tokscan._rules.rule import Hit, Releases, quoted

_MAX_TEMPLATE = 100


class IgnoredFlags(NamedTuple):
    v4: Frame
    v5: Frame


def ignored_flags(evidence: Evidence[TokenizerFolder]) -> IgnoredFlags | None:
    """The two frames, if the flags ask for another than the file has and no real load says otherwise."""
    folder = evidence.parsed
    old = v4_frame(folder)
    if old is None or folder.tokenizer is None or not _is_comparable(folder):
        return None
    own = file_frame(folder.tokenizer)
    rebuild = rebuild_of(folder)
    new = rebuild.frame if rebuild else own
    if own is None or new is None or old.single in (own.single, new.single):
        return None
    return None if _is_contradicted(evidence) else IgnoredFlags(old, new)


def _is_contradicted(evidence: Evidence[TokenizerFolder]) -> bool:
    """Whether transformers 4 goes by the file after all, or 5 gives the ids of 4."""
    old = {result.id for result in fast_results(evidence, V4) if result.works}
    new = {result.id for result in fast_results(evidence, V5) if result.works}
    rows = [row for row in evidence.divergences if row.kind == "ids"]
    if old and new:
        return not any(row.other_id in old and row.id in new for row in rows)
    return bool(old) and not any(row.id in old for row in rows)


def _is_comparable(folder: TokenizerFolder) -> bool:
    return folder.ids is not None and not folder.remote_code and not folder.unreadable


@folder_rule(
    "add-token-flags-ignored",
    title="add_bos_token or add_eos_token contradicts the post-processor",
    explanation="A few classes of transformers 4, such as those of Llama and Gemma, write their "
    "post-processor from these two settings or from their defaults. transformers 5 ignores both beside a "
    "`tokenizer.json`, as does any program that reads only that file. It is a note if no release of "
    "`AutoTokenizer` obeys them by default.",
    remedy=f"Make the post-processor of `{TOKENIZER}` add the tokens that the model was trained with, and "
    "the two settings say the same.",
    severity="warning",
    repair=ALIGN,
)
def flags_ignored(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    frames = ignored_flags(evidence)
    if frames is None:
        yield from _obeyed_by_none(evidence.parsed)
        return
    config = evidence.parsed.config(TOKENIZER_CONFIG)
    flags = [key for key in ("add_bos_token", "add_eos_token") if key in config]
    source = " and ".join(flags) or "the default of add_bos_token"
    old, new = (quoted(shown(frame.single), _MAX_TEMPLATE) for frame in frames)
    examples = differences_from_file(evidence)
    obeying = [each for each in fast_results(evidence, V4) if each.works and only_adds_other_tokens(each)]
    found = alignment(evidence.parsed)
    yield Hit(
        "/post_processor",
        f"transformers 5 will give other ids than transformers 4: it ignores {source}, and so makes a text "
        f"{new} where 4 makes it {old}.",
        V5,
        PREDICTED,
        differs=("ids",),
        explains=tuple(examples[result.version] for result in obeying if result.version in examples),
        remedy=found.remedy if found else None,
        file=TOKENIZER,
    )


def _obeyed_by_none(folder: TokenizerFolder) -> Iterator[Hit]:
    own = file_frame(folder.tokenizer) if folder.tokenizer else None
    if own is None or not own.single or v4_frame(folder) or not _is_comparable(folder):
        return
    for role, edge in (("bos", own.single[0]), ("eos", own.single[-1])):
        key = f"add_{role}_token"
        if folder.config(TOKENIZER_CONFIG).get(key) is True and role in folder.roles and edge == FIRST:
            token = quoted(folder.roles[role].value)
            message = f"{key} is true, but the post-processor of {TOKENIZER} does not add {token}."
            yield Hit(f"/{key}", message, severity="note", file=TOKENIZER_CONFIG)


def _adds_nothing(result: Result) -> bool:
    return result.works and all(each["ids"] == each["plain_ids"] for each in result.parsed_outputs())


@folder_rule(
    "special-tokens-not-added",
    title="A release of transformers 5 leaves out the class's special tokens",
    explanation="Early releases of transformers 5 build some classes, such as `DebertaV2Tokenizer`, without "
    "a post-processor, unless a `tokenizer.json` supplies one. The model then sees no `[CLS]` or `[SEP]`.",
    remedy=f"Upgrade to transformers {NEWEST_MEASURED}, which adds them.",
    severity="warning",
    fault="library",
)
def not_added(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    early = fast_results(evidence, Releases(V5.since, NEWEST_MEASURED))
    bare = [result.version for result in early if _adds_nothing(result)]
    chosen = chosen_class(folder, folder.declared_class)
    build = v5_build(chosen.value) if chosen else None
    if not bare or folder.tokenizer or chosen is None or build is None or build.bare_frame is None:
        return
    frame = class_frame(build.bare_frame, folder, chosen.value)
    tokens = [quoted(mark.name) for mark in frame.single if mark != FIRST] if frame else []
    if tokens:
        yield Hit(
            "",
            f"transformers {bare[-1]} builds {chosen.value} without a post-processor, so it adds no "
            f"{' or '.join(tokens)}.",
            differs=("ids", "type_ids"),
            versions=tuple(bare),
            file=folder.sentencepiece or chosen.file,
        )
