"""What a bug report may say of where its fault was found, and what must stay on this machine."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tokscan._hub import Snapshot
from tokscan._model.layout import kind_of
from tokscan._model.runtime import Runtime
from tokscan._runtimes.cache import cache_root

_REST = r"""[^\s'"`,;:)]*"""
_START = r"(?<![\w./<-])"
_ALWAYS = (
    rf"{_START}/(?:home|Users|root|tmp|var|private|mnt|media|opt|srv|data|scratch|workspace)/{_REST}",
    rf"{_START}[A-Z]:\\+Users\\{_REST}",
    r"hf_[A-Za-z0-9]{20,}",
)
# A panic or a failed assertion names a file of the source, wherever that was built.
_SOURCE_FILE = re.compile(rf"{_START}(?:file://)?/(?:[^\s/]+/)+([\w-]+\.(?:rs|py|c|cc|cpp|h|js|mjs))\b")
_UNLIKE_A_WORD = re.compile(r"(?=.{6}).*[-_\d]")
_HIDDEN = "(hidden)"


@dataclass(frozen=True)
class Provenance:
    """Its fields are empty for anything but a repo that is known to be public."""

    repo: str = ""
    revision: str = ""
    path: str = ""


class Discretion:
    def __init__(self, snapshot: Snapshot, path: str, runtimes: Iterable[Runtime]) -> None:
        repo = snapshot.repo
        is_public = repo.source != "local" and repo.private is False
        self.origin = Provenance(repo.name, repo.revision or "", path) if is_public else Provenance()
        places = [snapshot.root, Path.home(), cache_root(), Path(tempfile.gettempdir())]
        places += [Path(runtime.program).parent for runtime in runtimes if runtime.program]
        folders = [str(place) for place in places if place and place.name]
        patterns = [rf"{_START}{re.escape(folder)}\b{_REST}" for folder in folders]
        if not is_public:
            patterns += _name_patterns(snapshot, path)
        self._private = re.compile("|".join([*patterns, *_ALWAYS]))

    def hide(self, text: str) -> str:
        return self._private.sub(_HIDDEN, _SOURCE_FILE.sub(r"\1", text))

    def objects_to(self, text: str) -> bool:
        return self._private.search(text) is not None


def _name_patterns(snapshot: Snapshot, path: str) -> Iterator[str]:
    """A name that could be any word, such as `model`, counts only as the start of a path."""
    names = [*PurePosixPath(path).parts[:-1], *([snapshot.root.name] if snapshot.root else [])]
    if kind_of(path) in (None, "gguf"):
        names.append(PurePosixPath(path).stem)
    if snapshot.repo.source != "local":
        names += snapshot.repo.name.split("/")
    for name in filter(None, names):
        yield rf"{_START}(?:\./)?{re.escape(name)}/{_REST}"
        if _UNLIKE_A_WORD.match(name):
            yield rf"(?<!\w){re.escape(name)}(?!\w)"
