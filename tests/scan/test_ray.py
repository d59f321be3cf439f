"""The Ray that a scan starts stays on loopback, and a cluster that it joins may lose a node."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from tokscan._scan.executor import cluster

BIN = Path(sys.executable).parent
TRACED_SCAN = """
import fcntl, os, socket, struct, subprocess, sys
from samples import case
from testhub import Hub

SIOCSIFFLAGS, UP = 0x8914, 0x1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", UP))
with Hub() as hub:
    hub.add_repo("a/m", {"tokenizer.json": case("healthy-wordpiece")})
    # Ray asks for cloud metadata some seconds after it starts, so the scan must last.
    hub.latency = 2
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,bind,sendto", "-o", "trace"]
    subprocess.run([*trace, *sys.argv[1:]], env=os.environ | {"HF_ENDPOINT": hub.url}, check=True)
"""


def test_a_local_scan_touches_only_loopback(runtimes, sql, tmp_path):
    isolated = ["unshare", "--net"] + ["--map-root-user"] * (os.geteuid() != 0)
    if (
        not (shutil.which("strace") and shutil.which("unshare"))
        or subprocess.run([*isolated, "true"]).returncode
    ):
        pytest.skip("needs strace and a network namespace")
    scan = [BIN / "tokscan", "scan", "a/m", "--versions", runtimes[-1].version, "--store", "store"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    environment["PYTHONPATH"] = str(Path(__file__).parents[1])
    subprocess.run(
        [*isolated, sys.executable, "-c", TRACED_SCAN, *scan], cwd=tmp_path, env=environment, check=True
    )
    assert sql("SELECT verdict FROM files") == [("healthy",)]
    calls = re.findall(
        r'(\w+)\(.*?port=htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"(.*?)"', (tmp_path / "trace").read_text()
    )
    assert len(calls) > 10
    # Binding port 0 only asks the kernel for a free port.
    addresses = {address for call, port, address in calls if (call, port) != ("bind", "0")}
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "53" not in {port for _, port, _ in calls}


# `ray start` refuses a second node while Ray is kept to loopback. This starts the same processes.
CLUSTER = """
import os, sys
from ray.cluster_utils import Cluster

cluster = Cluster()
for name, options in (("head", {"include_dashboard": False}), ("second", {})):
    os.environ["TOKSCAN_CACHE"] = os.path.join(os.environ["HOME"], name)
    node = cluster.add_node(num_cpus=1, object_store_memory=10**8, **options)
print("address", cluster.address, flush=True)
if sys.stdin.readline():
    cluster.remove_node(node, allow_graceful=False)
    print("killed", flush=True)
    sys.stdin.read()
cluster.shutdown()
"""


@pytest.fixture
def two_nodes():
    """Gives the address, the second node's own runtime cache, and a way to kill that node."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        environment = os.environ | cluster.private_home(Path(home)) | {"RAY_TMPDIR": home}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", CLUSTER], env=environment, **pipes) as process:

            def answer(word):
                return next(line for line in process.stdout if line.startswith(word)).split()[-1]

            def kill_second():
                print(file=process.stdin, flush=True)
                answer("killed")

            yield answer("address"), Path(home, "second"), kill_second


def test_a_cluster_scan_outlives_a_node(hub, two_nodes, launch, scan, views, distinct, wait_until, tmp_path):
    address, second_cache, kill_second = two_nodes
    for number in range(30):
        hub.add_repo(f"a/m{number}", {"tokenizer.json": distinct(number)})
    waiting, killed = set(), threading.Event()

    def hold_downloads(request):
        if request.method == "GET" and "/resolve/" in request.path:
            waiting.add(request.path)
            killed.wait(120)

    hub.on_request = hold_downloads
    environment = {"RAY_AUTH_TOKEN": cluster._RAY_TOKEN, **cluster.LOOPBACK_ONLY}
    process = launch("--all", "--store", "store", "--ray-address", address, env=environment)
    try:
        # A worker sends one request until it knows the quota, so two mean that both nodes are at work.
        wait_until(lambda: len(waiting) >= 2 or process.poll() is not None)
        kill_second()
    finally:
        killed.set()
    errors = process.communicate(timeout=240)[1]
    assert process.returncode == 0, errors
    assert "A worker was lost" in errors
    assert (second_cache / "runtimes/tokenizers-0.23.3/runtime.json").exists()
    scan(all_repos=True, store=tmp_path / "clean")
    assert views(tmp_path / "store") == views(tmp_path / "clean")


def test_a_dead_address_is_refused_at_once(hub, tokscan, distinct):
    hub.add_repo("a/m", {"tokenizer.json": distinct(0)})
    done = tokscan("scan", "a/m", "--versions", "0.23.3", "--ray-address", "127.0.0.1:9", code=3)
    assert "No Ray cluster answers at 127.0.0.1:9" in done.stderr
