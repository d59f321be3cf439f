"""Token counts, examples and conversations for the user's own text, in `diff` and `check`."""

import json

import pytest
from click.testing import CliRunner

from planted import BYTES, added, planted
from samples import case
from testhub import Hub
from tokscan._cli import cli
from tokscan._corpus import read_corpus
from tokscan._diff import compare
from tokscan._errors import InputError
from tokscan._scan.options import ScanOptions
from tokscan._scan.run import scan
from tokscan._store import connect

OLD, NEW = "0.15.2", "0.23.3"
SECRET = "zebra"
# The old release skips `ignore_merges`, and so spells this word letter by letter.
FILE = planted(
    BYTES,
    {"/model/ignore_merges": True, f"/model/vocab/{SECRET}": 265, "/added_tokens": [added(266, "<|end|>")]},
)
TEMPLATE = "{% for turn in messages %}{{ turn.content }}<|end|>{% endfor %}"
PICKY = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + TEMPLATE
CHATS = [
    {"messages": [{"role": "user", "content": "the"}, {"role": "assistant", "content": SECRET}]},
    {"prompt": "the cat"},
    {"messages": [{"role": "system", "content": "the"}]},
]


def with_template(template):
    return {"tokenizer.json": FILE, "tokenizer_config.json": json.dumps({"chat_template": template}).encode()}


REPOS = {
    "org/bare": {"tokenizer.json": FILE},
    "org/chat": with_template(TEMPLATE),
    "org/picky": with_template(PICKY),
    "org/sound": {"tokenizer.json": case(BYTES)},
}


def jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture(scope="module")
def scanned(shared_ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own-text")
    (folder / "plain.txt").write_text(f"the cat\n\n{SECRET}\n{SECRET} sat\n")
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        patch.setenv("TOKSCAN_ARCHIVE", str(folder / "archive"))
        for name, files in REPOS.items():
            hub.add_repo(name, files)
        for texts in (folder / "plain.txt", jsonl(folder / "chats.jsonl", CHATS)):
            scan(ScanOptions(all_repos=True, store=folder / "store", versions=[OLD, NEW], texts=texts))
        yield folder, hub


def rows_of(folder, texts, **options):
    diff = compare(folder / "store", OLD, NEW, texts=folder / texts, **options)
    return diff, {row["repo_id"]: row for row in diff.rows().read_all().to_pylist()}


def test_diff_counts_the_lines_and_the_tokens(scanned):
    diff, rows = rows_of(scanned[0], "plain.txt")

    row = rows["org/bare"]
    assert (row["lines"], row["tokens_before"], row["tokens_after"]) == ([3, 4], 13, 5)
    assert "2 of 3 lines, 66.7% (lines 3, 4); 13 → 5 tokens (-8, -61.5%)" in diff.as_text()
    assert "examples" not in row


def test_conversations_go_through_each_repos_own_template(scanned):
    diff, rows = rows_of(scanned[0], "chats.jsonl")

    counts = {name: (row["lines"], row["tokens_after"], row["templated"]) for name, row in rows.items()}
    assert counts == {"org/bare": ([1], 6, 0), "org/chat": ([1], 8, 2), "org/picky": ([1], 7, 1)}
    assert "1 conversation that no chat template wrote" in diff.as_text()
    assert "on 3 files, some conversations as plain words" in diff.scope


def test_examples_are_worked_out_from_the_users_file_and_never_stored(scanned):
    folder, _ = scanned
    diff, rows = rows_of(folder, "plain.txt", examples=1)

    (example,) = rows["org/bare"]["examples"]
    assert (example["line"], example["text"]) == (3, SECRET)
    assert example["before"]["tokens"]["strings"] == list(SECRET)
    assert (example["after"]["tokens"]["ids"], example["after"]["count"]) == ([265], 1)
    assert f"tokenizers {NEW}  1 token: {SECRET}[265]" in diff.as_text()
    assert f"`line 3: '{SECRET}'`" in diff.as_markdown()
    with connect(folder / "store") as connection:
        stored = connection.execute("FROM stored.corpus_results").fetchall()
    assert stored and SECRET not in repr(stored) and "265" not in repr([row[-2:] for row in stored])


def test_an_example_of_a_conversation_is_what_the_template_wrote(scanned):
    _, rows = rows_of(scanned[0], "chats.jsonl", examples=5)

    assert [each["text"] for each in rows["org/chat"]["examples"]] == [f"the<|end|>{SECRET}<|end|>"]
    assert [each["text"] for each in rows["org/bare"]["examples"]] == [f"the\n{SECRET}"]


def test_public_shows_no_example(scanned, caplog):
    diff, rows = rows_of(scanned[0], "plain.txt", examples=3, public=True)

    assert rows["org/bare"]["tokens_after"] == 5 and "examples" not in rows["org/bare"]
    assert "line 3:" not in diff.as_text() + diff.as_markdown()
    assert "--examples is left out" in caplog.text


def test_check_gives_the_same_numbers_and_examples(tmp_path, runtimes):
    for name, data in REPOS["org/picky"].items():
        (tmp_path / name).write_bytes(data)
    texts = jsonl(tmp_path / "chats.txt", [{"dialog": each.get("messages", "the cat")} for each in CHATS])
    arguments = [
        "--versions",
        f"{OLD},{NEW}",
        "--texts",
        str(texts),
        "--text-field",
        "dialog",
        "--examples",
        "2",
    ]

    done = CliRunner().invoke(cli, ["check", str(tmp_path), *arguments, "--format", "json"])

    new = json.loads(done.stdout)["files"][0]["texts"][-1]
    assert (new["changed"], new["tokens_before"], new["tokens_after"], new["templated"]) == ([1], 11, 7, 1)
    assert [example["text"] for example in new["examples"]] == [f"the<|end|>{SECRET}<|end|>"]
    alone = CliRunner().invoke(cli, ["check", str(tmp_path / "tokenizer.json"), *arguments])
    assert "10 → 6 tokens" in alone.stdout


def test_check_does_not_call_random_output_unchanged(tmp_path, runtimes):
    (tmp_path / "tokenizer.json").write_bytes(planted(BYTES, {"/model/dropout": 0.5}))
    (tmp_path / "texts.txt").write_text("the cat sat\n")

    done = CliRunner().invoke(
        cli, ["check", str(tmp_path), "--versions", NEW, "--texts", str(tmp_path / "texts.txt")]
    )

    assert "not compared, since the output changes from run to run" in done.stdout


def test_an_option_about_the_text_needs_the_text():
    done = CliRunner().invoke(cli, ["diff", OLD, NEW, "--examples", "2"])
    assert done.exit_code == 2 and "Add --texts FILE" in done.stderr


def test_a_line_is_its_text_its_messages_or_its_prompt(tmp_path):
    parts = [{"type": "text", "text": "look"}, {"type": "image"}]
    records = [
        "a",
        {"text": "b", "prompt": "x"},
        {"text": None, "prompt": "c"},
        {"prompt": [{"role": "user", "content": parts}]},
    ]
    path = jsonl(tmp_path / "mixed.jsonl", records)

    corpus = read_corpus(path, keep_chats=True)

    assert corpus.lines == ("a", "b", "c", "look")
    assert [(index, json.loads(chat)["add_generation_prompt"]) for index, chat in corpus.chats] == [(3, True)]
    assert read_corpus(path).chats == () and read_corpus(path).sha256 != corpus.sha256


@pytest.mark.parametrize(
    ("record", "field", "words"),
    [
        ({"text": None}, None, '"text" is null'),
        ({"question": "a", "id": 1}, None, "It has question, id. Name the field with --text-field"),
        ({"text": "a"}, "body", 'there is no "body"'),
        ({"text": 5}, None, '"text" is neither a string nor a list of messages'),
        ({"messages": [{"from": "human", "value": "a"}]}, None, 'each have a "role"'),
        ([1], None, "expected a JSON string or object"),
    ],
)
def test_a_line_that_cannot_be_read_is_named_with_the_way_out(tmp_path, record, field, words):
    with pytest.raises(InputError, match=r"bad\.jsonl, line 2: ") as raised:
        read_corpus(jsonl(tmp_path / "bad.jsonl", ["fine", record]), field)
    assert words in str(raised.value)
