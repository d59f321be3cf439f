"""Asks the store which versions suit the selected repos."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from tokscan._diff.versions import find_one
from tokscan._errors import InputError
from tokscan._model.records import Corpus
from tokscan._pin.advice import Advice
from tokscan._pin.companion import companion_of
from tokscan._pin.fleet import Fleet, contenders_of, statement
from tokscan._pin.obstacles import Contender
from tokscan._pin.own_text import require_results_for, with_own_text
from tokscan._pin.ranges import PinRange, ranges_of, releases_among
from tokscan._pin.tally import Tally, tallies_of
from tokscan._quantities import counted
from tokscan._readers import REFERENCE
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._store import Selection, connect, fetch
from tokscan._store.narrowing import narrow
from tokscan._store.reader import Connection, TableName, keep
from tokscan._store.staleness import older_rules_notice
from tokscan._store.versions import StoredVersions

log = logging.getLogger(__name__)


def advise(
    store: str | os.PathLike[str],
    selection: Selection | None = None,
    origin: str | None = None,
    corpus: Corpus | None = None,
) -> Advice:
    """With an `origin`, a version must also give the same output as that one, on any `corpus` too."""
    connection = connect(store)
    start = None if origin is None else _find_origin(connection, Path(store), origin)
    if corpus:
        require_results_for(corpus, connection)
    narrow(connection, selection)
    notice = older_rules_notice(connection)
    if notice:
        log.info("%s", notice)
    fleet = Fleet.of(connection, start, has_own_text=corpus is not None)
    obstacles = fleet.keep_obstacles(connection)
    if start and corpus:
        obstacles = with_own_text(connection, obstacles, corpus, start, fleet.contenders)
    tallies = tallies_of(connection, obstacles, fleet.contenders)
    (repos,) = fetch(connection, statement("repo_counts"), {"files": fleet.files})
    ranges, is_proven = _best_ranges(fleet, tallies, repos["judged"])
    in_transformers, their_tallies = _try_transformers(connection)
    return Advice(
        origin=start.version if start else None,
        ranges=ranges,
        is_proven=is_proven,
        releases=[each.version for each in releases_among(fleet.contenders)],
        loads=[each.version for each in releases_among(fleet.contenders) if fleet.loads_all(each)],
        tallies=tallies,
        transformers=their_tallies,
        companion=companion_of(ranges[0], their_tallies, same_ids=bool(start)) if ranges else None,
        notes=list(_notes(connection, fleet, ranges, repos["without_file"])),
        repos=repos["judged"],
        _connection=connection,
        _obstacles={"own": obstacles, "other": in_transformers},
    )


def _find_origin(connection: Connection, store: Path, name: str) -> Contender:
    stored = StoredVersions(connection)
    if stored.holders(name.removeprefix(f"{TRANSFORMERS.name}@")) == [TRANSFORMERS]:
        found = find_one(stored, store, TRANSFORMERS, name)
        engine = _as_contender(connection, found.library, found.version).tokenizers
        raise InputError(f"--from takes a version of {REFERENCE.name}. That transformers ran on {engine}.")
    found = find_one(stored, store, REFERENCE, name)
    return _as_contender(connection, found.library, found.version)


def _as_contender(connection: Connection, library: str, version: str) -> Contender:
    return next(each for each in contenders_of(connection, library) if each.version == version)


def _best_ranges(fleet: Fleet, tallies: list[Tally], repos: int) -> tuple[list[PinRange], bool]:
    """Where no release is known to suit all, return those that no repo is known to block, and False."""
    blocked = {each.version for each in tallies if each.blockers}
    proven = ranges_of(fleet, {each.version for each in tallies if each.suits}, blocked)
    if proven:
        return proven, True
    releases = {each.version for each in releases_among(fleet.contenders)} - blocked
    partly_tested = [each for each in tallies if each.version in releases and each.untested < repos]
    fewest = min((each.untested for each in partly_tested), default=0)
    best_tested = {each.version for each in partly_tested if each.untested == fewest}
    return ranges_of(fleet, best_tested, blocked), False


def _try_transformers(connection: Connection) -> tuple[TableName, list[Tally]]:
    library = {"library": TRANSFORMERS.name}
    tried = [row["version"] for row in fetch(connection, statement("tried"), library)]
    obstacles = keep(connection, statement("in_transformers"), {**library, "versions": tried})
    contenders = [each for each in contenders_of(connection, TRANSFORMERS.name) if each.version in tried]
    return obstacles, tallies_of(connection, obstacles, contenders)


def _scope(fleet: Fleet) -> str:
    if fleet.has_own_text:
        return "Output was compared on your text, and on the everyday probe texts."
    return (
        "Output was compared on the everyday probe texts. It may still differ on rare characters, "
        "so add your own text with --texts, on scan and here."
    )


def _notes(connection: Connection, fleet: Fleet, ranges: list[PinRange], without_file: int) -> Iterator[str]:
    def repos_of(examples: list[str]) -> int:
        arguments = {"files": fleet.files, "examples": examples}
        return int(fetch(connection, statement("repos_of"), arguments)[0]["repos"]) if examples else 0

    if fleet.origin:
        failing = repos_of(fleet.failing_on(fleet.origin))
        if failing:
            fails = f"{fleet.origin.version} itself fails on {counted(failing, 'repo')}"
            yield f"{fails}. Where it gives no ids, another version need only load."
        yield _scope(fleet)
    elif ranges:
        within = [each for each in fleet.contenders if each.version in ranges[0].versions]
        differing = repos_of(fleet.disagreeing(within))
        if differing:
            yield (
                f"Output is not the same across this range for {counted(differing, 'repo')}. "
                "To keep it, add --from and the version that you use."
            )
    if without_file:
        yield f"Left out, for lack of a tokenizer.json: {counted(without_file, 'repo')}."
