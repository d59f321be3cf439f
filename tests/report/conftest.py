"""The reports of a store of thousands of repos, and a browser to read them with."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from report import ecosystem as building
from report.reading import Reading
from sharing import made_once
from tokscan._report import write_report
from tokscan._report.explorer.pieces import PieceWriter
from tokscan._store import connect

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def write_in_small_pieces(store, out):
    """Thousands of repos then take many pieces and several slices, as millions do."""
    write, write_slices = PieceWriter.write, PieceWriter.write_slices

    def smaller(self, table, sql, parameters, count, size, at_once=None):
        write_slices(self, table, sql, parameters, count, size, at_once=1700)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PieceWriter, "write", lambda *others, size: write(*others, size=size // 20))
        patch.setattr(PieceWriter, "write_slices", smaller)
        return write_report(store, out).parent


def build_ecosystem(folder):
    made = building.build(folder)
    made.report = write_in_small_pieces(made.store, folder / "report")
    return made


@pytest.fixture(scope="session")
def ecosystem(request):
    """`store` and its `report`."""
    return made_once("ecosystem", request, build_ecosystem)


@pytest.fixture(scope="session")
def rows(ecosystem):
    """Return the rows of a query on that store, as tuples."""
    with connect(ecosystem.store) as connection:
        yield lambda query, *parameters: connection.execute(query, parameters).fetchall()


# Playwright keeps an event loop running, in which another module's tests could not start theirs.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def read(browser):
    """Open a report, by its folder or address, in a new tab."""
    opened = []

    def start(report, address="", **settings):
        opened.append(Reading(browser.new_page(**settings), report))
        return opened[-1].open(address)

    yield start
    for reading in opened:
        reading.page.context.close()
        reading.assert_nothing_went_wrong()


@pytest.fixture(scope="module")
def tab(browser, ecosystem):
    return Reading(browser.new_page(), ecosystem.report)


@pytest.fixture
def reading(tab):
    """The ecosystem's overview, in a tab that a module's tests share."""
    yield tab.open("#overview")
    tab.assert_nothing_went_wrong()
