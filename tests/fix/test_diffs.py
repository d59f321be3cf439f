import difflib

from hypothesis import given, settings
from hypothesis import strategies as st

from tokscan._fix.diffs import _Matcher, short_diff

LINES = st.lists(st.sampled_from([b"a", b"b", b"c", b"},"]), max_size=30)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(LINES, LINES)
def test_the_opcodes_turn_one_file_into_the_other(before, after):
    rebuilt = []
    for tag, i, i_end, j, j_end in _Matcher(before, after).get_opcodes():
        rebuilt += before[i:i_end] if tag == "equal" else after[j:j_end]
    assert rebuilt == after


def test_a_small_change_reads_as_a_unified_diff():
    before = [f"line {number}" for number in range(100)]
    after = [*before[:10], "new", *before[10:70], "other", *before[71:]]
    expected = list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:]
    assert short_diff("\n".join(before).encode(), "\n".join(after).encode()).split("\n") == expected


def test_a_large_change_shows_both_sides_and_its_size():
    old, new = (b"\n".join(form % number for number in range(5000)) for form in (b"old %d", b"new %d"))
    lines = short_diff(old, new).split("\n")
    assert {"-old 0", "+new 0"} <= set(lines)
    assert len(lines) <= 41
    assert lines[-1] == "… in all, 5,000 lines removed and 5,000 added"


def test_a_file_on_one_line_shows_just_the_place():
    old = b",".join(b'"key%d":1' % number for number in range(480, 510)) + b"\n"
    lines = short_diff(old, old.replace(b'"key500":1', b'"key500":2')).split("\n")
    assert lines[0] == f"@@ byte {old.index(b'key498') - 1} @@"
    assert [line for line in lines if line[0] in "+-"] == ['-"key500":1,', '+"key500":2,']
