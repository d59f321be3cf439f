"""What an examination keeps so that a page can show a fault: snippets, and outputs token by token."""

import json

import pytest

from examining import examine_file
from folders import folder, without
from ggufs import gguf, llama
from planted import BYTES, PIECES, added, planted
from samples import case
from tokscan._examine.spelling import spell_out
from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.json.snippets import snippet_at
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.comparison import divergence_of
from tokscan._model.outputs import Difference
from tokscan._model.probe import Probe
from tokscan._model.records import Excerpt, Result
from tokscan._runtimes.child.outputs import bounded

BYTE_IDS = json.loads(case(BYTES))["model"]["vocab"]


def row_of(before, after, *, text="the cat", kind="ids", rare=False, variant="default"):
    sides = {"runtime": "", "release": "", "probe_set": "", "status": "ok", "timeout": 0, "max_memory": 0}
    earlier = Result(library="one", version="1", variant=variant, **sides)
    later = Result(library="other", version="2", **sides)
    return divergence_of(Difference(kind, Probe(text, rare), before, after), earlier, later)


def spelled(parsed, before, after, **options):
    (row,) = spell_out([row_of(before, after, **options)], parsed)
    return row


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b'{\r\n  "a": @"b\\"c",\r\n  "d": 1}', Excerpt('"a": ', '"b\\"c"', ",")),
        (b"\xff@-1.5e3 \xfe", Excerpt("\ufffd", "-1.5e3", " \ufffd")),
        (("🙂" * 999 + "@" + "猫" * 999).encode(), Excerpt("…" + "🙂" * 40, "猫" * 40, "猫" * 20 + "…")),
        (b"[1,\n@", None),
    ],
    ids=["crlf", "not-utf8", "one-long-line", "empty-line"],
)
def test_a_snippet_is_a_short_stretch_of_one_line(data, expected):
    assert snippet_at(data.replace(b"@", b""), data.index(b"@")) == expected


def test_a_finding_about_a_folder_quotes_the_file_to_change(examine):
    findings = examine(folder(tokenizer_config={"eos_token": "<nowhere>"})).findings

    quoted = {(each.file, each.snippet) for each in findings if each.pointer == "/eos_token"}
    assert [(file, each.before, each.marked) for file, each in quoted] == [
        ("tokenizer_config.json", '"eos_token": ', '"<nowhere>"')
    ]


def test_real_releases_that_differ_are_shown_token_by_token(prober, runtimes):
    data = case("ignore-merges-on-old-release")
    ids = TokenizerFile(data).vocabulary.ids

    rows = [row for row in examine_file(data, prober, runtimes).divergences if row.kind == "ids"]

    assert rows
    for row in rows:
        assert row.tokens.strings != row.other_tokens.strings
        for window, output in ((row.tokens, row.output), (row.other_tokens, row.other_output)):
            assert [ids[token] for token in window.strings] == json.loads(output)[window.start :][:32]


def test_the_window_holds_a_difference_that_the_cut_output_lacks():
    before = list(range(100_000, 100_400))
    row = row_of(before, [*before[:350], 7, *before[351:]])

    assert row.output == row.other_output
    assert (row.tokens.start, row.other_tokens.start) == (342, 342)
    assert (row.tokens.ids[8], row.other_tokens.ids[8]) == (7, 100_350)
    assert (len(row.tokens.ids), row.tokens.more) == (32, True)


def test_a_checksum_is_no_token():
    row = row_of(bounded([1] * 500), bounded([1] * 501))

    assert row.tokens == row.other_tokens
    assert (row.tokens.start + len(row.tokens.ids), row.tokens.more, set(row.tokens.ids)) == (400, True, {1})


@pytest.mark.parametrize("options", [{"rare": True}, {"kind": "offsets"}, {"kind": "type_ids"}])
def test_only_other_ids_on_everyday_text_get_tokens(options):
    row = spelled(TokenizerFile(case(BYTES)), [1], [2], **options)

    assert (row.tokens, row.other_tokens) == (None, None)


def test_byte_level_tokens_spell_text_and_added_tokens_stay_as_they_are():
    file = TokenizerFile(planted(BYTES, {"/added_tokens": [added(len(BYTE_IDS), "Ġé" * 50)]}))

    row = spelled(file, [], [BYTE_IDS["Ġ"], BYTE_IDS["ä"], len(BYTE_IDS), 10**9])

    assert row.tokens.strings == ("Ġ", "ä", "Ġé" * 32 + "…", None)
    assert row.tokens.texts == (" ", "\\xe4", "Ġé" * 32 + "…", None)


def test_each_side_of_a_configured_file_has_its_own_numbering():
    free = TokenizerFile(case(PIECES)).vocabulary.size
    data = planted(PIECES, {"/added_tokens": [added(free + 1, "<a>"), added(free, "<b>")]})

    row = spelled(ConfiguredFile({"tokenizer.json": data}), [free], [free + 1, None, "x"], variant="uncut")

    assert row.other_tokens.strings == ("<a>",)
    assert (row.tokens.ids, row.tokens.strings) == ((free + 1, None, None), ("<a>", None, None))


def test_a_header_is_spelled_from_its_tokens():
    tokens = llama()["tokenizer.ggml.tokens"]

    row = spelled(GgufFile(gguf(llama())), [tokens.index("<s>")], [tokens.index("Ġ"), len(tokens)])

    assert (row.other_tokens.texts, row.tokens.texts) == (("<s>",), (" ", None))


def test_a_folder_adds_the_tokens_of_its_configs():
    files = folder(tokenizer_config={"added_tokens_decoder": {"9000": {"content": "<new>\ud800"}}})
    space = TokenizerFolder(files).ids["Ġ"]

    assert spelled(TokenizerFolder(files), [], [space, 9000]).tokens.texts == (" ", "<new>?")


@pytest.mark.parametrize(("ids", "strings"), [([0, 1], ("the", "cat")), ([2, 3], (None, None))])
def test_a_vocabulary_file_is_believed_only_if_its_tokens_are_in_the_text(ids, strings):
    files = without(folder(tokenizer_config=b"{}"), "tokenizer.json", "vocab.json")
    files["vocab.txt"] = b"the\ncat\ndog\nran\n"

    assert spelled(TokenizerFolder(files), [], ids).tokens.strings == strings


def test_the_views_have_both(world, sql):
    quoted = (
        "SELECT DISTINCT snippet.marked FROM findings WHERE repo_id = 'terms/gated' AND pointer = '/version'"
    )
    assert sql(quoted, world.store) == [('"gatedword"',)]
    shown = """
        SELECT DISTINCT
            tokens.ids = (output::JSON::BIGINT[])[tokens.start + 1:][:32], len(tokens.texts) = len(tokens.ids)
        FROM divergences WHERE repo_id = 'org/ignored' AND kind = 'ids'
    """
    assert sql(shown, world.store) == [(True, True)]
