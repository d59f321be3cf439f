"""Writes what the lists filter by.

A facet is a family of tags, such as `["component", "model", "BPE"]`. Repos with the same tags form a class,
and few classes cover the Hub. So a facet is its tags, its classes and one small number for each repo, and a
page counts any mix of filters exactly without loading a name. Distinct files have classes of their own.
"""

from dataclasses import dataclass

from tokscan._report.data import statement
from tokscan._report.explorer.numbering import Numbering
from tokscan._report.explorer.pieces import PieceWriter
from tokscan._store.reader import Connection, Parameters, TableName, discard, keep

_TAGS_IN_A_PIECE = 10_000
_NUMBERS_IN_A_PIECE = 100_000


@dataclass(frozen=True)
class FacetWriter:
    connection: Connection
    numbering: Numbering
    pieces: PieceWriter

    def write(self, facet: str, tags: TableName, members: TableName, *, of_files: bool = True) -> None:
        """`tags` has each subject's, and is used up. `members` has the subjects of each repo and unit."""
        profiles = keep(self.connection, statement("profiles"), {"tags": tags})
        profile_tags = keep(self.connection, statement("profile_tags"), {"tags": tags, "profiles": profiles})
        query = f"SELECT to_json(any_value(tag)) FROM {profile_tags} GROUP BY tag_number ORDER BY tag_number"
        self.pieces.write_query(f"{facet}-tags", query, {}, _TAGS_IN_A_PIECE)
        inputs = {"members": members, "profiles": profiles}
        self._classify(f"{facet}-repos", inputs, profile_tags, of_units=False)
        if of_files:
            self._classify(f"{facet}-files", inputs, profile_tags, of_units=True)
        for table in (tags, profiles, profile_tags):
            discard(self.connection, table)

    def _classify(self, name: str, inputs: Parameters, profile_tags: TableName, *, of_units: bool) -> None:
        numbered = self.numbering.units if of_units else self.numbering.repos
        count = self.numbering.unit_count if of_units else self.numbering.repo_count
        inputs = {**inputs, "of_units": of_units}
        mixes = keep(self.connection, statement("mixes"), {**inputs, "numbered": numbered})
        classes = keep(
            self.connection, statement("classes"), {**inputs, "mixes": mixes, "profile_tags": profile_tags}
        )
        query = f"SELECT row FROM {classes} ORDER BY number"
        self.pieces.write_query(f"{name}-classes", query, {}, _TAGS_IN_A_PIECE)
        arguments = {"mixes": mixes, "classes": classes}
        self.pieces.write_slices(name, statement("rows_column"), arguments, count, _NUMBERS_IN_A_PIECE)
        discard(self.connection, mixes)
        discard(self.connection, classes)
