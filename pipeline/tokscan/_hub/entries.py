"""Reads the JSON in which the Hub describes one model. Any field may be absent, null or of another type."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta

from tokscan._hub.repo import Repo, RepoSource
from tokscan._model.layout import kind_of

# The Hub cuts the file list of a large repo short without saying so. huggingface_hub has used this bound.
_MOST_SIBLINGS = 999
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError)
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
_LATEST = datetime(3000, 1, 1, tzinfo=UTC)

# `@` and `local:` mean something in a repo id.
_RepoName = Annotated[str, Meta(pattern=r"^(?!local:)[^@]+$")]
_Time = Annotated[datetime, Meta(tz=True)]

# Some fields only describe a repo. One that cannot be read counts as absent, and casts no doubt on the rest.
_ABSENT = msgspec.Raw(b"null")
_LABEL: "msgspec.json.Decoder[str]" = msgspec.json.Decoder(Annotated[str, Meta(min_length=1, max_length=200)])
_TIME: "msgspec.json.Decoder[datetime]" = msgspec.json.Decoder(_Time)
_Decoded = TypeVar("_Decoded")


class _Sibling(msgspec.Struct):
    rfilename: str


class _Named(msgspec.Struct):
    id: _RepoName


class _BaseModels(msgspec.Struct):
    models: list[_Named] | None = None
    relation: msgspec.Raw = _ABSENT


class _Model(msgspec.Struct, rename="camel"):
    id: _RepoName
    sha: Annotated[str, Meta(pattern=r"^\w+$")] | None = None
    siblings: list[_Sibling] | None = None
    downloads: Annotated[int, Meta(ge=0, le=2**53)] | None = None
    private: bool | None = None
    gated: bool | str | None = None
    disabled: bool | None = None
    last_modified: _Time | None = None
    base_models: _BaseModels | None = None
    created_at: msgspec.Raw = _ABSENT
    library_name: msgspec.Raw = msgspec.field(default=_ABSENT, name="library_name")
    pipeline_tag: msgspec.Raw = msgspec.field(default=_ABSENT, name="pipeline_tag")


FIELDS = tuple(name for name in _Model.__struct_encode_fields__ if name != "id")
_DECODER = msgspec.json.Decoder(_Model)


def read_entry(raw: msgspec.Raw, pin: str | None = None, name: str | None = None) -> Repo | None:
    """Return what can be read of it, or None if not even its name can. `name` is what was asked for."""
    try:
        model = _DECODER.decode(raw)
    except _UNREADABLE:
        salvaged = _salvage(raw, name)
        return None if salvaged is None else _repo(salvaged, pin, damaged=True)
    return _repo(model, pin, damaged=False)


def _salvage(raw: msgspec.Raw, name: str | None) -> _Model | None:
    try:
        members = msgspec.json.decode(raw, type=dict[str, msgspec.Raw])
    except _UNREADABLE:
        return None
    values: dict[str, Any] = {}
    for field in msgspec.structs.fields(_Model):
        with suppress(KeyError, *_UNREADABLE):
            values[field.name] = msgspec.json.decode(members[field.encode_name], type=field.type)
    if name is not None and "sha" in values:
        values.setdefault("id", name)
    return _Model(**values) if "id" in values else None


def _repo(model: _Model, pin: str | None, *, damaged: bool) -> Repo:
    repo_id = f"{model.id}@{pin}" if pin else model.id
    source: RepoSource = "pinned" if pin else "hub"
    siblings = model.siblings or []
    paths = [sibling.rfilename for sibling in siblings if kind_of(sibling.rfilename)]
    last_modified = _naive_time(model.last_modified)
    lacks_a_field = None in (model.sha, model.downloads, model.private, model.gated, last_modified)
    lists_every_file = 0 < len(siblings) <= _MOST_SIBLINGS
    base_model, base_relation = _declared_base(model)
    return Repo(
        repo_id=repo_id,
        source=source,
        revision=model.sha,
        downloads=model.downloads or 0,
        private=model.private,
        gated=bool(model.gated),
        disabled=bool(model.disabled),
        base_model=base_model,
        base_relation=base_relation,
        library_name=_if_readable(model.library_name, _LABEL),
        pipeline_tag=_if_readable(model.pipeline_tag, _LABEL),
        created_at=_naive_time(_if_readable(model.created_at, _TIME)),
        last_modified=last_modified,
        paths=tuple(sorted(set(paths))),
        garbled=damaged or lacks_a_field or not lists_every_file,
        lists_every_file=lists_every_file,
    )


def _declared_base(model: _Model) -> tuple[str | None, str | None]:
    """Of the several that a merge has, the first stands for all."""
    if model.base_models and model.base_models.models:
        return model.base_models.models[0].id, _if_readable(model.base_models.relation, _LABEL)
    return None, None


def _if_readable(raw: msgspec.Raw, decoder: "msgspec.json.Decoder[_Decoded]") -> _Decoded | None:
    try:
        return decoder.decode(raw)
    except _UNREADABLE:
        return None


def _naive_time(time: datetime | None) -> datetime | None:
    if time is None or not _EARLIEST < time < _LATEST:
        return None
    return time.astimezone(UTC).replace(tzinfo=None)
