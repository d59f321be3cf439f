"use strict";
// The page of one repo.

const STATUS_NOTES = {
  no_tokenizer: "It was scanned. It has no tokenizer.json, and so no verdict.",
  pending: "No scan has reached it yet.",
  gated: "It is gated, and the scan was not let in.",
  missing: "It does not exist, or is private.",
  disabled: "The Hub has disabled it.",
  unreachable: "The Hub did not answer for it.",
  "not-scanned": "It was named for this report, but the store does not hold it.",
};
// For these, the error says no more than the note.
const REFUSALS = ["gated", "missing", "disabled"];
// The Hub's own lines of descent are far shorter.
const MOST_ANCESTORS = 8;

async function loadUnit(held) {
  const details = held.unit === null ? {} : await loadRow("details", held.unit);
  return {
    ...held,
    ...details,
    verdict: held.kind === "file" ? (details.verdict ?? "untested") : null,
    results: details.results ?? [],
    findings: (details.findings ?? []).map((finding) => ({ ...finding, path: held.path })),
  };
}

/** Returns its base, that one's base and so on. The last may be only a name. */
async function loadAncestors(repo) {
  const line = [];
  for (let name = repo.base; name && line.length < MOST_ANCESTORS;) {
    if (line.some((each) => each.name === name)) break;
    const base = await findRepo(name);
    line.push({ name, isKnown: base !== null });
    name = base?.base;
  }
  return line;
}

async function loadRepoPage({ name = "", revision }) {
  const [repo, revisions] = await Promise.all([findRepo(name), revisionsOf(splitPin(name)[0])]);
  if (!repo) return { name, revisions };
  const [units, ancestors, wordsOf] = await Promise.all([
    Promise.all(repo.units.map(loadUnit)),
    loadAncestors(repo),
    loadWords(),
  ]);
  return {
    name: repo.name,
    repo,
    units,
    ancestors,
    wordsOf,
    revision,
    revisions: revisions.filter((each) => each.name !== repo.name),
  };
}

function repoTitle(name) {
  const slash = isLocal(name) ? -1 : splitPin(name)[0].indexOf("/");
  if (slash < 0) return printable(name);
  const owner = name.slice(0, slash);
  return [
    m("a.owner", { href: addressOf("repos", { owner }) }, printable(owner)),
    m("span.none", "/"),
    m("wbr"),
    printable(name.slice(slash + 1)),
  ];
}

function repoFacts({ repo, units }) {
  const verdict = Object.keys(CATALOGUE.verdicts).find((each) => units.some((unit) => unit.verdict === each));
  const facts = [
    isLocal(repo.name) ? "local folder" : repo.status !== "missing" && counted(repo.downloads, "download"),
    repo.private && "private",
    repo.gated && "gated",
    repo.commit && !isLocal(repo.name) && ["commit ", m("code", repo.commit)],
    !isLocal(repo.name) && m("a", { href: hubAddress(repo.name) }, "Open on the Hub"),
  ];
  return [
    m("p.lead", joined(facts.filter(Boolean), " · ")),
    verdict && m("p.outcome", verdictBadge(verdict), ` ${CATALOGUE.verdicts[verdict]}.`, beyondTheVerdict(units)),
  ];
}

/** A verdict is only about tokenizer.json in tokenizers, and must not pass for an all-clear on the rest. */
function beyondTheVerdict(units) {
  const findings = units.filter(({ kind }) => kind !== "file").flatMap((unit) => unit.findings);
  const counts = ["error", "warning"].map((severity) => [
    findings.filter((each) => each.severity === severity).length,
    severity,
  ]);
  const found = counts.filter(([count]) => count > 0).map(([count, severity]) => counted(count, severity));
  return found.length > 0 && m("b", ` Its other files, other readers or lineage have ${found.join(" and ")}.`);
}

const differInPins = (units) => distinct(tokenizersOf(units).map(({ pin }) => pin?.requirement)).length > 1;

function repoNotices({ repo, units, revision, revisions }) {
  return [
    units.length > 0 && CATALOGUE.notices.map((notice) => m("p.notice", prose(notice))),
    revision &&
      m("p.notice", `The revision ${printable(revision)} was not scanned by that name. This is the default branch.`),
    repo.status !== "ok" &&
      m(
        repo.status === "no_tokenizer" ? "p.outcome" : "p.notice",
        { "data-status": repo.status },
        STATUS_NOTES[repo.status] ?? capitalized(spaced(repo.status)),
        !REFUSALS.includes(repo.status) && repo.error && [" ", m("samp", printableLines(repo.error))],
      ),
    differInPins(units) && m("p.notice", "Its files need different pins, and each holds for that file alone."),
    revisions.length > 0 &&
      m(
        "p.after",
        "Also scanned: ",
        joined(
          revisions.map(({ name }) => repoLink(name)),
          ", ",
        ),
      ),
  ];
}

