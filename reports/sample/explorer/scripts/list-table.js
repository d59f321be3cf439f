"use strict";
// The rows of a list, under headings that sort it.

// With more columns than these, the versions stand upright, and then the table scrolls by itself.
const WIDE_COLUMNS = 9;
const NARROW_COLUMNS = 19;

function sortingHeading(list, column, text, attributes = {}) {
  const current = parseSort(list.query.sort);
  const isCurrent = current.column === column;
  const next = isCurrent && !current.isReversed ? `-${column}` : column;
  const descends = ["downloads", "repos"].includes(column) !== current.isReversed;
  const order = descends ? "descending" : "ascending";
  const href = changedList(list, { sort: next === "downloads" ? null : next });
  return m("th", { scope: "col", "aria-sort": isCurrent ? order : null, ...attributes }, m("a", { href }, text));
}

function tableHead(list, columns) {
  const readers = distinct(columns.map((runtime) => runtime.library));
  const span = (reader) => columns.filter((runtime) => runtime.library === reader).length;
  const version = (runtime) => [m("span.reader-name", `${runtime.library} `), runtime.version];
  return m(
    "thead",
    { class: readers.length > 1 ? "several" : "" },
    m(
      "tr.readers",
      m("td", { colspan: list.of === "files" ? 4 : 3 }),
      readers.map((reader) => m("th", { scope: "colgroup", colspan: span(reader) }, reader)),
    ),
    m(
      "tr",
      sortingHeading(list, "name", list.of === "files" ? "File" : "Repo", { class: "name" }),
      list.of === "files" && sortingHeading(list, "repos", "Repos", { class: "figure" }),
      sortingHeading(list, "downloads", "Downloads", { class: "figure" }),
      sortingHeading(list, "verdict", "Verdict", { class: "judged" }),
      columns.map((runtime) => sortingHeading(list, runtime.id, version(runtime), { class: "version" })),
    ),
  );
}

function remarksOn(row) {
  const file = row.kind && (row.kind === "file" ? row.path : `${row.path} (${KINDS[row.kind]})`);
  const reason = row.verdict === "untested" && reasonInWords(row.reason);
  return [file, reason, ...(row.changes ?? []).map(spaced), ...row.causes].filter(Boolean).map(printable).join(" · ");
}

function verdictCell({ verdict, reason }) {
  if (verdict === "none")
    return m("span.none", reason === "ok" ? reasonInWords("no_tokenizer") : reasonInWords(reason));
  return verdict && verdictBadge(verdict);
}

function tableRow(row, columns) {
  const copies = { like: row.name, path: row.path, unit: row.kind };
  return m(
    "tr",
    { key: row.number },
    m("th.name", { scope: "row" }, repoLink(row.name), m("small", remarksOn(row))),
    row.kind && m("td.figure.copies", countLink(row.repos, "repos", copies, figure(row.repos))),
    m("td.figure", compact(row.downloads)),
    m("td.judged", verdictCell(row)),
    columns.map((runtime) => m("td.version", row.marks.has(runtime) && markSign(row.marks.get(runtime)))),
  );
}

function listTable(list) {
  const columns = columnsOf(list.query);
  const scrolls = columns.length > NARROW_COLUMNS;
  const frame = scrolls ? { class: "scrolling", tabindex: 0, role: "region", "aria-label": "The list" } : {};
  return m(
    ".card.flush",
    frame,
    m(
      "table.rows.matrix",
      { class: columns.length > WIDE_COLUMNS ? "dense" : "" },
      tableHead(list, columns),
      m(
        "tbody",
        list.rows.map((row) => tableRow(row, columns)),
      ),
    ),
  );
}
