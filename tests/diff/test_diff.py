import shlex

import pytest
from markdown_it import MarkdownIt

from samples import EXPECTED, case
from tokscan import InputError
from tokscan._diff import Gate, compare, read_accepted
from tokscan._store import Selection
from wheels import append, refuse, repack

CONFLICT = "metaspace-prefix-conflict"


def rows(diff, columns="change cause"):
    found = diff.rows().read_all().to_pylist()
    return {row["repo_id"]: tuple(row[name] for name in columns.split()) for row in found}


def test_every_case_that_the_rewrite_refuses_is_named(cases_store, tokscan):
    def loads(name, release):
        [outcome] = [each for each in EXPECTED[name]["outcomes"] if release in each["releases"]]
        return outcome.get("stage") not in ("load", "compile")

    refused = {f"cases/{name}" for name in EXPECTED if not loads(name, "1.0.0")}
    arguments = ("diff", "0.23.3", "1.0.0", "--store", cases_store)
    changes = {row["repo_id"]: row["change"] for row in tokscan(*arguments, "--format", "json", code=1).json}
    assert len(refused) > 20 and {changes[repo] for repo in refused} == {"regressed", "still_broken"}
    assert list(dict.fromkeys(changes.values()))[:2] == ["regressed", "changed"]
    assert changes["cases/post-template-b-before-a"] == "regressed"
    assert changes["cases/post-template-type-id-300"] == "changed"
    same = ("healthy-wordpiece", "unicode-table-digits", "vocab-duplicate-id", "merges-as-pairs")
    assert not {f"cases/{name}" for name in same} & changes.keys()
    assert refused <= set(tokscan(*arguments, code=1).stdout.split())


def test_changes_are_summed_by_cause_with_the_untested_in_the_headline(world):
    diff = compare(world.store, "0.15.2", "v0.23.3")
    found = rows(diff)
    assert found["base/model"] == ("regressed", CONFLICT)
    assert [found[f"org/{name}"][0] for name in ("pairs", "ignored", "hostile")] == [
        *("fixed", "changed", "still_broken")
    ]
    assert (found["org/locked"], found["org/absent"]) == (("untested", "gated"), ("untested", "missing"))
    assert not {"org/healthy", "org/no-tokenizer"} & found.keys()
    [group] = [group for group in diff.groups if group.section == "regressed"]
    assert (group.count.files, group.count.repos, group.count.downloads) == (2, 3, 540)
    assert diff.reproduction(group) == "tokscan check tuner/popular --versions 0.15.2,0.23.3"
    for text in (diff.as_text(), diff.as_markdown()):
        assert text.partition("\n")[0].endswith("2 fixed, 4 still broken, 2 untested")


def test_a_downgrade_is_the_mirror_image(world):
    found = rows(compare(world.store, "latest", "0.15.2"), "change")
    assert [found[repo] for repo in ("base/model", "org/pairs", "org/ignored")] == [
        *(("fixed",), ("regressed",), ("changed",))
    ]


def test_selectors_narrow_it_and_a_repo_that_the_store_lacks_is_untested(world):
    selection = Selection(["ORG/Pairs", "org/unheard-of"], author="base")
    assert rows(compare(world.store, "0.15.2", "0.23.3", selection=selection), "change") == {
        "base/model": ("regressed",),
        "org/pairs": ("fixed",),
        "org/unheard-of": ("untested",),
    }


@pytest.fixture(scope="module")
def upgrade(world):
    return compare(world.store, "0.15.2", "0.23.3", accepted=[CONFLICT])


@pytest.mark.parametrize(
    ("fail_on", "max_untested", "code"),
    [
        ("regressed changed", None, 1),
        ("regressed", None, 0),
        ("still-broken", None, 1),
        ("none", "2", 0),
        ("none", "1", 3),
        ("none", "14%", 0),
        ("none", "13%", 3),
        ("changed", "0", 1),
    ],
)
def test_the_gate(upgrade, fail_on, max_untested, code):
    assert Gate.parse(fail_on.split(), max_untested).judge(upgrade)[0] == code


@pytest.mark.parametrize("selection", [Selection(["org/locked"]), Selection(author="nobody")])
def test_comparing_nothing_never_passes(world, selection):
    diff = compare(world.store, "0.23.3", "1.0.0", selection=selection)
    code, [reason] = Gate.parse(["regressed"], None).judge(diff)
    assert code == 3 and "Nothing was compared" in reason


