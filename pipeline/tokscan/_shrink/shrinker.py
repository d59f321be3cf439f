"""What `shrink` needs to know about a reader."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.probe import Probe
from tokscan._model.records import Examination, Result
from tokscan._model.runtime import Runtime
from tokscan._model.unit import Unit
from tokscan._readers.probe_set import probes_for
from tokscan._readers.provision import Wanted
from tokscan._readers.reader import Reader
from tokscan._runtimes.process import bare_environment
from tokscan._shrink.cutting.reducer import Reducer
from tokscan._shrink.example import Observation, Reproduction
from tokscan._shrink.scripts import MAX_INLINE
from tokscan._shrink.symptoms import Signature, Symptom, signature, symptoms_among


class Shrinker(ABC):
    """A subclass says which files it cuts, and writes the script.

    The rest suits a reader whose versions are held against each other.
    """

    reader: Reader
    unit: Unit
    """Stands for an example. Its paths are the files that are written."""
    takes: str
    """The kind of file that it shrinks, in words."""
    reducer: type[Reducer]
    script_name: str
    tracker: str
    """Where the reader's bugs are reported."""

    def provide(self, wanted: Wanted) -> Sequence[Runtime]:
        """Each reader's come oldest first."""
        return wanted.provide()

    def files_of(self, parsed: ParsedUnit) -> Mapping[str, bytes]:
        """Return the files to start from: under the names that they are written with."""
        return self.reader.files_of(parsed)

    def runtime_of(self, result: Result, lab: Lab) -> Runtime:
        return next(each for each in lab.runtimes_of(self.reader) if each.version == result.version)

    def may_write(self, name: str) -> bool:
        return name in self.unit.paths

    def examine(self, files: Mapping[str, bytes], probe: Probe, lab: Lab) -> Examination:
        """Return what the releases and the rules make of an example."""
        return examine(self.unit, [files[path] for path in self.unit.paths], lab, probes=[probe])

    def symptoms(self, parsed: ParsedUnit, examination: Examination, lab: Lab) -> list[Symptom]:
        """Return what there is to reproduce, the most pressing first."""
        order = [runtime.version for runtime in lab.runtimes]
        results = sorted(examination.results, key=lambda result: order.index(result.version))
        return symptoms_among(results, examination, probes_for(parsed), lab.corpus)

    def signature(self, observation: Observation, symptom: Symptom) -> Signature | None:
        """Return what must stay the same, or None if the symptom does not show."""
        return signature(observation.examination, symptom.kind)

    def slips(self, before: Observation, after: Observation, symptom: Symptom) -> bool:
        """Whether a cut that kept the signature may have put a fault of its own in the old one's place."""
        return False

    def causes(self, observation: Observation, faulty: Result) -> Collection[str]:
        """Return every cause of its output, for a reader whose differences can be told apart on one text."""
        return ()

    @abstractmethod
    def script(self, reproduction: Reproduction) -> str:
        """Return a script whose first line is a comment with `scripts.MARK`."""

    def rehearsal(self, runtime: Runtime, folder: Path) -> list[str] | None:
        """Return the command that runs the script in a scratch folder, or None if it gives no verdict.

        One that does prints `expected:` and `actual:` lines, and exits with 0 only once the fault is gone.
        """
        return None

    def sign_of(self, reproduction: Reproduction, result: Result) -> str:
        """Return what the script prints on the result's version, so that no other failure passes for it."""
        return "actual:" if result.status in ("ok", "error") else "expected:"

    @abstractmethod
    def commands(self, reproduction: Reproduction) -> list[str]:
        """Return the shell commands that install the faulty version and run the script."""

    def files_beside(self, reproduction: Reproduction) -> list[str]:
        """Return those that the script does not hold."""
        return [name for name, data in reproduction.example.files.items() if len(data) > MAX_INLINE]

    def where_to_report(self, reproduction: Reproduction) -> str:
        return self.tracker

    def advice(self, reproduction: Reproduction) -> list[str]:
        """Return what else the user should know before they report it."""
        return []

    def subject(self, reproduction: Reproduction) -> str:
        """Return what goes wrong, for a title."""
        return str(reproduction.faulty.id)

    def measure_name(self, measure: Result, faulty: Result) -> str:
        return str(measure.id)

    def engine(self, runtime: Runtime) -> list[str]:
        """Return the names and versions of what the reader runs on."""
        return [interpreter_version(runtime)]


def interpreter_version(runtime: Runtime) -> str:
    command = [runtime.python, "--version"]
    return subprocess.run(command, env=bare_environment(), capture_output=True, text=True).stdout.strip()
