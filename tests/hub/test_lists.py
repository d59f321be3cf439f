"""Targets and lists of them, as people write and save them."""

import pytest

from tokscan import InputError
from tokscan._hub import parse_target, read_targets

TABLE = "repo,revision\na/one,\nb/two,v1\n"
LISTS = {
    "lines": b"a/one\nb/two@v1\n",
    "comments, blanks and repeats": b"# ours\n\n  a/one  # the big one\n\nb/two@v1\na/one",
    "addresses": b"https://huggingface.co/a/one/\nhf.co/b/two/tree/v1?x=1\n",
    "old Mac": b"a/one\rb/two@v1\r",
    "title": b"Models we use\n\na/one\nb/two@v1\n",
    "table": TABLE.encode(),
    "BOM and CRLF": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": TABLE.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": TABLE.encode("utf-16-le"),
    "Excel": b"sep=;\nMod\xe8les;;\n;;\nid;Repo ID;Revision\n1;a/one;\n2;b/two; v1 \n;;\n",
    "quoted, with notes": b'"note","model"\n"big, old; slow","a/one"\n"x","b/two@v1"\n',
    "two exports joined": (TABLE + TABLE).encode(),
}


@pytest.mark.parametrize("data", LISTS.values(), ids=LISTS)
def test_a_list_reads_the_same_however_it_was_saved(data, tmp_path):
    (tmp_path / "list").write_bytes(data)
    assert [target.repo_id for target in read_targets(tmp_path / "list")] == ["a/one", "b/two@v1"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a/one\nnot a repo\n", "line 2"),
        (b"a/one,b/two\n", "no header"),
        (b"repo,revision\n,v1\n", "line 2: the repo column is empty"),
        (b"\n# nothing\n", "names no repo"),
        (b"PK\x03\x04\xff\xfe\x00\x01", "not UTF-8"),
    ],
)
def test_an_unclear_list_is_refused(data, message, tmp_path):
    (tmp_path / "list").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_targets(tmp_path / "list")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a/b/c",
        "a/b@",
        "a/b@..",
        "./absent",
        "https://example.com/a/b",
        "hf.co/datasets/a/b",
        "x/tokenizer.json",
    ],
)
def test_what_is_no_target_is_refused(text):
    with pytest.raises(InputError):
        parse_target(text)


def test_a_revision_may_hold_slashes():
    assert parse_target("https://huggingface.co/a/b/tree/refs%2Fpr%2F3") == parse_target("a/b@refs/pr/3")


def test_a_total_row_and_a_code_fence_are_no_repos(tmp_path):
    (tmp_path / "list").write_text("```csv\nrepo,downloads\na/one,5\ngpt2,7\nTotal,12\n```\n")
    assert [target.repo_id for target in read_targets(tmp_path / "list")] == ["a/one", "gpt2"]


def test_a_revision_that_git_cannot_have_names_its_line(tmp_path):
    (tmp_path / "list").write_text("repo,revision\na/one,see notes\n")
    with pytest.raises(InputError, match="line 2: 'see notes' is not a revision"):
        read_targets(tmp_path / "list")
