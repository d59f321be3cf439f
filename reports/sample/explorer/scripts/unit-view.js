"use strict";
// One tokenizer of a repo: all the units under its path, as each reader found them.

/** Returns the mark of each runtime that had a say about these units. */
function marksOf(units, variant) {
  const marks = new Map();
  for (const result of units.flatMap((unit) => unit.results)) {
    if ((result.variant === "slow") === (variant === "slow"))
      result.runtimes.forEach((number) => marks.set(RUNTIMES[number], result.mark));
  }
  return marks;
}

function readerRow(label, runtimes, marks) {
  const cell = (runtime) => {
    const mark = marks.get(runtime) ?? "untested";
    return m("li", { class: mark, "data-runtime": runtime.id }, m("span", runtime.version), markSign(mark));
  };
  return [m("dt", label), m("dd", m("ul.cells", runtimes.map(cell)))];
}

function versionMatrix(units) {
  const kinds = units.map((unit) => unit.kind);
  const reads = (runtime) => runtime.kinds.some((kind) => kinds.includes(kind));
  // Every reader but those of GGUF alone could have been given a tokenizer.json.
  const couldRead = (runtime) => kinds.includes("file") && runtime.kinds.some((kind) => kind !== "gguf");
  const readers = READERS.filter((reader) =>
    runtimesOf(reader).some((runtime) => reads(runtime) || couldRead(runtime)),
  );
  const [usual, slow] = [marksOf(units, "default"), marksOf(units, "slow")];
  const rows = readers.map((reader) => {
    const slowOnes = runtimesOf(reader).filter((runtime) => slow.has(runtime));
    return [
      readerRow(reader, runtimesOf(reader), usual),
      slowOnes.length > 0 && readerRow("use_fast=False", slowOnes, slow),
    ];
  });
  const shown = [...readers.flatMap(runtimesOf).map((runtime) => usual.get(runtime) ?? "untested"), ...slow.values()];
  return readers.length > 0 && [m("dl.readers", rows), legend(shown)];
}

function pinLine({ verdict, pin = {} }) {
  if (!verdict || verdict === "untested") return null;
  const { requirement, transformers } = pin;
  if (!requirement) return m("p.pin", "No tested release of tokenizers can be pinned for it.");
  if (!/[<>=]/.test(requirement))
    return m("p.pin", `This file needs no pin among the tested releases of ${requirement}.`);
  const accepted = transformers
    ? `Known to be accepted by transformers ${distinct(transformers).join(" to ")}.`
    : "No release of transformers is known to accept it.";
  return m("p.pin", m("b", "Pin "), m("code", requirement), m("span.soft", ` ${accepted}`));
}

function componentLine(components = []) {
  const named = components.map(([pointer, type]) => [pointer.split("/")[1], type]);
  const slots = distinct(named.map(([slot]) => slot));
  const link = (slot, type) => m("a", { href: addressOf("repos", { slot, type }) }, printable(typeInWords(slot, type)));
  const typesIn = (slot) => named.filter(([each]) => each === slot).map(([, type]) => link(slot, type));
  return (
    slots.length > 0 &&
    m(
      "section.part",
      m("h3", "Components"),
      m(
        "dl.facts",
        slots.map((slot) => [m("dt", printable(slot)), m("dd", joined(typesIn(slot), ", "))]),
      ),
    )
  );
}

function whyUnread({ status, error }) {
  return (
    status &&
    status !== "scanned" &&
    m("p.notice", `This file is untested: ${reasonInWords(status)}. `, error && m("samp", printableLines(error)))
  );
}

function tokenizerCard({ repo, wordsOf }, units) {
  const main = units.find((unit) => unit.kind === "file") ?? units[0];
  const all = (part) => units.flatMap((unit) => unit[part] ?? []);
  const copies = { like: repo.name, path: main.path, unit: main.kind };
  const facts = [
    main.vocabulary && counted(main.vocabulary, "token"),
    main.hash && m("code", { title: "The start of its hash" }, main.hash),
    main.repos > 1 && ["the same in ", countLink(main.repos, "repos", copies)],
  ];
  const file = main.status ? main : (repo.others.find(({ path }) => path === main.path) ?? {});
  // What holds for the whole repo is said at the top of its page.
  const unread = file.status === repo.status ? {} : file;
  return m(
    "section.card.flush.tokenizer",
    m(
      "header",
      m("h2", printable(main.path), " ", main.verdict && verdictBadge(main.verdict)),
      m("p", joined(facts.filter(Boolean), " · ")),
    ),
    m(".part", whyUnread(unread), versionMatrix(units), pinLine(main)),
    errorSection(all("results"), all("trips"), wordsOf),
    findingSection(all("findings"), wordsOf),
    differenceSection(all("differences"), wordsOf),
    componentLine(main.components),
  );
}

/** Comparisons with the base are shown under the lineage. */
function tokenizerCards(page) {
  const units = page.units.filter((unit) => unit.kind !== "pair");
  const paths = distinct(units.map((unit) => unit.path)).sort(by((path) => path.split("/").length));
  return paths.map((path) =>
    tokenizerCard(
      page,
      units.filter((unit) => unit.path === path),
    ),
  );
}
