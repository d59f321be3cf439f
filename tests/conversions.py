"""Tiny sources of each kind, and the headers that llama.cpp's converter would write for them."""

import json

from ggufs import BYTE, CONTROL, NORMAL, UNUSED, USER_DEFINED, header, key, llama, signed
from pairs import BASE, PATTERN, derived
from planted import PIECES, UNIGRAM, added
from samples import case, repo_case
from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._examine.pair.examination import kinship_of
from tokscan._model.pairing import conversion_of
from tokscan._model.unit import Unit, UnitKind

TEMPLATE_KEY = "tokenizer.chat_template"
QWEN_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
TEMPLATE = (
    "{{ bos_token }}{% for turn in messages %}{{ turn.role }}: {{ turn.content }}<|done|>{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)


def config(**settings):
    return json.dumps(settings).encode()


def _with_roles(name, **roles):
    return {"tokenizer.json": case(name), "tokenizer_config.json": config(**roles)}


# Its markers are <|open|>, <|close|>, <|fill|>, <|reserved_0|> and <|done|>, from 277 on.
CHAT = derived(
    BASE,
    {PATTERN: QWEN_PATTERN, "/added_tokens/-": added(281, "<|done|>", special=True)},
    {"/chat_template": TEMPLATE},
)
LLAMA = repo_case("healthy-sentencepiece")
BERT = _with_roles(PIECES, cls_token="[CLS]", sep_token="[SEP]", unk_token="[UNK]", pad_token="[PAD]")
T5 = _with_roles(UNIGRAM, eos_token="</s>", unk_token="<unk>", pad_token="<pad>")


def without(files, *names):
    return {name: data for name, data in files.items() if name not in names}


def converted(source, changes=None, *, tokens=None, types=None):
    """`tokens` respells some, drops those given None, and appends those that it lacks. `types` retypes."""
    root = json.loads(source["tokenizer.json"])
    settings = json.loads(source["tokenizer_config.json"])
    kinds = _types_of(root)
    ids = {token: number for number, token in enumerate(kinds)}
    metadata = {name: value for name, value in llama().items() if not name.startswith("tokenizer.")}
    metadata |= _model_of(root, list(kinds)) | {TEMPLATE_KEY: settings.get("chat_template")}
    names = {"unk": "unknown", "pad": "padding", "cls": "bos", "sep": "seperator"}
    for role in ("bos", "eos", *names):
        if f"{role}_token" in settings:
            metadata[key(f"{names.get(role, role)}_token_id")] = ids[settings[f"{role}_token"]]
    listed = {}
    for token, kind in (kinds | dict.fromkeys(_appended(tokens, kinds), UNUSED) | (types or {})).items():
        spelled = (tokens or {}).get(token, _spelled(root, token, kind))
        if spelled is not None:
            listed[spelled] = kind
    metadata |= {key("tokens"): list(listed), key("token_type"): signed(list(listed.values()))}
    return metadata | {"llama.vocab_size": len(listed)} | (changes or {})


def _appended(tokens, known):
    return [token for token in tokens or () if token not in known]


def _types_of(root):
    vocabulary = root["model"]["vocab"]
    entries = sorted(vocabulary, key=vocabulary.get) if isinstance(vocabulary, dict) else dict(vocabulary)
    kinds = {token: BYTE if token.startswith("<0x") else NORMAL for token in entries}
    return kinds | {
        each["content"]: CONTROL if each["special"] else USER_DEFINED for each in root["added_tokens"]
    }


def _spelled(root, token, kind):
    if root["model"]["type"] != "WordPiece" or kind == CONTROL:
        return token
    return token[2:] if token.startswith("##") else f"▁{token}"


def _model_of(root, tokens):
    model = root["model"]
    if model["type"] == "WordPiece":
        # llama.cpp's default for the mask lies beyond so small a vocabulary.
        return {key("model"): "bert", key("mask_token_id"): 0}
    if model["type"] == "Unigram":
        scores = [dict(model["vocab"]).get(token, -1000.0) for token in tokens]
        return {key("model"): "t5", key("scores"): scores, key("add_space_prefix"): True}
    if model["byte_fallback"]:
        # SentencePiece counts down from 0, starting at its first piece after the bytes.
        first = tokens.index("<0xFF>") + 1
        scores = [-float(max(0, number - first)) for number in range(len(tokens))]
        return {key("model"): "llama", key("scores"): scores}
    merges = [each if isinstance(each, str) else " ".join(each) for each in model["merges"]]
    return {key("model"): "gpt2", key("pre"): "qwen2", key("merges"): merges, key("add_bos_token"): True}


def compared(metadata, source, prober, runtimes=(), named=None):
    """Return the kinship, and the findings by their rules."""
    data = metadata if isinstance(metadata, bytes) else header(metadata)
    pair = conversion_of(Unit(UnitKind.GGUF, "model.gguf", ("model.gguf",)), list(source), named)
    examination = examine(pair, [data, *(source[path] for path in pair.base.paths)], Lab(prober, runtimes))
    findings = {each.rule: each for each in examination.findings}
    return kinship_of(examination), findings
