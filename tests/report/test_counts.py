"""The numbers that a browser shows, against SQL and `diff`."""

import shutil
from itertools import permutations

import pytest

from conversions import CHAT, converted
from ggufs import gguf, key
from report.ecosystem import COPIES, VERSIONS, scan_more
from tokscan._diff import compare
from tokscan._errors import InputError
from tokscan._render.escaping import printable
from tokscan._report import write_report

OLD, MIDDLE, NEW = (f"tokenizers@{version}" for version in VERSIONS)
JAVASCRIPT, LLAMA_CPP = "tokenizers.js@0.2.0", "llama.cpp@b1"
IN_ORDER = "GROUP BY repo_id, downloads ORDER BY downloads DESC, repo_id"


def test_every_count_of_the_page_is_that_of_its_list(reading, rows):
    """The counts come from the stock queries, and the lists from the facets."""
    counts = reading.counts("[data-view]")
    filters = {part.partition("=")[0] for address in counts for part in address.partition("?")[2].split("&")}
    assert filters >= {
        "verdict",
        "reason",
        "version",
        "cause",
        "warning",
        "rare",
        "type",
        "lineage",
        "origin",
    }
    assert reading.sizes(counts) == counts
    assert (
        reading.click(f"{counts['#repos?verdict=regressed']:,}").total == counts["#repos?verdict=regressed"]
    )
    assert [(counts["#repos"],)] == rows("SELECT count(*) FROM repos")
    assert counts["#repos"] == counts["#repos?verdict=any"] + counts["#repos?verdict=none"] > COPIES
    by_reason = [count for address, count in counts.items() if "reason=" in address]
    assert len(by_reason) == 3 and sum(by_reason) == counts["#repos?verdict=untested"]


LISTS = {
    "#repos": "repos",
    "#repos?q=COPY-12+pear": "repos WHERE repo_id LIKE '%pear-copy-12%'",
    "#repos?owner=User7": "repos WHERE repo_id LIKE 'user7/%'",
    "#repos?base=base/model": "repos WHERE base_model = 'base/model'",
    f"#repos?version={OLD}&result=fails&verdict=diverges": (
        "files WHERE verdict = 'diverges' AND '0.15.2' IN fails_on"
    ),
    "#repos?reader=tokenizers.js&result=fails&slot=model&type=WordPiece": (
        "results SEMI JOIN (FROM components WHERE type = 'WordPiece') USING (repo_id) "
        "WHERE library = 'tokenizers.js' AND status <> 'ok'"
    ),
    f"#repos?cause=metaspace-prefix-conflict&version={NEW}&warning=js-metaspace": (
        "results WHERE cause = 'metaspace-prefix-conflict' AND version = '1.0.0'"
    ),
    "#repos?like=org/pear&path=tokenizer.json&unit=file": (
        "files WHERE sha256 = (SELECT sha256 FROM files WHERE repo_id = 'org/pear')"
    ),
}


def test_a_list_and_its_download_hold_the_repos_that_sql_gives(reading, rows):
    for address, query in LISTS.items():
        expected = rows(f"SELECT repo_id, downloads FROM {query} {IN_ORDER}")
        assert reading.open(address).names == [name for name, _ in expected[:50]] != [], address
        assert [(row["repo_id"], int(row["downloads"])) for row in reading.download()] == expected, address


def test_the_distinct_files_are_those_of_the_overview_or_are_told_apart(reading, rows):
    [(distinct,)] = rows("SELECT count(DISTINCT sha256) FROM files")
    assert reading.open("#repos").click("List distinct files").total == distinct
    assert reading.click("List repos").address == "#repos"
    kinds = reading.open("#files").counts("[role=status]")
    assert kinds["#files?kind=file"] == distinct < sum(kinds.values()) == reading.total


def test_a_file_is_not_untested_in_a_reader_that_takes_it_with_its_config(reading):
    assert reading.open(f"#files?kind=file&version={JAVASCRIPT}&result=untested").total == 0
    assert {row["tokenizers.js 0.2.0"] for row in reading.open("#files?kind=file").download()} == {""}


def test_a_cause_counts_only_on_the_versions_that_it_strikes(reading):
    lists = [f"#repos?cause=merges-as-pairs&version={version}" for version in (OLD, NEW)]
    old, new = reading.sizes(lists).values()
    assert old > 0 == new


