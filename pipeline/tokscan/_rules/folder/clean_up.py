"""The spaces that `decode` removes by default in one release of transformers, and keeps in another."""

from collections.abc import Iterator

from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.json.edits import SetValue
from tokscan._model.comparison import Comparison
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER_CONFIG
from tokscan._model.records import Divergence, Result
from tokscan._rules.families import folder_rule
from tokscan._rules.repair import CannotRepair, Plan, Repair
from tokscan._rules.rule import Hit, quoted

_KEY = "clean_up_tokenization_spaces"


def _cleans_up(result: Result) -> bool:
    outputs = result.parsed_outputs()
    return any(each.get("default_decoded", each["decoded"]) != each["decoded"] for each in outputs)


def _differs_in_clean_up_alone(comparison: Comparison) -> bool:
    before, after = comparison.before, comparison.after
    for old, new in zip(before.parsed_outputs(), after.parsed_outputs(), strict=False):
        is_decoded_alike = all(old[field] == new[field] for field in ("decoded", "plain_decoded"))
        if old["ids"] == new["ids"] and not is_decoded_alike:
            return False
    return _cleans_up(before) != _cleans_up(after)


def _switch_off(folder: TokenizerFolder) -> Plan:
    if TOKENIZER_CONFIG not in folder.files:
        return CannotRepair(f"There is no {TOKENIZER_CONFIG} to edit.")
    return [SetValue(f"/{_KEY}", False, TOKENIZER_CONFIG)]


@folder_rule(
    "decode-clean-up-differs",
    title="transformers releases clean up decoded text differently",
    explanation=f"With `{_KEY}`, `decode` removes the space before punctuation and in forms such as `n't`. "
    "Its default has changed between releases, and transformers 5 ignores it for BPE models.",
    remedy=f"Set `{_KEY}` to `false` in `{TOKENIZER_CONFIG}`, and every release keeps the spaces.",
    severity="warning",
    fault="library",
    repair=Repair(
        kind="changes",
        summary=f"Set `{_KEY}` to `false`.",
        plan=_switch_off,
        changes=("decoded",),
        reads=("config",),
    ),
)
def clean_up_differs(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    rows: list[Divergence] = []
    sides: list[Result] = []
    for comparison in evidence.comparisons:
        decoded = [row for row in comparison.everyday if row.kind == "decoded"]
        if decoded and _differs_in_clean_up_alone(comparison):
            rows += decoded
            sides += [comparison.before, comparison.after]
    if not rows:
        return
    cleaning = [result.version for result in sides if _cleans_up(result)]
    keeping = [result.version for result in sides if not _cleans_up(result)]
    yield Hit(
        f"/{_KEY}",
        f"By default, {cleaning[0]} removes spaces that {keeping[0]} keeps when it decodes "
        f"{quoted(rows[0].text)}.",
        explains=tuple(rows),
        versions=tuple(cleaning),
        file=TOKENIZER_CONFIG,
    )
