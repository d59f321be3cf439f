"""A small scanned Hub with one repo of each awkward kind, whose totals can be worked out by eye."""

import json
from types import SimpleNamespace

import pytest

from samples import case
from sharing import made_once
from testhub import Hub
from tokscan._scan.options import ScanOptions
from tokscan._scan.run import scan
from tokscan._store import connect
from tokscan._store.queries import run_query

HOSTILE = "=1+1 <script>window.pwned=1</script> [x](https://evil.example) @all | \x1b[2J"
HOSTILE_PATH = "=<img src=x onerror=window.pwned=1>/tokenizer.json"
# Line 3 holds a mark that 1.0.0 alone takes for punctuation.
TEXTS = "the confidential cat\n\nthe\u061dcat\nsat on\na mat\n"


def spoiled(word):
    """A file that no version loads, and whose error, finding and component all quote `word`."""
    file = json.loads(case("healthy-wordlevel"))
    return json.dumps(file | {"version": word, "normalizer": {"type": word}}).encode()


def _add_repos(hub):
    def add(repo_id, downloads, data, **settings):
        files = data if isinstance(data, dict) else {"tokenizer.json": data}
        hub.add_repo(repo_id, files, downloads=downloads, **settings)

    conflict = case("metaspace-prefix-conflict")
    twice = {"tokenizer.json": conflict, "second/tokenizer.json": conflict + b"\n"}
    add("base/model", 10, conflict)
    add("tuner/popular", 500, conflict, base_model="base/model")
    add("tuner/two-files", 30, twice, base_model="base/model")
    add("org/healthy", 1000, case("healthy-byte-level-bpe"))
    add("org/pairs", 200, case("merges-as-pairs"))
    add("org/ignored", 70, case("ignore-merges-on-old-release"))
    add("org/differs", 60, case("metaspace-first-after-strip"))
    add("org/rare", 50, case("unicode-table-bert-punctuation"))
    add("org/random", 5, case("vocab-duplicate-id"))
    add("org/hostile", 3, {HOSTILE_PATH: spoiled(HOSTILE)})
    add("org/no-tokenizer", 9000, {"README.md": b"Hello"})
    add("org/locked", 40, case("healthy-wordpiece"), gated=True)
    add("terms/gated", 2, spoiled("gatedword"), gated=True, readers=("me",))
    add("me/privatename", 7000, spoiled("privateword"), private=True)


def _scan_the_world(folder):
    made = SimpleNamespace(store=folder / "store", texts=folder / "texts.txt", local=folder / "localname")
    made.hostile, made.hostile_path = HOSTILE, HOSTILE_PATH
    made.texts.write_text(TEXTS, encoding="utf-8")
    made.local.mkdir()
    (made.local / "tokenizer.json").write_bytes(spoiled("localword"))
    versions = ["0.15.2", "0.23.3", "1.0.0"]
    options = {"store": made.store, "versions": versions, "texts": made.texts, "python_download": False}
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        patch.setenv("HF_TOKEN", hub.add_user("me"))
        _add_repos(hub)
        scan(ScanOptions(all_repos=True, **options))
        scan(ScanOptions(targets=[str(made.local), "org/absent"], **options))
    return made


@pytest.fixture(scope="session")
def world(request):
    """`store` holds two runs on 0.15.2, 0.23.3 and 1.0.0, with the lines of `texts`."""
    return made_once("world", request, _scan_the_world)


@pytest.fixture
def query(world):
    """Return the named columns of a stock query's rows, as tuples."""

    def run(name, columns, store=world.store, **arguments):
        with connect(store) as connection:
            rows = run_query(connection, name, arguments).read_all().to_pylist()
        return [tuple(row[column] for column in columns.split()) for row in rows]

    return run