function lineageCard({ repo, units, ancestors, wordsOf }) {
  const { lineage, heirs = [], origins = [] } = repo;
  const findings = units.filter((unit) => unit.kind === "pair").flatMap((unit) => unit.findings);
  const ancestor = ({ name, isKnown }) =>
    isKnown ? repoLink(name) : [printable(name), m("span.soft", " (not in this report)")];
  const inherited = ([cause, origin, mayBeOlder]) =>
    m("p", prose(wordsOf(cause).title), ", from ", repoLink(origin), mayBeOlder && " or before");
  const facts = [
    ancestors.length > 0 && [
      "Base model",
      [ancestor(ancestors[0]), lineage?.relation && m("span.soft", ` · ${printable(lineage.relation)}`)],
    ],
    ancestors.length > 1 && ["Before that", joined(ancestors.slice(1).map(ancestor), " ← ")],
    lineage && [
      "Tokenizer",
      [
        m("span.verdict", { class: `kin-${lineage.change}` }, lineage.change),
        lineage.cause && [" ", prose(wordsOf(lineage.cause).title)],
        lineage.detail &&
          !findings.some(({ message }) => message === lineage.detail) &&
          m("p", printableLines(lineage.detail)),
      ],
    ],
    origins.length > 0 && ["Inherited", origins.toSorted().map(inherited)],
    heirs.length > 0 && ["Base model of", countLink(heirs.length, "repos", { base: repo.name })],
  ].filter(Boolean);
  return (
    (facts.length > 0 || findings.length > 0) &&
    card(
      "Lineage",
      null,
      facts.length > 0 &&
        m(
          ".part",
          m(
            "dl.facts",
            facts.map(([name, value]) => [m("dt", name), m("dd", value)]),
          ),
        ),
      findingSection(findings, wordsOf),
    )
  );
}

function sizeInWords(bytes) {
  if (bytes === null) return "";
  if (bytes < 1000) return counted(bytes, "byte");
  const [unit, scale] = [
    ["GB", 1e9],
    ["MB", 1e6],
    ["kB", 1e3],
  ].find(([, size]) => bytes >= size);
  return `${(bytes / scale).toFixed(1)} ${unit}`;
}

function fileCard({ repo }) {
  const files = [...repo.units.filter(({ kind }) => kind === "file"), ...repo.others].sort(by(({ path }) => path));
  return (
    files.length > 0 &&
    card(
      "Files",
      "Those that the scan asked for.",
      m(
        "ul.entries",
        files.map(({ path, size, status, error }) =>
          m(
            "li",
            m(
              "span",
              printable(path),
              status !== "scanned" && m("small", reasonInWords(status), error && `: ${printable(error)}`),
            ),
            m("span.figure.soft", sizeInWords(size)),
          ),
        ),
      ),
    )
  );
}

function unknownRepo({ name, revisions }) {
  return [
    heading(printable(name)),
    m(
      ".card.empty",
      m("h2", "This repo is not in the report"),
      m("p", absenceNote()),
      revisions.length > 0 &&
        m(
          "p",
          "It has ",
          joined(
            revisions.map((each) => repoLink(each.name)),
            ", ",
          ),
          ".",
        ),
      m(
        "p",
        m("a", { href: addressOf("repos", { q: splitPin(name)[0].split("/").at(-1) }) }, "Search for similar names"),
      ),
      // A name from an address could otherwise pass for an option.
      /^\w/.test(name) && command(shellLine(["tokscan", "check", targetOf(name)])),
    ),
  ];
}

const repoView = {
  tab: "repos",
  load: loadRepoPage,
  title: ({ name }) => name,
  place: ({ name }) => `repo ${name}`,
  render: (page) =>
    page.repo
      ? [
          heading(repoTitle(page.name)),
          repoFacts(page),
          repoNotices(page),
          m(
            ".repo",
            { class: page.units.length ? "" : "bare" },
            m("div", tokenizerCards(page), lineageCard(page)),
            m("div", commandCard(page), fileCard(page)),
          ),
        ]
      : unknownRepo(page),
};
