"""Works out `diff` for every pair of runtimes.

Pairs grow with the square of the runtimes, and the query takes seconds on the whole Hub. But few files
differ in how they fare. So it runs, unchanged, on one example of each, and a facet tells which repos each
example stands for.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import permutations

from tokscan._diff import groups
from tokscan._diff.compare import Diff
from tokscan._diff.reasons import explain
from tokscan._diff.versions import can_compare
from tokscan._readers import reader_named
from tokscan._render.templates import render
from tokscan._report.data import statement
from tokscan._report.explorer.facets import FacetWriter
from tokscan._store.capabilities import capability_change
from tokscan._store.queries import keep_query
from tokscan._store.reader import Connection, Row, TableName, discard, fetch, keep
from tokscan._store.versions import StoredVersion, StoredVersions

_Sides = tuple[StoredVersion, StoredVersion]
_BY_CONTENT = (
    *("contents", "content_results", "content_divergences", "content_round_trips", "content_corpus_results"),
    *("stored.results", "stored.gravities"),
)
_PAIRS_IN_A_PIECE = 12


def write_comparisons(facets: FacetWriter) -> list[list[str]]:
    """Write the table `comparisons`, and return the two runtimes of each of its rows."""
    connection, numbering = facets.connection, facets.numbering
    likeness = keep(connection, statement("likeness"))
    has_trips = bool(fetch(connection, "SELECT content FROM content_round_trips LIMIT 1"))
    rows: dict[_Sides, Row] = {}
    for kinds, pairs in _pairs_by_kinds(connection).items():
        facet = "-".join(["cases", *kinds])
        arguments = {"repos": numbering.repos, "units": numbering.units, "likeness": likeness}
        cases = keep(connection, statement("cases"), {**arguments, "kinds": list(kinds)})
        examples = keep(connection, statement("case_examples"), {"cases": cases, "repos": numbering.repos})
        facets.write(facet, keep(connection, statement("tags_cases"), {"examples": examples}), cases)
        with _only_the_examples(connection, examples) as sample:
            for sides in pairs:
                trips = _round_trips(connection, cases, sides) if has_trips else []
                rows[sides] = {"facet": facet, **_compare(sample, examples, sides, trips)}
        discard(connection, cases)
    facets.pieces.write_values("comparisons", list(rows.values()), _PAIRS_IN_A_PIECE)
    return [[_side(old), _side(new)] for old, new in rows]


def _pairs_by_kinds(connection: Connection) -> dict[tuple[str, ...], list[_Sides]]:
    by_readers = defaultdict(list)
    for old, new in permutations(StoredVersions(connection).all, 2):
        if can_compare(reader_named(old.library), reader_named(new.library)):
            by_readers[old.library, new.library].append((old, new))
    by_kinds: dict[tuple[str, ...], list[_Sides]] = defaultdict(list)
    for readers, pairs in sorted(by_readers.items()):
        [(kinds,)] = connection.execute("SELECT stored.kinds_compared(?, ?)", readers).fetchall()
        by_kinds[tuple(sorted(kinds))] += pairs
    return by_kinds


@contextmanager
def _only_the_examples(connection: Connection, examples: TableName) -> Iterator[Connection]:
    """Yield a cursor on which the large views that `diff` reads are small tables."""
    connection.execute("ATTACH ':memory:' AS few; CREATE SCHEMA few.stored")
    wanted = keep(connection, statement("example_contents"), {"examples": examples})
    for view in _BY_CONTENT:
        connection.execute(f"CREATE TABLE few.{view} AS FROM {view} SEMI JOIN {wanted} USING (content)")
    # This one has a row for each repo that holds the content.
    one_each = f"SELECT DISTINCT ON (content) * FROM attachments SEMI JOIN {wanted} USING (content)"
    connection.execute(f"CREATE TABLE few.attachments AS {one_each}")
    connection.execute("CREATE TABLE few.versions AS FROM versions")
    connection.execute(f"CREATE TABLE few.cases AS SELECT * EXCLUDE (number, subject) FROM {examples}")
    connection.execute("CREATE MACRO few.stored.cases_of(kinds) AS TABLE FROM few.cases")
    with connection.cursor() as sample:
        sample.execute("SET search_path = 'few.main,memory.main'")
        yield sample
    connection.execute("DETACH few")


def _arguments(sides: _Sides) -> dict[str, str]:
    old, new = sides
    return {"library": old.library, "baseline": old.version, "candidate": new.version}


def _round_trips(connection: Connection, cases: TableName, sides: _Sides) -> list[Row]:
    if sides[0].library != sides[1].library:
        return []
    return fetch(connection, groups.statement("round_trips"), {"listed": cases, **_arguments(sides)})


def _compare(sample: Connection, examples: TableName, sides: _Sides, trips: Sequence[Row]) -> Row:
    old, new = sides
    compared = keep_query(
        sample, "diff", {**_arguments(sides), "candidate_library": new.library, "same": True}
    )
    rows = fetch(sample, statement("compared_examples"), {"examples": examples, "compared": compared})
    diff = Diff(
        baseline=old,
        candidate=new,
        totals={},
        everything=groups.Count(),
        groups=[],
        lines=None,
        conversations=0,
        texts=[],
        examples={},
        _connection=sample,
        _listed=compared,
        round_trips=trips,
    )
    if not diff.spans_readers:
        diff = replace(diff, capabilities=capability_change(sample, old.library, old.version, new.version))
    first_rows: dict[tuple[str, str | None], Row] = {}
    for row in rows:
        first_rows.setdefault((row["change"], row["cause"]), row)
    numbers = {key: number for number, key in enumerate(first_rows)}
    return {
        "groups": [_group(diff, row) for row in first_rows.values()],
        "groupOfCase": [numbers[row["change"], row["cause"]] for row in rows],
        "capabilities": _capabilities(diff),
        "trips": trips,
        "scope": diff.scope,
        "command": shlex.join(["tokscan", "diff", _side(old), _side(new)]),
    }


def _side(version: StoredVersion) -> str:
    return f"{version.library}@{version.version}"


def _group(diff: Diff, example: Row) -> Row:
    if example["cause"] is None:
        return {"change": example["change"]}
    group = groups.Group(example["change"], explain(example["cause"]), False, groups.Count(), [example])
    return {
        **example,
        "words": group.cause._asdict(),
        "reproduction": diff.reproduction(group),
        "whereOnly": diff.where_only(group),
    }


def _capabilities(diff: Diff) -> list[str]:
    return (
        render("capabilities.txt", change=diff.capabilities).strip().splitlines() if diff.capabilities else []
    )