@pytest.mark.parametrize(
    ("fail_on", "max_untested"), [(["regresed"], None), (["none", "fixed"], None), ([], "-1")]
)
def test_a_mistyped_gate_is_refused(fail_on, max_untested):
    with pytest.raises(InputError, match="cannot be"):
        Gate.parse(fail_on, max_untested)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_accepted_causes_are_read_as_people_save_them(tmp_path, encoding):
    path = tmp_path / "accepted.txt"
    path.write_bytes('# Known\r\n\r\n  one-cause  # why\r\n"two.ids";\r\n'.encode(encoding))
    assert read_accepted(path) == ["one-cause", "two.ids"]
    path.write_text("one\ntwo three\n")
    with pytest.raises(InputError, match="line 2"):
        read_accepted(path)


def test_the_command_passes_once_the_cause_is_accepted(world, tokscan, tmp_path):
    (tmp_path / "ok.txt").write_text(CONFLICT)
    arguments = ("diff", "0.15.2", "0.23.3", "base/model", "--store", world.store, "--accept", "ok.txt")
    assert f"{CONFLICT} (accepted)" in tokscan(*arguments).stdout


def test_your_own_text_is_never_discounted_and_never_shown(world):
    assert "org/rare" not in rows(compare(world.store, "0.23.3", "1.0.0"))
    diff = compare(world.store, "0.23.3", "1.0.0", texts=world.texts)
    found = rows(diff, "change cause changed_share lines")
    assert found["org/rare"] == ("changed", "texts-differ", 0.25, [3])
    assert found["org/random"] == ("untested", "random-output", None, None)
    assert "org/healthy" not in found
    for text in (diff.as_text(), diff.as_markdown()):
        assert "1 of 4 lines, 25.0% (line 3)" in text and "confidential" not in text


def test_what_the_store_lacks_is_answered_with_the_scan_that_adds_it(world, tmp_path):
    with pytest.raises(InputError, match=r"tokscan scan --store \S+ --where true --versions 0.22.2$"):
        compare(world.store, "0.22.2", "1.0.0")
    with pytest.raises(InputError, match=r"transformers 4.57.6 or dev .* its source, as in dev="):
        compare(world.store, "4.57.6", "dev")
    with pytest.raises(InputError, match=r"Both versions are tokenizers 1\.0\.0"):
        compare(world.store, "1.0", "latest")
    with pytest.raises(InputError, match="different libraries"):
        compare(world.store, "1.0.0", "5.27.1")
    (tmp_path / "other.txt").write_text("other text")
    with pytest.raises(InputError, match=r"--versions 0.23.3,1.0.0 --texts \S+other.txt$"):
        compare(world.store, "0.23.3", "1.0.0", texts=tmp_path / "other.txt")


@pytest.mark.slow
def test_a_local_wheel_is_the_candidate_and_its_content_decides(hub, scan, runtimes, tmp_path, caplog):
    hub.add_repo("org/hit", {"tokenizer.json": case("healthy-unigram-metaspace")})
    hub.add_repo("org/spared", {"tokenizer.json": case("healthy-wordlevel")})
    hub.add_repo("org/late", {"tokenizer.json": case("healthy-wordpiece")})
    store, patch = tmp_path / "store", {"tokenizers/__init__.py": append(refuse("Metaspace"))}
    build = f"dev={repack(runtimes[-2], tmp_path / 'a', patch)}"
    scan("org/hit", "org/spared", versions=["0.23.3"])
    with pytest.raises(InputError) as refusal:
        compare(store, "0.23.3", build)
    assert shlex.split(str(refusal.value).partition("Add them with: ")[2])[-3:] == [
        "true",
        "--versions",
        build,
    ]
    scan(where="true", versions=[build, build.replace("dev=", "twin=", 1)])
    assert compare(store, "dev", "twin").totals["regressed"].repos == 0
    assert "dev and twin are the same build" in caplog.text
    scan("org/late", versions=["0.23.3"])
    for name in (build, "dev"):
        found = rows(compare(store, "0.23.3", name))
        assert found.pop("org/hit")[0] == "regressed" and found == {"org/late": ("untested", "not-scanned")}
    with pytest.raises(InputError, match="no results for tokenizers dev as it is now"):
        compare(store, "0.23.3", f"dev={repack(runtimes[-2], tmp_path / 'b')}")


def test_markdown_fits_a_comment_and_text_stays_text(world, cases_store):
    assert len(compare(cases_store, "0.15.2", "1.0.0").as_markdown()) < 65_536
    diff = compare(world.store, "0.15.2", "0.23.3", selection=Selection(["org/hostile"]))
    html = MarkdownIt("commonmark").enable("table").render(diff.as_markdown())
    assert "&lt;img src=x" in html and "&lt;script&gt;" in html
    assert not any(markup in html for markup in ("<img", "<script", 'href="https://evil', "@all"))
    assert "<script>" in diff.as_text() and "\x1b" not in diff.as_text()
