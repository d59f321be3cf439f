"""What there is to bisect in a target: files for `tokenizers`; folders and GGUF files for `transformers`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tokscan._analysis.gguf import read_header
from tokscan._errors import InputError
from tokscan._examine.file import examine_file
from tokscan._examine.folder import examine_folder
from tokscan._examine.gguf import examine_gguf
from tokscan._hub import HubClient, Snapshot, open_target
from tokscan._layout import Folder, folders, kind_of, name_of, representative_gguf
from tokscan._records import Examination, Library
from tokscan._settings import Limits

Examine = Callable[..., Examination]
"""An `examine_` function that has its content, and takes the prober, runtimes, `earlier` and `corpus`."""


@dataclass(frozen=True)
class Subject:
    repo_id: str
    path: str
    load: Callable[[], Examine]
    """Reads the content, so that only one subject's is in memory at a time."""


def find_subjects(client: HubClient, target: str | Path, library: Library, limits: Limits) -> list[Subject]:
    find = _files if library == "tokenizers" else _for_transformers
    subjects = [subject for snapshot in open_target(client, target) for subject in find(snapshot, limits)]
    if not subjects and library == "tokenizers":
        raise InputError(f"{target} has no tokenizer.json. For its other files, use --transformers.")
    if not subjects:
        raise InputError(f"{target} has no tokenizer that transformers could load. Name a repo or a folder.")
    return subjects


def _files(snapshot: Snapshot, limits: Limits) -> Iterator[Subject]:
    def load(path: str) -> Examine:
        return partial(examine_file, snapshot.read(path, limits.max_file_size))

    return (Subject(snapshot.repo.repo_id, path, partial(load, path)) for path in snapshot.tokenizer_paths())


def _for_transformers(snapshot: Snapshot, limits: Limits) -> Iterator[Subject]:
    def load_folder(folder: Folder) -> Examine:
        paths = folder.to_read(transformers=True)
        files = {name_of(path): snapshot.read(path, limits.max_file_size) for path in paths}
        return partial(examine_folder, files, [name_of(path) for path in folder.paths])

    def load_gguf(path: str) -> Examine:
        return partial(examine_gguf, read_header(partial(snapshot.read_range, path)))

    repo, named = snapshot.repo, snapshot.named
    for folder in folders(repo.paths):
        if named is None or named in folder.paths:
            yield Subject(repo.repo_id, folder.anchor, partial(load_folder, folder))
    gguf = named or representative_gguf(repo.paths)
    if gguf and kind_of(gguf) == "gguf":
        yield Subject(repo.repo_id, gguf, partial(load_gguf, gguf))
