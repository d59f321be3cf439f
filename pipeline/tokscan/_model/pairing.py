"""Which files of a derivative are compared with which files of its base model."""

from collections.abc import Sequence

import msgspec

from tokscan._model.layout import beside, kind_of, name_of
from tokscan._model.unit import Unit, UnitKind, units_of

_COMPARED_CONFIGS = ("tokenizer_config.json", "special_tokens_map.json")


def pair_of(own: Unit, base_paths: Sequence[str], named: str | None = None) -> Unit | None:
    """Pair a unit with its counterpart in the base model's repo, where the user may have `named` a file.

    That is the folder of the same name, or else the top one, or else the only one.
    `stored.counterparts` repeats it for a whole store.
    """
    if own.kind is UnitKind.GGUF:
        return None
    candidates = units_of(base_paths, [UnitKind.FILE, UnitKind.CONFIGS], named)
    if own.has_file:
        candidates = [each for each in candidates if each.has_file] or candidates
    # A folder comes after its file, and so takes its place.
    by_place = {beside(each.path, ""): each for each in candidates}
    only = candidates[-1] if len(by_place) == 1 else None
    base = by_place.get(beside(own.path, "")) or by_place.get("") or only
    if base is None:
        return None
    with_configs = own.kind.is_folder and base.kind.is_folder
    return msgspec.structs.replace(_half(own, with_configs), base=_half(base, with_configs))


def _half(unit: Unit, with_configs: bool) -> Unit:
    paths = [unit.path] if unit.has_file else []
    if with_configs:
        paths += filter(is_compared_config, unit.paths)
    return Unit(UnitKind.PAIR, unit.path, tuple(paths))


def is_compared_config(path: str) -> bool:
    """Whether a pair reads it beside `tokenizer.json`. The other configs describe the model itself."""
    return name_of(path) in _COMPARED_CONFIGS or kind_of(path) == "template"
