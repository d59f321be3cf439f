"""A conversion's ids in a real llama.cpp, whose `llama-tokenize` has to be on the PATH.

`make test-llama-cpp` runs this. Its name keeps it out of the suite, since llama.cpp is a large install.
"""

import pytest

from conversions import BERT, CHAT, LLAMA, T5, compared, converted
from ggufs import gguf, key
from pairs import PATTERN, derived
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.provision import provide
from tokscan._readers.tokenizers import TOKENIZERS

LOWERCASING = derived(CHAT, {"/normalizer": {"type": "Lowercase"}})
NOT_NORMALIZED = derived(CHAT, {"/normalizer": None})
# It splits as Llama 3 does on all that is tried, but its pattern is not a well-known one.
UP_TO_SPACES = r"(?i:'[stmd]|'re|'ve|'ll)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
# Llama 3's pattern in a spelling that tokscan does not know, and one that parts from it on runs of spaces.
THREE_DIGITS = derived(NOT_NORMALIZED, {PATTERN: rf"{UP_TO_SPACES}|\s*[\r\n]+|\s+(?!\S)|\s+"})
GREEDY_SPACES = derived(NOT_NORMALIZED, {PATTERN: rf"{UP_TO_SPACES}|\s+"})


@pytest.fixture(scope="module")
def compare(prober):
    runtimes = [provide(TOKENIZERS, "0.23.3", python_download=False), provide(LLAMA_CPP, "latest")]
    return lambda metadata, source: compared(metadata, source, prober, runtimes)


@pytest.mark.parametrize(
    "source", [CHAT, LLAMA, BERT, T5], ids=["BPE", "SentencePiece", "WordPiece", "Unigram"]
)
def test_a_faithful_conversion_gets_at_most_a_note_on_the_library(compare, source):
    kinship, findings = compare(converted(source), source)
    assert (kinship.change, kinship.gaps) == ("same", ())
    assert {(rule, each.fault) for rule, each in findings.items()} <= {
        ("conversion-odd-text-differs", "library")
    }


def test_an_accent_that_is_not_composed_is_a_note(compare):
    assert compare(converted(NOT_NORMALIZED), NOT_NORMALIZED)[1] == {}
    note = compare(converted(CHAT), CHAT)[1]["conversion-odd-text-differs"]
    assert (note.severity, note.message.startswith(r'"e\u0301" gives')) == ("note", True)


def test_what_a_header_cannot_say_is_the_librarys_doing(compare):
    kinship, findings = compare(converted(LOWERCASING), LOWERCASING)
    assert (kinship.change, list(findings)) == ("changed", ["conversion-ids-differ"])
    assert findings["conversion-ids-differ"].fault == "library"


def test_a_fault_of_the_header_is_shown_on_a_text(compare):
    _, findings = compare(converted(CHAT, {key("merges"): converted(CHAT)[key("merges")][1:]}), CHAT)
    shown = findings["conversion-ids-differ"]
    assert (shown.fault, shown.pointer) == ("file", f"/{key('merges')}")
    assert shown.message.startswith(
        '"the cat sat" gives [257, 260, 262] with the source in tokenizers 0.23.3'
    )


@pytest.mark.parametrize(
    ("source", "stated", "right"),
    [(CHAT, "falcon", "qwen2"), (THREE_DIGITS, "qwen2", "llama-bpe")],
    ids=range(2),
)
def test_a_wrong_name_for_the_split_is_found_by_trying_others(compare, prober, source, stated, right):
    metadata = converted(source, {key("pre"): stated})
    assert compared(metadata, source, prober)[0].change == "same"
    _, findings = compare(metadata, source)
    assert f"`{right}`" in findings["conversion-split-changed"].remedy
    assert {each.fault for each in findings.values()} == {"file"}


def test_a_name_that_mends_only_the_sentences_is_not_advised(compare):
    _, findings = compare(converted(GREEDY_SPACES, {key("pre"): "qwen2"}), GREEDY_SPACES)
    assert "conversion-split-changed" not in findings
    assert "knows no name for the source's way" in findings["conversion-ids-differ"].message


def test_a_bos_that_depends_on_the_build_is_asked_for(compare):
    _, findings = compare(converted(CHAT, {key("pre"): "stablelm2", key("add_bos_token"): None}), CHAT)
    assert "in the source, and not here" in findings["conversion-framing-changed"].message


def test_a_side_that_does_not_load_is_no_pass(compare):
    kinship, _ = compare(converted(CHAT, {key("pre"): "of-tomorrow"}), CHAT)
    assert (kinship.change, kinship.cause) == ("unknown", "not-loaded")
    kinship, _ = compare(converted(CHAT), derived(CHAT, {"/decoder": {"type": "OfTomorrow"}}))
    assert (kinship.change, kinship.cause) == ("unknown", "base-not-loaded")


def test_adding_it_to_a_scan_redoes_the_comparison(hub, scan, sql):
    hub.add_repo("a/base", LOWERCASING)
    hub.add_repo("b/quant", {"model.gguf": gguf(converted(LOWERCASING))}, base_model="a/base")
    options = {"versions": ["0.23.3"], "gguf": True, "with_bases": True}
    assert scan("b/quant", **options).lineage == {"same": 1}
    for compared_anew in (1, 0):
        summary = scan("b/quant", readers=["llama.cpp"], **options)
        assert (summary.lineage, summary.run.pairs_compared) == ({"changed": 1}, compared_anew)
    assert scan("b/quant", **options).lineage == {"changed": 1}
    assert sql("SELECT library, fault FROM findings WHERE rule = 'conversion-ids-differ'") == [
        ("llama.cpp", "library")
    ]
