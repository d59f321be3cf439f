"use strict";
// Saves a whole list as CSV.

const CSV_ROWS_AT_ONCE = 5000;
// As `csv_text` in escaping.py: what a spreadsheet would read as a formula.
const FORMULA = /^([\t\r]|[\s\x1c-\x1f\x85]*[=+\-@])/;

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = FORMULA.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const csvLine = (cells) => `${cells.map(csvCell).join(",")}\n`;

/** Returns each column's heading, and how to get its value from a row. */
function csvColumns(query, of) {
  const field = (name) => [name, (row) => row[name]];
  return [
    ["repo_id", (row) => row.name],
    ...(of === "files" ? ["path", "kind", "repos"].map(field) : []),
    ...["downloads", "verdict", "reason"].map(field),
    ...(query.from ? [["changes", (row) => row.changes.join(", ")]] : []),
    ["causes", (row) => row.causes.join(", ")],
    ...columnsOf(query).map((runtime) => [runtime.name, (row) => row.marks.get(runtime)]),
  ];
}

async function saveCsv(query, of, visit) {
  const { numbers } = await listed(query, of, Infinity, { progress: (done) => visit.progress(done) });
  const columns = csvColumns(query, of);
  const parts = [csvLine(columns.map(([heading]) => heading))];
  for (let first = 0; first < numbers.length; first += CSV_ROWS_AT_ONCE) {
    const rows = await loadListRows(query, of, numbers.subarray(first, first + CSV_ROWS_AT_ONCE));
    parts.push(new Blob(rows.map((row) => csvLine(columns.map(([, value]) => value(row))))));
    await visit.progress(first / numbers.length);
  }
  const href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `tokscan-${of}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
