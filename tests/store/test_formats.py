"""A store of each released format opens whole. `formats/N` holds one, with what its views showed then."""

import json
import shutil
from pathlib import Path

import pytest

from tokscan import connect
from tokscan._store import Writer
from tokscan._store.compaction import compact
from tokscan._store.manifest import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_view_keeps_its_columns_and_rows(version, tmp_path):
    released = Path(__file__).parent / "formats" / str(version)
    store = shutil.copytree(released / "store", tmp_path / "store")
    with Writer(store) as writer:
        compact(writer)
    for folder in (released / "store", store):
        for view, expected in json.loads((released / "views.json").read_text()).items():
            found = connect(folder).execute(f"SELECT to_json(row) FROM {view} AS row").fetchall()
            rows = [json.loads(text) for (text,) in found]
            assert len(rows) == len(expected), view
            assert all(any(old.items() <= new.items() for new in rows) for old in expected), view
