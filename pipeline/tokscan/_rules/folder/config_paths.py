"""Paths that were saved into a config, and that lead to the file only from their author's directory."""

from collections.abc import Iterator

from tokscan._formats.folder.classes import find_class, v4_defaults
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.json.edits import RemoveValue
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._model.records import Severity
from tokscan._rules.families import folder_rule
from tokscan._rules.folder.transformers_releases import V4, fast_results
from tokscan._rules.repair import Plan, Repair
from tokscan._rules.rule import Failure, Hit, quoted

_FAST_KEY = "tokenizer_file"
_NOT_FOUND = "No such file|Can't find|Not found|Unable to load vocabulary|Couldn't instantiate"


def _path_keys(folder: TokenizerFolder) -> list[str]:
    """The keys that transformers 4 prefers to the files that it finds. It ignores the other `*_file` keys."""
    if folder.remote_code:
        return []
    known = find_class(folder.class_name)
    defaults = v4_defaults(folder.class_name)
    is_slow_only = known is not None and known.slow and not known.fast
    keys = []
    if TOKENIZER in folder.present and not is_slow_only:
        keys.append(_FAST_KEY)
    if defaults:
        keys += defaults.file_keys
    elif is_slow_only:
        keys += ["vocab_file", "merges_file"] if known and known.files else []
    config = folder.config(TOKENIZER_CONFIG)
    return [key for key in keys if isinstance(config.get(key), str)]


def _remove_paths(folder: TokenizerFolder) -> Plan:
    return [RemoveValue(f"/{key}", TOKENIZER_CONFIG) for key in _path_keys(folder)]


@folder_rule(
    "config-names-a-path",
    title="The config holds a path to one of the tokenizer's files",
    explanation="transformers 4 takes a `tokenizer_file`, `vocab_file` or `merges_file` of the config in "
    "place of the file in the folder, and looks for it from the working directory. So the load works only "
    "for someone who has that path. It is an error once a real load of the default tokenizer fails.",
    remedy=f"Remove the key from `{TOKENIZER_CONFIG}`.",
    severity="warning",
    repair=Repair(
        kind="safe",
        summary=f"Remove the paths of the tokenizer's files from `{TOKENIZER_CONFIG}`.",
        plan=_remove_paths,
        reads=("config", "tokenizer"),
    ),
)
def names_a_path(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    loads = fast_results(evidence, V4)
    severity: Severity | None = None if all(result.works for result in loads) else "error"
    has_slow_loads = any(result.variant == "slow" for result in evidence.results)
    for key in _path_keys(folder):
        only_slow = key != _FAST_KEY and TOKENIZER in folder.present
        was_tried = has_slow_loads if only_slow else bool(loads)
        call = " with use_fast=False" if only_slow else ""
        path = quoted(folder.config(TOKENIZER_CONFIG)[key])
        yield Hit(
            f"/{key}",
            f"transformers 4{call} looks for {path} in the working directory, and fails without it.",
            V4,
            Failure(_NOT_FOUND, certain=False, otherwise=None if was_tried else "warning"),
            severity=None if only_slow else severity,
            remedy=f"Remove `{key}` from `{TOKENIZER_CONFIG}`.",
            file=TOKENIZER_CONFIG,
        )
