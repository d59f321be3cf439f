"""The store: a folder of Parquet files, and the SQL views over them."""

from tokscan._store.reader import connect, fetch, run_select
from tokscan._store.selection import Selection, select_repos
from tokscan._store.writer import Writer

__all__ = ["Selection", "Writer", "connect", "fetch", "run_select", "select_repos"]
