"""However a scan is disturbed, the same command ends with the views of an undisturbed one."""

import contextlib
import os
import signal
import subprocess
import threading
from datetime import datetime

import psutil
import pytest

from testhub import Fault
from tokscan import IncompleteError
from tokscan._store import Writer


@pytest.fixture(scope="module")
def undisturbed():
    """Every test here fills the Hub alike, so one scan serves them all."""
    return {}


@pytest.fixture
def clean(hub, scan, views, distinct, undisturbed, tmp_path):
    """Fills the Hub, and gives the views of an undisturbed scan."""
    hub.page_size = 10
    for number in range(40):
        lfs = ["tokenizer.json"] * (number % 20 < 5)
        files = {"tokenizer.json": distinct(number % 20)}
        hub.add_repo(f"a/m{number}", files, at=datetime(2026, 1, 1, 0, number), downloads=number, lfs=lfs)
    if not undisturbed:
        scan(all_repos=True, store=tmp_path / "clean", no_archive=True)
        undisturbed.update(views(tmp_path / "clean"))
        hub.requests.clear()
    return undisturbed


@pytest.fixture
def held(hub):
    """Lets ten downloads through, then holds the rest until `released` is set."""
    reached, released = threading.Event(), threading.Event()

    def hold(request):
        if request.method == "GET" and "/resolve" in request.path and hub.downloads().total() >= 10:
            reached.set()
            released.wait(120)

    def arm():
        hub.on_request = hold
        return reached, released

    yield arm
    released.set()


@pytest.mark.slow
def test_mixed_faults_never_become_a_verdict(hub, scan, views, clean, tmp_path):
    hub.stall_seconds = 0.2
    hub.chaos(rate=0.15, seed=1)
    for fault in (Fault.WRONG_BYTES, Fault.CUT_BODY, Fault.EXPIRED_LINK, Fault.TOO_MANY_REQUESTS):
        hub.inject(fault)
    assert scan(all_repos=True, retries=10).complete
    assert len({request.fault for request in hub.requests}) >= 7
    assert views(tmp_path / "store") == clean


@pytest.mark.slow
def test_what_stays_unreachable_is_tried_again_next_run(hub, scan, sql, views, clean, tmp_path):
    hub.inject(Fault.SERVER_ERROR, times=None, match="HEAD /a/m1/")
    for name in ("m2", "m22", "m27"):
        hub.inject(Fault.RESET, times=None, match=f"GET /a/{name}/")
    assert not scan(all_repos=True, retries=1).complete
    # a/m27 is spared: a/m7 has the same file.
    assert sql("SELECT repo_id, status, verdict FROM files WHERE status <> 'scanned' ORDER BY 1") == [
        (name, "unreachable", "untested") for name in ("a/m1", "a/m2", "a/m22")
    ]
    hub.clear_faults()
    assert scan(all_repos=True).run.files_downloaded == 1
    assert views(tmp_path / "store") == clean


@pytest.mark.slow
def test_a_tight_quota_is_waited_out_and_its_reserve_kept(hub, scan, views, clean, tmp_path):
    hub.set_quota(resolvers=60, window=2)
    assert scan(all_repos=True, reserve=0.25).complete
    assert [request for request in hub.requests if request.status == 429] == []
    assert views(tmp_path / "store") == clean


@pytest.mark.slow
def test_short_runs_add_up_and_take_the_most_downloaded_first(hub, scan, sql, views, clean, tmp_path):
    summary = scan(all_repos=True, max_time=0, cpus=1)
    assert summary.run.reason.startswith("Stopped at --max-time") or summary.complete
    assert sql("SELECT max(downloads) > 30 FROM files WHERE status = 'scanned'") == [(True,)]
    assert any(scan(all_repos=True, max_time=0).complete for _ in range(20))
    assert views(tmp_path / "store") == clean


@pytest.mark.slow
@pytest.mark.parametrize(
    "ending",
    [
        signal.SIGKILL,
        pytest.param(signal.SIGINT, marks=pytest.mark.slow),
        pytest.param(signal.SIGTERM, marks=pytest.mark.slow),
    ],
    ids=lambda each: each.name,
)
def test_a_killed_scan_leaves_no_process_and_goes_on(
    ending, hub, scan, sql, views, clean, held, launch, wait_until, tmp_path
):
    reached, released = held()
    process = launch("--all", "--store", "store")
    assert reached.wait(120)
    wait_until(lambda: sql("SELECT count(*) FROM files WHERE status = 'scanned'")[0][0] >= 10)
    with pytest.raises(IncompleteError, match="locked"):
        scan(all_repos=True)
    family = psutil.Process(process.pid).children(recursive=True)
    assert len(family) > 3
    # A terminal sends Ctrl-C to the whole group.
    (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
    errors = process.communicate(timeout=120)[1]
    assert "Traceback" not in errors
    assert process.returncode == (-ending if ending == signal.SIGKILL else 3)
    assert [each.name() for each in psutil.wait_procs(family, 20)[1] if is_running(each)] == []
    released.set()
    assert scan(all_repos=True).run.probes < 20
    assert views(tmp_path / "store") == clean
    assert sql("SELECT status FROM runs ORDER BY run_id") == [("interrupted",), ("complete",)]


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.slow
def test_a_dead_worker_is_replaced(hub, scan, views, clean, held, tmp_path, caplog):
    reached, released = held()

    def kill_workers():
        reached.wait(120)
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[:1] and process.cmdline()[0].startswith("ray::Worker"):
                    process.kill()
        released.set()

    threading.Thread(target=kill_workers).start()
    assert scan(all_repos=True).complete
    assert "A worker was lost" in caplog.text
    assert views(tmp_path / "store") == clean


@pytest.mark.slow
def test_a_full_disk_loses_nothing_that_was_saved(scan, views, clean, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=140k", "none", disk], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        with Writer(disk / "store"):
            pass
        with pytest.raises(IncompleteError, match="No space left"):
            scan(all_repos=True, store=disk / "store")
        assert views(disk / "store") != clean
        subprocess.run(["mount", "-o", "remount,size=20m", disk], check=True)
        assert scan(all_repos=True, store=disk / "store").complete
        assert views(disk / "store") == clean
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
