import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planted import PIECES, planted
from tokscan._formats.json.document import Document
from tokscan._formats.json.spans import Spans, join

TEXT = st.text('ab"\\/~{}[],: \né🙂', max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=10,
)


def walk(value, pointer=""):
    yield pointer, value
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, member in members:
        yield from walk(member, pointer + join(key))


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(VALUES, st.sampled_from([None, 2]), st.booleans())
def test_each_pointer_leads_to_the_bytes_of_its_value_and_back(value, indent, escaped):
    data = json.dumps(value, indent=indent, ensure_ascii=escaped).encode()
    spans = Spans(data)
    for pointer, expected in walk(value):
        span = spans.find(pointer)
        assert json.loads(data[span.start : span.end]) == expected
        assert spans.pointer_at(span.start, depth=20) == pointer


def test_a_position_counts_characters_and_falls_back_to_the_parent():
    document = Document('{\r\n "é": {"🙂": [1, NaN]}}'.encode())
    pointers = ("/é/🙂/1", "/é/absent/deeper", "/é", "")
    positions = [document.position_at(document.offset_of(pointer)) for pointer in pointers]
    assert positions == [(2, 17), (2, 7), (2, 7), (1, 1)]


def test_a_file_cut_anywhere_is_cut_off_and_keeps_its_whole_members():
    data = planted(PIECES, {"/model/vocab/é🙂": 60, "/decoder/scale": -1.5e-7}).replace(
        b"cat", rb"\ud83d\ude42"
    )
    for end in range(1, len(data), 3):
        assert [flaw.kind for flaw in Document(data[:end]).flaws] == ["cut_off"], data[:end][-20:]
    document = Document(data[:-40])
    assert not document.complete
    assert (document.get("/decoder/prefix"), document.get("/model/unk_token")) == ("##", "[UNK]")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("-Infinity", "non_finite"),
        ("1e999", "non_finite"),
        (r'"\udc00"', "surrogate"),
        ("[1, 2,]", "trailing_comma"),
        ("[" * 127 + "]" * 127, "depth"),
        ("[" * 126 + "]" * 126, None),
        (r'"\\ud800"', None),
        ('"a\tb"', "syntax"),
        ("01", "syntax"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_it_refuses_what_rust_refuses(text, kind):
    assert [flaw.kind for flaw in Document(f'{{"a": {text}}}'.encode()).flaws] == ([kind] if kind else [])


def test_it_finds_a_flaw_exactly_where_the_real_reader_does(prober, runtimes):
    generator, sound = random.Random(5), planted(PIECES, indent=None)
    start = sound.index(b'"vocab"') + 12
    for _ in range(60):
        at = generator.randrange(start, len(sound))
        data = sound[:at] + bytes([generator.choice(b'"\\,:{}[]x0 \n\xff')]) + sound[at + 1 :]
        (outcome,) = prober.probe(runtimes[-1:], {"tokenizer.json": data}, {"texts": []})
        refused = outcome.stage == "load" and ("at line" in outcome.error or "UTF-8" in outcome.error)
        assert bool(Document(data).flaws) == refused, data[at - 20 : at + 20]


def test_millions_of_containers_are_not_built():
    document = Document(b'{"a": [' + b"{}," * 400_000 + b"{}]}")
    assert (document.root, document.complete) == ({}, False)


@pytest.mark.parametrize("shift", range(4))
def test_a_large_file_is_read_across_its_chunks(shift):
    lines = ['{"pad": "' + "x" * shift + '",', '"long": [', *['"🙂🙂🙂",'] * 20_000, '""],', '"last": 1}']
    data = "\n".join(lines).encode()
    document = Document(data)
    assert document.flaws == []
    members = [document.member_at(line, 2) for line in (1, 2, len(lines) - 1, len(lines), len(lines) + 9)]
    assert members == ["pad", "long", "long", "last", "last"]

    at = data.rindex("🙂".encode())
    [flaw] = Document(data[:at] + b"\xff" + data[at + 1 :]).flaws
    assert (flaw.kind, flaw.start) == ("utf8", at)
