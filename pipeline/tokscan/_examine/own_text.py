"""Runs the user's own text through a unit, and keeps only checksums and counts of what comes out."""

import json
from collections.abc import Mapping, Sequence

from tokscan._examine.lab import Lab, runtimes_reading
from tokscan._formats.chat.setup import ChatSetup
from tokscan._formats.chat.templates import DEFAULT
from tokscan._formats.configured import ConfiguredFile, configured_part
from tokscan._formats.folder.chat_setup import chat_setup
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.gguf.chat_setup import gguf_chat_setup
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.parsed import ParsedUnit
from tokscan._model.layout import TOKENIZER
from tokscan._model.probe import Lines
from tokscan._model.records import LOADING, Corpus, CorpusResult, Result
from tokscan._model.runtime import Runtime
from tokscan._model.unit import UnitKind
from tokscan._readers import READERS, reader_named
from tokscan._readers.chat.rendering import render_each
from tokscan._readers.probing import digest_lines
from tokscan._readers.reader import Reader
from tokscan._runtimes.prober import Prober

_OF_THE_FILE = (UnitKind.FILE, UnitKind.CONFIGURED)


def runtimes_for_corpus(kind: UnitKind, corpus: Corpus, runtimes: Sequence[Runtime]) -> list[Runtime]:
    """Conversations need the template, so for them a folder stands in for its `tokenizer.json`."""
    own = runtimes_reading(kind, runtimes)
    if corpus.chats and kind in _OF_THE_FILE:
        return []
    if corpus.chats and kind.is_folder:
        return [each for each in runtimes if _reads_the_file(reader_named(each.library))] + own
    return own


def run_corpus(
    parsed: ParsedUnit, kind: UnitKind, results: Sequence[Result], earlier: Sequence[CorpusResult], lab: Lab
) -> tuple[CorpusResult, ...]:
    """Return the earlier corpus results, and one for each runtime that lacks one."""
    corpus = lab.corpus
    if corpus is None:
        return tuple(earlier)
    done = {(each.library, each.runtime) for each in earlier if each.corpus == corpus.sha256}
    # Two labels of one build share their result.
    wanted = {(each.library, each.key): each for each in runtimes_for_corpus(kind, corpus, lab.runtimes)}
    missing = [runtime for key, runtime in wanted.items() if key not in done]
    found = list(earlier)
    found += [_never_loaded(runtime, corpus) for runtime in missing if not _loads(runtime, results)]
    able = [runtime for runtime in missing if _loads(runtime, results)]
    if not able:
        return tuple(found)
    lines = lines_for(parsed, corpus, lab.prober)
    for reader in READERS:
        own = [runtime for runtime in able if runtime.library == reader.name]
        files = files_for(reader, parsed) if own else None
        if files is not None:
            found += digest_lines(files, own, lines, lab.prober)
    return tuple(found)


def lines_for(parsed: ParsedUnit, corpus: Corpus, prober: Prober) -> Lines:
    """A conversation that no template writes stays its plain words. Raises `AnalysisStoppedError`."""
    setup = _chat_setup_of(parsed) if corpus.chats else None
    usable = [template for template in setup.templates if not template.flaw] if setup else []
    if setup is None or not usable:
        return Lines(corpus.sha256, corpus.lines)
    template = min(usable, key=lambda each: each.name != DEFAULT)
    arguments = [{**setup.variables, **json.loads(chat)} for _, chat in corpus.chats]
    texts = list(corpus.lines)
    rendered = []
    for (index, _), rendering in zip(
        corpus.chats, render_each(template.source, arguments, prober), strict=True
    ):
        if rendering.text is not None:
            texts[index] = rendering.text
            rendered.append(index)
    return Lines(corpus.sha256, tuple(texts), tuple(rendered))


def files_for(reader: Reader, parsed: ParsedUnit) -> Mapping[str, bytes] | None:
    """Return None for a folder that lacks the file. As in transformers, a folder's is not cut or padded."""
    if not (isinstance(parsed, TokenizerFolder) and _reads_the_file(reader)):
        return reader.files_of(parsed)
    return (
        reader.files_of(ConfiguredFile(configured_part(parsed.files))) if TOKENIZER in parsed.files else None
    )


def _reads_the_file(reader: Reader) -> bool:
    return not set(reader.kinds).isdisjoint(_OF_THE_FILE)


def _chat_setup_of(parsed: ParsedUnit) -> ChatSetup | None:
    if isinstance(parsed, GgufFile):
        return gguf_chat_setup(parsed)
    return chat_setup(parsed) if isinstance(parsed, TokenizerFolder) else None


def _never_loaded(runtime: Runtime, corpus: Corpus) -> CorpusResult:
    return CorpusResult(library=runtime.library, runtime=runtime.key, corpus=corpus.sha256, digests=None)


def _loads(runtime: Runtime, results: Sequence[Result]) -> bool:
    for result in results:
        is_its_own = (result.library, result.runtime) == (runtime.library, runtime.key)
        # An unsettled probe is redone together with its corpus.
        got_nowhere = result.stage in LOADING or result.unsettled
        if is_its_own and result.variant != "slow" and got_nowhere:
            return False
    return True
