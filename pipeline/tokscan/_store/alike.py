"""Groups the files that behave alike, so that Python can judge a whole store by a few examples."""

from collections.abc import Iterator

from tokscan._model.unit import UnitKey, UnitKind
from tokscan._store.examinations import StoredExamination, load_examinations
from tokscan._store.reader import Connection, TableName, fetch, keep
from tokscan._store.views import statement

_BATCH = 2000


def group_alike(connection: Connection) -> TableName:
    """Return a table of `content` and `example`.

    In the reference reader, a file and its example have the same verdict, outcomes, kinds of finding and
    pairs of versions that disagree. Their messages, places and texts are their own.
    """
    return keep(connection, statement("alike"))


def examples_in(connection: Connection, table: TableName) -> Iterator[StoredExamination]:
    """Yield the examination of each `example` in the table, without its outputs."""
    rows = fetch(connection, "SELECT DISTINCT example FROM query_table($table)", {"table": table})
    keys = [UnitKey(UnitKind.FILE, row["example"]) for row in rows]
    for start in range(0, len(keys), _BATCH):
        yield from load_examinations(connection, keys[start : start + _BATCH], outputs=False).values()
