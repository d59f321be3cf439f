"""Writes a store's report: a page to explore, its overview in Markdown, and the full lists."""

import os
from pathlib import Path

from tokscan._render.templates import render
from tokscan._report import explorer
from tokscan._report.data import write_lists
from tokscan._report.folder import DATA, MARKDOWN, PAGE, draft_in, require_report_or_room
from tokscan._report.page import read_page, render_html
from tokscan._settings import DEFAULT_REPORT
from tokscan._store import Selection, connect
from tokscan._store.narrowing import narrow

__all__ = ["write_report"]


def write_report(
    store: str | os.PathLike[str],
    out: str | os.PathLike[str] = DEFAULT_REPORT,
    *,
    public: bool = False,
    selection: Selection | None = None,
) -> Path:
    """Write the report into the folder `out`, and return the path of its page.

    `public` leaves out private repos, local paths and text from gated files. An earlier report there is
    replaced only once the new one is complete.
    """
    folder = Path(out)
    selection = selection or Selection()
    require_report_or_room(folder)
    with connect(store) as connection:
        # DuckDB spills to disk beyond this.
        connection.execute("SET memory_limit = '2GB'")
        narrow(connection, selection, public=public)
        with draft_in(folder) as draft:
            lists = write_lists(connection, draft / DATA)
            page = read_page(connection, lists, public=public, partial=selection.is_partial)
            stamp = explorer.write_explorer(connection, page, draft / explorer.FOLDER)
            (draft / MARKDOWN).write_text(render("report.md", page=page) + "\n", encoding="utf-8")
            (draft / PAGE).write_text(render_html(page, stamp), encoding="utf-8")
    return folder / PAGE
