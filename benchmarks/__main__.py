"""Prints the figures of docs/performance.md. Name benchmarks to run only those; ROUNDS sets the repeats."""

import sys

from benchmarks import commands, crawl, readers, reading, throughput
from benchmarks.harness import note
from tokscan._readers.provision import provide_all
from tokscan._readers.tokenizers import TOKENIZERS
from tokscan._settings import DEFAULT_VERSIONS

BENCHMARKS = {
    "scan": throughput.against_contenders,
    "modern": throughput.modern,
    "size": throughput.file_size,
    "store": reading.size_of_the_hub,
    "report": reading.report_of_a_million,
    "commands": commands.interactive,
    "readers": readers.further_readers,
    "faults": crawl.faults_and_kills,
    "quota": crawl.tight_quota,
    "listing": crawl.long_listing,
}


def main(names: list[str]) -> None:
    unknown = set(names) - set(BENCHMARKS)
    if unknown:
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    provide_all(TOKENIZERS, DEFAULT_VERSIONS)
    figures = []
    for name in names or BENCHMARKS:
        print(name, file=sys.stderr)
        for figure in BENCHMARKS[name]():
            note(f"{figure.measure}: {figure.measured}")
            figures.append(figure)
    print("| Measure | Figure |\n|---|---|")
    for figure in figures:
        print(f"| {figure.measure} | {figure.measured} |")


if __name__ == "__main__":
    main(sys.argv[1:])
