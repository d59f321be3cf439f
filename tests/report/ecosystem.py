"""A store of thousands of repos: a real scan of one repo of each awkward kind, and many copies of those."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from conversions import CHAT, converted
from ggufs import gguf, key
from pairs import derived
from planted import PIECES, added, planted
from samples import case
from testhub import Hub
from tokscan._scan.options import ScanOptions
from tokscan._scan.run import scan
from tokscan._store import Writer
from world import HOSTILE, HOSTILE_PATH, spoiled

VERSIONS = ["0.15.2", "0.23.3", "1.0.0"]
COPIES = 3000
# Each is in one private, local or gated repo, and nowhere else.
SECRETS = (
    *("privatename", "privateword", "localname", "localword"),
    *("gatedword", "gatedtoken", "gatedaddition", "gatedtemplate"),
)
LOCAL = "localname it's=$(odd) & 100%#?"
GGUF = "model-Q4.gguf"
AROUND = {"type": "BertProcessing", "cls": ["<s>", 1], "sep": ["</s>", 2]}
REFUSING = """#!/bin/sh
[ "$1" = --help ] && echo --ids --stdin --no-bos && exit
echo "error loading model: cannot find tokenizer merges\nError: could not load model" >&2; exit 1
"""


def _add_repos(hub):
    def add(repo_id, downloads, data, **settings):
        files = data if isinstance(data, dict) else {"tokenizer.json": data}
        hub.add_repo(repo_id, files, downloads=downloads, **settings)

    conflict = case("metaspace-prefix-conflict")
    add("base/model", 810_000, conflict)
    add("tuner/Popular-7B", 5_400_000, conflict, base_model="base/model")
    add("tuner/mixed", 30, {"tokenizer.json": case(PIECES), "second/tokenizer.json": conflict + b"\n"})
    add("tuner/half-read", 31, {"tokenizer.json": conflict, "large/tokenizer.json": b" " * 300_000})
    add("org/too-large", 32, b" " * 300_001)
    add("org/healthy", 12_000_000, case("healthy-byte-level-bpe"))
    add("org/pairs", 200_000, case("merges-as-pairs"))
    add("org/ignored", 70, case("ignore-merges-on-old-release"))
    add("org/differs", 60_000, case("metaspace-first-after-strip"))
    add("org/rare", 50, case("unicode-table-bert-punctuation"))
    add("org/random", 5, case("vocab-duplicate-id"))
    add("org/nmt", 900, planted(PIECES, {"/normalizer": {"type": "Nmt"}}))
    # One cause, and two errors.
    add("org/apple", 400, spoiled("apple"))
    add("org/pear", 300, spoiled("pear"))
    add("org/hostile", 3, {HOSTILE_PATH: spoiled(HOSTILE)})
    add("org/no-tokenizer", 9000, {"README.md": b"Hello"})
    add("org/locked", 40, case("healthy-wordpiece"), gated=True)
    add("ownerless", 700, case("healthy-wordpiece"))

    add("chat/base", 2_300_000, CHAT)
    add("chat/tuned", 8000, derived(CHAT, {"/added_tokens/-": added(282, "<new>")}), base_model="chat/base")
    add(
        "chat/quantised",
        7000,
        {GGUF: gguf(converted(CHAT, {key("eos_token_id"): 279}))},
        base_model="chat/base",
    )
    add("chat/orphan", 6, CHAT, base_model="gone/base")
    add("chat/unloadable", 8, {GGUF: gguf(converted(CHAT, {key("tokens"): None}))})

    gate = {"gated": True, "readers": ("me",)}
    closed = derived(
        CHAT, {"/added_tokens/-": added(282, "<gatedaddition>")}, {"/chat_template": "{{ gatedtemplate("}
    )
    add("terms/broken", 2, spoiled("gatedword"), **gate)
    add(
        "terms/differs",
        2,
        planted("metaspace-first-after-strip", {"/post_processor": AROUND}).replace(b"<s>", b"<gatedtoken>"),
        **gate,
    )
    add("terms/base", 2, closed, **gate)
    add("open/heir", 2, CHAT, base_model="terms/base")
    add("me/privatename", 7000, spoiled("privateword"), private=True, base_model="base/model")


def _scan(made, hub):
    options = {"store": made.store, "versions": VERSIONS, "python_download": False, "max_file_size": 200_000}
    readers = ["tokenizers.js@0.2.0", f"llama.cpp@b1={made.llama_cpp}"]
    scan(ScanOptions(all_repos=True, configs=True, gguf=True, readers=readers, **options))
    targets = [str(made.local), "org/absent", "org/pairs@v2", "org/healthy"]
    scan(ScanOptions(targets=targets, round_trip=True, **options))


def scan_more(store, repos, **options):
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        for name, files in repos.items():
            hub.add_repo(name, files)
        scan(
            ScanOptions(
                targets=list(repos), store=store, python_download=False, **{"versions": VERSIONS} | options
            )
        )


def _add_copies(store):
    with Writer(store) as writer:
        writer.add_query("repos", Path(__file__).with_name("copies.sql").read_text(), {"count": COPIES})
        writer.commit()


def build(folder):
    made = SimpleNamespace(store=folder / "store", local=folder / LOCAL, llama_cpp=folder / "llama-tokenize")
    made.local.mkdir()
    (made.local / "tokenizer.json").write_bytes(spoiled("localword"))
    made.llama_cpp.write_text(REFUSING)
    made.llama_cpp.chmod(0o755)
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        patch.setenv("HF_TOKEN", hub.add_user("me"))
        _add_repos(hub)
        hub.repos["org/pairs"].tag("v2")
        _scan(made, hub)
    _add_copies(made.store)
    return made
