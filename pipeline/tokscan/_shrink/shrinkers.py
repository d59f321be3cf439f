"""The readers whose faults can be shrunk. To add one, write a `Shrinker` and list it here."""

from tokscan._errors import InputError
from tokscan._readers import REFERENCE
from tokscan._readers.provision import Wanted, further_readers
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._shrink.llama_cpp import LlamaCppShrinker
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.tokenizers import TokenizersShrinker
from tokscan._shrink.tokenizers_js import TokenizersJsShrinker
from tokscan._shrink.transformers import ConversionShrinker, FolderShrinker

SHRINKERS: tuple[Shrinker, ...] = (
    TokenizersShrinker(),
    TokenizersJsShrinker(),
    LlamaCppShrinker(),
    FolderShrinker(),
    ConversionShrinker(),
)


def shrinkers_for(wanted: Wanted) -> list[Shrinker]:
    """Return those of the one reader that is asked for: one for each kind of unit that it reads."""
    asked = {*further_readers(wanted.readers), *([TRANSFORMERS] if wanted.transformers else [])}
    reader, *others = asked or [REFERENCE]
    if others:
        raise InputError("Name one reader, in --readers or --transformers: a bug report goes to one library.")
    if found := [shrinker for shrinker in SHRINKERS if shrinker.reader is reader]:
        return found
    names = " or ".join(each.reader.name for each in SHRINKERS if not each.reader.flag)
    raise InputError(f"A fault of {reader.name} cannot be shrunk. Name {names} in --readers, or none.")