def test_a_list_sorts_all_its_rows_and_not_just_a_page(reading, rows):
    def first(query):
        return [name for (name,) in rows(f"SELECT repo_id FROM {query} LIMIT 50")]

    reading.open("#repos").click("Repo")
    assert reading.names == first("repos ORDER BY lower(repo_id)")
    assert reading.click("Repo").names == first("repos ORDER BY lower(repo_id) DESC")
    assert reading.click("Verdict").names == first(f"files WHERE verdict = 'broken' {IN_ORDER}")
    assert reading.click("tokenizers 1.0.0").names == first(f"files WHERE '1.0.0' IN fails_on {IN_ORDER}")
    reading.click("Downloads").click("Next")
    assert reading.names == first("repos ORDER BY downloads DESC, repo_id OFFSET 50")
    reading.open("#files?kind=file").click("Repos")
    copies = rows(
        "SELECT count(DISTINCT repo_id) AS n FROM files WHERE sha256 NOTNULL GROUP BY sha256 ORDER BY -n"
    )
    assert [(int(text),) for text in reading.texts("td.copies")] == copies


def assert_same_as_diff(reading, store, old, new):
    reading.open(f"#compare?from={old}&to={new}")
    try:
        diff = compare(store, old, new)
    except InputError:
        assert "cannot be compared" in reading.text and reading.counts("#app") == {}
        return {}
    start = f"from={old}&to={new}"
    counted = {f"{start}&change={change}": count for change, count in diff.totals.items()}
    counted |= {f"{start}&change={each.section}&because={each.cause.id}": each.count for each in diff.groups}
    expected = {f"#repos?{start}": diff.everything.repos}
    for filters, count in counted.items():
        expected[f"#repos?{filters}"] = count.repos
        if "same&because" not in filters:
            expected[f"#files?{filters}"] = count.files
    assert reading.counts("#app") == {address: count for address, count in expected.items() if count}

    groups = [group for change in diff.totals for group in diff.groups if group.section == change != "same"]
    downloads = reading.page.eval_on_selector_all(
        "[data-downloads]", "(all) => all.map((each) => +each.dataset.downloads)"
    )
    assert downloads == [
        count.downloads for count in (*diff.totals.values(), *(each.count for each in groups))
    ]
    for group, text in zip(groups, reading.page.locator("#app .folded").all_text_contents(), strict=True):
        assert f"For example, in {group.examples[0]['repo_id']}" in text
        if group.section in ("regressed", "changed"):
            assert diff.reproduction(group) in text
            assert printable(group.examples[0]["detail"] or "") in text
    assert diff.scope in reading.text
    trips = [
        f"{trip['saved_by']}, {trip['read_by']}\t{trip['files']}\t{trip['fail']}" for trip in diff.round_trips
    ]
    assert all(trip in reading.text for trip in trips)
    return expected


@pytest.mark.parametrize(("old", "new"), [(NEW, OLD), (MIDDLE, JAVASCRIPT), (NEW, LLAMA_CPP)])
def test_a_comparison_has_the_numbers_of_diff(reading, ecosystem, old, new):
    assert bool(assert_same_as_diff(reading, ecosystem.store, old, new)) is (new != LLAMA_CPP)


def test_each_number_of_a_comparison_leads_to_its_list(reading, ecosystem):
    expected = assert_same_as_diff(reading, ecosystem.store, OLD, NEW)
    assert reading.sizes(expected) == expected
    reading.open("#compare")
    assert [reading.field(side).input_value() for side in ("From", "To")] == [MIDDLE, NEW]
    assert "the same version" in reading.choose("From", NEW).text


@pytest.mark.slow
def test_all_four_readers_agree_with_diff_and_sql(ecosystem, shared_ray, releases, read, tmp_path):
    store = shutil.copytree(ecosystem.store, tmp_path / "store")
    repos = {"more/folder": CHAT, "more/no-merges": {"m.gguf": gguf(converted(CHAT, {key("merges"): None}))}}
    repos["more/gguf"] = {"m.gguf": gguf(converted(CHAT))}
    readers = [JAVASCRIPT, f"{LLAMA_CPP}={ecosystem.llama_cpp}"]
    scan_more(store, repos, transformers=["4.57.6", "5.27.1"], gguf=True, readers=readers)
    reading = read(write_report(store, tmp_path / "report").parent)
    counts = reading.counts("[data-view]")
    assert reading.totals(counts) == counts
    everyone = [OLD, MIDDLE, NEW, JAVASCRIPT, LLAMA_CPP, "transformers@4.57.6", "transformers@5.27.1"]
    compared = [pair for pair in permutations(everyone, 2) if assert_same_as_diff(reading, store, *pair)]
    assert len(compared) == 6 + 6 + 2 + 4

    assert reading.open("#repo/more/folder").texts("dl.readers dt")[:3] == [
        "tokenizers",
        "tokenizers.js",
        "transformers",
    ]
    assert reading.open("#repo/more/gguf").texts("dl.readers dt") == ["llama.cpp", "transformers"]
    # One finding is the cause for both readers of a header.
    for anchor in ("#cause-gguf-no-merges", "#cause-gguf-no-merges-transformers"):
        [text] = reading.open(anchor).texts(anchor)
        assert "It also stops transformers" in text and "The file is at fault." in text
