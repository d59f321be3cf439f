"""Scans and repairs download nothing that the archive holds, and can do without the Hub."""

import json

import pytest
from click.testing import CliRunner
from huggingface_hub import constants

from samples import case
from tokscan._cli import cli
from tokscan._errors import InputError
from tokscan._fix.options import FixOptions
from tokscan._fix.run import fix
from tokscan._scan.estimate import estimate
from tokscan._scan.options import ScanOptions


def command(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.slow
def test_a_new_release_needs_no_download_and_no_hub(hub, scan, sql, fine_tune, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", hub.add_user("me"))
    files = {"org/base": fine_tune(), "org/tuned": fine_tune("<new>"), "org/old": case("dropout-zero")}
    for name, data in files.items():
        hub.add_repo(name, {"tokenizer.json": data})
    hub.add_repo("me/private", {"tokenizer.json": case("healthy-wordpiece")}, private=True)
    first = scan(all_repos=True, versions=["0.23.3"]).run
    assert (first.files_downloaded, first.bytes_downloaded < 1.2 * len(fine_tune())) == (4, True)

    status = command("status", "--store", tmp_path / "store").output
    assert "holds 3 of the store's 4 distinct files (99." in status

    newer = {"all_repos": True, "versions": ["1.0.0"], "store": tmp_path / "store"}
    assert estimate(ScanOptions(**newer)).downloads_at_most == 1
    assert estimate(ScanOptions(**newer, no_archive=True)).downloads_at_most == 4

    hub.requests.clear()
    (repaired,) = fix(FixOptions(targets=["org/old"], rules=["dropout-zero"], versions=["0.19.1", "0.23.3"]))
    assert (repaired.rules, hub.downloads().total()) == (("dropout-zero",), 0)

    hub.requests.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    offline = scan(where="true", versions=["0.23.3", "1.0.0"]).run
    assert (list(hub.requests), offline.files_from_archive, offline.probes) == ([], 3, 3)
    assert offline.reason.startswith("HF_HUB_OFFLINE is set, and the archive cannot serve 1 item.")
    assert sql("SELECT DISTINCT status FROM files") == [("scanned",)]
    assert sql("FROM stored.setbacks") == []

    shown = json.loads(command("archive", "--format", "json").output)
    assert (shown["files"], shown["tails"], shown["cap"]) == (3, 1, 10**10)
    assert "Holds     0 files" in command("archive", "--prune").output


def test_flags_beat_a_job_and_cannot_contradict_each_other(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("tokscan._scan.estimate.estimate", asked.append)
    monkeypatch.setattr("tokscan._cli.scan._print_estimate", lambda *_: None)
    job = tmp_path / "job.toml"
    job.write_text('all = true\nno-archive = true\narchive-size = "2GB"')
    command("scan", "--job", job, "--dry-run")
    command("scan", "--job", job, "--dry-run", "--archive", tmp_path)
    found = [(each.no_archive, each.archive, each.archive_size) for each in asked]
    assert found == [(True, None, 2 * 10**9), (False, tmp_path, 2 * 10**9)]
    assert "contradicts" in command("scan", "--all", "--archive", tmp_path, "--no-archive").output


def test_the_store_is_no_place_for_it(tmp_path):
    with pytest.raises(InputError, match="outside it"):
        ScanOptions(all_repos=True, store=tmp_path, archive=tmp_path / "archive")


def test_looking_at_it_makes_none(archive_folder):
    assert "Size      0 bytes of at most 10" in command("archive").output
    assert not archive_folder.exists()
