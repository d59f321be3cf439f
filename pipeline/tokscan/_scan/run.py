"""One scan from start to end."""

import asyncio
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version

import msgspec
from msgspec.structs import replace

from tokscan._archive.fetching import open_fetcher
from tokscan._errors import IncompleteError, TokscanError
from tokscan._hub import StoppedError, Unavailable
from tokscan._quantities import counted
from tokscan._readers import REFERENCE, reader_named
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._scan.discovery import Discovery
from tokscan._scan.flow import Flow
from tokscan._scan.goal import Goal
from tokscan._scan.history import write_history
from tokscan._scan.options import GRACE_SECONDS, OUT_OF_TIME, ScanOptions
from tokscan._scan.plan import WorkPlan
from tokscan._scan.preparation import hub_client, prepare
from tokscan._scan.progress import Progress
from tokscan._scan.recording import Recorder
from tokscan._scan.session import Session
from tokscan._scan.setbacks import Setbacks
from tokscan._scan.summary import Summary, summarise
from tokscan._store import Writer, fetch
from tokscan._store.compaction import compact
from tokscan._store.rows import Run, now
from tokscan._store.writer import require_writable


def scan(options: ScanOptions) -> Summary:
    """Return the summary, which says if the time ran out or something stayed unreachable.

    Anything else that ends the scan early is raised, after what was finished has been saved.
    """
    started = time.monotonic()
    require_writable(options.store)
    targets, goal = prepare(options)
    with (
        hub_client(options, targets) as client,
        open_fetcher(options, goal.limits.max_file_size) as fetcher,
        Writer(options.store) as writer,
        Progress() as progress,
    ):
        run = _begin(writer, options, goal)
        recorder = Recorder(writer, goal, run.run_id, set_reference=options.set_reference)
        session = Session(options, goal, client, fetcher, writer, recorder, progress, run, started)
        discovery = Discovery(options, targets, writer, client, progress, run.run_id)
        try:
            reason = _carry_out(session, discovery)
        except BaseException as error:
            client.stop.set()
            _abandon(session, error)
            raise
        run = _finish(session, reason)
        return summarise(writer.sql, run, goal, discovery.scope())


def _carry_out(session: Session, discovery: Discovery) -> str | None:
    """Return why the scan is incomplete, if it is."""
    setbacks = Setbacks(session.writer, session.run.run_id)
    try:
        # Listing again first could use up every short run, and the work would never be reached.
        if discovery.has_backlog:
            _work(session, discovery, setbacks, retry=False)
        reason = _list(session, discovery)
        if discovery.is_stale:
            _work(session, discovery, setbacks, retry=False)
            reason = _list(session, discovery)
        undone = _work(session, discovery, setbacks, retry=True)
    except StoppedError:
        return OUT_OF_TIME
    if session.progress.need_the_hub:
        lacking = counted(session.progress.need_the_hub, "item")
        return f"HF_HUB_OFFLINE is set, and the archive cannot serve {lacking}. Unset it to scan the rest."
    if undone and reason is None:
        stayed = f"{counted(undone, 'item')} stayed unreachable or unfinished."
        return f"{stayed} Later scans try again at growing intervals, and --refresh does at once."
    return reason


def _list(session: Session, discovery: Discovery) -> str | None:
    """Even a run that is out of time gets a moment, or very short runs would never add up."""
    seconds = max(session.seconds_left(), 1)
    timer = threading.Timer(min(seconds + GRACE_SECONDS, threading.TIMEOUT_MAX), session.client.stop.set)
    timer.start()
    try:
        discovery.list_repos(seconds)
    except Unavailable as error:
        return str(error)
    finally:
        timer.cancel()
    return None


def _work(session: Session, discovery: Discovery, setbacks: Setbacks, *, retry: bool) -> int:
    """Return how much stays undone."""
    plan = WorkPlan(session.writer.sql, session.goal, discovery.scope)
    if not plan.has_work:
        discovery.work_is_done()
        return 0
    session.progress.begin_work(plan.repo_count)
    flow = Flow(session, plan, setbacks)
    try:
        undone = _run_loop(flow.run(retry=retry))
    finally:
        if flow.new_work_is_done:
            discovery.work_is_done()
    session.writer.commit()
    return undone


def _run_loop(flow: Coroutine[None, None, int]) -> int:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(flow)
    with ThreadPoolExecutor(1) as thread:  # A notebook already runs a loop in this thread.
        return thread.submit(asyncio.run, flow).result()


def _begin(writer: Writer, options: ScanOptions, goal: Goal) -> Run:
    rows = fetch(writer.sql, "FROM stored.runs ORDER BY run_id DESC LIMIT 1")
    last_id = 0
    for last in msgspec.convert(rows, list[Run]):
        last_id = last.run_id
        # The lock is ours, so a run that still says that it is running was killed.
        if last.status == "running":
            writer.add("runs", [replace(last, status="interrupted", reason="Killed.")])
    others = [each for each in goal.runtimes if reader_named(each.library).flag is None]
    run = Run(
        run_id=last_id + 1,
        started_at=now(),
        updated_at=now(),
        selection=options.describe(),
        versions=tuple(each.version for each in goal.runtimes_of(REFERENCE)),
        transformers=tuple(each.version for each in goal.runtimes_of(TRANSFORMERS)),
        readers=tuple(f"{each.library}@{each.version}" for each in others),
        layers=goal.layers,
        tokscan_version=version("tokscan"),
    )
    writer.add("runs", [run])
    return run


def _finish(session: Session, reason: str | None) -> Run:
    writer = session.writer
    writer.commit()
    session.recorder.reconcile()
    compact(writer)
    run = replace(session.run_so_far(), finished_at=now(), status="complete")
    if reason:
        run = replace(run, status="incomplete", reason=reason)
    write_history(writer, run)
    writer.add("runs", [run])
    writer.commit()
    return run


def _abandon(session: Session, error: BaseException) -> None:
    """Save what can be saved quickly. The next run that finishes brings the history up to date."""
    run = replace(session.run_so_far(), finished_at=now())
    if isinstance(error, TokscanError):
        run = replace(run, status="incomplete", reason=str(error))
    else:
        run = replace(run, status="interrupted", reason=type(error).__name__)
    with suppress(IncompleteError):
        session.writer.add("runs", [run])
        session.writer.commit()
