"""The public Python functions. Their arguments are the command line's flags."""

import os
from collections.abc import Sequence
from pathlib import Path

import duckdb

from tokscan import _check
from tokscan._check import CheckReport
from tokscan._check.policy import CheckPolicy
from tokscan._readers.provision import Wanted
from tokscan._report import write_report
from tokscan._scan import run
from tokscan._scan.options import ScanOptions
from tokscan._scan.summary import Summary as ScanSummary
from tokscan._settings import DEFAULT_REPORT, DEFAULT_STORE, DEFAULT_VERSIONS, FAIL_ON
from tokscan._store import connect
from tokscan._store.integrity import raise_if_damaged

__all__ = ["CheckReport", "ScanSummary", "check", "connect", "report", "scan"]

StrPath = str | os.PathLike[str]


def scan(
    targets: StrPath | Sequence[StrPath] = (),
    *,
    store: StrPath = DEFAULT_STORE,
    top: int | None = None,
    author: str | None = None,
    all_repos: bool = False,
    where: str | None = None,
    versions: Sequence[str] = DEFAULT_VERSIONS,
    transformers: Sequence[str] = (),
    configs: bool = False,
    gguf: bool = False,
    texts: StrPath | None = None,
    max_time: float | None = None,
    ray_address: str | None = None,
    round_trip: bool = False,
    archive: StrPath | bool = True,
    with_bases: bool = False,
    readers: Sequence[str] = (),
) -> ScanSummary:
    """Scan repos into the store, doing only what it lacks. A broken file is a row, never an exception."""
    named = [targets] if isinstance(targets, str | os.PathLike) else targets
    corpus = Path(texts) if texts else None
    options = ScanOptions(
        targets=[_target(each) for each in named],
        store=Path(store),
        top=top,
        author=author,
        all_repos=all_repos,
        where=where,
        with_bases=with_bases,
        versions=_names(versions),
        transformers=_names(transformers),
        readers=_names(readers),
        configs=configs,
        gguf=gguf,
        texts=corpus,
        round_trip=round_trip,
        archive=None if isinstance(archive, bool) else Path(archive),
        no_archive=archive is False,
        max_time=max_time,
        ray_address=ray_address or os.environ.get("RAY_ADDRESS"),
    )
    return run.scan(options)


def check(
    target: StrPath,
    *,
    versions: Sequence[str] = DEFAULT_VERSIONS,
    transformers: Sequence[str] = (),
    texts: StrPath | None = None,
    require: str | None = None,
    round_trip: bool = False,
    fail_on: str = FAIL_ON[0],
    ignore: Sequence[str] = (),
    base: StrPath | None = None,
    readers: Sequence[str] = (),
) -> CheckReport:
    """Load one repo, folder or file in real releases, and explain what goes wrong. No Ray, no store."""
    wanted = Wanted(_names(versions), _names(transformers), _names(readers))
    policy = CheckPolicy.parse(fail_on, _names(ignore))
    return _check.check(
        target, wanted, base=base, texts=texts, round_trip=round_trip, require=require, policy=policy
    )


def report(store: StrPath = DEFAULT_STORE, out: StrPath = DEFAULT_REPORT, *, public: bool = False) -> Path:
    """Write the report into the folder `out`, and return the path of its page."""
    try:
        return write_report(store, out, public=public)
    except duckdb.Error:
        raise_if_damaged()
        raise


def _target(target: StrPath) -> str:
    """A path object is never a repo's name."""
    return target if isinstance(target, str) else os.path.abspath(target)


def _names(names: Sequence[str]) -> Sequence[str]:
    """A string is a sequence too, so no type checker would catch one."""
    return names.split(",") if isinstance(names, str) else names
