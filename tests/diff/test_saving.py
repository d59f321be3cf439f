"""What a release takes from everyone, and what becomes of the copies that it saves."""

import pytest

from planted import PIECES, planted
from samples import case
from tokscan import connect, report
from tokscan._diff import compare
from tokscan._scan.options import ScanOptions
from tokscan._scan.run import scan

# 0.x saves one token for each id, and so loses a token that its merges need.
SHARED_ID = {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2, "ba": 2}, "merges": ["a b", "b a"]}
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def store(shared_ray, tmp_path_factory):
    """The round trips come with a second scan, and a third has nothing to do."""
    root = tmp_path_factory.mktemp("saving")
    files = {
        "sound": case(PIECES),
        "spoiled": planted("healthy-wordlevel", {"/model": SHARED_ID, "/added_tokens": []}),
    }
    for name, data in files.items():
        (root / "repo" / name).mkdir(parents=True)
        (root / "repo" / name / "tokenizer.json").write_bytes(data)
    options = {"targets": [str(root / "repo")], "store": root / "store", "versions": ["0.23.3", "1.0.0"]}
    runs = [scan(ScanOptions(round_trip=wanted, **options)).run for wanted in (False, True, True)]
    assert [(run.files_examined, run.probes) for run in runs] == [(2, 4), (2, 0), (0, 0)]
    return root / "store"


def rows(store, query):
    with connect(store) as connection:
        return connection.execute(query).fetchall()


def test_capabilities_are_measured_in_each_runtime(store):
    query = "SELECT capability, list(version) FILTER (supported) FROM capabilities GROUP BY capability"
    supported = dict(rows(store, query))
    assert {"offsets", "tokens", "word_ids", "pretokenized", "saves_format_1"} <= supported.keys()
    assert set(map(tuple, supported.values())) == {("0.23.3",)}


def test_diff_and_the_report_say_once_what_every_file_loses(store, tmp_path):
    sentence = "tokenizers 1.0.0 lacks what 0.23.3 offers: offsets; token strings on an encoding; word ids;"
    diff = compare(store, "0.23.3", "1.0.0")
    assert sentence in diff.as_text().splitlines()[2]
    assert "pre-split input" in compare(store, "1.0.0", "0.23.3").capabilities.gained
    page = report(store, tmp_path / "report")
    texts = diff.as_text(), diff.as_markdown(), page.read_text(), page.with_name("report.md").read_text()
    assert [text.replace("\\", "").count(sentence) for text in texts] == [1, 1, 1, 1]
    assert "Not examined: config files (--configs)" in page.read_text()


def test_the_view_has_a_row_for_each_saver_and_reader(store):
    query = (
        "SELECT saved_by, read_by, status, same_ids FROM round_trips WHERE path LIKE 'sound/%' ORDER BY ALL"
    )
    assert rows(store, query) == [
        ("0.23.3", "0.23.3", "ok", True),
        ("0.23.3", "1.0.0", "ok", True),
        ("1.0.0", "0.23.3", "error", None),
        ("1.0.0", "1.0.0", "ok", True),
    ]


def changes(diff):
    return {
        row["path"].partition("/")[0]: (row["change"], row["cause"])
        for row in diff.rows().read_all().to_pylist()
    }


def test_diff_shows_what_changed_about_saving(store):
    forward = compare(store, "0.23.3", "1.0.0")
    assert changes(forward) == {"spoiled": ("fixed", "round-trip-fails")}
    failing = {(row["saved_by"], row["read_by"]): row["fail"] for row in forward.round_trips}
    assert list(failing.values()) == [1, 1, 2, 0]
    back = compare(store, "1.0.0", "0.23.3")
    assert changes(back) == dict.fromkeys(("sound", "spoiled"), ("regressed", "round-trip-fails"))
    assert back.reproduction(back.groups[0]).endswith(" --versions 1.0.0,0.23.3 --round-trip")
