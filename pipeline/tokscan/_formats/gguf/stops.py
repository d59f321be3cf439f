"""The tokens on which llama.cpp ends a generation."""

from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import SENTENCEPIECE

_ROLES = ("eos", "eot", "eom")
_SENTENCEPIECE_DEFAULTS = {"bos": 1, "eos": 2}
"""The ids that it takes where such a file states none."""
KNOWN_ENDINGS = (
    *("</s>", "<eos>", "[EOS]", "<EOT>", "_<EOT>", "[EOT]", "[e~["),
    *("<|endoftext|>", "<|end_of_text|>", "<｜end▁of▁sentence｜>"),
    *("<|end|>", "<|im_end|>", "<|ifm|im_end|>", "<|eot|>", "<|eot_id|>", "<|eom_id|>"),
    *("<end_of_turn>", "<end_of_utterance>", "<turn|>", "<|tool_response>"),
    *("<|return|>", "<|call|>", "<|calls|>", "<|flush|>"),
)
"""It stops on these by name, and makes them control tokens, whatever the file says."""
# It finds the tokens that end an infill by name too, where the file states no id for them.
_INFILL_ENDINGS = {
    "fim_pad": ("<|fim_pad|>", "<fim-pad>", "<fim_pad>", "<PAD>", "[PAD]"),
    "fim_rep": ("<|fim_repo|>", "<|repo_name|>", "<fim-repo>", "<REPO>", "<reponame>"),
    "fim_sep": ("<|file_sep|>",),
}
# Beside either pair, `<|end|>` only closes one of an answer's channels.
_CHANNEL_ENDINGS = ({"<|return|>", "<|call|>"}, {"<|flush|>", "<|calls|>"})


def role_ids_with_defaults(file: GgufFile) -> dict[str, int]:
    defaults = _SENTENCEPIECE_DEFAULTS if file.model == SENTENCEPIECE else {}
    usable = {role: number for role, number in defaults.items() if number < len(file.header.tokens)}
    return usable | file.special_ids


def stop_ids(file: GgufFile) -> tuple[int, ...]:
    ids = {number for role, number in role_ids_with_defaults(file).items() if role in _ROLES}
    for role, spellings in _INFILL_ENDINGS.items():
        if role in file.special_ids:
            ids.add(file.special_ids[role])
        else:
            ids.update(file.ids[name] for name in spellings if name in file.ids)
    names = {name for name in KNOWN_ENDINGS if name in file.ids}
    ids.update(file.ids[name] for name in names)
    if "<|end|>" in names and any(pair <= names for pair in _CHANNEL_ENDINGS):
        ids.remove(file.ids["<|end|>"])
    return tuple(sorted(ids))
