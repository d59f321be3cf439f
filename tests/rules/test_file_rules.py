"""The severity and the place of the rules that no case file shows, as `check` reports them."""

import json

import pytest

from planted import BYTE_LEVEL, BYTES, FALLBACK, METASPACE, PIECES, UNIGRAM, added, planted, steps
from samples import case
from tokscan import check
from tokscan._errors import IncompleteError
from tokscan._readers.provision import provide
from tokscan._readers.tokenizers import TOKENIZERS

VERSIONS = ("0.22.2", "0.23.3", "1.0.0")
SOUND = planted(PIECES)
REPLACE = {"type": "Replace", "pattern": {"String": "a"}, "content": "b"}


def with_added_token(name, content, **flags):
    """The new token is the only added one, and takes the first id after the vocabulary."""
    number = len(json.loads(case(name))["model"]["vocab"])
    return planted(name, {"/added_tokens": [added(number, content, **flags)]})


# By rule: a file with its fault, the severity, the pointer, and the versions affected.
FAULTS = {
    "no-unknown-token": (
        planted(FALLBACK, {"/model/unk_token": None, "/model/byte_fallback": False}),
        ("warning", "/model/unk_token", VERSIONS),
    ),
    "nested-pre-tokenizers": (
        planted(UNIGRAM, {"/pre_tokenizer": steps(steps(METASPACE))}),
        ("error", "/pre_tokenizer/pretokenizers/0", ("1.0.0",)),
    ),
    "added-token-decoding-differs": (
        with_added_token(PIECES, "Cab", normalized=True),
        ("warning", "/added_tokens/0/normalized", ("0.23.3", "1.0.0")),
    ),
    "added-token-decoded-as-bytes": (
        with_added_token(BYTES, "café"),
        ("warning", "/added_tokens/0/content", ("0.22.2", "0.23.3")),
    ),
    "decoder-step-skipped": (
        planted(BYTES, {"/decoder": {"type": "Sequence", "decoders": [BYTE_LEVEL, REPLACE]}}),
        ("warning", "/decoder/decoders/1", ("1.0.0",)),
    ),
    "output-differs": (
        planted(PIECES, {"/normalizer": REPLACE | {"pattern": {"Regex": "(?m)b."}}}),
        ("warning", "", ("1.0.0",)),
    ),
    "wrong-encoding": (SOUND.decode().encode("utf-16"), ("error", "", VERSIONS)),
    "invalid-utf8": (SOUND.replace(b'"##",', b'"\xe4",', 1), ("error", "/decoder/prefix", VERSIONS)),
    "lone-surrogate": (SOUND.replace(b'"##",', rb'"\ud83d",', 1), ("error", "/decoder/prefix", VERSIONS)),
    "trailing-comma": (
        SOUND.replace(b'"cleanup": true', b'"cleanup": true,'),
        ("error", "/decoder/cleanup", VERSIONS),
    ),
    "invalid-json": (
        SOUND.replace(b'"cleanup": true', b'"cleanup": True'),
        ("error", "/decoder/cleanup", VERSIONS),
    ),
    "not-a-tokenizer": (b"\x89PNG\r\n", ("error", "", VERSIONS)),
}


@pytest.fixture
def checked(runtimes, tmp_path):
    def run(data, versions=VERSIONS, **options):
        path = tmp_path / "tokenizer.json"
        path.write_bytes(data)
        (file,) = check(path, versions=versions, **options).files
        return file

    return run


@pytest.fixture
def early_release():
    """No release before 0.13 has a wheel for a Python that tokscan itself runs on."""
    try:
        return provide(TOKENIZERS, "0.10.3", python_download=False).version
    except IncompleteError as error:
        if "needs Python" not in str(error):
            raise
        pytest.skip(str(error))


def reported(file, rule):
    return [(each.severity, each.pointer, each.versions) for each in file.findings if each.rule == rule]


@pytest.mark.parametrize("rule", FAULTS)
def test_a_fault_is_reported_with_its_severity_and_place(checked, rule):
    data, expected = FAULTS[rule]
    assert reported(checked(data), rule) == [expected]


def test_a_bpe_model_with_an_unknown_token_drops_nothing(checked):
    assert checked(planted(FALLBACK, {"/model/byte_fallback": False})).findings == ()


@pytest.mark.slow
def test_wordpiece_cleanup_is_noted_only_where_the_decoded_text_differs(checked, early_release):
    versions = (early_release, "0.15.2")
    assert checked(SOUND, versions).findings == ()

    size = len(json.loads(SOUND)["model"]["vocab"])
    file = checked(planted(PIECES, {"/model/vocab/'": size}), versions)
    assert reported(file, "wordpiece-cleanup-differs") == [("note", "/decoder/cleanup", (early_release,))]
    assert {(row.kind, row.cause) for row in file.divergences} == {("decoded", "wordpiece-cleanup-differs")}


def test_a_required_version_that_fails_is_an_error_of_the_whole_file(checked):
    file = checked(case("bpe-dropout-one"), require=">=0.23")
    assert reported(file, "required-version") == [("error", "", ("1.0.0",))]
