"""A unit's bytes as a parsed value."""

from collections.abc import Sequence

from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.pair.pair import FolderPair
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import name_of
from tokscan._model.unit import Unit, UnitKind

ParsedUnit = TokenizerFile | ConfiguredFile | TokenizerFolder | GgufFile | FolderPair


def parse_unit(unit: Unit, contents: Sequence[bytes]) -> ParsedUnit:
    """`contents` holds the bytes of the unit's `paths`, and then those of its base's."""
    if unit.kind is UnitKind.FILE:
        return TokenizerFile(contents[0])
    if unit.kind is UnitKind.CONFIGURED:
        return ConfiguredFile(dict(zip(map(unit.name_of, unit.paths), contents, strict=True)))
    if unit.kind is UnitKind.GGUF:
        return GgufFile(contents[0])
    own = len(unit.paths)
    folder = _parse_folder(unit, contents[:own])
    if unit.base is None:
        return folder
    return FolderPair(folder, _parse_folder(unit.base, contents[own:]))


def _parse_folder(unit: Unit, contents: Sequence[bytes]) -> TokenizerFolder:
    files = dict(zip(map(unit.name_of, unit.paths), contents, strict=True))
    return TokenizerFolder(files, [name_of(path) for path in unit.folder])
