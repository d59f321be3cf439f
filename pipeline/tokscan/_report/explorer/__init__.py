"""Writes the folder beside the page: its scripts and styles, and all that they show, in pieces."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from tokscan._diff.compare import CHANGES
from tokscan._readers import reader_named
from tokscan._render.templates import hub_url
from tokscan._report.data import statement
from tokscan._report.explorer.comparisons import write_comparisons
from tokscan._report.explorer.facets import FacetWriter
from tokscan._report.explorer.numbering import Numbering, number_everything
from tokscan._report.explorer.pieces import PieceWriter, to_json
from tokscan._report.lineage import ORIGINS
from tokscan._report.page import LONGEST_TYPE, Page
from tokscan._report.words import REASONS, VERDICTS, cause_words
from tokscan._resources import resource_folder
from tokscan._settings import DEFAULT_VERSIONS
from tokscan._store.pins import keep_pins
from tokscan._store.reader import Connection, Row, TableName, discard, fetch, keep
from tokscan._store.versions import version_argument

FOLDER = "explorer"
CONTENTS = "contents.txt"
SIGNATURE = "# The files that tokscan wrote here, and that its next report removes."


def write_explorer(connection: Connection, page: Page, folder: Path) -> str:
    """Return the stamp that tells its files from those of another report."""
    _copy_scripts(folder)
    (folder / "pieces").mkdir()
    pieces = PieceWriter(connection, folder / "pieces")
    tables = {name: each.table for name, each in page.lists.items()}
    numbering = number_everything(connection)
    facets = FacetWriter(connection, numbering, pieces)
    _write_names(numbering, pieces)
    _write_facets(facets, tables)
    _write_details(connection, numbering, pieces, tables)
    catalogue = {
        "stamp": pieces.stamp,
        "public": page.public,
        "partial": page.partial,
        "notices": page.notices,
        "hub": hub_url(""),
        "verdicts": VERDICTS,
        "reasons": REASONS,
        "defaultVersions": ",".join(DEFAULT_VERSIONS),
        "changes": [*CHANGES, "same"],
        "runtimes": list(map(_runtime, fetch(connection, f"FROM {numbering.runtimes}"))),
        "comparisons": write_comparisons(facets),
        "firstKeys": _write_directory(connection, numbering, pieces, tables),
        "tables": pieces.tables,
    }
    (folder / "catalogue.js").write_text(f"const CATALOGUE = {to_json(catalogue)};\n", encoding="utf-8")
    written = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    (folder / CONTENTS).write_text("\n".join([SIGNATURE, CONTENTS, *written, ""]), encoding="utf-8")
    return pieces.stamp


def _copy_scripts(folder: Path) -> None:
    """`copytree` would pass on the modes of a read-only install."""
    source = resource_folder("reports/templates") / FOLDER
    for path in filter(Path.is_file, source.rglob("*")):
        copy = folder / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def _runtime(row: Row) -> Row:
    argument = version_argument(row["version"], row["runtime"], row["published"])
    shown = {key: row[key] for key in ("number", "library", "version", "published", "reference", "kinds")}
    return shown | {"argument": argument, "flag": reader_named(row["library"]).flag}


def _write_names(numbering: Numbering, pieces: PieceWriter) -> None:
    """These and the facets are the lists."""
    repos, units = numbering.repos, numbering.units
    query = f"SELECT to_json(repo_id) FROM {repos} WHERE number BETWEEN $first AND $last ORDER BY number"
    pieces.write_slices("repos", query, {}, numbering.repo_count, size=2000)
    pieces.write_query("downloads", statement("rows_downloads"), {"repos": repos}, size=50_000)
    pieces.write_slices("files", statement("rows_units"), {"units": units}, numbering.unit_count, size=2000)
    arguments = {"members": numbering.members}
    pieces.write_slices("holders", statement("rows_holders"), arguments, numbering.unit_count, size=1000)


def _write_facets(facets: FacetWriter, tables: Mapping[str, TableName]) -> None:
    connection, numbering = facets.connection, facets.numbering
    subjects = keep(connection, statement("subjects"), {"holdings": numbering.holdings})
    further_arguments: dict[str, Row] = {
        "standing": {"verdicts": tables["verdicts"], "runtimes": numbering.runtimes},
        "findings": {},
        "components": {"longest": LONGEST_TYPE},
    }
    for facet, arguments in further_arguments.items():
        tags = keep(connection, statement(f"tags_{facet}"), {"subjects": subjects, **arguments})
        facets.write(facet, tags, numbering.members)
    origins = keep(
        connection, statement("fault_origins"), {"inherited": tables["inherited"], "count": ORIGINS}
    )
    arguments = {"repos": numbering.repos, "inherited": tables["inherited"], "origins": origins}
    kin = keep(connection, statement("tags_lineage"), arguments)
    facets.write("lineage", kin, kin, of_files=False)


def _write_details(
    connection: Connection, numbering: Numbering, pieces: PieceWriter, tables: Mapping[str, TableName]
) -> None:
    """Each distinct content is written once, however many repos hold it."""
    arguments = {
        "units": numbering.units,
        "runtimes": numbering.runtimes,
        "pins": keep_pins(connection),
        "longest": LONGEST_TYPE,
    }
    query = statement("rows_details")
    pieces.write_slices("details", query, arguments, numbering.unit_count, size=100, at_once=25_000)
    used = fetch(
        connection, statement("used_causes"), {"units": numbering.units, "inherited": tables["inherited"]}
    )
    pieces.write_values("words", [cause_words(row["cause"]) for row in used], size=2000)


def _write_directory(
    connection: Connection, numbering: Numbering, pieces: PieceWriter, tables: Mapping[str, TableName]
) -> list[str]:
    """Write each repo's own facts in the order of their names, and return the first key of each piece."""
    directory = keep(connection, statement("directory"), {"repos": numbering.repos})
    arguments = {
        "directory": directory,
        "holdings": numbering.holdings,
        "units": numbering.units,
        "others": keep(connection, "SELECT * EXCLUDE (sha256, downloads) FROM repo_files"),
        "heirs": keep(connection, statement("heirs"), {"repos": numbering.repos}),
        "inherited": tables["inherited"],
    }
    pieces.write_slices("directory", statement("rows_directory"), arguments, numbering.repo_count, size=1000)
    query = f"SELECT key FROM {directory} WHERE place % $size = 0 ORDER BY place"
    firsts = fetch(connection, query, {"size": pieces.tables["directory"]["size"]})
    discard(connection, directory)
    return [row["key"] for row in firsts]
