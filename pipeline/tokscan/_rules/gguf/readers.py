"""Where two readers of the same GGUF file part."""

from collections.abc import Iterator

from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.gguf.keys import TOKENIZER_MODEL
from tokscan._model.comparison import by_importance
from tokscan._model.evidence import Evidence
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._rules.families import gguf_rule
from tokscan._rules.rule import Hit, quoted


@gguf_rule(
    "gguf-readers-disagree",
    title="llama.cpp and transformers give different ids for this GGUF file",
    explanation="transformers builds a tokenizer of its own from the header. The two often part on spaces, "
    "and the difference does not show which is right.",
    remedy="Use one of them throughout. `tokscan check FILE --base SOURCE` holds llama.cpp against the "
    "original model.",
    severity="note",
    fault="library",
    library=LLAMA_CPP.name,
)
def readers_disagree(evidence: Evidence[GgufFile]) -> Iterator[Hit]:
    rows = [row for row in by_importance(evidence.divergences) if row.other_library != row.library]
    everyday = [row for row in rows if row.everyday]
    if everyday:
        first = everyday[0]
        yield Hit(
            f"/{TOKENIZER_MODEL}",
            f"{first.id} gives other ids than {first.other_id} for {quoted(first.text)}.",
            explains=tuple(everyday),
            versions=tuple(row.version for row in everyday),
        )
