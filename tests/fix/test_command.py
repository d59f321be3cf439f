"""`tokscan fix` and `tokscan prs`, through the installed command."""

import json

import pytest

from samples import case, repo_case
from testhub import Fault
from tokscan._errors import InputError
from tokscan._fix.options import FixOptions
from tokscan._fix.run import fix
from tokscan._store import Selection

BROKEN = case("metaspace-prefix-conflict")
FIXED = BROKEN.replace(b'"always"', b'"never"')
VERSIONS = ("0.15.2", "0.22.2")
QUICK = ("--versions", ",".join(VERSIONS))
OPEN = ("fix", "--open-prs", "--yes", "--store", "store", *QUICK)


def run(*targets, **options):
    return list(fix(FixOptions(targets=[*map(str, targets)], versions=VERSIONS, **options)))


def count(hub):
    return sum(len(repo.pull_requests) for repo in hub.repos.values())


def test_scan_open_merge_and_scan_again(hub, bot, tokscan, scan, sql):
    faults = ["metaspace-prefix-conflict", "merges-contain-spaces", "utf8-bom"]
    repos = [
        hub.add_repo(f"o{n}/m", {"tokenizer.json": case(name)}, downloads=n) for n, name in enumerate(faults)
    ]
    hub.add_repo("o0/second", {"tokenizer.json": BROKEN})
    hub.add_repo("famous/untyped", {"tokenizer.json": case("model-type-missing")}, downloads=99)
    scan(all_repos=True, versions=VERSIONS)
    hub.inject(Fault.LOST_RESPONSE, match="/commit/")
    rows = tokscan(*OPEN, "--format", "json").json
    assert [(row["repo_id"], row["pull_request"]["status"]) for row in rows] == [
        ("o2/m", "opened"),
        ("o1/m", "opened"),
        ("o0/m", "opened"),
        ("o0/second", "skipped"),
    ]

    assert "already open" in tokscan(*OPEN).stdout
    tokscan(*OPEN, "o0/second", "o0/m", "o1/m", "o2/m", "--store", "new")
    assert count(hub) == 3

    for repo in repos:
        repo.merge(1)
    scan(all_repos=True, versions=VERSIONS)
    assert sql("SELECT DISTINCT repo_id FROM findings WHERE severity = 'error'") == [("o0/second",)]
    assert sql("SELECT repo_id FROM results WHERE version = '0.22.2' AND status <> 'ok'") == [("o0/second",)]
    assert [row["state"] for row in tokscan("prs", "--store", "store", "--format", "json").json] == [
        "merged"
    ] * 3


def test_by_default_it_shows_the_diff_and_the_matrix_and_changes_nothing(tokscan, tmp_path):
    data = json.dumps(json.loads(BROKEN), indent=2).encode()
    (tmp_path / "mine.json").write_bytes(data)
    lines = tokscan("fix", "mine.json", *QUICK).stdout.splitlines()
    assert {'-    "prepend_scheme": "always"', '+    "prepend_scheme": "never"'} <= set(lines)
    assert [line.split() for line in lines if line.startswith(("  before", "  after"))] == [
        ["before", "works", "fails"],
        ["after", "works", "works"],
    ]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"mine.json": data}


def test_it_asks_first(hub, bot, tokscan):
    hub.add_repo("a/m", {"tokenizer.json": BROKEN})
    asking = ("fix", "a/m", "--open-prs", *QUICK)
    assert "--yes" in tokscan(*asking, code=2).stderr
    assert "Plan: 1 pull request, opened as bot" in tokscan(*asking, stdin="n\n").stdout
    assert not any(request.method == "POST" for request in hub.requests)
    tokscan(*asking, stdin="y\r\n")
    assert count(hub) == 1


@pytest.mark.slow
def test_a_job_opens_them_within_its_own_repos_and_flags_beat_it(hub, bot, tokscan, scan, tmp_path):
    for name in ("a/one", "a/two", "a/tiny", "b/m"):
        hub.add_repo(name, {"tokenizer.json": BROKEN}, downloads=0 if name == "a/tiny" else 5)
    scan(all_repos=True, versions=VERSIONS)
    (tmp_path / "job.toml").write_text(
        'author = "a"\nstore = "store"\nversions = ["0.15.2", "0.22.2"]\n[fix]\nopen_prs = true\nyes = true\n'
        'max_per_owner = 5\ndeny = ["a/two"]\nwhere = "downloads > 0"\n'
    )
    tokscan("fix", "--job", "job.toml", "--no-open-prs")
    assert count(hub) == 0
    tokscan("fix", "--job", "job.toml")
    assert [name for name, repo in hub.repos.items() if repo.pull_requests] == ["a/one"]


def test_nothing_meant_to_narrow_a_job_widens_it(hub, tokscan, scan, tmp_path):
    for downloads, name in enumerate(("a/one", "a/two", "a/three", "a/tiny", "b/m"), start=1):
        hub.add_repo(name, {"tokenizer.json": BROKEN}, downloads=0 if name == "a/tiny" else downloads)
    scan(all_repos=True, versions=VERSIONS)
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs/never").write_text("a/two\n")
    (tmp_path / "jobs/job.toml").write_text(
        'where = "repo_id LIKE \'a/%\'"\nstore = "store"\nversions = ["0.15.2", "0.22.2"]\n'
        '[fix]\ndeny = ["never"]\nwhere = "downloads > 0"\n'
    )
    done = tokscan("fix", "--job", "jobs/job.toml", "--top", 9, "--deny", "a/three", "--format", "json")
    assert [each["repo_id"] for each in done.json] == ["a/one"]
    with pytest.raises(InputError, match="would mean every repo"):
        run(store=tmp_path / "store", selection=Selection(author=""))


