"""Keeps a note of each build in the runtime cache. The program stays where the user has it."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from tokscan._errors import IncompleteError
from tokscan._model.runtime import Runtime
from tokscan._readers.llama_cpp.programs import PROGRAM, Program, find_same, literal_flags
from tokscan._runtimes import cache
from tokscan._runtimes.forkserver import server_command
from tokscan._runtimes.interpreters import running_python

LIBRARY = "llama.cpp"
UNNUMBERED = "0"
"""The release of a build whose number is not known."""
_SCRIPT = Path(__file__).with_name("child.py")


def register(program: Program, label: str) -> Runtime:
    """The note is written at every use, since a build can move, and so can a label."""
    folder = _folder_of(program.name)
    site = folder / "site"
    runtime = Runtime(
        library=LIBRARY,
        version=label,
        key=program.name,
        release=str(program.number or UNNUMBERED),
        python=running_python(),
        site=str(site),
        program=str(program.path),
        source=program.name,
    )
    for_the_child = {
        "command": [str(program.path), *literal_flags(program)],
        "modified": {str(path): path.stat().st_mtime_ns for path in (program.path, *program.libraries)},
    }
    with cache.locked(folder):
        (site / LIBRARY).mkdir(parents=True, exist_ok=True)
        cache.write_whole(site / LIBRARY / "build.json", msgspec.json.encode(for_the_child))
        cache.record(runtime)
    return replace(runtime, command=server_command(runtime.python, runtime.site, _SCRIPT))


def recall(name: str) -> Program:
    """The commands that tokscan prints give a build's name, since a store does not hold its path."""
    noted = cache.load(_folder_of(name))
    program = find_same(name, [noted.program if noted else None, PROGRAM])
    if program is None:
        raise IncompleteError(f"{LIBRARY} {name} is not on this machine. Give the path of its {PROGRAM}.")
    return program


def _folder_of(name: str) -> Path:
    return cache.runtime_folder(f"{LIBRARY}-{name}")
