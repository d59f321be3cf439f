"""Finds the releases at which a unit's behaviour changed."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

from tokscan._bisect.boundaries import changes_between, searched
from tokscan._bisect.lineup import Lineup, line_up
from tokscan._bisect.records import Boundary, History, Untested, VersionRange
from tokscan._bisect.search import next_releases
from tokscan._errors import IncompleteError, InputError
from tokscan._examine.examination import examine
from tokscan._examine.lab import Lab
from tokscan._hub import HubClient, Snapshot, open_target
from tokscan._model.comparison import Change
from tokscan._model.layout import TOKENIZER
from tokscan._model.records import TRY_AGAIN, Corpus, CorpusResult, Examination, Result
from tokscan._model.runtime import Runtime
from tokscan._model.unit import Unit, UnitKind
from tokscan._readers.provision import INSTALLS_AT_ONCE, provide
from tokscan._readers.reader import Reader
from tokscan._rules.engine.verdict import is_own_failure, is_unfinished
from tokscan._runtimes.prober import Prober
from tokscan._settings import Limits

log = logging.getLogger(__name__)

# What keeps a few releases from answering, such as remote code, would do so on a hundred more.
_MAX_DOUBTS = 6
_MAX_DOUBTS_WITHOUT_AN_ANSWER = 2


def bisect(
    target: str | Path,
    reader: Reader,
    versions: Sequence[str],
    *,
    corpus: Corpus | None = None,
    every_release: bool = False,
    any_difference: bool = False,
    limits: Limits,
    python_download: bool = True,
) -> list[History]:
    """Search between the oldest and the newest of `versions`, or with none, among all releases."""
    histories = []
    with HubClient() as client, Prober(limits) as prober:
        units = _find_units(client, target, reader)
        lineup = line_up(reader, versions, python_download=python_download)
        installer = _Installer(lineup, python_download)
        lab = Lab(prober, corpus=corpus)
        for snapshot, unit in units:
            search = _Search(snapshot, unit, lineup, installer, lab, any_difference)
            histories.append(search.run(every_release))
    return histories


def _find_units(client: HubClient, target: str | Path, reader: Reader) -> list[tuple[Snapshot, Unit]]:
    found = []
    for snapshot in open_target(client, target):
        found += [(snapshot, unit) for unit in snapshot.units(reader.kinds)]
    if found:
        return found
    if UnitKind.FILE in reader.kinds:
        raise InputError(f"{target} has no {TOKENIZER}. For its other files, use --transformers.")
    if reader.kinds == (UnitKind.CONFIGURED,):
        raise InputError(f"{target} has no {TOKENIZER}, which {reader.name} needs.")
    if reader.kinds == (UnitKind.GGUF,):
        raise InputError(f"{target} has no GGUF file, which is all that {reader.name} reads.")
    raise InputError(f"{target} has no tokenizer that {reader.name} could load. Name a repo or a folder.")


class _Installer:
    """Tries each release once, however many files ask for it."""

    def __init__(self, lineup: Lineup, python_download: bool) -> None:
        self._reader = lineup.reader
        self._python_download = python_download
        self._known: dict[str, Runtime | str] = {build.version: build for build in lineup.builds}

    def provide(self, versions: Sequence[str]) -> dict[str, Runtime | str]:
        """A string is the reason why that version cannot be installed."""
        missing = [version for version in versions if version not in self._known]
        with ThreadPoolExecutor(INSTALLS_AT_ONCE) as pool:
            self._known |= zip(missing, pool.map(self._install, missing), strict=True)
        return {version: self._known[version] for version in versions}

    def _install(self, version: str) -> Runtime | str:
        try:
            return provide(self._reader, version, python_download=self._python_download)
        except IncompleteError as error:
            return str(error)


class _Search:
    def __init__(
        self,
        snapshot: Snapshot,
        unit: Unit,
        lineup: Lineup,
        installer: _Installer,
        lab: Lab,
        any_difference: bool,
    ) -> None:
        self._repo_id = snapshot.repo.repo_id
        self._unit = unit
        self._contents = snapshot.read_unit(unit, lab.limits.max_file_size)
        self._lineup = lineup
        self._installer = installer
        self._lab = lab
        self._any_difference = any_difference
        self._examination = Examination()
        self._tested: set[str] = set()
        self._untested: dict[str, str] = {}
        self._doubts = 0

    def run(self, every_release: bool) -> History:
        batch: Sequence[str] = self._lineup.versions if every_release else self._lineup.start
        while batch:
            self._test(batch)
            batch = self._untried(self._hints()) or self._halves() or self._untried(self._last_resort())
        return self._history()

    def _untried(self, versions: Sequence[str]) -> list[str]:
        wanted = set(versions) - self._tested - set(self._untested)
        return [version for version in self._lineup.versions if version in wanted]

    def _halves(self) -> list[str]:
        return next_releases(self._lineup.versions, self._tested, self._untested, self._differ)

    def _hints(self) -> list[str]:
        """Both sides of each release that a rule names. That saves installs, and finds narrow ranges."""
        named: set[str | None] = set()
        for finding in self._examination.findings:
            if finding.library == self._lineup.reader.name:
                named.update((finding.since, finding.until))
        hints = []
        for before, release in pairwise(self._lineup.versions):
            if release in named:
                hints += [before, release]
        return hints

    def _last_resort(self) -> Sequence[str]:
        """Before saying that a file works nowhere, look everywhere, if the releases are small enough."""
        works_somewhere = any(result.works for result in searched(self._examination))
        if self._tested and not works_somewhere and self._lineup.reader.is_small:
            return self._lineup.versions
        return ()

    def _test(self, versions: Sequence[str]) -> None:
        most_doubts = _MAX_DOUBTS if self._tested else _MAX_DOUBTS_WITHOUT_AN_ANSWER
        if self._doubts >= most_doubts:
            self._untested |= dict.fromkeys(versions, "not tried, as too many others gave no answer")
            return
        log.info("%s: trying %s", self._unit.path, ", ".join(versions))
        runtimes = []
        for version, provided in self._installer.provide(versions).items():
            if isinstance(provided, Runtime):
                runtimes.append(provided)
            else:
                self._untested[version] = provided
        self._probe(runtimes)

    def _probe(self, runtimes: list[Runtime]) -> None:
        try:
            lab = self._lab.only([*self._lineup.yardsticks, *runtimes])
            self._examination = examine(self._unit, self._contents, lab, self._examination)
        except IncompleteError as error:
            self._probe_apart(runtimes, error)
            return
        for runtime in runtimes:
            doubt = self._doubt(runtime)
            if doubt:
                self._untested[runtime.version] = doubt
                self._doubts += 1
            else:
                self._tested.add(runtime.version)

    def _probe_apart(self, runtimes: list[Runtime], error: IncompleteError) -> None:
        """One release that installs and then does not start must not take the others with it."""
        if len(runtimes) == 1:
            self._untested[runtimes[0].version] = str(error)
            return
        for runtime in runtimes:
            self._probe([runtime])

    def _doubt(self, runtime: Runtime) -> str | None:
        """Return why this runtime's results say nothing about the file."""
        for finding in filter(is_unfinished, self._examination.findings):
            return f"{finding.message} {finding.remedy}"
        if self._was_disturbed(runtime):
            return f"Its probe was killed or starved. {TRY_AGAIN}"
        result = self._main_result(runtime.version)
        if result is None:
            crashes = [finding.message for finding in self._examination.findings if is_own_failure(finding)]
            return crashes[0] if crashes else "It is the same build as another label."
        if not result.conclusive:
            step = ". Raise --timeout or --max-memory." if result.limit_hit else ""
            return f"{result.error}{step}"
        corpus = self._lab.corpus
        if corpus and result.works and not self._examination.digests(result, corpus):
            return "It did not get through your text. Raise --timeout or --max-memory, or use fewer lines."
        return None

    def _was_disturbed(self, runtime: Runtime) -> bool:
        runs: list[Result | CorpusResult] = [*self._examination.results, *self._examination.corpus_results]
        return any(run.unsettled for run in runs if run.runtime == runtime.key)

    def _main_result(self, version: str) -> Result | None:
        for result in searched(self._examination):
            if result.version == version and result.variant != "slow":
                return result
        return None

    def _differ(self, earlier: str, later: str) -> bool:
        return bool(self._changes(earlier, later))

    def _changes(self, earlier: str, later: str) -> list[Change]:
        return changes_between(
            self._examination, earlier, later, self._lab.corpus, any_difference=self._any_difference
        )

    def _history(self) -> History:
        versions = self._lineup.versions
        tested = [version for version in versions if version in self._tested]
        untested = [Untested(each, self._untested[each]) for each in versions if each in self._untested]
        boundaries = list(self._boundaries(tested))
        return History(
            repo_id=self._repo_id,
            path=self._unit.path,
            library=self._lineup.reader.name,
            boundaries=tuple(boundaries),
            ranges=tuple(self._ranges(tested, boundaries)),
            tested=tuple(tested),
            untested=tuple(untested),
            assumed=tuple(self._untried(versions)),
        )

    def _boundaries(self, tested: list[str]) -> Iterator[Boundary]:
        versions = self._lineup.versions
        for earlier, later in pairwise(tested):
            changes = self._changes(earlier, later)
            if changes:
                between = versions[versions.index(earlier) + 1 : versions.index(later)]
                yield Boundary(later, earlier, between, tuple(changes))

    def _ranges(self, tested: list[str], boundaries: list[Boundary]) -> Iterator[VersionRange]:
        firsts = tested[:1] + [boundary.version for boundary in boundaries]
        lasts = [boundary.previous for boundary in boundaries] + tested[-1:]
        for first, last in zip(firsts, lasts, strict=True):
            result = self._main_result(last)
            assert result is not None
            yield VersionRange(first, last, result.works, result.cause)