@pytest.mark.slow
def test_a_missing_or_read_only_token_is_one_line(hub, tokscan, tmp_path):
    hub.add_repo("a/m", {"tokenizer.json": BROKEN})
    assert "needs a Hub token" in tokscan(*OPEN, "a/m", code=2).stderr
    reader = {"HF_TOKEN": hub.add_user("reader", write=False)}
    [line] = tokscan(*OPEN, "a/m", code=2, env=reader).stderr.splitlines()
    assert "read-only" in line
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_the_store_plan_reads_and_repairs_each_distinct_file_once(hub, scan, tmp_path, caplog):
    for number in range(4):
        hub.add_repo(f"o{number}/m", {"sub/tokenizer.json": BROKEN}, downloads=number)
    scan(all_repos=True, versions=VERSIONS)
    hub.requests.clear()
    caplog.set_level("INFO", "tokscan")
    results = run(store=tmp_path / "store", selection=Selection(where="downloads > 0"), out=tmp_path / "out")
    assert [result.repo.name for result in results] == ["o3/m", "o2/m", "o1/m"]
    assert (tmp_path / "out/o1/m/sub/tokenizer.json").read_bytes() == FIXED
    assert not hub.downloads(), "the scan has archived it"
    assert sum(message.startswith("Verifying") for message in caplog.messages) == 1


def test_out_holds_only_the_changed_files_of_one_target(hub, tmp_path):
    hub.add_repo("a/m", {"tokenizer.json": FIXED, "sub/tokenizer.json": BROKEN})
    run("a/m", out=tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.json")} == {
        tmp_path / "sub/tokenizer.json": FIXED
    }


def test_a_repair_that_reads_a_neighbour_is_not_reused_for_another(tmp_path):
    for name in ("bare", "mapped"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "tokenizer.json").write_bytes(case("precompiled-charsmap-null"))
    # A SentencePiece model whose normalizer has a character map.
    (tmp_path / "mapped/tokenizer.model").write_bytes(b"\x1a\x06\x12\x04\x00\x00\x00\x00")
    bare, mapped = run(tmp_path)[0].fixes
    assert bare.files
    assert [file.data for file in bare.files] != [file.data for file in mapped.files]
    assert "mapped/tokenizer.model" in mapped.inputs


def test_in_place_keeps_the_mode_and_the_link(tmp_path):
    actual, link = tmp_path / "actual.json", tmp_path / "link.json"
    actual.write_bytes(BROKEN)
    actual.chmod(0o640)
    link.symlink_to(actual)
    with actual.open("rb") as reader:
        run(link, in_place=True)
        assert reader.read() == BROKEN
    assert (actual.read_bytes(), actual.stat().st_mode & 0o777, link.is_symlink()) == (FIXED, 0o640, True)
    assert len(list(tmp_path.iterdir())) == 2


def test_in_place_refuses_every_way_into_a_cache(tmp_path):
    repo = tmp_path / "project/deep/cache/models--a--m"
    blob, file = repo / "blobs/abc", repo / "snapshots" / ("0" * 40) / "tokenizer.json"
    blob.parent.mkdir(parents=True)
    file.parent.mkdir(parents=True)
    blob.write_bytes(BROKEN)
    file.symlink_to(blob)
    (tmp_path / "link.json").symlink_to(file)
    for target in (file, file.parent, blob, repo, tmp_path / "project", tmp_path / "link.json"):
        with pytest.raises(InputError, match="Hugging Face cache"):
            run(target, in_place=True)
    with pytest.raises(InputError, match="Hugging Face cache"):
        run(file, out=file.parent)
    assert blob.read_bytes() == BROKEN


def test_bad_usage_names_the_next_step(hub, tmp_path):
    hub.add_repo("a/m", {"tokenizer.json": BROKEN})
    hub.add_repo("a/empty", {"README.md": b""})
    (file := tmp_path / "tokenizer.json").write_bytes(BROKEN)
    for targets, options, problem in [
        (["a/m"], {"in_place": True}, "is on the Hub"),
        ([], {"in_place": True}, "only what you name"),
        ([file], {"out": tmp_path}, "would overwrite"),
        ([file], {"out": file / "x"}, "is a file"),
        ([file], {"rules": ["nonsense"]}, "There is no rule nonsense"),
        (["a/empty"], {}, "has no tokenizer.json"),
        ([], {"store": tmp_path / "none"}, "does not exist"),
    ]:
        with pytest.raises(InputError, match=problem):
            run(*targets, **options)
    assert file.read_bytes() == BROKEN


def test_a_missing_target_does_not_stop_the_others(hub):
    hub.add_repo("a/m", {"tokenizer.json": BROKEN})
    missing, found = run("a/typo", "a/m")
    assert (missing.exit_code, found.files[0].data) == (2, FIXED)


@pytest.mark.slow
def test_config_repairs_are_verified_in_transformers_and_proposed(hub, propose):
    # As transformers 5 saves it: the class hides the list, on which transformers 4 fails next.
    saved_by_v5 = repo_case("extra-special-tokens-list")
    config = saved_by_v5["tokenizer_config.json"].replace(b"PreTrainedTokenizerFast", b"TokenizersBackend")
    repos = [
        hub.add_repo("a/m", repo_case("class-misspelled")),
        hub.add_repo("b/m", saved_by_v5 | {"tokenizer_config.json": config}),
    ]
    propose(*(repo.id for repo in repos), transformers=["4.57.6", "5.27.1"], versions=["0.22.2"])
    for repo in repos:
        [pr] = repo.pull_requests
        assert list(pr.files) == ["tokenizer_config.json"]
        assert "| transformers 4.57.6 | fails | works |" in pr.description
        assert "AutoTokenizer.from_pretrained" in pr.description
    assert "rules=class-needs-v5,extra-special-tokens-list" in pr.description
