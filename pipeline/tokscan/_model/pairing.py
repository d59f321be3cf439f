"""Which files of a derivative are compared with which files of its base model."""

from collections.abc import Sequence

import msgspec

from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG, beside, folders, kind_of, name_of
from tokscan._model.unit import Unit, UnitKind, units_of

MERGES_FILE = "merges.txt"
_COMPARED_CONFIGS = (TOKENIZER_CONFIG, "special_tokens_map.json")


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
    base = _counterpart(own, candidates)
    if base is None:
        return None
    with_configs = own.kind.is_folder and base.kind.is_folder
    return msgspec.structs.replace(_half(own, with_configs), base=_half(base, with_configs))


def conversion_of(gguf: Unit, source_paths: Sequence[str], named: str | None = None) -> Unit | None:
    """Pair a GGUF header with its source, which is chosen as in `pair_of` but needs no `tokenizer.json`."""
    is_a_lone_file = named is not None and kind_of(named) in ("tokenizer", None)
    units = units_of(source_paths, [UnitKind.FILE if is_a_lone_file else UnitKind.FOLDER], named)
    with_tokens = [each for each in units if kind_of(each.path) != "config"]
    source = _counterpart(gguf, [each for each in with_tokens if each.has_file] or with_tokens)
    if source is None:
        return None
    return conversion(gguf.path, source.path, source.folder if source.kind.is_folder else None)


def conversion(gguf: str, anchor: str, folder: Sequence[str] | None) -> Unit:
    """`anchor` holds the source's vocabulary. Without the paths of its `folder`, that file is read alone."""
    source = Unit(UnitKind.FILE, anchor, (anchor,))
    if folder is not None:
        others = [path for path in folder if _is_converted_with(anchor, path)]
        source = Unit(UnitKind.CONFIGS, anchor, (anchor, *others))
    return Unit(UnitKind.PAIR, gguf, (gguf,), base=source)


def is_conversion(unit: Unit) -> bool:
    return unit.base is not None and kind_of(unit.path) == "gguf"


def own_source(gguf: Unit, paths: Sequence[str]) -> Unit | None:
    """Pair a GGUF header with the whole tokenizer that its own repo has, which may differ from the base's.

    `stored.conversions` repeats it for a whole store.
    """
    whole: list[str] = []
    for folder in folders(paths):
        if name_of(folder.anchor) == TOKENIZER and beside(folder.anchor, TOKENIZER_CONFIG) in folder.paths:
            whole += folder.paths
    return conversion_of(gguf, whole)


def _is_converted_with(anchor: str, path: str) -> bool:
    has_its_merges = (name_of(anchor), name_of(path)) == ("vocab.json", MERGES_FILE)
    return has_its_merges or kind_of(path) in ("config", "template")


def _counterpart(own: Unit, candidates: Sequence[Unit]) -> Unit | None:
    # A folder comes after its file, and so takes its place.
    by_place = {beside(each.path, ""): each for each in candidates}
    only = candidates[-1] if len(by_place) == 1 else None
    return by_place.get(beside(own.path, "")) or by_place.get("") or only


def _half(unit: Unit, with_configs: bool) -> Unit:
    paths = [unit.path] if unit.has_file else []
    if with_configs:
        paths += filter(is_compared_config, unit.paths)
    return Unit(UnitKind.PAIR, unit.path, tuple(paths))


def is_compared_config(path: str) -> bool:
    """Whether a pair reads it beside `tokenizer.json`. The other configs describe the model itself."""
    return name_of(path) in _COMPARED_CONFIGS or kind_of(path) == "template"
