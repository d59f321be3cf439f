"""Fixes as text for a terminal, and as plain values for JSON."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import msgspec

from tokscan._escaping import printable
from tokscan._fix import message
from tokscan._fix.records import Fix, RepoFix, VersionChange
from tokscan._fix.repairing import caveat
from tokscan._units import counted

_WIDTH = 100
_LEGEND = {
    "differs": "differs: loads, but gives other output on some text than the versions that already worked",
    "ignores": "ignores: loads, but skips a newer feature of the file",
}


def as_json(result: RepoFix) -> dict[str, Any]:
    return {
        "repo_id": result.repo.repo_id,
        "revision": result.repo.revision,
        "tokenizers": [
            {
                "path": fix.path,
                "repairs": fix.repairs,
                "unrepaired": fix.unrepaired,
                "matrix": fix.matrix,
                "files": [
                    {key: value for key, value in msgspec.structs.asdict(file).items() if key != "data"}
                    for file in fix.files
                ],
            }
            for fix in result.fixes
        ],
        "errors": result.errors,
        "written": result.written,
        "pull_request": result.pull_request,
    }


def as_text(result: RepoFix) -> str:
    return "\n".join(map(printable, _repo_lines(result)))


def plan_text(plan: Sequence[RepoFix], account: str) -> str:
    """Every diff, the first pull request's words, then the list that the question is about."""
    words = [message.title(plan[0]), "", *message.description(plan[0], account, "N").splitlines()[:-2]]
    lines = [line for each in plan for line in _repo_lines(each)]
    lines += [
        f"The pull request for {plan[0].repo.name} would read:",
        "",
        *(f"    {x}".rstrip() for x in words),
    ]
    lines += ["", f"Plan: {counted(len(plan), 'pull request')}, opened as {account}"]
    width = max(len(each.repo.name) for each in plan)
    lines += [
        f"  {each.repo.name:<{width}}  {each.repo.downloads:>13,} downloads  {', '.join(each.rules)}"
        for each in plan
    ]
    return "\n".join(map(printable, lines))


def _repo_lines(result: RepoFix) -> Iterator[str]:
    name = result.repo.repo_id.removeprefix("local:")
    if delivery := result.pull_request:
        yield f"{delivery.status:<8}  {name}: {delivery.url or delivery.reason}"
    else:
        for fix in result.fixes:
            yield f"{name}/{fix.path}" if result.repo.source == "local" else f"{name}: {fix.path}"
            yield from _fix_lines(fix)
            yield ""
        for error in result.errors or (() if result.fixes else ("It has no tokenizer.json.",)):
            yield from (name, *_wrapped(error, 2), "")
    yield from (f"Wrote {path}" for path in result.written)


def _fix_lines(fix: Fix) -> Iterator[str]:
    for repair in fix.repairs:
        safety = "safe" if repair.kind == "safe" else "named" + caveat(repair.kind, repair.changes)
        yield f"  repair: {repair.rule} ({repair.severity}; {safety})"
        yield from _wrapped(f"{repair.problem} {repair.summary}", 4)
        if repair.example is not None:
            yield from _wrapped(f'One text that changes: "{repair.example}"', 4)
    for each in fix.unrepaired:
        yield f"  left as it is: {each.rule} ({each.severity})"
        yield from _wrapped(f"{each.problem} {each.reason}", 4)
    if not fix.repairs:
        yield from () if fix.unrepaired or not fix.conclusive else ("  Nothing to repair.",)
        return
    for file in fix.files:
        yield from ("", f"--- a/{file.path}", f"+++ b/{file.path}", *file.diff.expandtabs(4).split("\n"))
    for library, group in groupby(fix.matrix, lambda column: column.library):
        yield from ("", *_matrix_lines(library, list(group)))
    yield from (f"  {text}" for word, text in _LEGEND.items() if any(c.after == word for c in fix.matrix))
    yield from ("", *_wrapped(f"Verified. {message.evidence(fix)}", 2))


def _matrix_lines(library: str, columns: Sequence[VersionChange]) -> Iterator[str]:
    table = [(library, "before", "after")]
    table += [
        (each.version + " slow" * (each.variant == "slow"), each.before, each.after) for each in columns
    ]
    for row in range(3):
        yield ("  " + "  ".join(column[row].ljust(max(map(len, column))) for column in table)).rstrip()


def _wrapped(text: str, indent: int) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(
        printable(text), _WIDTH, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False
    )
