"""Prints the counts that `scan` and `status` share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from tokscan._cli.output import print_rows

if TYPE_CHECKING:
    from tokscan._scan.summary import Standing


def print_counts(standing: "Standing") -> None:
    verdicts = {"untested": 0} | standing.verdicts
    untested = verdicts.pop("untested")
    reasons = {name: count for name, count in standing.files.items() if name != "scanned"}
    if short := untested - sum(reasons.values()):
        reasons["without a result on every reference version"] = short
    print(f"Repos     {_breakdown(standing.repos)}")
    print(f"Tested    {_breakdown(verdicts, ' files')}")
    print(f"Untested  {_breakdown(reasons, ' files')}")
    for title, counts in (("Folders", standing.folders), ("GGUF", standing.gguf_files)):
        if counts:
            print(f"{title:<10}{_breakdown(counts).replace('_', ' ')}")


def print_versions(standing: "Standing", output: str) -> None:
    rows = [(each.library, each.version, each.ok, each.failed, each.untested) for each in standing.versions]
    print_rows(("library", "version", "ok", "failed", "untested"), rows, output)


def _breakdown(counts: Mapping[str, int], unit: str = "") -> str:
    total = sum(counts.values())
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    return f"{total:,}{unit.removesuffix('s') if total == 1 else unit}" + (f": {parts}" if total else "")
