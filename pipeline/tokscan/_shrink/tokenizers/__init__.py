"""A fault of the Rust library: a failure, or a difference between two releases."""

from tokscan._model.layout import TOKENIZER
from tokscan._model.unit import LONE_FILE
from tokscan._readers.tokenizers import TOKENIZERS
from tokscan._shrink.cutting.tokenizer_file import FileReducer
from tokscan._shrink.example import Reproduction
from tokscan._shrink.scripts import pip_install
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.tokenizers.script import python_script


class TokenizersShrinker(Shrinker):
    reader = TOKENIZERS
    unit = LONE_FILE
    takes = TOKENIZER
    reducer = FileReducer
    script_name = "reproduce.py"
    tracker = "https://github.com/huggingface/tokenizers/issues"

    def script(self, reproduction: Reproduction) -> str:
        return python_script(reproduction)

    def commands(self, reproduction: Reproduction) -> list[str]:
        return [*pip_install(reproduction.faulty), f"python {self.script_name}"]
