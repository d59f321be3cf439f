"""Notes at the end of a run what it has changed, for `changes` and the trend."""

from tokscan._scan.statements import statement
from tokscan._scan.summary import UNTESTED_RULES
from tokscan._store import Writer
from tokscan._store.rows import Run


def write_history(writer: Writer, run: Run) -> None:
    """Each table is held against its own last rows, so this also covers the runs that were interrupted."""
    when = {"run_id": run.run_id, "now": run.finished_at}
    writer.add_query("history", statement("history"), when)
    # A store of tokenizer.json files alone is spared the query.
    if run.layers or _has_unit_history(writer):
        writer.add_query("unit_history", statement("unit_history"), when | {"untested_rules": UNTESTED_RULES})
    writer.add_query("trend", statement("trend"), {"run_id": run.run_id})


def _has_unit_history(writer: Writer) -> bool:
    return any(part.rows for part in writer.manifest.tables["unit_history"].all)
