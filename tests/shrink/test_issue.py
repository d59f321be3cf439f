"""`issue.md`, as GitHub would read it."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from samples import case, case_path
from tokscan._cli import cli

TOKEN = "hf_" + "a1" * 17
WORDS = {"type": "WordLevel", "unk_token": "?", "vocab": {"?": 0}}


def refused(name):
    """A file that every release refuses, with this name in the error."""
    return json.dumps({"normalizer": {"type": name}, "model": WORDS}).encode()


def saved(data, folder="model"):
    Path(folder).mkdir()
    Path(folder, "tokenizer.json").write_bytes(data)
    return f"./{folder}"


def issue():
    return Path("bug/issue.md").read_text()


def test_a_regression_in_a_public_repo_is_ready_for_the_tracker(run_shrink, hub):
    repo = hub.add_repo("acme/typed", {"sub/tokenizer.json": case("post-template-type-id-300")})
    printed = run_shrink("acme/typed", "--versions", "0.22.2,0.23.3,1.0.0", output="table")
    assert (
        "bug/issue.md, whose first line is the title, at https://github.com/huggingface/tokenizers/"
        in printed
    )
    assert issue().startswith("# tokenizers 1.0.0 gives other type ids than 0.23.3\n")
    blocks = [each.content for each in MarkdownIt().parse(issue()) if each.type == "fence"]
    script = Path("bug/reproduce.py").read_text()
    commands = "pip install tokenizers==1.0.0\npython reproduce.py\n"
    assert blocks == ["type_ids [300]\n", "type_ids [44]\n", script, commands]
    assert "| tokenizers 0.22.2 | not affected |" in issue()
    assert "| tokenizers 1.0.0 | affected |" in issue()
    assert f"`sub/tokenizer.json` of the Hub repo `acme/typed`, at commit `{repo.head.sha}`" in issue()


def test_a_fault_of_the_file_is_not_blamed_on_the_library_and_a_private_repo_has_no_name(
    run_shrink, hub, bot
):
    hub.add_repo("bot/moonshot", {"skunk/tokenizer.json": case("unk-token-not-in-vocab")}, private=True)
    printed = run_shrink("bot/moonshot", output="table")
    assert "The files are at fault, not tokenizers." in printed
    assert "github.com" not in printed
    assert issue().startswith("# Faulty tokenizer files: ")
    assert "To mend it: " in issue()
    assert "moonshot" not in issue() and "skunk" not in issue()


def test_repo_text_stays_inside_its_fence(run_shrink):
    run_shrink(saved(refused("a````\n```\n@octocat <img src=x> [b](c) #1\n# d")), "--versions", "1.0.0")
    tokens = MarkdownIt().parse(issue())
    inline = [child for token in tokens for child in token.children or ()]
    assert {"html_block", "html_inline", "link_open"}.isdisjoint(each.type for each in tokens + inline)
    assert not any("@octocat" in each.content for each in inline if each.type == "text")
    assert sum(each.tag == "h1" for each in tokens) == 2
    error, script, _ = (each.content for each in tokens if each.type == "fence")
    assert "@octocat" in error
    assert script == Path("bug/reproduce.py").read_text()


@pytest.mark.parametrize(
    "secret",
    ["/home/alice/plans", *(pytest.param(each, marks=pytest.mark.slow) for each in (TOKEN, "moonshot-7b"))],
)
def test_a_secret_that_no_cut_takes_out_keeps_the_script_out(run_shrink, caplog, secret):
    report = run_shrink(saved(refused(secret), "moonshot-7b"), "--versions", "1.0.0")
    assert secret in Path("bug/reproduce.py").read_text()
    assert secret not in issue().replace("\\", "")
    assert report["attachments"] == ["reproduce.py"]
    assert "Edit reproduce.py before you attach it" in caplog.text


def test_files_that_are_not_cut_down_are_attached(run_shrink):
    words = WORDS | {"vocab": {f"word{number}": number for number in range(9000)}}
    run_shrink(saved(json.dumps({"model": words}).encode()), "--max-time", "0s", code=3)
    assert "to be unpacked into one folder: `reproduce.py`, `tokenizer.json`." in issue()
    assert len(issue()) < 3000


@pytest.mark.slow
def test_a_script_that_outgrows_an_issue_is_attached(run_shrink):
    # No one of these is long enough to be cut, and each backtick takes four characters in the script.
    notes = {f"note{number}": "`" * 900 for number in range(25)}
    report = run_shrink(saved(json.dumps({"model": {"type": "Unheard", **notes}}).encode()))
    assert Path("bug/reproduce.py").stat().st_size > 65_536 > len(issue())
    assert (report["finished"], report["attachments"]) == (True, ["reproduce.py"])


def test_a_piece_of_the_users_text_is_flagged(run_shrink, caplog):
    Path("lines").write_text('{"body": "the cat"}\n{"body": "our secret plan\\u2e4f, at dawn"}\n')
    options = ("--versions", "0.23.3,1.0.0", "--texts", "lines", "--text-field", "body")
    assert run_shrink(case_path("healthy-wordpiece"), *options)["line"] == 2
    assert "a piece of a line of the reporter's own text" in issue()
    assert "secret" not in issue()
    assert "a piece of line 2 of your text" in caplog.text


def test_an_issue_that_the_user_wrote_or_added_to_is_kept(run_shrink):
    target = saved(refused("Foo"))
    run_shrink(target)
    Path("bug/issue.md").write_text(issue() + "\nIt began on Monday.\n")
    assert "issue.md exists and would be lost" in run_shrink(target, code=2)
    assert "Monday" in issue()


@pytest.mark.parametrize("command", ["shrink", "bisect"])
def test_a_text_field_needs_texts(command):
    done = CliRunner().invoke(cli, [command, str(case_path("healthy-wordpiece")), "--text-field", "body"])
    assert (done.exit_code, "Add --texts FILE" in done.output) == (2, True)
