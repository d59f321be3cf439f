"""What tokenizers.js does in another way once the model has run: special tokens, lengths and decoding."""

from collections.abc import Iterator
from itertools import product

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.tokenizer.components import Step
from tokscan._model.evidence import Evidence
from tokscan._model.parting import Parting
from tokscan._model.records import Result
from tokscan._rules.families import javascript_rule
from tokscan._rules.javascript.explaining import Reason, explains, explains_step
from tokscan._rules.rule import Hit, quoted


def _last_processor(file: ConfiguredFile) -> str | None:
    steps = file.tokenizer.find("post_processor")
    return steps[-1].type if steps else None


@javascript_rule(
    "js-pair-dropped",
    title="tokenizers.js drops the second text of a pair",
    explanation="With a ByteLevel post-processor and no template, `text_pair` gives no tokens.",
    remedy="Nothing, unless you encode pairs: then encode the two texts apart.",
    severity="note",
    fault="library",
)
@explains_step("post_processor")
def pair_dropped(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    if parting.is_pair and parting.difference.kind == "ids" and _last_processor(file) == "ByteLevel":
        return Reason("Only the first text is encoded.")
    return None


@javascript_rule(
    "js-roberta-type-ids",
    title="tokenizers.js gives a RoBERTa pair two token types",
    explanation="RobertaProcessing gives every token the type 0, and such models have no other. "
    "tokenizers.js gives the second text the type 1.",
    remedy="Do not pass `return_token_type_ids` for this model.",
    severity="note",
    fault="library",
)
@explains_step("post_processor")
def roberta_type_ids(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    if parting.difference.kind == "type_ids" and _last_processor(file) == "RobertaProcessing":
        return Reason("The second text gets the type 1.")
    return None


def _stated_ids(step: Step) -> dict[object, object]:
    """By the name that tokenizers.js looks up."""
    if step.type == "TemplateProcessing":
        return {name: entry.get("ids") for name, entry in step.get("special_tokens", {}).items()}
    pairs = [step.get(role) for role in ("cls", "sep") if step.get(role)]
    return {token: [number] for token, number in pairs}


@javascript_rule(
    "js-template-ids",
    title="The post-processor's ids are not those of its tokens",
    explanation="The Rust library adds the ids that the post-processor states. tokenizers.js ignores them, "
    "and looks each name up in the vocabulary.",
    remedy="Name each special token as the vocabulary spells it, and state the id that it has there.",
)
@explains_step("post_processor")
def template_ids(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    if parting.difference.kind != "ids":
        return None
    for processor in file.tokenizer.find("post_processor"):
        for name, stated in _stated_ids(processor).items():
            real = file.tokenizer.id_of(str(name))
            if stated != [real]:
                outcome = "is no token" if real is None else f"has the id {real}"
                return Reason(f"{quoted(name)} stands for {stated}, but {outcome}.", processor.pointer)
    return None


def _decoding_reason(parting: Parting, file: ConfiguredFile) -> str | None:
    tokenizer = file.tokenizer
    theirs, ours = str(parting.difference.before), str(parting.difference.after)
    suffix = tokenizer.model.get("end_of_word_suffix")
    if suffix and suffix in theirs and suffix not in ours:
        return f"It turns {quoted(suffix)} into a space, though the decoder does not."
    if theirs.replace("\ufeff", "") == ours.replace("\ufeff", ""):
        return "It drops U+FEFF where that is spelled as bytes."
    if tokenizer.find("decoder", "Metaspace") and theirs.lstrip(" ") == ours.lstrip(" "):
        return "Its Metaspace decoder always drops one leading space."
    normalized = [token.content for token in tokenizer.added_tokens if token.has("normalized")]
    if tokenizer.find("normalizer") and any(content in theirs + ours for content in normalized):
        return "The Rust library decodes an added token that has normalized set in its normalized spelling."
    return None


@javascript_rule(
    "js-decodes-differently",
    title="tokenizers.js decodes the same ids to other text",
    explanation="It removes a BPE's word suffix and a Metaspace's first space whatever the decoder says, "
    "drops a byte order mark, and decodes a `normalized` added token as it is written, where the Rust "
    "library decodes its normalized spelling and so may fail to skip it.",
    remedy="The ids are the same. If decoded text must match, compare it on your own with `--texts`.",
    severity="warning",
    fault="library",
)
@explains
def decodes_differently(parting: Parting, file: ConfiguredFile) -> Reason | None:
    words = _decoding_reason(parting, file) if parting.difference.kind == "decoded" else None
    return Reason(words) if words else None


def _lengths_given(result: Result) -> list[int]:
    """A long output is recorded cut short, so its length is a lower bound."""
    return [len(output["ids"]) for output in result.parsed_outputs() if output]


def _breaks(step: Step, lengths: list[int]) -> bool:
    if step.slot == "truncation":
        limit = step.get("max_length")
        return type(limit) is int and any(length > limit for length in lengths)
    strategy = step.get("strategy")
    size = strategy.get("Fixed") if isinstance(strategy, dict) else None
    return type(size) is int and min(lengths, default=size) < size


@javascript_rule(
    "js-ignores-lengths",
    title="tokenizers.js neither truncates nor pads",
    explanation="The Rust library applies the file's `truncation` and `padding` to every text. They are "
    "turned off there when the two readers are compared.",
    remedy="Cut and pad the ids in your own code.",
    severity="note",
    fault="library",
)
def ignores_lengths(evidence: Evidence[ConfiguredFile]) -> Iterator[Hit]:
    ignored: dict[str, str] = {}
    versions = []
    for step, result in product(evidence.parsed.lengths, evidence.results):
        if _breaks(step, _lengths_given(result)):
            ignored[step.pointer] = step.slot
            versions.append(result.version)
    if ignored:
        message = f"It does not apply the file's {' or '.join(ignored.values())}."
        yield Hit(next(iter(ignored)), message, versions=tuple(versions))
