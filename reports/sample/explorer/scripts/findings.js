"use strict";
// A repo's own errors, and what the rules found in its files.

const SEVERITIES = ["error", "warning", "note"];
const FAILURES = { error: "an error", panic: "a panic", crash: "a crash", timeout: "a timeout" };

function errorEntry(result, wordsOf) {
  const what = result.mark === "untested" ? "No conclusive result" : capitalized(FAILURES[result.status]);
  return m(
    "article.entry",
    m("h4", markSign(result.mark), " ", namesOfRuntimes(numberedRuntimes(result.runtimes), result.variant)),
    m(
      "p.soft",
      what,
      result.stage && ` at ${result.stage}`,
      result.cause && [" · ", prose(wordsOf(result.cause).title)],
    ),
    result.error ? m("pre.error", printableLines(result.error)) : m("p", withheldNote()),
    result.text !== undefined && m("p.probe", m("span.soft", "Text "), m("samp", withVisibleSpaces(result.text))),
  );
}

function tripEntry([savedBy, readBy, status, error]) {
  return m(
    "article.entry",
    m("h4", markSign(status === "ok" ? "differs" : "fails"), ` Saved by ${savedBy} and read by ${readBy}`),
    error
      ? m("pre.error", printableLines(error))
      : m("p", status === "ok" ? "The copy gives other ids." : withheldNote()),
  );
}

function errorSection(results, trips, wordsOf) {
  const failed = results.filter((result) => result.status).sort(by((result) => result.runtimes[0]));
  return [
    failed.length > 0 &&
      m(
        "section.part",
        { "data-part": "errors" },
        m("h3", "Errors"),
        failed.map((result) => errorEntry(result, wordsOf)),
      ),
    trips.length > 0 &&
      m(
        "details.part",
        m("summary", `${counted(trips.length, "pair")} of versions in which a saved copy fails or differs`),
        trips.toSorted().map(tripEntry),
      ),
  ];
}

/** A finding of a folder may be about another file than the one that stands for the folder. */
function placeOf({ file, line, column, pointer }, path) {
  const own = file ? path.replace(/[^/]*$/, "") + file : path;
  return printable([own, line, column].filter(Boolean).join(":") + (pointer ? `  ${pointer}` : ""));
}

function findingEntry(finding, wordsOf) {
  const { severity, library, versions, snippet } = finding;
  const words = wordsOf(finding.rule);
  const affected = runtimesOf(library).filter((runtime) => versions.includes(runtime.version));
  const blame = severity !== "note" && `the ${finding.fault}’s fault`;
  return m(
    "article.entry",
    m("h4", m("span.severity", { class: severity }, severity), " ", prose(words.title)),
    m(
      "p.soft",
      joined(
        [m("code", finding.rule), affected.length ? namesOfRuntimes(affected) : library, blame].filter(Boolean),
        " · ",
      ),
    ),
    m("p", finding.message === undefined ? withheldNote() : printableLines(finding.message)),
    m(
      "figure.snippet",
      m("figcaption", placeOf(finding, finding.path)),
      snippet && m("pre", printable(snippet.before), m("mark", printable(snippet.marked)), printable(snippet.after)),
    ),
    m("p", m("b", "Remedy: "), prose(finding.remedy ?? words.remedy)),
  );
}

function findingSection(findings, wordsOf) {
  const inOrder = findings
    .toSorted(by(({ line }) => line ?? 0))
    .sort(by(({ rule }) => rule))
    .sort(by(({ severity }) => SEVERITIES.indexOf(severity)));
  return (
    findings.length > 0 &&
    m(
      "section.part",
      { "data-part": "findings" },
      m("h3", "Findings"),
      inOrder.map((finding) => findingEntry(finding, wordsOf)),
    )
  );
}
