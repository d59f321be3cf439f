"""`tokscan scan --configs`, through the installed command."""

import json

import pytest

from samples import repo_case

QUICK = ("--versions", "0.23.3", "--no-python-download")
REPOS = ("healthy-sentencepiece", "class-misspelled", "vocab-size-too-small", "remote-code-tokenizer")


@pytest.fixture
def scan_all(hub, tokscan, shared_ray):
    for name in REPOS:
        hub.add_repo(f"org/{name}", repo_case(name))

    def run(*flags):
        return tokscan("scan", "--all", "--store", "store", *QUICK, *flags, env=shared_ray)

    return run


@pytest.mark.slow
def test_config_files_are_checked_without_loading_them(scan_all, sql):
    assert "Folders   4: 3 without errors, 1 with errors" in scan_all("--configs").stdout

    findings = "SELECT repo_id, rule, severity, path, pointer FROM findings WHERE library = 'transformers'"
    assert sorted(sql(findings)) == [
        ("org/class-misspelled", "class-misspelled", "error", "tokenizer_config.json", "/tokenizer_class"),
        ("org/remote-code-tokenizer", "remote-code", "note", "tokenizer_config.json", "/auto_map"),
        ("org/vocab-size-too-small", "id-beyond-vocab-size", "warning", "config.json", "/vocab_size"),
    ]

    assert sql("SELECT repo_id FROM offers WHERE remote_code") == [("org/remote-code-tokenizer",)]
    [(roles, *offered)] = sql("""
        SELECT roles, tokenizer_class, model_type, model_max_length, sentencepiece
        FROM offers WHERE repo_id = 'org/healthy-sentencepiece'""")
    assert json.loads(roles) == {"bos": "<s>", "eos": "</s>", "unk": "<unk>", "pad": "<unk>"}
    assert offered == ["LlamaTokenizer", "llama", 128, "tokenizer.model"]

    assert sql("SELECT DISTINCT library, version FROM results") == [("tokenizers", "0.23.3")]
    assert sql("SELECT DISTINCT kind FROM attachments") == [("configs",)]


@pytest.mark.slow
def test_configs_are_read_only_when_asked_for_and_only_once(scan_all, hub, sql):
    assert "Folders" not in scan_all().stdout
    assert sql("FROM offers") == []

    first = scan_all("--configs", "--format", "json").json
    assert first["folders"] == {"without_errors": 3, "with_errors": 1}
    assert first["run"]["files_downloaded"] > 0

    hub.requests.clear()
    again = scan_all("--configs", "--format", "json").json
    assert {request.path for request in hub.requests} == {"/api/models"}
    assert (again["run"]["files_downloaded"], again["run"]["probes"]) == (0, 0)
    assert again["folders"] == first["folders"]
