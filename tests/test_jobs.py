"""Job files, and the command line inside each schedule."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from samples import case
from tokscan import InputError
from tokscan._cli import fix, scan
from tokscan._jobs import FIX_KEYS, SCAN_KEYS, load_job, stock_jobs
from tokscan._scan.options import ScanOptions

SCHEDULES = Path(__file__).parents[1] / "jobs" / "schedules"
JOB = 'from-file = "repos.txt"\nversions = ["0.23.3", " latest"]\nmax_time = "1h30m"\n\n[fix]\nmax_prs = 3\n'


@pytest.mark.parametrize("name", ["quickstart", "top-10000", "nightly", "full"])
def test_a_stock_job_is_valid_and_its_report_public(name):
    options = load_job(name).options
    assert options.pop("public") and options.pop("report")
    assert ScanOptions(**options).describe()
    assert name in stock_jobs()


def test_every_key_is_a_flag():
    for keys, module in ((SCAN_KEYS, scan), (FIX_KEYS, fix)):
        names = {parameter.name.removesuffix("_repos") for parameter in module.command.params}
        assert keys.keys() - {"description"} <= names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_job_reads_the_same_however_it_was_saved(encoding, tmp_path):
    (tmp_path / "job.toml").write_bytes(JOB.replace("\n", " \r\n").encode(encoding))
    job = load_job(tmp_path / "job.toml")
    assert job.options == {
        "from_file": tmp_path / "repos.txt",
        "versions": ("0.23.3", "latest"),
        "max_time": 5400,
    }
    assert job.fix == {"max_prs": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("versions = [0.20]", "versions has a wrong value"),
        ("versions = [0.20.3]", "not valid TOML"),
        ("top = 0", "top has a wrong value"),
        ('reserve = "120%"', "below 100%"),
        ('[fix]\nopen_prs = "no"', "open_prs has a wrong value"),
        ("[fix]\ntop = 1", "unknown key top"),
    ],
)
def test_a_wrong_job_is_refused(text, message, tmp_path):
    (tmp_path / "job.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_job(tmp_path / "job.toml")


def systemd():
    unit = (SCHEDULES / "tokscan.service").read_text()
    return "\n".join(re.findall("^ExecStart=(.*)", unit, re.MULTILINE)), "tokscan-store"


def github_actions():
    steps = yaml.safe_load((SCHEDULES / "github-actions.yml").read_text())["jobs"]["crawl"]["steps"]
    (kept,) = {step["with"]["path"] for step in steps if "cache" in step.get("uses", "")}
    return "\n".join(step["run"] for step in steps if "run" in step), kept


def kuberay():
    _, job = yaml.safe_load_all((SCHEDULES / "kuberay.yaml").read_text())
    return job["spec"]["jobTemplate"]["entrypoint"], "tokscan-store"


def hf_jobs():
    return f"sh {SCHEDULES / 'hf-jobs.sh'} org/bucket git+file:///tokscan", "store"


# The platform's part: installing has been done, and `hf jobs` runs what follows its `--`.
STAND_INS = {"pip": "exit 0", "hf": 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'}


@pytest.mark.parametrize("schedule", [systemd, github_actions, kuberay, hf_jobs])
def test_a_schedule_scans_reports_and_keeps_its_store(schedule, hub, shared_ray, runtimes, sql, tmp_path):
    script, store = schedule()
    (tmp_path / "bin").mkdir()
    for name, body in STAND_INS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    path = os.pathsep.join([str(tmp_path / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    places = {
        "STATE": str(tmp_path),
        "TMPDIR": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }
    environment = os.environ | shared_ray | places | {"PATH": path, "TOKSCAN_SOURCE": "."}
    hub.add_repo("a/m", {"tokenizer.json": case("healthy-wordpiece")}, downloads=5)
    # Only this one moves the store itself, so only this one needs a second night to show that it does.
    nights = 2 if schedule is hf_jobs else 1
    for _ in range(nights):
        done = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    assert sql("SELECT verdict FROM files", tmp_path / store) == [("healthy",)]
    assert sql("SELECT count(*), sum(files_downloaded) FROM runs", tmp_path / store) == [(nights, 1)]
    assert list(tmp_path.glob("*report/index.html"))


@pytest.mark.parametrize("text", ["", "targets = []", 'author = " "', "[fix]\nallow = []"])
def test_a_job_with_an_empty_bound_does_not_mean_every_repo(text, tmp_path):
    (tmp_path / "job.toml").write_text(text)
    with pytest.raises(InputError, match=r"is empty|sets nothing"):
        load_job(tmp_path / "job.toml")
