"use strict";
// Two runtimes side by side. queries/diff.sql has judged every case already, and this only adds them up.

const CHANGE_MEANINGS = {
  regressed: "These fail on the second version where the first did better.",
  changed: "These run on both versions, and give other output on everyday text.",
  fixed: "These fail on the first version only.",
  still_broken: "These fail on both versions.",
  untested: "These are neither a pass nor a failure.",
};

/** Returns a map from each group, each change and "all" to the `size` and `downloads` of its repos or files. */
async function tally(comparison, of) {
  const { tags, classes } = await loadFacet(comparison.facet, of);
  const sums = new Map(
    ["all", ...CATALOGUE.changes, ...comparison.groups].map((key) => [key, { size: 0, downloads: 0 }]),
  );
  for (const { size, downloads, tagNumbers } of classes.filter((each) => each.tagNumbers.length)) {
    const groups = groupsOf(
      comparison,
      tagNumbers.map((number) => tags[number]),
    );
    for (const key of ["all", ...distinct(groups.map(({ change }) => change)), ...groups]) {
      sums.get(key).size += size;
      sums.get(key).downloads += downloads;
    }
  }
  return sums;
}

async function loadCompared(query) {
  const [older, newer] = CATALOGUE.comparisons.length ? usualPair() : [];
  const sides = { from: query.from ?? older, to: query.to ?? newer };
  const unknown = Object.values(sides).find((id) => id && !runtimeWithId(id));
  if (unknown)
    throw new AddressError(
      `This report has no version “${unknown}”. It has ${RUNTIMES.map(({ id }) => id).join(", ")}.`,
    );
  const comparison = await loadComparison(sides.from, sides.to);
  if (!comparison) return { sides };
  const [repos, files] = await Promise.all([tally(comparison, "repos"), tally(comparison, "files")]);
  return { sides, comparison, repos, files };
}

/** The two newest of the first reader that has two. */
function usualPair() {
  const own = READERS.map(runtimesOf).find((runtimes) => runtimes.length > 1);
  return own ? own.slice(-2).map(({ id }) => id) : CATALOGUE.comparisons[0];
}

function sideChoices({ from, to }) {
  const choose = (changes) => location.assign(addressOf("compare", { from, to, ...changes }));
  const options = [...(from && to ? [] : [["", "Choose one"]]), ...runtimeOptions()];
  return m(
    ".controls.sides",
    choice("From", from, options, (id) => choose({ from: id })),
    m("a.button", { href: addressOf("compare", { from: to, to: from }), "aria-label": "Swap the two" }, "⇄"),
    choice("To", to, options, (id) => choose({ to: id })),
  );
}

function whyNotCompared({ from, to }) {
  if (!from || !to) return ["There is nothing to compare", "The store has no two versions that read the same files."];
  if (from === to) return ["Both sides are the same version", "Choose two different ones."];
  const [one, other] = [from, to].map((id) => runtimeWithId(id).library);
  return [
    `${one} and ${other} cannot be compared`,
    "They read different files. A repo’s page shows where transformers departs from tokenizer.json, and where a GGUF file departs from its source.",
  ];
}

function changeTiles({ sides, repos, files }) {
  return m(
    "section.tiles.changes",
    { "aria-label": "Repos by change" },
    CATALOGUE.changes.map((change) => {
      const { size, downloads } = repos.get(change);
      const filters = { ...sides, change };
      return m(
        "p",
        { class: size ? change : "", "data-change": change },
        m("b", countLink(size, "repos", filters, figure(size))),
        m("span", `${size === 1 ? "repo" : "repos"} ${spaced(change)}`),
        m("small", countLink(files.get(change).size, "files", filters)),
        m(
          "small",
          { "data-downloads": downloads },
          repos.get("all").downloads > 0 && `${compact(downloads)} downloads`,
        ),
      );
    }),
  );
}

function groupsWith({ comparison, repos }, change) {
  return comparison.groups
    .filter((group) => group.change === change && group.cause)
    .sort(by((group) => group.cause))
    .sort(by((group) => -repos.get(group).size))
    .sort(by((group) => -repos.get(group).downloads));
}

