"""A finding in a compiler's style: its place, a quotation, the cause and what to do."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence

import click
from rich.cells import cell_len

from tokscan._check.report import CheckedFile, CheckReport
from tokscan._formats.pair.pair import FolderPair
from tokscan._model.records import Excerpt, Finding
from tokscan._readers import REFERENCE, reader_named
from tokscan._render.escaping import printable
from tokscan._rules.catalogue import RULES
from tokscan._runtimes.uv import redact

_WIDTH = 100
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def diagnostic(report: CheckReport, file: CheckedFile, finding: Finding) -> Iterator[str]:
    colour = _COLOURS[finding.severity]
    label = click.style(f"{finding.severity}[{finding.rule}]", fg=colour, bold=True)
    yield f"{label}: {RULES[finding.rule].title}"
    gutter = " " * max(2, len(str(finding.line or "")))
    position = f":{finding.line}:{finding.column}" if finding.line else ""
    yield printable(f"{gutter}--> {file.path_of(finding)}{position}  {finding.pointer}".rstrip())
    if finding.snippet:
        yield from _quotation(finding.snippet, finding, gutter)
    yield from wrapped(f"{gutter} = cause: ", finding.message)
    if finding.versions:
        blame = "" if finding.severity == "note" else f" (the {finding.fault}'s fault)"
        affected = f"{finding.library} {', '.join(finding.versions)}"
        yield from wrapped(f"{gutter} = affects: ", affected + blame)
    yield from wrapped(f"{gutter} = remedy: ", finding.remedy)
    command = repair_command(report, file, finding)
    if command:
        yield f"{gutter} = repair: {command}"


def _quotation(snippet: Excerpt, finding: Finding, gutter: str) -> Iterator[str]:
    before, marked, after = map(printable, (snippet.before, snippet.marked, snippet.after))
    carets = click.style("^" * max(1, cell_len(marked)), fg=_COLOURS[finding.severity])
    yield f"{finding.line:>{len(gutter)}} | {before}{marked}{after}"
    yield f"{gutter} | {' ' * cell_len(before)}{carets}"


def repair_command(report: CheckReport, file: CheckedFile, finding: Finding) -> str | None:
    repair = RULES[finding.rule].repair
    if repair is None:
        return None
    fit = file.repair_fits.get(finding.rule, "plain" if repair.is_always_safe else "named")
    if fit is None:
        return None
    if fit == "none":
        return "none fits this file"
    words = ["tokscan", "fix", redact(report.target)]
    if fit == "named":
        words += ["--rule", finding.rule]
    if file.lineage and not file.lineage.declared and RULES[finding.rule].subject is FolderPair:
        words += ["--base", redact(file.lineage.base_model)]
    tested = _releases_tested(report.files, finding.library)
    if finding.library != REFERENCE.name and tested:
        words += reader_named(finding.library).arguments(tested)
    return printable(shlex.join(words))


def _releases_tested(files: Sequence[CheckedFile], library: str) -> list[str]:
    versions: dict[str, None] = {}
    for file in files:
        own = [result for result in file.results if result.library == library]
        versions |= dict.fromkeys(result.version for result in own if result.published)
    return list(versions)


def wrapped(lead: str, text: str) -> list[str]:
    wrapper = textwrap.TextWrapper(
        _WIDTH, lead, " " * len(lead), break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(printable(text))
