"""A pull request says each thing once, and so does the run that opens it."""

import json
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from planted import ABSENT, PIECES, planted
from samples import case
from tokscan._cli import cli
from tokscan._propose.table import read_table
from tokscan._readers.provision import provide
from tokscan._readers.tokenizers_js import TOKENIZERS_JS

FILE = "tokenizer.json"
BROKEN = case("metaspace-prefix-conflict")
BOM = b"\xef\xbb\xbf"
OPEN = ("fix", "--open-prs", "--yes", "--versions", "0.15.2,0.22.2")


def test_tokenizers_that_share_some_faults_share_their_text(hub, propose):
    files = {f"copy{number}/{FILE}": BROKEN for number in range(5)}
    repo = hub.add_repo("a/m", files | {FILE: b"\n" + BROKEN, f"z/{FILE}": BOM + BROKEN})
    propose("a/m")
    text = repo.pull_requests[0].description
    lines = [line for line in text.splitlines() if line]
    assert len(lines) == len(set(lines))
    counts = [
        text.count(words) for words in ("does not match", "**The cause", "**The evidence", "| Before |")
    ]
    assert counts == [1, 2, 1, 1]
    assert "It repairs 7 tokenizers" in text
    assert f"**The cause** (in z/{FILE})" in text
    assert f"| tokenizers 0.15.2 | fails | works | z/{FILE} |" in text
    assert "| tokenizers 0.22.2 | fails | works | all |" in text
    assert [each.version for each in read_table(text).at_fault] == ["0.15.2", "0.22.2"]


def test_an_older_description_that_left_tokenizers_out_singles_no_release_out():
    table = (
        "| tokenizers 0.15.2, my\\_build | works | works |\n| transformers 4.57.6 (slow) | fails | works |\n"
    )
    assert list(map(str, read_table(table).at_fault)) == ["transformers 4.57.6"]
    more = "\n1 more tokenizer of this repo is repaired and verified in the same way."
    assert [each.version for each in read_table(table + more).at_fault] == ["0.15.2", "my_build", "4.57.6"]


@pytest.mark.parametrize("output", ["table", pytest.param("json", marks=pytest.mark.slow)])
def test_each_is_announced_once_even_if_the_run_is_interrupted(
    hub, bot, tmp_path, monkeypatch, caplog, output
):
    def interrupt(twins, opened):
        if opened.repo_id == "b/m":
            raise KeyboardInterrupt

    hub.add_repo("a/m", {FILE: BROKEN}), hub.add_repo("b/m", {FILE: BROKEN})
    monkeypatch.setattr("tokscan._propose.twins.Twins.give_way", interrupt)
    caplog.set_level("INFO", "tokscan")
    done = CliRunner().invoke(
        cli, [*OPEN, "a/m", "b/m", "--store", str(tmp_path / "store"), "--format", output]
    )
    assert [done.stdout.count(f"/{name}/discussions/1") for name in ("a/m", "b/m")] == [1, 0]
    assert [message for message in caplog.messages if "discussions/" in message] == [
        f"The run was cut short after it opened {hub.url}/b/m/discussions/1"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"/normalizer": {"type": "Nmt"}}, {"/decoder": ABSENT}])
def test_the_snippet_for_tokenizers_js_runs_there(hub, propose, tmp_path, change):
    folder = "``` @victim \"${x}' #?"
    files = {f"{folder}/{FILE}": planted(PIECES, change), f"{folder}/tokenizer_config.json": b"{}"}
    repo = hub.add_repo("a/m", files, private=True, readers=["bot"])
    propose("a/m", versions=["0.22.2"], readers=["tokenizers.js@0.2.0"])
    text = repo.pull_requests[0].description
    assert ("python" in text, "@victim" in text, text.count("```")) == (False, False, 2)
    snippet = text.partition("```js\n")[2].partition("```")[0]
    installed = Path(provide(TOKENIZERS_JS, "0.2.0").site, TOKENIZERS_JS.name)
    (tmp_path / "node_modules").symlink_to(installed / "node_modules")

    def run(source):
        (tmp_path / "try.mjs").write_text(source.replace("console.log(", "console.log('%j', "))
        return subprocess.run(["node", "try.mjs"], cwd=tmp_path, capture_output=True, text=True, check=False)

    done = run(snippet)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)
    assert run(snippet.replace("refs/pr/1", "main")).returncode == 1
