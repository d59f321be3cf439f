"""What a check did not look at, and how to widen it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from tokscan._check.report import CheckedFile, CheckedLineage, CheckReport
from tokscan._model.layout import kind_of
from tokscan._model.lineage import not_compared
from tokscan._model.records import Result
from tokscan._quantities import counted
from tokscan._readers import READERS, REFERENCE
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._render.escaping import printable
from tokscan._render.scope import CONFIGS, ROUND_TRIP, with_its_flag
from tokscan._runtimes.uv import redact

_BASE = "base"


def with_scope(
    files: Sequence[CheckedFile], folder: Collection[str], *, round_trip: bool
) -> list[CheckedFile]:
    """`files` are the entries of one folder, or a GGUF file. `folder` has the paths of all its files."""
    loaded_by: set[str] = set()
    for file in files:
        loaded_by.update(result.library for result in file.results if result.conclusive)
    read = {file.path for file in files if not file.problem}
    skipped_a_config = any(kind_of(path) == "config" and path not in read for path in folder)
    gaps = {
        REFERENCE.name: REFERENCE.name not in loaded_by,
        TRANSFORMERS.name: TRANSFORMERS.name not in loaded_by,
        TOKENIZERS_JS.name: TOKENIZERS_JS.name not in loaded_by,
        CONFIGS: skipped_a_config,
        ROUND_TRIP: not round_trip,
    }
    of_tokenizer = tuple(name for name, is_missing in gaps.items() if is_missing)
    of_others = tuple(name for name in of_tokenizer if name == TRANSFORMERS.name)
    if LLAMA_CPP.name not in loaded_by and any(kind_of(file.path) == "gguf" for file in files):
        of_others += (LLAMA_CPP.name,)
    if any(file.lineage and file.lineage.change == "unknown" for file in files):
        of_tokenizer += (_BASE,)
        of_others += (_BASE,)
    for file in files:
        of_others += tuple(f"{_BASE}-{gap}" for gap in file.lineage.gaps) if file.lineage else ()
    return [replace(file, not_examined=of_tokenizer if file.is_tokenizer else of_others) for file in files]


def scope_line(report: CheckReport) -> str:
    results: list[Result] = []
    gaps: dict[str, None] = {}
    for file in report.files:
        results += file.results
        gaps |= dict.fromkeys(gap for gap in file.not_examined if not gap.startswith(_BASE))
    sentences = [f"Scope: {_loads(results)}."]
    if gaps:
        tried = {result.library for result in results}
        sentences.append(f"Not examined: {', '.join(_with_a_way_out(gap, tried) for gap in gaps)}.")
    sentences += dict.fromkeys(_against_base(file, file.lineage) for file in report.files if file.lineage)
    return " ".join(sentences)


def _against_base(file: CheckedFile, lineage: CheckedLineage) -> str:
    base = f"its {'source' if kind_of(file.path) == 'gguf' else 'base'}, {redact(lineage.base_model)}"
    if lineage.change == "unknown":
        return printable(f"Not compared with {base}: {lineage.detail}")
    return printable(f"Against {base}: {lineage.change}. {not_compared(lineage.gaps)}".rstrip())


def _with_a_way_out(gap: str, tried: Collection[str]) -> str:
    if gap in tried or gap == REFERENCE.name:
        return f"{gap} (could not be tested)"
    return "config files (name their folder)" if gap == CONFIGS else with_its_flag(gap)


def _loads(results: Sequence[Result]) -> str:
    parts = []
    for reader in READERS:
        versions = {each.version for each in results if each.library == reader.name and each.conclusive}
        if versions:
            parts.append(counted(len(versions), f"{reader.name} version"))
    if not parts:
        return "read, and loaded by no reader"
    *first, last = parts
    return f"loaded in {', '.join(first)} and {last}" if first else f"loaded in {last}"
