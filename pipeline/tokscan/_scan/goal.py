"""What every unit in a scan's scope should have when the scan is done."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from tokscan._examine.lab import runtimes_reading
from tokscan._examine.own_text import runtimes_for_corpus
from tokscan._model.records import Corpus
from tokscan._model.runtime import Runtime
from tokscan._model.unit import UnitKind
from tokscan._readers import REFERENCE, reader_named
from tokscan._readers.reader import Reader
from tokscan._settings import Limits


@dataclass(frozen=True)
class Goal:
    runtimes: Sequence[Runtime]
    layers: tuple[UnitKind, ...]
    """The kinds of unit to examine, beside every `tokenizer.json`."""
    limits: Limits
    corpus: Corpus | None
    refresh: bool
    round_trip: bool = False

    def runtimes_for(self, kind: UnitKind) -> list[Runtime]:
        return runtimes_reading(kind, self.runtimes)

    def runtimes_of(self, reader: Reader) -> list[Runtime]:
        return [runtime for runtime in self.runtimes if runtime.library == reader.name]

    def signatures(self, kind: UnitKind) -> list[str]:
        runtimes = self.runtimes_of(REFERENCE) if kind is UnitKind.PAIR else self.runtimes_for(kind)
        return [signature(each.library, each.version, each.key) for each in runtimes]

    def corpora(self, kind: UnitKind) -> list[str]:
        if self.corpus is None:
            return []
        runtimes = runtimes_for_corpus(kind, self.corpus, self.runtimes)
        return [corpus_entry(self.corpus.sha256, each.library, each.key) for each in runtimes]

    def trips(self, kind: UnitKind) -> list[str]:
        savers = [each for each in self.runtimes_for(kind) if reader_named(each.library).saves]
        entries = []
        for saver, reader in product(savers if self.round_trip and kind is UnitKind.FILE else (), repeat=2):
            if saver.library == reader.library:
                entries.append(trip_entry(saver.library, saver.key, reader.key))
        return entries


def trip_entry(library: str, saver: str, reader: str) -> str:
    return f"{library} {saver} {reader}"


def corpus_entry(corpus: str, library: str, key: str) -> str:
    return f"{corpus} {library} {key}"


def signature(library: str, version: str, key: str) -> str:
    return f"{library} {version}={key}"


def signed_version(text: str) -> tuple[str, str]:
    """Return the library and the version in a signature."""
    library, _, rest = text.partition(" ")
    return library, rest.partition("=")[0]
