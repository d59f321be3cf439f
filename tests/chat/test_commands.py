"""Chat findings through a scan, its report, an older store and `fix`."""

import json

import msgspec
import pytest
from msgspec.structs import replace

import tokscan
from chats import CLOSE, DONE, REASONS, chat, template
from tokscan._fix.options import FixOptions
from tokscan._fix.run import fix
from tokscan._store import Writer, fetch
from tokscan._store.rows import RepoRow

QUICK = {"versions": ["0.23.3"]}
STOPS = "generation_config.json"
RULE = "chat-stop-token-missing"
NEVER_STOPS = chat(generation_config={"eos_token_id": CLOSE})
NAMED = "additional_chat_templates/rag.jinja"
SERIOUS = "SELECT repo_id, rule, path, pointer FROM findings WHERE severity <> 'note' ORDER BY ALL"


@pytest.mark.slow
def test_a_scan_of_configs_stores_them_and_the_report_explains_them(hub, scan, sql, tmp_path):
    in_files = chat(..., files={"chat_template.jinja": template().encode(), NAMED: b"{% if %}"})
    hub.add_repo("a/broken", chat("{{ a.b }}"))
    hub.add_repo("a/named", {f"sub/{name}": data for name, data in in_files.items()})
    hub.add_repo("a/never-stops", NEVER_STOPS)
    hub.add_repo("a/sound", chat())
    scan(all_repos=True, **QUICK)
    assert not [each for each in hub.requests if each.path.endswith((".jinja", STOPS))]

    scan(all_repos=True, configs=True, **QUICK)
    assert sql(SERIOUS) == [
        ("a/broken", "chat-template-fails", "tokenizer_config.json", "/chat_template"),
        ("a/named", "chat-template-fails", f"sub/{NAMED}", ""),
        ("a/never-stops", RULE, STOPS, "/eos_token_id"),
    ]
    assert sql(f"SELECT kind FROM repo_files WHERE path = 'sub/{NAMED}'") == [("template",)]

    page = tokscan.report(tmp_path / "store", tmp_path / "report")
    for text in (page.read_text(), page.with_name("report.md").read_text()):
        assert "The chat template does not render" in text and "is undefined" in text
        assert "Generation does not stop at the end" in text and "a/never-stops" in text


@pytest.mark.parametrize("is_listed_again", [pytest.param(True, marks=pytest.mark.slow), False])
def test_a_folder_of_a_format_1_store_is_never_judged_without_its_chat_files(
    is_listed_again, hub, scan, sql, tmp_path
):
    """Only generation_config.json has the turn's end, and format 1 did not note that there is one."""
    files = chat(config={"eos_token_id": CLOSE})
    repo = hub.add_repo("a/m", {name: data for name, data in files.items() if name != STOPS})
    scan(all_repos=True, configs=True, **QUICK)
    before = sql(SERIOUS)
    assert before == [("a/m", RULE, "config.json", "/eos_token_id")]
    repo.commit({STOPS: files[STOPS]})
    with Writer(tmp_path / "store") as writer:
        (row,) = msgspec.convert(fetch(writer.sql, "FROM stored.repos"), list[RepoRow])
        writer.add("repos", [replace(row, revision=repo.sha, belief="unchecked")])
        writer.commit()

    hub.requests.clear()
    scan("a/m", **QUICK)
    scan("a/m", configs=True, **QUICK)
    assert sql(SERIOUS) == before
    assert not [each for each in hub.requests if "/resolve/" in each.path]

    reason = {"refresh": True, **QUICK} if is_listed_again else {"versions": ["0.22.2", "0.23.3"]}
    scan("a/m", configs=True, **reason)
    assert sql(SERIOUS) == []


def repaired(files, folder, **options):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    [result] = fix(FixOptions(targets=[str(folder)], **QUICK, **options))
    return {file.path: json.loads(file.data)["eos_token_id"] for file in result.files}, result.fixes[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (chat(generation_config={"eos_token_id": [CLOSE]}), {STOPS: [CLOSE, DONE]}),
        (chat(generation_config={"eos_token_id": ...}), {STOPS: DONE}),
        (chat(generation_config=None, config={"eos_token_id": CLOSE}), {"config.json": [CLOSE, DONE]}),
        (chat(template().replace("<|done|>", "")), {}),
        (chat(REASONS, generation_config={"eos_token_id": CLOSE}), {}),
        (
            chat(
                REASONS.replace("content }}<|done|>", "content }}<|done|><|eom|>"),
                ["<|eom|>"],
                generation_config={"eos_token_id": CLOSE},
            ),
            {STOPS: [CLOSE, DONE + 1]},
        ),
        (chat(generation_config={"eos_token_id": [CLOSE, str(DONE)]}), {}),
    ],
    ids=["a list", "no id", "config.json", "no token", "ends the reasoning", "one after that", "a string"],
)
def test_the_stop_id_is_added_to_those_that_are_there(files, expected, tmp_path):
    changed, outcome = repaired(files, tmp_path, rules=[RULE])
    assert changed == expected
    assert [each.rule for each in outcome.unrepaired] == ([] if expected else [RULE])


def test_plain_fix_only_offers_it(tmp_path):
    changed, outcome = repaired(NEVER_STOPS, tmp_path)
    assert changed == {}
    assert outcome.unrepaired[0].command[:4] == ("tokscan", "fix", "--rule", RULE)


@pytest.mark.slow
def test_it_goes_into_a_pull_request_only_when_named_and_verified(hub, propose):
    repo = hub.add_repo("a/m", NEVER_STOPS)
    propose("a/m", transformers=["5.27.1"], **QUICK)
    propose("a/m", rules=[RULE], **QUICK)
    assert not repo.pull_requests
    propose("a/m", rules=[RULE], transformers=["5.27.1"], **QUICK)
    (pull_request,) = repo.pull_requests
    assert list(pull_request.files) == [STOPS]
    assert "id 281" in pull_request.description
