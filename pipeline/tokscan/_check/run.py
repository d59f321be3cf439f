"""Checks targets from start to end."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from packaging.specifiers import SpecifierSet

from tokscan._check.base import NamedBase
from tokscan._check.changed import open_changed
from tokscan._check.policy import CheckPolicy
from tokscan._check.repo import RepoCheck
from tokscan._check.report import CheckedFile, CheckReport
from tokscan._check.requirement import parse_requirement
from tokscan._corpus import read_corpus
from tokscan._errors import IncompleteError, InputError, TokscanError
from tokscan._examine.lab import Lab, open_lab
from tokscan._hub import HubClient, Snapshot, open_target
from tokscan._hub.snapshot import open_named_base
from tokscan._model.layout import TOKENIZER, folders, kind_of
from tokscan._model.unit import UnitKind
from tokscan._readers import REFERENCE
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.provision import Wanted
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._readers.transformers import WITH_TRANSFORMERS
from tokscan._settings import Limits

log = logging.getLogger(__name__)


def check(target: str | os.PathLike[str], wanted: Wanted, **options: Any) -> CheckReport:
    """Load a repo, URL, folder or file in real releases, and explain what goes wrong.

    A fault of the target is a finding, never an exception. Raises `InputError` for an argument that
    cannot be used, and `IncompleteError` or another `TokscanError` if nothing could be tested.
    """
    (report,) = check_each([target], wanted, **options)
    if report.error:
        raise report.error
    return report


def check_each(
    targets: Sequence[str | os.PathLike[str]],
    wanted: Wanted,
    *,
    changed: bool = False,
    base: str | os.PathLike[str] | None = None,
    texts: str | os.PathLike[str] | None = None,
    text_field: str | None = None,
    examples: int = 0,
    round_trip: bool = False,
    require: str | None = None,
    policy: CheckPolicy | None = None,
    limits: Limits | None = None,
) -> list[CheckReport]:
    """Return a report for each target, in order. One that cannot be checked does not stop the others."""
    required = None if require is None else parse_requirement(require)
    corpus = None if texts is None else read_corpus(Path(texts), text_field, keep_chats=True)
    with HubClient() as client:
        opened = _open_changed(client, targets) if changed else [_open(client, each) for each in targets]
        if all(target.error for target in opened):
            # Installing the releases can take a while, and a mistyped name should not wait for it.
            return [CheckReport(target.name, (), error=target.error) for target in opened]
        named_base = None if base is None else _open_base(client, base)
        with open_lab(wanted, limits or Limits(), corpus, round_trip=round_trip) as lab:
            _require_a_version_in(required, lab)
            checker = _Checker(lab, required, policy or CheckPolicy(), named_base, examples)
            return list(map(checker.report_on, opened))


class _OpenedTarget(NamedTuple):
    name: str
    snapshots: Sequence[Snapshot] = ()
    error: TokscanError | None = None


def _open(client: HubClient, target: str | os.PathLike[str]) -> _OpenedTarget:
    path_or_name = target if isinstance(target, str) else Path(target)
    try:
        return _OpenedTarget(os.fspath(target), open_target(client, path_or_name))
    except TokscanError as error:
        return _OpenedTarget(os.fspath(target), error=error)


def _open_base(client: HubClient, base: str | os.PathLike[str]) -> NamedBase:
    return NamedBase(os.fspath(base), open_named_base(client, base if isinstance(base, str) else Path(base)))


def _open_changed(client: HubClient, paths: Sequence[str | os.PathLike[str]]) -> list[_OpenedTarget]:
    snapshots = open_changed(client, [os.fspath(path) for path in paths])
    return [_OpenedTarget(name, [snapshot]) for name, snapshot in snapshots.items()]


class _Checker:
    def __init__(
        self,
        lab: Lab,
        required: SpecifierSet | None,
        policy: CheckPolicy,
        base: NamedBase | None,
        examples: int,
    ) -> None:
        self._examples = examples
        self._base = base
        self._lab = lab
        self._required = required
        self._policy = policy
        self._done: dict[object, list[CheckedFile]] = {}

    def report_on(self, target: _OpenedTarget) -> CheckReport:
        if target.error:
            return CheckReport(target.name, (), error=target.error)
        files: list[CheckedFile] = []
        try:
            for snapshot in target.snapshots:
                files += self._files_of(snapshot)
            _require_substance(target.name, target.snapshots, files, self._required)
        except TokscanError as error:
            return CheckReport(target.name, (), error=error)
        if self._lab.runtimes_of(LLAMA_CPP) and not any(kind_of(file.path) == "gguf" for file in files):
            log.info("%s has no GGUF file, so %s was not run.", target.name, LLAMA_CPP.name)
        if self._lab.runtimes_of(TOKENIZERS_JS) and not any(file.is_tokenizer for file in files):
            log.info("%s has no %s, so %s was not run.", target.name, TOKENIZER, TOKENIZERS_JS.name)
        return CheckReport(target.name, tuple(file.under(self._policy) for file in files), self._policy)

    def _files_of(self, snapshot: Snapshot) -> list[CheckedFile]:
        """Each config file of a folder names the same units, which are examined once."""
        key = (snapshot.repo.repo_id, *snapshot.units([UnitKind.FILE, UnitKind.CONFIGS, UnitKind.GGUF]))
        if key not in self._done:
            self._done[key] = RepoCheck(snapshot, self._lab, self._required, self._base, self._examples).run()
        return self._done[key]


def _require_a_version_in(required: SpecifierSet | None, lab: Lab) -> None:
    if required and not any(runtime.release in required for runtime in lab.runtimes_of(REFERENCE)):
        raise InputError(f"No version to test is in the range {required}. Add one with --versions.")


def _require_substance(
    target: str, snapshots: Sequence[Snapshot], files: Sequence[CheckedFile], required: SpecifierSet | None
) -> None:
    """Keep a check that loaded nothing from passing for one that did."""
    if not files and not any(folders(snapshot.repo.paths) for snapshot in snapshots):
        raise InputError(f"{target} holds no tokenizer. Name a repo or folder with one, or the file itself.")
    if any(file.problem or file.cut_short for file in files):
        return
    loaded_by: set[str] = set()
    for file in files:
        loaded_by.update(result.library for result in file.results)
    if required and REFERENCE.name not in loaded_by:
        raise IncompleteError(f"{target} has no {TOKENIZER}, so --require has nothing to test.")
    if loaded_by:
        return
    if files and all(kind_of(file.path) == "gguf" for file in files):
        # Its heading and the scope say so, with the readers that would load it.
        return
    notice = f"{target} has no {TOKENIZER}, so nothing was loaded. Add {WITH_TRANSFORMERS} to load it there."
    if not files:
        raise IncompleteError(notice)
    log.info(notice)
