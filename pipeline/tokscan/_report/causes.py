"""Each cause with its words, its reach and its most downloaded models."""

import shlex
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tokscan._analysis.causes import Cause, describe_cause
from tokscan._report.data import statement
from tokscan._store.reader import Connection, fetch

Row = dict[str, Any]
_CAUSES = 150
_EXAMPLES = 8
_EFFECTS = {"fails_on": "fails on", "differs_on": "other output on", "faulty_on": "faulty but loads on"}


@dataclass(frozen=True)
class ShownCause:
    words: Cause
    anchor: str
    reach: Row
    """Its row of the `causes` query."""
    effects: str
    fault: str | None
    examples: list[Row]
    reproduction: str


def read_causes(connection: Connection, versions: list[Row]) -> list[ShownCause]:
    examples = defaultdict(list)
    for row in fetch(connection, statement("cause_examples"), {"count": _EXAMPLES}):
        examples[row["cause"], row["library"]].append(row)
    faults = {(r["cause"], r["library"]): r["fault"] for r in fetch(connection, statement("cause_faults"))}
    causes: dict[str, ShownCause] = {}
    for row in fetch(connection, "FROM report.causes LIMIT $count", {"count": _CAUSES}):
        key = row["cause"], row["library"]
        own = [version for version in versions if version["library"] == row["library"]]
        anchor = f"cause-{row['cause']}"
        anchor += f"-{row['library']}" * (anchor in causes)
        causes[anchor] = ShownCause(
            words=describe_cause(row["cause"]),
            anchor=anchor,
            reach=row,
            effects=_effects(row, own),
            fault=faults.get(key),
            examples=examples[key],
            reproduction=_reproduction(examples[key][0], own),
        )
    return list(causes.values())


def _effects(row: Row, order: list[Row]) -> str:
    library = "" if row["library"] == "tokenizers" else f"{row['library']} "
    parts = [f"{verb} {library}{_ranges(row[key], order)}" for key, verb in _EFFECTS.items() if row[key]]
    text = "; ".join(parts) or "found in the files, with no load"
    return text[0].upper() + text[1:]


def _ranges(versions: list[str], order: list[Row]) -> str:
    """Write three or more neighbouring releases as a range. A build has no place in one."""
    releases = (each["version"] for each in order if each["published"])
    runs = [list(run) for inside, run in groupby(releases, key=versions.__contains__) if inside]
    runs += [[each["version"]] for each in order if not each["published"] and each["version"] in versions]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def _reproduction(example: Row, versions: list[Row]) -> str:
    """Name the versions that `check` needs: an affected one, beside the nearest that is not."""
    words = ["tokscan", "check", example["repo_id"].removeprefix("local:")]
    if affected := [
        index for index, each in enumerate(versions) if each["version"] in (example["versions"] or ())
    ]:
        others = [index for index in range(len(versions)) if index not in affected]
        pairs = ({hit, other} for hit in affected for other in others)
        pair = min(pairs, key=lambda pair: max(pair) - min(pair), default={affected[-1]})
        names = (versions[i]["version"] + "=SOURCE" * (not versions[i]["published"]) for i in sorted(pair))
        words += ["--versions" if example["library"] == "tokenizers" else "--transformers", ",".join(names)]
    return shlex.join(words)
