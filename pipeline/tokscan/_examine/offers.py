"""What a folder offers to its users: its class, its roles, and a way to `sp_model`."""

from collections.abc import Sequence

import msgspec

from tokscan._formats.folder.chat_templates import find_templates
from tokscan._formats.folder.classes import find_class
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._model.layout import TOKENIZER_CONFIG
from tokscan._model.records import Examination, Result
from tokscan._readers.transformers.answers import loaded

_NEVER = "Fast tokenizers never have it, nor does transformers 5."
# What transformers itself writes for "no limit".
_UNLIMITED = 1e30
_MAX_TEXT = 200


class Offers(msgspec.Struct, frozen=True):
    """`Examination.details` of a folder."""

    tokenizer_class: str | None
    model_type: str | None
    roles: dict[str, str]
    model_max_length: int | float | None
    sentencepiece: str | None
    remote_code: bool
    has_config: bool | None = None
    has_template: bool | None = None
    """`changes` tells when one of these two is lost. A store of format 1 has neither."""


def offers(folder: TokenizerFolder) -> Offers:
    return Offers(
        tokenizer_class=folder.class_name and _storable(folder.class_name),
        model_type=folder.model_type and _storable(folder.model_type),
        roles={role: _storable(token.value) for role, token in folder.roles.items()},
        model_max_length=_storable_limit(folder.length_limit),
        sentencepiece=folder.sentencepiece,
        remote_code=folder.remote_code is not None,
        has_config=TOKENIZER_CONFIG in folder.documents,
        has_template=bool(find_templates(folder).used),
    )


def sp_model_advice(examination: Examination) -> str | None:
    """Say whether and how `sp_model` can be had. None if neither class nor files involve SentencePiece."""
    facts = msgspec.json.decode(examination.details or "null", type=Offers | None)
    if facts is None:
        return None
    known = find_class(facts.tokenizer_class)
    needed = known.sentencepiece if known else None
    if facts.sentencepiece is None:
        if needed is None:
            return None
        return f"sp_model is not available on any release: there is no {needed}."
    direct = f'sentencepiece.SentencePieceProcessor(model_file="{facts.sentencepiece}")'
    if needed != facts.sentencepiece or facts.remote_code or _slow_loads_lack_it(examination.results):
        return f"For sp_model, load the file yourself: {direct}. {_NEVER}"
    call = _slow_call(facts.tokenizer_class or "")
    return f"For sp_model, use {call} on transformers 4. {_NEVER} On any release, {direct} does the same job."


def _slow_loads_lack_it(results: Sequence[Result]) -> bool:
    """False if no slow tokenizer was given a fair try."""
    slow = [result for result in results if result.variant == "slow"]
    loads = [loaded(result) for result in slow if result.conclusive]
    offered = any(load.sp_model for load in loads if load)
    return bool(loads) and not offered


def _slow_call(class_name: str) -> str:
    # v4 ignores `use_fast` for a class that is declared with `Fast`.
    if class_name.endswith("Fast"):
        return f"{class_name.removesuffix('Fast')}.from_pretrained(...)"
    return "AutoTokenizer.from_pretrained(..., use_fast=False)"


def _storable_limit(limit: int | float | None) -> int | float | None:
    if limit is None or abs(limit) < 2**63:
        return limit
    return _UNLIMITED


def _storable(text: str) -> str:
    return text[:_MAX_TEXT].encode(errors="replace").decode()
