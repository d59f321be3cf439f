"""What else must go when a file of rows is lost, so that no remnant passes for the whole."""

from dataclasses import dataclass

from tokscan._store.manifest import Files, Part
from tokscan._store.reader import TableName, fetch, keep
from tokscan._store.rows import Run, now
from tokscan._store.tables import TABLES
from tokscan._store.views import read_parts, statement
from tokscan._store.writer import Writer


@dataclass(frozen=True)
class Loss:
    table: str
    part: Part
    first_seq: int
    last_seq: int
    """All that it held was numbered between these."""


def find_incomplete_examinations(writer: Writer, losses: list[Loss]) -> TableName:
    """Without its findings a broken file would pass for sound, and no scan would look at it again."""
    queries = ["SELECT examination FROM stored.contents WHERE false"]
    for loss in losses:
        if TABLES[loss.table].examined:
            queries.append(_without_rows(loss))
    lost_tables = {loss.table for loss in losses}
    if "outputs" in lost_tables:
        queries.append(statement("without_outputs"))
    if "token_blocks" in lost_tables:
        queries.append(statement("without_token_blocks"))
    if "contents" in lost_tables:
        queries.append(_superseded(writer))
    return keep(writer.sql, "\nUNION\n".join(f"({query}\n)" for query in queries))


def _without_rows(loss: Loss) -> str:
    """An examination's rows in one table are all in one file. One with none left may have had some."""
    return (
        f"SELECT examination FROM stored.contents ANTI JOIN stored.{loss.table} USING (examination) "
        f"WHERE examination BETWEEN {loss.first_seq} AND {loss.last_seq}"
    )


def _superseded(writer: Writer) -> str:
    """A lost row of `contents` uncovers an older one, whose other rows compaction may have dropped."""
    selects = []
    for name, files in writer.manifest.tables.items():
        if TABLES[name].examined:
            selects.append(f"SELECT content, examination FROM {read_parts(files.all, writer.folder)}")
    orphans = f"FROM ({' UNION '.join(selects)}) ANTI JOIN stored.contents USING (examination)"
    return (
        f"SELECT old.examination FROM stored.contents AS old JOIN ({orphans}) AS later USING (content) "
        "WHERE later.examination > old.examination"
    )


def forget_examinations(writer: Writer, examinations: TableName) -> int:
    """Return how many there were. To a scan, their contents are then new."""
    count: int = fetch(writer.sql, f"SELECT count(*) AS count FROM {examinations}")[0]["count"]
    if count:
        others = f"FROM stored.contents ANTI JOIN {examinations} USING (examination)"
        writer.manifest.tables["contents"] = Files(writer.write_query("contents", others))
    return count


def keep_run_ids_unique(writer: Writer) -> None:
    """A scan takes the number after the last run's, and other tables still hold the lost runs' numbers."""
    for row in fetch(writer.sql, statement("lost_last_run")):
        stand_in = Run(
            run_id=row["run_id"],
            started_at=now(),
            updated_at=now(),
            status="interrupted",
            reason="Its record was lost to damage.",
            selection="",
            versions=(),
            transformers=(),
            tokscan_version="",
        )
        writer.add("runs", [stand_in])
