"""Encodes a few lines of the user's own text again, to show what changes. It runs in an analyst."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from tokscan._examine.own_text import files_for, lines_for
from tokscan._examine.spelling import spell_out
from tokscan._formats.parsed import ParsedUnit, parse_unit
from tokscan._model.line_example import Encoding, LineExample
from tokscan._model.outputs import Difference
from tokscan._model.probe import Lines, Probe
from tokscan._model.records import Corpus, Divergence
from tokscan._model.runtime import Runtime
from tokscan._model.unit import Unit
from tokscan._model.windows import windows_of
from tokscan._readers import REFERENCE, reader_named
from tokscan._readers.probing import require_conclusive
from tokscan._runtimes.prober import Prober


class _WholeOutput(msgspec.Struct):
    ids: list[object]
    decoded: str | None


def line_examples(
    unit: Unit, contents: Sequence[bytes], corpus: Corpus, before: Runtime, after: Runtime, prober: Prober
) -> list[LineExample]:
    """`corpus` holds just the lines to show. Raises `AnalysisStoppedError`."""
    parsed = parse_unit(unit, contents)
    lines = lines_for(parsed, corpus, prober)
    old, new = (_encode(parsed, lines, runtime, prober) for runtime in (before, after))
    rows = [_as_divergence(*each, before, after) for each in zip(lines.texts, old, new, strict=True)]
    examples = []
    for number, row, earlier, later in zip(corpus.numbers, spell_out(rows, parsed), old, new, strict=True):
        example = LineExample(
            line=number,
            text=row.text,
            before=replace(_encoding(before, earlier), tokens=earlier and row.other_tokens),
            after=replace(_encoding(after, later), tokens=later and row.tokens),
        )
        examples.append(example)
    return examples


def _encode(parsed: ParsedUnit, lines: Lines, runtime: Runtime, prober: Prober) -> list[_WholeOutput | None]:
    files = files_for(reader_named(runtime.library), parsed) or {}
    (outcome,) = prober.probe([runtime], files, {**lines.request, "whole": True})
    require_conclusive(outcome, prober.limits, sum(map(len, files.values())), "Encoding the examples")
    if outcome.status != "ok":
        return [None] * len(lines.texts)
    return msgspec.json.decode(outcome.answer, type=list[_WholeOutput | None])


def _as_divergence(
    text: str, old: _WholeOutput | None, new: _WholeOutput | None, before: Runtime, after: Runtime
) -> Divergence:
    """In that form its ids can be looked up like those of any other."""
    tokens, other_tokens = windows_of(
        Difference("ids", Probe(text), old.ids if old else [], new.ids if new else [])
    )
    return Divergence(
        library=after.library,
        version=after.version,
        other_library=before.library,
        other_version=before.version,
        other_variant="uncut" if before.library == REFERENCE.name else "default",
        kind="ids",
        rare=False,
        text=text,
        output="",
        other_output="",
        tokens=tokens,
        other_tokens=other_tokens,
    )


def _encoding(runtime: Runtime, encoded: _WholeOutput | None) -> Encoding:
    named = Encoding(library=runtime.library, version=runtime.version)
    return replace(named, count=len(encoded.ids), decoded=encoded.decoded) if encoded else named
