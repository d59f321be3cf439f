"""The pin that `check` would suggest, for every file of a store."""

import pyarrow as pa
from msgspec.structs import asdict

from tokscan._rules.engine.pin import suggest_pin
from tokscan._store.alike import examples_in, group_alike
from tokscan._store.reader import Connection, TableName, keep, keep_arrow
from tokscan._store.views import statement

_SCHEMA = pa.schema(
    {"example": pa.string(), "requirement": pa.string(), "transformers": pa.list_(pa.string())}
)


def keep_pins(connection: Connection) -> TableName:
    """Return a table of `content` and the fields of `Pin`. A file without a pin has no row."""
    alike = group_alike(connection)
    rows = []
    for row, examination in examples_in(connection, alike):
        pin = suggest_pin(examination)
        if pin:
            rows.append({"example": row.content, **asdict(pin)})
    pins = keep_arrow(connection, pa.Table.from_pylist(rows, _SCHEMA))
    return keep(connection, statement("pins"), {"alike": alike, "pins": pins})
