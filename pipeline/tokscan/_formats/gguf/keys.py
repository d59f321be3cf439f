"""The keys of the metadata that bear on the tokenizer, and the values that some of them take."""

from enum import IntEnum

ARCHITECTURE = "general.architecture"
SHARD_COUNT = "split.count"
TOKENIZER_MODEL = "tokenizer.ggml.model"
PRE_TOKENIZER = "tokenizer.ggml.pre"
TOKENS = "tokenizer.ggml.tokens"
TOKEN_TYPES = "tokenizer.ggml.token_type"
SCORES = "tokenizer.ggml.scores"
MERGES = "tokenizer.ggml.merges"
ADD_BOS = "tokenizer.ggml.add_bos_token"
ADD_EOS = "tokenizer.ggml.add_eos_token"
CHAT_TEMPLATE = "tokenizer.chat_template"
"""The default template. A named one has a dot and its name after this."""

ROLE_KEYS = {
    "bos": "tokenizer.ggml.bos_token_id",
    "eos": "tokenizer.ggml.eos_token_id",
    "unk": "tokenizer.ggml.unknown_token_id",
    "pad": "tokenizer.ggml.padding_token_id",
}
"""The roles that transformers reads too."""
SPECIAL_KEYS = {
    **ROLE_KEYS,
    "eot": "tokenizer.ggml.eot_token_id",
    "eom": "tokenizer.ggml.eom_token_id",
    # The format has this spelling.
    "sep": "tokenizer.ggml.seperator_token_id",
    "mask": "tokenizer.ggml.mask_token_id",
    **{
        role: f"tokenizer.ggml.{role}_token_id"
        for role in ("fim_pre", "fim_suf", "fim_mid", "fim_pad", "fim_rep", "fim_sep")
    },
}

# Values of `TOKENIZER_MODEL`.
SENTENCEPIECE = "llama"
BYTE_LEVEL_BPE = "gpt2"
BPE_MODELS = (BYTE_LEVEL_BPE, "gemma4")


class TokenType(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


MATCHED_WHOLE = (TokenType.UNKNOWN, TokenType.CONTROL, TokenType.USER_DEFINED)
"""Tokens of these types are found in a text before the rest is split."""


def type_name(kind: int) -> str:
    names = {each.value: each.name.lower().replace("_", "-") for each in TokenType}
    return names.get(kind, str(kind))
