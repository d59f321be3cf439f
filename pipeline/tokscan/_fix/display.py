"""Fixes as text for a terminal, and as plain values for JSON."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import msgspec

from tokscan._fix.agreement import is_held_against_rust
from tokscan._fix.caveats import caveat, output_names
from tokscan._fix.records import ChangedFile, Fix, RepoFix, VersionChange
from tokscan._readers import REFERENCE
from tokscan._readers.transformers import WITH_TRANSFORMERS
from tokscan._render.escaping import printable

_WIDTH = 100
_LEGEND = {
    "differs": "differs: loads, but gives other output on some text than the versions that already worked",
    "ignores": "ignores: loads, but skips a newer feature of the file",
}


def as_json(result: RepoFix) -> dict[str, Any]:
    return {
        "repo_id": result.repo.repo_id,
        "revision": result.repo.revision,
        "tokenizers": [_fix_as_json(fix) for fix in result.fixes],
        "errors": result.errors,
        "written": result.written,
        "pull_request": result.pull_request,
    }


def _fix_as_json(fix: Fix) -> dict[str, Any]:
    return {
        "path": fix.path,
        "repairs": fix.repairs,
        "unrepaired": fix.unrepaired,
        "matrix": fix.matrix,
        "agreement": fix.agreement,
        "files": [_file_as_json(file) for file in fix.files],
    }


def _file_as_json(file: ChangedFile) -> dict[str, Any]:
    fields = msgspec.structs.asdict(file)
    del fields["data"]
    return fields


def as_text(result: RepoFix) -> str:
    return "\n".join(map(printable, repo_lines(result)))


def what_was_verified(*fixes: Fix) -> str:
    """Of several tokenizers, it says what is true of each, and says that once."""
    counts = {min(repair.compared for repair in fix.repairs if repair.compared) for fix in fixes}
    texts = f"{'at least ' if len(counts) > 1 else ''}{min(counts):,} texts"
    texts += f"{' each' if len(fixes) > 1 else ''}, some drawn from its own vocabulary"
    worked, revived, failing = [], [], []
    for fix in fixes:
        columns = [column for column in fix.matrix if not is_held_against_rust(column.library)]
        if all(column.after == "fails" for column in columns):
            failing.append(fix)
        elif any(column.before in ("works", "ignores") for column in columns):
            worked.append(fix)
        else:
            revived.append(fix)
    subject = "it" if len(fixes) == 1 else "a tokenizer"
    sentences = []
    if worked:
        sentences.append(_what_stayed(worked, subject, texts))
    if revived and worked:
        sentences.append("Where one worked nowhere, the versions that now work agree on such texts.")
    elif revived:
        sentences.append(f"The versions that now work agree on {texts}.")
    if failing:
        some = "It" if len(fixes) == 1 else f"{len(failing)} of them"
        sentences.append(f"{some} still {'fails' if len(failing) == 1 else 'fail'} in {REFERENCE.name}.")
    return " ".join([*sentences, *_how_far_they_agree(fixes)])


def _what_stayed(fixes: Sequence[Fix], subject: str, texts: str) -> str:
    repairs = [repair for fix in fixes for repair in fix.repairs]
    changes = dict.fromkeys(kind for repair in repairs for kind in repair.changes)
    stops = any(repair.needs for repair in repairs)
    where = f"Where {subject} worked and still loads" if stops else f"Where {subject} already worked"
    if any(is_held_against_rust(column.library) for column in fixes[0].matrix):
        where += f" in {REFERENCE.name}"
    if changes:
        return f"{where}, nothing but the {output_names(changes)} may differ, on {texts}."
    return f"{where}, ids and decoded text are the same on {texts}."


def _how_far_they_agree(fixes: Sequence[Fix]) -> Iterator[str]:
    counts = [fix.agreement for fix in fixes if fix.agreement]
    if counts:
        texts = sum(count.texts for count in counts)
        before = sum(count.before for count in counts)
        after = sum(count.after for count in counts)
        yield (
            f"{counts[0].runtime} gives the ids of {REFERENCE.name} on {after:,} of {texts:,} texts"
            f"{' in all' if len(counts) > 1 else ''} ({before:,} before)."
        )


def repo_lines(result: RepoFix) -> Iterator[str]:
    name = result.repo.repo_id.removeprefix("local:")
    delivery = result.pull_request
    if delivery:
        yield f"{delivery.status:<8}  {name}: {delivery.url or delivery.reason}"
    else:
        yield from _tokenizer_lines(result, name)
    for path in result.written:
        yield f"Wrote {path}"


def _tokenizer_lines(result: RepoFix, name: str) -> Iterator[str]:
    separator = "/" if result.repo.source == "local" else ": "
    for fix in result.fixes:
        yield f"{name}{separator}{fix.path}"
        yield from _fix_lines(fix)
        yield ""
    errors = result.errors
    if not errors and not result.fixes:
        errors = ("It has no tokenizer.json.",)
    for error in errors:
        yield name
        yield from _wrapped(error, 2)
        yield ""


def _fix_lines(fix: Fix) -> Iterator[str]:
    yield from _finding_lines(fix)
    if fix.repairs:
        yield from _diff_lines(fix)
        if any(repair.compared for repair in fix.repairs):
            yield from _verification_lines(fix)
        yield from _unverified_lines(fix)
    elif fix.conclusive and not fix.unrepaired:
        yield "  Nothing to repair."


def _finding_lines(fix: Fix) -> Iterator[str]:
    for repair in fix.repairs:
        safety = "safe" if repair.kind == "safe" else "named" + caveat(repair)
        yield f"  repair: {repair.rule} ({repair.severity}; {safety})"
        yield from _wrapped(f"{repair.problem} {repair.summary}", 4)
        if repair.example is not None:
            yield from _wrapped(f'One text that changes: "{repair.example}"', 4)
    for finding in fix.unrepaired:
        yield f"  left as it is: {finding.rule} ({finding.severity})"
        yield from _wrapped(f"{finding.problem} {finding.reason}", 4)
        if finding.command:
            yield f"      {shlex.join(finding.command)}"


def _diff_lines(fix: Fix) -> Iterator[str]:
    for file in fix.files:
        yield ""
        yield f"--- a/{file.path}"
        yield f"+++ b/{file.path}"
        yield from file.diff.expandtabs(4).split("\n")


def _verification_lines(fix: Fix) -> Iterator[str]:
    for library, columns in groupby(fix.matrix, attrgetter("library")):
        yield ""
        yield from _matrix_lines(library, list(columns))
    behaviours = {column.after for column in fix.matrix if not is_held_against_rust(column.library)}
    held = [column for column in fix.matrix if is_held_against_rust(column.library)]
    if any("differs" in (column.before, column.after) for column in held):
        yield f"  differs, in {held[0].library}: gives other output on some text than {REFERENCE.name}"
    for behaviour, explanation in _LEGEND.items():
        if behaviour in behaviours:
            yield f"  {explanation}"
    yield ""
    verdict = "Verified" if all(repair.verified for repair in fix.repairs) else "Verified in tokenizers"
    yield from _wrapped(f"{verdict}. {what_was_verified(fix)}", 2)


def _unverified_lines(fix: Fix) -> Iterator[str]:
    rules = ", ".join(repair.rule for repair in fix.repairs if not repair.verified)
    if rules:
        yield ""
        yield from _wrapped(f"Not verified: no transformers release has run on the repair of {rules}.", 2)
        yield f"  To verify it, add {WITH_TRANSFORMERS}."


def _matrix_lines(library: str, columns: Sequence[VersionChange]) -> Iterator[str]:
    padded = [_same_width(library, "before", "after")]
    for column in columns:
        heading = f"{column.version} slow" if column.variant == "slow" else column.version
        padded.append(_same_width(heading, column.before, column.after))
    for row in zip(*padded, strict=True):
        yield ("  " + "  ".join(row)).rstrip()


def _same_width(*cells: str) -> list[str]:
    width = max(len(cell) for cell in cells)
    return [cell.ljust(width) for cell in cells]


def _wrapped(text: str, indent: int) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(
        printable(text), _WIDTH, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False
    )
