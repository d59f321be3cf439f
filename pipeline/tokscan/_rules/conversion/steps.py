"""How text is split and merged, where a conversion does something else than its source."""

from collections.abc import Iterator

from tokscan._formats.conversion.conversion import Conversion
from tokscan._formats.conversion.splitting import (
    ADD_SPACE_PREFIX,
    CHARACTER_MAP,
    falls_back,
    lacks_character_map,
    name_of_split,
    names_another_split,
    other_space_prefix,
)
from tokscan._formats.gguf.keys import MERGES, PRE_TOKENIZER, SCORES, TOKENIZER_MODEL
from tokscan._formats.json.spans import join
from tokscan._model.evidence import Evidence
from tokscan._rules.conversion.wording import CONVERT_AGAIN, on_one_vocabulary, set_key, shown_by
from tokscan._rules.families import conversion_rule
from tokscan._rules.pair.wording import literal
from tokscan._rules.rule import Hit, and_more


@conversion_rule(
    "conversion-merges-changed",
    title="The GGUF file builds words from other pieces than its source",
    explanation="Its merges, its scores or its kind of model differ, so the same word can reach the model as "
    "other tokens. A SentencePiece vocabulary has scores in place of merges, and those must put the tokens "
    "in the order of the source's merges. The converter writes one score for all if it finds no "
    "`tokenizer.model`.",
    remedy="Convert the model again from the source's files, with its SentencePiece model if it has one.",
    severity="warning",
)
@on_one_vocabulary
def merges_changed(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    gguf, source, merging = evidence.parsed.gguf, evidence.parsed.source, evidence.parsed.merging
    if merging.has_other_algorithm:
        own = literal(gguf.model or "")
        yield Hit(join(TOKENIZER_MODEL), f"The source is a {source.algorithm} model, which {own} is not.")
    elif merging.merge_change is not None:
        rank, *merges = merging.merge_change
        theirs, ours = ("missing" if merge is None else literal(merge) for merge in merges)
        counts = f"They have {len(source.merges or ()):,} and {len(gguf.header.merges):,}."
        yield Hit(join(MERGES), f"Merge {rank:,} is {theirs} in the source, and {ours} here. {counts}")
    elif merging.score_changes:
        first = merging.score_changes[0]
        scores = f"scores {first.source:g} in the source, and {first.own:g} here"
        yield Hit(join(SCORES), f"{literal(first.token)} {scores}{and_more(len(merging.score_changes))}.")
    elif merging.has_one_score:
        yield Hit(join(SCORES), "All tokens have the same score, so the order of the merges is lost.")
    elif merging.inversions:
        earlier, later = map(literal, merging.inversions[0])
        message = f"The source merges {earlier} before {later}, and the scores here do not"
        yield Hit(join(SCORES), f"{message}{and_more(len(merging.inversions))}.")


@conversion_rule(
    "conversion-split-changed",
    title="The GGUF file has text prepared or split in another way than its source",
    explanation="A header only names a pre-tokenizer, and a wrong name leaves most English text as it was, "
    "but changes numbers, code or other scripts. The best known names are checked on the header alone, and "
    "any other with `--readers llama.cpp`. A SentencePiece vocabulary also needs its source's character map, "
    "and its choice of a space before the text.",
    remedy=CONVERT_AGAIN,
    severity="warning",
)
@on_one_vocabulary
def split_changed(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    gguf, source = evidence.parsed.gguf, evidence.parsed.source
    yield from _of_the_name(evidence)
    prefixes = other_space_prefix(gguf, source)
    if prefixes is not None:
        where = "here, and not in the source" if prefixes else "in the source, and not here"
        remedy = set_key(ADD_SPACE_PREFIX, "false" if prefixes else "true")
        yield Hit(join(ADD_SPACE_PREFIX), f"A space is put before each text {where}.", remedy=remedy)
    if lacks_character_map(gguf, source):
        yield Hit(join(CHARACTER_MAP), "The source rewrites characters by a map, and the header has none.")


def _of_the_name(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    gguf, source = evidence.parsed.gguf, evidence.parsed.source
    stated = gguf.header.text(PRE_TOKENIZER)
    own = f"The header names {literal(stated)}" if stated else "The header names no pre-tokenizer"
    right = name_of_split(source) if names_another_split(gguf, source) else None
    for trial in evidence.contrast.trials:
        proofs = [*trial.proofs.get("plain", ()), *trial.proofs.get("other scripts", ())]
        better = trial.better_split or right
        if proofs and better:
            yield _misnamed(
                own, better, shown_by(trial, proofs[0]), is_a_guess=better != name_of_split(source)
            )
            return
        if proofs and falls_back(gguf):
            yield Hit(join(PRE_TOKENIZER), f"{own}. {shown_by(trial, proofs[0])}")
            return
    if right:
        yield _misnamed(own, right)


def _misnamed(own: str, right: str, proof: str = "", *, is_a_guess: bool = False) -> Hit:
    claim = f"the source splits as {literal(right)}"
    if is_a_guess:
        claim = f"{literal(right)} gives the source's ids on the everyday texts that were tried"
    message = f"{own}, and {claim}. {proof}".rstrip()
    return Hit(join(PRE_TOKENIZER), message, remedy=set_key(PRE_TOKENIZER, f"`{right}`"))
