"""What a GGUF header shows without any reader."""

import json

import pytest

from ggufs import CONTROL, DOUBTFUL, REFUSED, SOUND, TURNS, chatting, ending_with, header, key
from samples import CASES, report_case
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.stops import stop_ids
from tokscan._model.layout import representative_gguf
from tokscan._rules.catalogue import RULES

EXPECTED = json.loads((CASES / "reports/expected.json").read_text(encoding="utf-8"))
TEMPLATE = "tokenizer.chat_template"


@pytest.fixture
def findings(examine):
    def run(metadata):
        found = examine({"model.gguf": header(metadata)}).findings
        assert {each.fault for each in found} <= {"file"}
        return [(each.rule, each.severity, each.pointer) for each in found]

    return run


@pytest.mark.parametrize(
    ("name", "severity"),
    [("gguf-no-merges", "error"), ("gguf-no-pre-tokenizer", "warning"), ("gguf-eos-not-turn-end", "warning")],
)
def test_a_reported_fault_gets_one_finding(examine, name, severity):
    (finding,) = examine(report_case(name)).findings
    assert (finding.rule, finding.severity, finding.fault) == (name, severity, "file")
    assert finding.pointer == EXPECTED[name]["pointer"]


def test_the_stop_ids_are_those_that_llama_cpp_printed(examine):
    assert examine(report_case("sound-gguf")).findings == ()
    assert stop_ids(GgufFile(report_case("sound-gguf")["model.gguf"])) == (281, 282, 284)
    (finding,) = examine(report_case("gguf-eos-not-turn-end")).findings
    assert 'ends with "<|done|>", id 281, but llama.cpp stops only on [278, 282, 284]' in finding.message


@pytest.mark.parametrize("name", [*REFUSED, *DOUBTFUL])
def test_a_fault_is_an_error_only_if_the_file_does_not_load(findings, name):
    metadata, rule, blamed = (REFUSED | DOUBTFUL)[name]
    assert findings(metadata) == [(rule, "error" if name in REFUSED else "warning", f"/{key(blamed)}")]


@pytest.mark.parametrize(
    ("metadata", "rule", "words"),
    [
        (REFUSED["a token twice"][0], "gguf-duplicate-token", '"a" has the ids 68 and 342'),
        (DOUBTFUL["an ordinary eos"][0], "gguf-token-type", '"<|done|>" (id 341) has the type normal'),
    ],
)
def test_a_finding_names_the_token_and_its_id(metadata, rule, words):
    (hit,) = RULES[rule].hits(GgufFile(header(metadata)))
    assert words in hit.message


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_header_gets_no_finding(findings, name):
    assert findings(SOUND[name]) == []


def test_a_known_name_stops_nothing_where_it_only_ends_a_channel(findings):
    assert findings(ending_with("<|end|>")) == []
    channels = ending_with("<|end|>", **{"<|return|>": CONTROL, "<|call|>": CONTROL})
    assert findings(channels) == [("gguf-eos-not-turn-end", "warning", "/tokenizer.ggml.eos_token_id")]


@pytest.mark.parametrize(
    ("changes", "rule", "severity"),
    [
        ({TEMPLATE: "{% for turn in messages %}"}, "chat-template-fails", "warning"),
        ({f"{TEMPLATE}.tool_use": "{% if %}"}, "chat-template-fails", "warning"),
        ({TEMPLATE: TURNS.replace("<|turn|>", "<|im_start|>")}, "chat-marker-split", "warning"),
        ({TEMPLATE: TURNS.replace("turn.content", "turn.text")}, "chat-words-dropped", "warning"),
        ({TEMPLATE: TURNS.replace("assistant:", "user:")}, "chat-prompt-mismatch", "warning"),
        ({TEMPLATE: f"\ufeff{TURNS}"}, "chat-template-bom", "warning"),
        ({TEMPLATE: "{{ bos_token }}" + TURNS, key("add_bos_token"): True}, "chat-double-bos", "note"),
    ],
)
def test_a_template_is_checked_like_a_folders(findings, changes, rule, severity):
    assert findings(chatting(changes)) == [(rule, severity, f"/{next(iter(changes))}")]


def test_missing_merges_are_why_transformers_fails(examine, releases):
    examination = examine(report_case("gguf-no-merges"), releases[-1:])
    (finding,) = examination.findings
    assert (finding.rule, finding.fault, finding.versions) == ("gguf-no-merges", "file", ("5.27.1",))
    assert [result.cause for result in examination.results] == ["gguf-no-merges"]


@pytest.mark.parametrize(
    ("main", "others"),
    [
        ("x-Q4.gguf", ["mmproj-x.gguf", "mtp-x.gguf", "eagle3-x.gguf", "dflash-x.gguf", "dspark-x.gguf"]),
        ("x-q4.gguf", ["MTP-x.gguf", "x-eagle3-q4.gguf"]),
        ("Q4/x.gguf", ["mtp-x.gguf"]),
        ("mtp-models/x.gguf", ["z/x.gguf"]),
        ("Qwen-MTP-Q4.gguf", ["z.gguf"]),
        ("smtp-helper.gguf", ["z.gguf"]),
        ("x-mtp-q4.gguf", ["mtp-x.gguf"]),
        ("mtp-alone.gguf", []),
    ],
)
def test_the_main_model_stands_for_a_repo(main, others):
    assert representative_gguf([*others, main]) == main
