"""The source's tokens, where a conversion has lost, moved or retyped them."""

from collections.abc import Iterator, Sequence

from tokscan._formats.conversion.conversion import Conversion
from tokscan._formats.gguf.keys import TOKEN_TYPES, TOKENS, type_name
from tokscan._formats.json.spans import join
from tokscan._model.evidence import Evidence
from tokscan._rules.conversion.wording import CONVERT_AGAIN, on_one_vocabulary
from tokscan._rules.families import conversion_rule
from tokscan._rules.pair.wording import literal
from tokscan._rules.rule import Hit, and_more


@conversion_rule(
    "conversion-vocabulary-replaced",
    title="The GGUF file's vocabulary is not that of its source",
    explanation="Less than half of the tokens keep their ids, and the rest are not merely shifted. It was "
    "probably made from another model, so nothing else is compared.",
    remedy="Correct `base_model` in the card, or `--base`. If that is right, convert the model again.",
    severity="note",
)
def vocabulary_replaced(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    conversion = evidence.parsed
    if conversion.tokens.is_replaced:
        kept, total = len(conversion.tokens.kept), len(conversion.source.ids)
        yield Hit(join(TOKENS), f"Of the source's {total:,} tokens, {kept:,} keep their ids.")


@conversion_rule(
    "conversion-ids-moved",
    title="Tokens have other ids in the GGUF file than in its source",
    explanation="The weights keep the source's order, so the model reads and writes each as another token.",
    remedy=CONVERT_AGAIN,
    severity="warning",
)
@on_one_vocabulary
def ids_moved(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    tokens = evidence.parsed.tokens
    for token in tokens.moved[:1]:
        move = f"moved from {evidence.parsed.source.ids[token]} to {tokens.own_id(token)}"
        yield Hit(join(TOKENS), f"{literal(token)} {move}{and_more(len(tokens.moved))}.")


@conversion_rule(
    "conversion-token-lost",
    title="Tokens of the source are missing from the GGUF file",
    explanation="Text that the model knows as one token reaches it in pieces, and its id is written as "
    "something else. The converter puts `[PAD7]` and the like at ids for which it finds no token, which is "
    "no fault where the source has none either. It is a note for masks, sentinels and reserved tokens, which "
    "no prompt needs.",
    remedy="Convert the model again. Beside a SentencePiece model, the converter takes added tokens only "
    "from `added_tokens.json` and `tokenizer_config.json`, so list them there.",
    severity="warning",
)
@on_one_vocabulary
def token_lost(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    conversion = evidence.parsed
    tokens = conversion.tokens
    if tokens.lost:
        yield Hit(join(TOKENS), _gone(conversion, tokens.lost))
    elif tokens.beyond_the_end:
        doubt = "The source's config.json was not read, which would tell whether the model has room for it."
        yield Hit(join(TOKENS), f"{_gone(conversion, tokens.beyond_the_end)} {doubt}", severity="note")
    elif tokens.idle:
        remedy = "Nothing, unless your prompts hold such a token."
        yield Hit(join(TOKENS), _gone(conversion, tokens.idle), severity="note", remedy=remedy)


def _gone(conversion: Conversion, tokens: Sequence[str]) -> str:
    number = conversion.source.ids[tokens[0]]
    successor = conversion.tokens.at(number)
    here = "lies beyond the list" if successor is None else f"is {literal(successor)}"
    return f"{literal(tokens[0])} is gone{and_more(len(tokens))}. Its id, {number}, {here} here."


@conversion_rule(
    "conversion-token-type-changed",
    title="A token has a type in the GGUF file that its source contradicts",
    explanation="llama.cpp finds only control and user-defined tokens in a text, and cuts any other marker "
    "into pieces. It leaves control and unused tokens out of what the model writes.",
    remedy=CONVERT_AGAIN,
    severity="warning",
)
@on_one_vocabulary
def token_type_changed(evidence: Evidence[Conversion]) -> Iterator[Hit]:
    conversion = evidence.parsed
    roles = {"an added token": conversion.tokens.no_longer_whole, "ordinary text": conversion.tokens.hidden}
    for role, tokens in roles.items():
        for token in tokens[:1]:
            kind = type_name(conversion.gguf.token_type(conversion.source.ids[token]))
            message = f"{literal(token)} is {role} in the source, and has the type {kind} here"
            yield Hit(join(TOKEN_TYPES), f"{message}{and_more(len(tokens))}.")
