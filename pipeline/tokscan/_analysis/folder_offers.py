"""What a folder offers to its users: its class, its roles, and a way to `sp_model`."""

import msgspec

from tokscan._analysis.folder import TokenizerFolder
from tokscan._analysis.folder_classes import find_class
from tokscan._analysis.folder_loads import loaded
from tokscan._records import Examination

_NEVER = "Fast tokenizers never have it, nor does transformers 5."


class Offers(msgspec.Struct, frozen=True):
    """`Examination.details` of a folder."""

    tokenizer_class: str | None
    model_type: str | None
    roles: dict[str, str]
    model_max_length: int | float | None
    sentencepiece: str | None
    remote_code: bool


def offers(folder: TokenizerFolder) -> Offers:
    limit = folder.length_limit
    return Offers(
        tokenizer_class=folder.class_name and _storable(folder.class_name),
        model_type=folder.model_type and _storable(folder.model_type),
        roles={role: _storable(token.value) for role, token in folder.roles.items()},
        model_max_length=limit if limit is None or abs(limit) < 2**63 else 1e30,
        sentencepiece=folder.sentencepiece,
        remote_code=folder.remote_code is not None,
    )


def sp_model_advice(examination: Examination) -> str | None:
    """Say whether and how `sp_model` can be had. None if neither class nor files involve SentencePiece."""
    facts = msgspec.json.decode(examination.details or "null", type=Offers | None)
    if facts is None:
        return None
    known = find_class(facts.tokenizer_class)
    needed = known.sentencepiece if known else None
    if facts.sentencepiece is None:
        return needed and f"sp_model is not available on any release: there is no {needed}."
    direct = f'sentencepiece.SentencePieceProcessor(model_file="{facts.sentencepiece}")'
    tried = [r for r in examination.results if r.variant == "slow" and r.conclusive]
    refuted = tried and not any((load := loaded(result)) and load.sp_model for result in tried)
    if needed != facts.sentencepiece or facts.remote_code or refuted:
        return f"For sp_model, load the file yourself: {direct}. {_NEVER}"
    call = "AutoTokenizer.from_pretrained(..., use_fast=False)"
    if (name := facts.tokenizer_class or "").endswith("Fast"):
        # v4 ignores `use_fast` for a class that is declared with `Fast`.
        call = f"{name.removesuffix('Fast')}.from_pretrained(...)"
    return f"For sp_model, use {call} on transformers 4. {_NEVER} On any release, {direct} does the same job."


def _storable(text: str) -> str:
    return text[:200].encode(errors="replace").decode()