function changeGroup({ sides, repos, files }, group, isFirst) {
  const filters = { ...sides, change: group.change, because: group.cause };
  const { size, downloads } = repos.get(group);
  const isNews = ["regressed", "changed"].includes(group.change);
  const where = [group.path !== "tokenizer.json" && group.path, group.variant === "slow" && "use_fast=False"].filter(
    Boolean,
  );
  return m(
    ".folded",
    { key: JSON.stringify(filters), "data-cause": group.cause },
    m(
      "details",
      { open: isNews && isFirst },
      m("summary", m("b", prose(group.words.title)), m("small", printable(group.cause))),
      m(
        ".body",
        m("div", explanation(group.words)),
        m(
          "div",
          m(
            "h3",
            "For example, in ",
            repoLink(group.repo_id),
            where.map((part) => `, ${printable(part)}`),
          ),
          group.detail && group.change !== "fixed" && m("p", m("samp", printable(group.detail))),
          isNews && command(group.reproduction),
        ),
      ),
    ),
    m(
      "span.figure",
      countLink(size, "repos", filters),
      files.get(group).size > 0 && m("small", countLink(files.get(group).size, "files", filters)),
      m("small", { "data-downloads": downloads }, downloads > 0 && `${compact(downloads)} downloads`),
    ),
  );
}

function changeSection(compared, change) {
  const groups = groupsWith(compared, change);
  return (
    groups.length > 0 &&
    m(
      "section.card.flush",
      { "data-section": change },
      m("header", m("h2", capitalized(spaced(change))), m("p", CHANGE_MEANINGS[change])),
      groups.map((group, index) => changeGroup(compared, group, index === 0)),
    )
  );
}

function countedAsTheSame(compared) {
  return groupsWith(compared, "same").map((group) =>
    m(
      "p",
      "Counted as the same: ",
      countLink(compared.repos.get(group).size, "repos", { ...compared.sides, change: "same", because: group.cause }),
      ` with differences only ${printable(group.whereOnly)}.`,
    ),
  );
}

function tripTable(trips) {
  const columns = { files: "Tried", fail: "Fail", other_ids: "Other ids", untested: "Untested" };
  return (
    trips.length > 0 &&
    card(
      "Saving and loading again",
      "In distinct files, of those that work on both versions.",
      m(
        "table.rows",
        m(
          "thead",
          m(
            "tr",
            m("th", "Saved by, read by"),
            Object.values(columns).map((title) => m("th.figure", title)),
          ),
        ),
        m(
          "tbody",
          trips.map((trip) =>
            m(
              "tr",
              m("th", { scope: "row" }, `${trip.saved_by}, ${trip.read_by}`),
              Object.keys(columns).map((key) => m("td.figure", figure(trip[key]))),
            ),
          ),
        ),
      ),
    )
  );
}

function comparedBody(compared) {
  const { sides, comparison, repos } = compared;
  return [
    changeTiles(compared),
    comparison.capabilities.map((line) => m("p.notice", line)),
    Object.keys(CHANGE_MEANINGS).map((change) => changeSection(compared, change)),
    tripTable(comparison.trips),
    m(
      ".card.notes",
      m(
        "p",
        "Compared: ",
        countLink(repos.get("all").size, "repos", sides),
        ". One with several files can count under several changes.",
      ),
      countedAsTheSame(compared),
      m("p", comparison.scope),
      CATALOGUE.partial && m("p", "This report is of a selection. Give the command the same targets and selectors."),
      command(comparison.command + (CATALOGUE.public ? " --public" : "")),
    ),
  ];
}

const compareView = {
  tab: "compare",
  load: loadCompared,
  title: ({ sides, comparison }) => (comparison ? `${sides.from} → ${sides.to}`.replaceAll("@", " ") : "Compare"),
  place: () => "compare",
  render(compared) {
    const [problem, advice] = compared.comparison ? [] : whyNotCompared(compared.sides);
    return [
      heading("Compare two versions"),
      m(
        "p.lead",
        "What changes for each repo if you move from one to the other, as ",
        m("code", "tokscan diff"),
        " counts it.",
      ),
      sideChoices(compared.sides),
      problem ? m(".card.empty", { role: "status" }, m("h2", problem), m("p", advice)) : comparedBody(compared),
    ];
  },
};
