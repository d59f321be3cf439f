"""Lays a check out for a person: a version matrix, the findings, the pin and the scope."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import attrgetter

import click
from rich.cells import cell_len

from tokscan._check.diagnostics import diagnostic, wrapped
from tokscan._check.report import CheckedFile, CheckedTrip, CheckReport, TextResult, without_repeats
from tokscan._check.scope import scope_line
from tokscan._model.layout import beside, kind_of
from tokscan._model.outputs import OUTPUT_NAMES, shared_length
from tokscan._model.records import SEVERITIES, Divergence, Result, RuntimeId
from tokscan._quantities import counted, version_ranges
from tokscan._readers import REFERENCE
from tokscan._readers.transformers.acceptance import NEWEST_MEASURED
from tokscan._render.escaping import printable
from tokscan._render.own_text import example_lines, token_change, without_template
from tokscan._rules.engine.pin import Pin
from tokscan._rules.engine.verdict import ignores_a_feature
from tokscan._runtimes.uv import redact

_STATE_WIDTH = 18
_MAX_ERROR = 160
_MAX_OUTPUT = 70
_BEFORE_FOCUS = 30
_LINES_SHOWN = 5
_VERDICTS = {
    "untested": "yellow",
    **dict.fromkeys(("foreign", "broken", "regressed", "faulty"), "red"),
    "diverges": "yellow",
    "needs_newer": "cyan",
    "healthy": "green",
}


def render_each(reports: Sequence[CheckReport]) -> str:
    """Several targets each get a title, and one count of them all."""
    shown = without_repeats(reports)
    if len(shown) == 1 and shown[0].files:
        return render(shown[0])
    blocks = []
    for report in shown:
        blocks.append(click.style(f"== {printable(redact(report.target))} ==", bold=True))
        if report.error:
            blocks.append("\n".join(wrapped("Not checked: ", redact(str(report.error)))))
        else:
            blocks.append(render(report))
    return "\n\n".join([*blocks, summary(shown)])


def render(report: CheckReport) -> str:
    """Return text with colour codes, which `click.echo` drops where they do not belong."""
    several = len({file.repo_id for file in report.files}) > 1
    blocks = []
    for _, group in groupby(report.files, _folder_of):
        files = list(group)
        for file in filter(_has_something_to_show, files):
            name = f"{file.repo_id} {file.path}" if several else file.path
            blocks += [[_heading(name, file), *_about(file)], list(_matrix(file))]
            blocks += [list(diagnostic(report, file, finding)) for finding in file.findings]
            blocks += [list(_divergences(file)), list(_round_trips(file)), list(_texts(file.texts))]
        blocks.append(list(_advice(files)))
    blocks.append([scope_line(report), summary([report])])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _folder_of(file: CheckedFile) -> tuple[str, str]:
    return file.repo_id, beside(file.path, "")


def _has_something_to_show(file: CheckedFile) -> bool:
    is_a_companion = not file.is_tokenizer and kind_of(file.path) != "gguf"
    return not is_a_companion or bool(file.results or file.findings) or file.verdict == "untested"


def _heading(name: str, file: CheckedFile) -> str:
    title = click.style(printable(name), bold=True)
    if file.verdict != "healthy":
        return f"{title}: {click.style(file.verdict, fg=_VERDICTS[file.verdict], bold=True)}"
    if not file.results:
        # Finding no fault in the bytes is no verdict. A config file has none of its own at all.
        return f"{title}: read, but not loaded" if kind_of(file.path) == "gguf" else title
    if file.is_tokenizer:
        return (
            f"{title}: {click.style(file.verdict, fg=_VERDICTS[file.verdict], bold=True)} in {REFERENCE.name}"
        )
    readers = " and ".join(dict.fromkeys(result.library for result in file.results))
    # A GGUF file's verdict rests on its loads alone, and most of what is wrong with one raises nothing.
    if kind_of(file.path) == "gguf" and any(finding.severity != "note" for finding in file.all_findings):
        return f"{title}: loads in {readers}"
    return f"{title}: {click.style(file.verdict, fg=_VERDICTS[file.verdict], bold=True)} in {readers}"


def _about(file: CheckedFile) -> list[str]:
    """Say why the file was not read, or else what a GGUF header declares."""
    if file.problem:
        return wrapped("  ", file.problem)
    if file.caveat:
        return wrapped("  ", f"It {file.caveat}")
    if kind_of(file.path) != "gguf" or not file.details:
        return []
    facts = [f"{key}: {value}" for key, value in file.details.items() if value not in (None, "", {})]
    return wrapped("  ", "; ".join(facts))


def _matrix(file: CheckedFile) -> Iterator[str]:
    names = [_name(result.id) for result in file.results]
    width = max(map(cell_len, names), default=0)
    previous = ""
    for name, result in zip(names, file.results, strict=True):
        state, colour = _state(file, result)
        padded = click.style(state, fg=colour) + " " * (_STATE_WIDTH - len(state))
        error = " ".join((result.error or "").split())
        yield f"  {name:<{width}}  {padded} {_error_text(error, previous)}".rstrip()
        previous = error


def _error_text(error: str, previous: str) -> str:
    if error and error == previous:
        return "(the same)"
    if len(error) > _MAX_ERROR:
        return printable(error[:_MAX_ERROR]) + "…"
    return printable(error)


def _name(runtime: RuntimeId) -> str:
    variant = "" if runtime.variant in ("default", "uncut") else f" {runtime.variant}"
    return printable(f"{runtime.library} {runtime.version}{variant}")


def _state(file: CheckedFile, result: Result) -> tuple[str, str]:
    if not result.conclusive:
        return "untested", "yellow"
    if not result.works:
        return f"{result.status} at {result.stage}", "red"
    if ignores_a_feature(result, file.all_findings):
        return "ignores an option", "yellow"
    return "ok", "green"


def _divergences(file: CheckedFile) -> Iterator[str]:
    """One example of each cause. JSON has every pair."""
    examples: dict[object, Divergence] = {}
    for row in file.divergences:
        if row.everyday:
            examples.setdefault((row.library, row.other_library, row.kind, row.cause), row)
    for row in examples.values():
        yield f"Other {OUTPUT_NAMES[row.kind]} for {_cut(repr(row.text), 0)}:"
        outputs = {_name(row.other_id): row.other_output, _name(row.id): row.output}
        width = max(map(len, outputs))
        first_difference = shared_length(row.other_output, row.output)
        for name, output in outputs.items():
            yield f"  {name:<{width}}  {_cut(output, first_difference)}"


def _cut(text: str, focus: int) -> str:
    start = max(0, focus - _BEFORE_FOCUS) if len(text) > _MAX_OUTPUT else 0
    end = start + _MAX_OUTPUT
    opening = "…" if start else ""
    closing = "…" if len(text) > end else ""
    return opening + printable(text[start:end]) + closing


def _texts(results: Sequence[TextResult]) -> Iterator[str]:
    if results:
        plain = without_template(results[0].conversations, results[0].templated)
        yield f"Your text, {counted(results[0].samples, 'sample')}{f' ({plain})' if plain else ''}:"
    for _, group in groupby(results, attrgetter("library", "baseline", "changed", "failed", "tokens_after")):
        alike = list(group)
        versions = ", ".join(each.version for each in alike)
        yield from wrapped("  ", f"{alike[0].library} {versions}: {_text_outcome(alike[0])}")
        for example in chain.from_iterable(each.examples for each in alike):
            yield from (f"    {line}" for line in example_lines(example))


def _text_outcome(result: TextResult) -> str:
    parts = []
    if result.changed:
        parts.append(f"differs on {_lines(result.changed)} from {result.baseline}")
    if result.failed:
        parts.append(f"fails on {_lines(result.failed)}")
    if result.random:
        parts.append("not compared, since the output changes from run to run")
    parts = parts or ["no change, no failure"]
    if result.tokens_before is not None and result.tokens_after is not None:
        change = token_change(result.tokens_before, result.tokens_after)
        parts.append(change if result.changed else counted(result.tokens_after, "token"))
    return "; ".join(parts)


def _lines(numbers: Sequence[int]) -> str:
    shown = ", ".join(map(str, numbers[:_LINES_SHOWN]))
    more = ", …" if len(numbers) > _LINES_SHOWN else ""
    return f"{counted(len(numbers), 'line')} ({shown}{more})"


def _round_trips(file: CheckedFile) -> Iterator[str]:
    """Versions whose copies fare alike share a line."""
    savers = defaultdict(list)
    for saver, trips in groupby(file.round_trips or (), attrgetter("saved_by")):
        savers[_fate_of_a_copy(list(trips))].append(saver)
    order = [result.version for result in file.results if result.library == REFERENCE.name]
    if savers:
        yield "Saved and loaded again:"
    for fate, versions in savers.items():
        yield from wrapped("  ", f"saved by {version_ranges(versions, order)}: {fate}")


def _fate_of_a_copy(trips: list[CheckedTrip]) -> str:
    readers = defaultdict(list)
    for trip in trips:
        readers[_trip_outcome(trip)].append(trip.read_by)
    if trips[0].stage == "save" and trips[0].conclusive:
        return "the saving fails"
    if len(readers) == 1:
        return f"{_trip_outcome(trips[0])} in every version"
    order = [trip.read_by for trip in trips]
    return "; ".join(
        f"{outcome} in {version_ranges(versions, order)}" for outcome, versions in readers.items()
    )


def _trip_outcome(trip: CheckedTrip) -> str:
    if not trip.conclusive:
        return "untested"
    if trip.status != "ok":
        return f"fails at {trip.stage}"
    return {True: "the same ids", False: "other ids", None: "loads"}[trip.same_ids]


def _advice(files: Sequence[CheckedFile]) -> Iterator[str]:
    """It follows all of a folder's findings, since those of another reader may call for a pin of that."""
    troubled: dict[str, None] = {}
    for file in files:
        grave = [finding for finding in file.all_findings if finding.severity != "note"]
        troubled |= dict.fromkeys(finding.library for finding in grave if finding.library != REFERENCE.name)
    for file in files:
        if file.pin:
            yield from wrapped("", _pin(file.pin, list(troubled)))
        if file.sp_model:
            yield from wrapped("", file.sp_model)


