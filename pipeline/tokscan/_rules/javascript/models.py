"""Models and added tokens that tokenizers.js reads in another way."""

from collections.abc import Iterator

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.json.edits import SetValue
from tokscan._formats.tokenizer.components import Step
from tokscan._formats.tokenizer.file import AddedToken
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER_CONFIG
from tokscan._model.parting import Parting
from tokscan._rules.families import javascript_rule
from tokscan._rules.javascript.explaining import Reason, explains, explains_step
from tokscan._rules.javascript.loading import ADD_TYPES
from tokscan._rules.repair import CannotRepair, Plan, Repair
from tokscan._rules.rule import Hit, quoted

# Without both, tokenizers.js takes a model that has no type for a plain table of words.
_TELLING_FIELDS = {"continuing_subword_prefix", "unk_token"}


def _is_misread(model: Step) -> bool:
    is_untyped = "type" not in model.fields and model.type in ("BPE", "WordPiece")
    return is_untyped and not model.fields.keys() >= _TELLING_FIELDS


def _unknown_character(parting: Parting, file: ConfiguredFile) -> str | None:
    vocabulary = file.tokenizer.vocabulary
    unknown = (each for each in parting.place.piece or "" if vocabulary and each not in vocabulary)
    return next(unknown, None)


@javascript_rule(
    "js-model-type-missing",
    title="tokenizers.js takes a model without `type` for another one",
    explanation="It guesses from other fields than the Rust library does, and then looks up whole words.",
    remedy="Add the model's `type`.",
    repair=ADD_TYPES,
)
@explains_step("model")
def model_type_missing(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    return Reason(f"This {step.type} has no type.", "/model/type") if _is_misread(step) else None


def _name_the_unknown_token(file: ConfiguredFile) -> Plan:
    token = file.tokenizer.model.get("unk_token")
    if not file.beside:
        return CannotRepair(f"Add a {TOKENIZER_CONFIG} that sets unk_token to {quoted(token)}.")
    if file.config.root.get("unk_token") is not None:
        return CannotRepair(f"Set unk_token in {TOKENIZER_CONFIG} to the plain string {quoted(token)}.")
    return [SetValue("/unk_token", token, TOKENIZER_CONFIG)]


@javascript_rule(
    "js-wordlevel-unknown",
    title="tokenizers.js does not find the unknown token of a WordLevel model",
    explanation="It takes that token from `tokenizer_config.json`, and ignores the model's `unk_token`. "
    "Where the config does not name it, the id of an unknown word is `undefined`.",
    remedy="Set `unk_token` in `tokenizer_config.json` to the model's, as a plain string.",
    fault="library",
    repair=Repair(
        kind="changes",
        summary="Name the model's unknown token in `tokenizer_config.json`, where transformers reads it too.",
        plan=_name_the_unknown_token,
    ),
)
@explains_step("model", "WordLevel")
def wordlevel_unknown(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    token = step.get("unk_token")
    if file.config.root.get("unk_token") == token:
        return None
    return Reason(f"No {TOKENIZER_CONFIG} names {quoted(token)} as unk_token.", "/model/unk_token")


@javascript_rule(
    "js-subword-prefix",
    title="tokenizers.js ignores `continuing_subword_prefix` in a BPE",
    explanation="It looks up the inner parts of a word without the prefix, so most words get other ids.",
    remedy="Use the Rust library, or train the tokenizer without the prefix.",
    fault="library",
)
@explains_step("model", "BPE")
def subword_prefix(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    if step.get("continuing_subword_prefix") and not _is_misread(step):
        return Reason("It ignores the prefix.", "/model/continuing_subword_prefix")
    return None


@javascript_rule(
    "js-unknown-characters",
    title="tokenizers.js treats a character outside the vocabulary in another way",
    explanation="A BPE without `unk_token` drops it: the Rust library before merging, so that its "
    "neighbours can merge, and tokenizers.js afterwards. A Unigram's `byte_fallback` is ignored, and "
    "neighbouring unknown tokens are fused even across pieces.",
    remedy="Only text that the vocabulary cannot spell is hit. Give the model an unknown token, or every "
    "byte.",
    severity="warning",
    fault="library",
)
@explains_step("model", "BPE", "Unigram")
def unknown_characters(parting: Parting, step: Step, file: ConfiguredFile) -> Reason | None:
    if _is_misread(step) or step.get("continuing_subword_prefix"):
        return None
    if parting.place.piece is None:
        return Reason("It fuses unknown tokens across pieces.")
    if _unknown_character(parting, file) is None:
        return None
    if step.type == "Unigram" and step.get("byte_fallback"):
        return Reason("It does not spell unknown characters as bytes.", "/model/byte_fallback")
    if step.type == "BPE" and step.get("unk_token") is None:
        return Reason("The Rust library merges across a character that it drops, and tokenizers.js does not.")
    return Reason("The two put the unknown token in different places.")


@javascript_rule(
    "js-ignores-dropout",
    title="tokenizers.js ignores a BPE's dropout",
    explanation="The Rust library skips merges at random on every call. tokenizers.js gives the ids that it "
    "would give without dropout, and the two are compared on those.",
    remedy="Set `dropout` to `null` in a file that is meant for inference.",
    severity="warning",
)
def ignores_dropout(evidence: Evidence[ConfiguredFile]) -> Iterator[Hit]:
    dropout = evidence.parsed.tokenizer.dropout
    running = tuple(result.version for result in evidence.results if result.gives_ids)
    if dropout > 0 and running:
        message = f"With a dropout of {dropout}, the Rust library gives other ids than tokenizers.js."
        yield Hit("/model/dropout", message, versions=running)


def _token_at(parting: Parting, file: ConfiguredFile) -> AddedToken | None:
    return next((each for each in file.tokenizer.added_tokens if each.pointer == parting.place.pointer), None)


@javascript_rule(
    "js-added-token-id",
    title="tokenizers.js believes an added token's id, and the Rust library does not",
    explanation="The Rust library numbers added tokens itself, after the vocabulary. Where the file declares "
    "another id, each reader uses its own.",
    remedy="Make the declared ids follow on from the vocabulary. The finding about `tokenizers` says how.",
)
@explains
def added_token_id(parting: Parting, file: ConfiguredFile) -> Reason | None:
    token = _token_at(parting, file)
    real = file.tokenizer.added_ids.get(token.content) if token else None
    if token is None or real == token.id:
        return None
    return Reason(f"{quoted(token.content)} is declared as {token.id}, and is {real}.", f"{token.pointer}/id")


@javascript_rule(
    "js-added-token-match",
    title="tokenizers.js finds an added token where the Rust library does not",
    explanation="It ignores `single_word`, and takes a token both as it is written and after the "
    "normalizer, whatever `normalized` says.",
    remedy="Set `normalized` to `false` on special tokens and to `true` on words, and do not rely on "
    "`single_word`.",
    severity="warning",
    fault="library",
)
@explains
def added_token_match(parting: Parting, file: ConfiguredFile) -> Reason | None:
    if parting.place.pointer != "/added_tokens":
        return None
    text = parting.text.lower()
    in_the_text = [token for token in file.tokenizer.added_tokens if token.content.lower() in text]
    flags = ("single_word", "normalized") if file.tokenizer.find("normalizer") else ("single_word",)
    for flag in flags:
        for token in in_the_text:
            if token.has(flag):
                return Reason(f"{quoted(token.content)} has {flag} set.", f"{token.pointer}/{flag}")
    if in_the_text and file.tokenizer.find("normalizer"):
        return Reason("It finds an added token in the normalized text, though its normalized flag is off.")
    return None
