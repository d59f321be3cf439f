"""The readers whose faults can be shrunk. To add one, write a `Shrinker` and list it here."""

from collections.abc import Sequence

from tokscan._errors import InputError
from tokscan._readers import REFERENCE
from tokscan._readers.provision import further_readers
from tokscan._shrink.llama_cpp import LlamaCppShrinker
from tokscan._shrink.shrinker import Shrinker
from tokscan._shrink.tokenizers import TokenizersShrinker
from tokscan._shrink.tokenizers_js import TokenizersJsShrinker

SHRINKERS: tuple[Shrinker, ...] = (TokenizersShrinker(), TokenizersJsShrinker(), LlamaCppShrinker())


def shrinker_for(readers: Sequence[str]) -> Shrinker:
    """`readers` is what `--readers` holds."""
    reader, *others = further_readers(readers) or [REFERENCE]
    if others:
        raise InputError("Name one reader in --readers: a bug report goes to one library.")
    for shrinker in SHRINKERS:
        if shrinker.reader is reader:
            return shrinker
    names = " or ".join(each.reader.name for each in SHRINKERS if each.reader is not REFERENCE)
    raise InputError(f"A fault of {reader.name} cannot be shrunk. Name {names} in --readers, or none.")
