"use strict";

// The page is complete without this script, which adds search, sorting and paging.

function openLinkedCause() {
  const target = document.getElementById(location.hash.slice(1));
  for (let box = target?.closest("details"); box; box = box.parentElement.closest("details")) box.open = true;
  target?.scrollIntoView();
}

function enhance(table) {
  const PAGE = 30;
  const GRAVEST_FIRST = [
    "fails", "silent", "broken", "regressed", "faulty", "diverges", "foreign", "untested",
    "needs newer", "healthy", "works", "",
  ];
  const [search, verdict, count, more, noMatch] =
    ["search", "verdict", "count", "more", "no-match"].map((id) => document.getElementById(id));
  const headers = [...table.tHead.rows[0].cells];
  const byDownloads = [...table.tBodies[0].rows];
  const plain = (text) => text.toLowerCase().replaceAll("_", " ");
  const words = new Map(byDownloads.map((row) => [row, plain(`${row.cells[0].textContent} ${row.cells[2].textContent}`)]));
  let rows = byDownloads;
  let limit = PAGE;

  function show() {
    const terms = plain(search.value).split(/\s+/);
    const matching = rows.filter(
      (row) => terms.every((term) => words.get(row).includes(term))
        && ["", row.cells[2].textContent].includes(verdict.value),
    );
    table.tBodies[0].replaceChildren(...matching.slice(0, limit));
    count.value = `${Math.min(limit, matching.length).toLocaleString("en")} of ${matching.length.toLocaleString("en")}`;
    more.hidden = matching.length <= limit;
    noMatch.hidden = matching.length > 0;
  }

  function sortKey(cell) {
    if (cell.cellIndex === 0) return cell.textContent.toLowerCase();
    if (cell.dataset.sort) return Number(cell.dataset.sort);
    return GRAVEST_FIRST.indexOf(cell.className || cell.textContent);
  }

  function sortBy(header) {
    const first = header.classList.contains("figure") ? "descending" : "ascending";
    const order = { ascending: "descending", descending: "ascending" }[header.getAttribute("aria-sort")] ?? first;
    headers.forEach((each) => each.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", order);
    const sign = order === "ascending" ? 1 : -1;
    rows = byDownloads
      .map((row) => [sortKey(row.cells[header.cellIndex]), row])
      .sort(([a], [b]) => sign * ((a > b) - (a < b)))
      .map(([, row]) => row);
    show();
  }

  headers.forEach((header) => header.addEventListener("click", () => sortBy(header)));
  for (const control of [search, verdict]) control.addEventListener("input", () => { limit = PAGE; show(); });
  more.addEventListener("click", () => { limit *= 4; show(); });
  search.parentElement.hidden = false;
  show();
}

const table = document.getElementById("model-table");
if (table) enhance(table);
addEventListener("hashchange", openLinkedCause);
openLinkedCause();
