"""What is left when no other rule explains what llama.cpp did."""

from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._rules.families import gguf_rule
from tokscan._rules.rule import CatchAll

load_fails = gguf_rule(
    "llama-cpp-fails",
    title="llama.cpp fails for a reason that no rule knows",
    explanation="`llama-tokenize` refuses the file's metadata, or dies on a text. It is the library's fault "
    "if another build that was tested works.",
    remedy="Convert the model again with a current llama.cpp, or try another build.",
    library=LLAMA_CPP.name,
)

untested = gguf_rule(
    "llama-cpp-untested",
    title="llama.cpp could not be given a fair try",
    explanation="It reached a limit that a sound vocabulary of this size could reach. It counts as untested.",
    remedy="Raise `--timeout` or `--max-memory`.",
    severity="note",
    fault="library",
    library=LLAMA_CPP.name,
)

output_changed = gguf_rule(
    "llama-cpp-output-differs",
    title="Builds of llama.cpp give different ids",
    explanation="Two builds both load the file and disagree on everyday text.",
    remedy="`tokscan check FILE --base SOURCE` shows which of them agrees with the original model.",
    severity="warning",
    fault="library",
    library=LLAMA_CPP.name,
)

FOR_LLAMA_CPP = CatchAll(failure=load_fails, untested=untested, difference=output_changed, outgrown_at=())