def _pin(pin: Pin, troubled: Sequence[str]) -> str:
    if pin.requirement == REFERENCE.name and troubled:
        return f"Any tested release of {REFERENCE.name} will do. For {' and '.join(troubled)}, see above."
    if pin.requirement == REFERENCE.name:
        return f"No pin is needed among the tested releases of {REFERENCE.name}."
    if pin.transformers is None:
        return f"Pin {pin.requirement}, which no transformers release up to {NEWEST_MEASURED} accepts."
    return f"Pin {pin.requirement} (accepted by transformers {' to '.join(dict.fromkeys(pin.transformers))})."


def summary(reports: Sequence[CheckReport]) -> str:
    files = list(chain.from_iterable(report.files for report in reports))
    counts: Counter[str] = Counter()
    for file in files:
        counts.update(finding.severity for finding in file.findings)
    untested = sum(file.verdict == "untested" for file in files)
    subject = counted(len(files), "file") + _aside(untested, "untested")
    unchecked = sum(report.error is not None for report in reports)
    if len(reports) > 1 or unchecked:
        subject = f"{counted(len(reports), 'target')}{_aside(unchecked, 'not checked')}, {subject}"
    ignored = _aside(sum(len(file.ignored) for file in files), "ignored")
    if not counts:
        return f"{subject}: no findings{ignored}."
    found = ", ".join(counted(counts[each], each) for each in SEVERITIES if counts[each])
    return f"{subject}: {found}{ignored}. `tokscan explain RULE` says more."


def _aside(count: int, words: str) -> str:
    return f" ({count} {words})" if count else ""
