"""What is examined, and which of a repo's files that takes."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import msgspec

from tokscan._model.layout import (
    TOKENIZER,
    TOKENIZER_CONFIG,
    VOCABULARY_FILES,
    Folder,
    beside,
    folders,
    kind_of,
    name_of,
    representative_gguf,
)


class UnitKind(StrEnum):
    """The values are those of `kind` in the views."""

    FILE = "file"
    """One `tokenizer.json`."""
    CONFIGURED = "configured"
    """A `tokenizer.json`, with the `tokenizer_config.json` beside it if there is one."""
    CONFIGS = "configs"
    """A folder's JSON files and chat templates, and the vocabularies to hold `tokenizer.json` against."""
    FOLDER = "transformers"
    """A folder with all that a real load needs."""
    GGUF = "gguf"
    """The header of a GGUF file."""
    PAIR = "pair"
    """Some of a folder's files beside those of its base model."""

    @property
    def is_folder(self) -> bool:
        return self in (UnitKind.CONFIGS, UnitKind.FOLDER)

    @property
    def is_one_file(self) -> bool:
        return self in (UnitKind.FILE, UnitKind.GGUF)


class UnitKey(NamedTuple):
    """What the copies of a unit share. The same bytes under two kinds are two units."""

    kind: UnitKind
    digest: str


class Unit(msgspec.Struct, frozen=True):
    kind: UnitKind
    path: str
    """The file that stands for it."""
    paths: tuple[str, ...]
    """The files that are read for it."""
    folder: tuple[str, ...] = ()
    """Every file of a known kind in its folder, read or not."""
    base: "Unit | None" = None
    """The other half of a pair, in the base model's repo."""

    @property
    def has_file(self) -> bool:
        """Whether a `tokenizer.json` stands for it, under that name or one that the user chose."""
        return kind_of(self.path) in ("tokenizer", None)

    def name_of(self, path: str) -> str:
        """Return the plain name that one of its files is read under."""
        return TOKENIZER if path == self.path and self.has_file else name_of(path)

    def narrowed_to(self, known: Collection[str]) -> "Unit":
        """Config checks can do without a vocabulary file, and older stores hold them so, under that key."""
        if self.kind is not UnitKind.CONFIGS:
            return self
        paths = tuple(path for path in self.paths if path in known or name_of(path) not in VOCABULARY_FILES)
        return msgspec.structs.replace(self, paths=paths)

    def key(self, hashes: Mapping[str, str]) -> UnitKey:
        """`hashes` has a hash for each of `paths`. That of a single file is used as it is."""
        if self.kind.is_one_file:
            return UnitKey(self.kind, hashes[self.path])
        present = [name_of(path) for path in self.folder]
        read = {name_of(path): hashes[path] for path in self.paths}
        described = msgspec.json.encode([self.kind, present, read])
        return UnitKey(self.kind, hashlib.sha256(described).hexdigest())


LONE_FILE = Unit(UnitKind.FILE, TOKENIZER, (TOKENIZER,))
"""Stands for bytes that are in no repo."""


def units_of(paths: Sequence[str], kinds: Collection[UnitKind], named: str | None = None) -> list[Unit]:
    """Return a repo's units of these kinds, folder by folder, and its GGUF file last.

    `named` is a file that the user chose, which narrows them to those that it is part of.
    """
    units: list[Unit] = []
    found = folders(paths)
    for folder in found:
        if named is None or named in folder.paths:
            units += _units_in(folder, kinds, named)
    if UnitKind.FILE in kinds and named is not None and kind_of(named) is None:
        units += _of_the_file(_under_another_name(named, found), kinds)
    if UnitKind.GGUF in kinds:
        gguf = named or representative_gguf(paths)
        if gguf is not None and kind_of(gguf) == "gguf":
            units.append(Unit(UnitKind.GGUF, gguf, (gguf,)))
    return units


def _units_in(folder: Folder, kinds: Collection[UnitKind], named: str | None) -> Iterator[Unit]:
    has_file = kind_of(folder.anchor) == "tokenizer"
    only_the_file = has_file and named == folder.anchor
    whole = None
    if UnitKind.FOLDER in kinds:
        whole = Unit(UnitKind.FOLDER, folder.anchor, folder.paths, folder.paths)
    elif UnitKind.CONFIGS in kinds and not only_the_file:
        whole = _configs(folder, VOCABULARY_FILES if has_file else ())
    # Naming a config file names its folder, and the tokenizer.json comes with that.
    file_is_meant = named is None or only_the_file or whole is not None
    if UnitKind.FILE in kinds and has_file and file_is_meant:
        yield from _of_the_file(Unit(UnitKind.FILE, folder.anchor, (folder.anchor,), folder.paths), kinds)
    if whole is not None and whole.paths:
        yield whole


def _of_the_file(file: Unit, kinds: Collection[UnitKind]) -> list[Unit]:
    return [file, configured(file)] if UnitKind.CONFIGURED in kinds else [file]


def configured(file: Unit) -> Unit:
    """Return a file's unit with its config. The rest of the folder is no part of it, nor of its key."""
    config = [path for path in file.folder if name_of(path) == TOKENIZER_CONFIG]
    return Unit(UnitKind.CONFIGURED, file.path, (file.path, *config))


def _configs(folder: Folder, also: Collection[str] = ()) -> Unit:
    kinds = ("tokenizer", "config", "template")
    read = tuple(path for path in folder.paths if kind_of(path) in kinds or name_of(path) in also)
    return Unit(UnitKind.CONFIGS, folder.anchor, read, folder.paths)


def _under_another_name(named: str, found: list[Folder]) -> Unit:
    """A file that the user names is taken for a tokenizer, whatever it is called."""
    neighbours: tuple[str, ...] = ()
    for folder in found:
        if beside(folder.anchor, "") == beside(named, ""):
            neighbours = folder.paths
    return Unit(UnitKind.FILE, named, (named,), neighbours)
