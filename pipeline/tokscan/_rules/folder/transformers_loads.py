"""What only a real load in transformers shows about a folder."""

from collections.abc import Iterator

from tokscan._formats.folder.folder import MODEL_CONFIG, TokenizerFolder
from tokscan._model.evidence import Evidence
from tokscan._model.layout import TOKENIZER, TOKENIZER_CONFIG
from tokscan._model.records import Fault, Severity
from tokscan._rules.families import folder_rule
from tokscan._rules.rule import Failure, Hit, quoted

_MAX_ERROR = 300


@folder_rule(
    "transformers-refuses-file",
    title="AutoTokenizer fails because tokenizer.json does",
    explanation="Each transformers release runs on a narrow range of tokenizers releases, and the one that "
    "this release installs refuses the file.",
    remedy="See the findings for `tokenizer.json` itself.",
)
def refuses_file(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    words = f"refuses {TOKENIZER}: "
    fast = [result for result in evidence.results if result.variant == "default"]
    failures = [result for result in fast if words in (result.error or "")]
    if not failures:
        return
    # Where another release reads it, the file's own findings say whose fault that is.
    severity: Severity | None = None
    fault: Fault | None = None
    if fast[-1].works:
        severity = "note"
    elif any(result.works for result in fast):
        fault = "library"
    last = failures[-1]
    error = (last.error or "")[:_MAX_ERROR]
    yield Hit(
        "",
        f"In transformers {last.version}, {error}",
        fails=Failure(words, certain=False),
        severity=severity,
        fault=fault,
        file=TOKENIZER,
    )


@folder_rule(
    "model-type-unsupported",
    title="transformers does not know the model's type",
    explanation="No file names a tokenizer class, so `AutoTokenizer` goes by `model_type`, and this release "
    "has no tokenizer for that.",
    remedy=f"Use a later release, or set `tokenizer_class` in `{TOKENIZER_CONFIG}`.",
    severity="warning",
    fault="library",
)
def model_type_unsupported(evidence: Evidence[TokenizerFolder]) -> Iterator[Hit]:
    folder = evidence.parsed
    if folder.model_type and not folder.declared_class:
        message = f"AutoTokenizer has no tokenizer for the model type {quoted(folder.model_type)}."
        words = "does not recognize this architecture|Unrecognized conf|KeyError: <class"
        yield Hit("/model_type", message, fails=Failure(words, certain=False), file=MODEL_CONFIG)
