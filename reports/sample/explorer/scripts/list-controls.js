"use strict";
// The filters above a list. They hold no state: each shows the address, and changes it.

const TYPING_PAUSE = 250;

/** Returns the address of this list with some parameters changed, from its first page. */
const changedList = ({ of, query }, changes) => addressOf(of, { ...query, page: null, ...changes });

/** The field leads the address while someone types, and follows it otherwise. */
const NameField = {
  commit(text) {
    clearTimeout(this.timer);
    this.timer = null;
    const query = currentQuery();
    const address = changedList({ of: "repos", query }, { q: text || null, all: null });
    // One search is one step back, however many letters it took.
    if (query.q && text) location.replace(address);
    else location.assign(address);
  },
  follow({ dom }) {
    if (!this.timer) dom.querySelector("input").value = currentQuery().q ?? "";
  },
  oncreate(vnode) {
    this.follow(vnode);
  },
  onupdate(vnode) {
    this.follow(vnode);
  },
  onremove() {
    clearTimeout(this.timer);
  },
  view() {
    const oninput = ({ target }) => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.commit(target.value), TYPING_PAUSE);
    };
    const attributes = {
      type: "search",
      placeholder: "Any part of it",
      autocapitalize: "off",
      spellcheck: "false",
      oninput,
    };
    return m("label.field.name", m("span", "Name"), m("input", attributes));
  },
};

function verdictOptions({ of, query }) {
  const verdicts = Object.keys(CATALOGUE.verdicts).map((verdict) => [verdict, capitalized(spaced(verdict))]);
  const several = distinct(["broken,regressed,faulty", query.verdict ?? ""]).filter((value) => value.includes(","));
  const holding =
    of === "repos"
      ? [
          ["any", "Has or may have a tokenizer.json"],
          ["none", "No tokenizer.json"],
        ]
      : [];
  return [
    ["", "Any"],
    ...verdicts,
    ...several.map((value) => [value, capitalized(value.replaceAll(",", ", "))]),
    ...holding,
  ];
}

function chooseVersion(list, version) {
  // A version alone would leave nearly every row, and whoever picks one asks what goes wrong on it.
  const { result, cause } = list.query;
  return { version, result: version && !result && !cause && !list.query.version ? "problem" : result };
}

function chips(list) {
  const shown = filtersOf(list.query).filter((filter) => filter.label);
  return shown.map(({ keys, label }) => {
    const text = printable(label(list.query));
    const href = changedList(list, Object.fromEntries(keys.map((key) => [key, null])));
    return m("a.chip", { href, "aria-label": `Remove the filter ${text}` }, text, m("span", "✕"));
  });
}

function listControls(list) {
  const { of, query, readers, causes } = list;
  const change = (changes) => location.assign(changedList(list, changes));
  const named = (names) => [["", "Any"], ...names.map((name) => [name, name])];
  const versions = runtimeOptions(READERS.filter((reader) => isOpenOr(query.reader, reader)));
  const isFiltered = query.q || filtersOf(query).length > 0;
  return [
    m(
      ".controls",
      of === "repos" && m(NameField),
      choice("Verdict", query.verdict, verdictOptions(list), (verdict) => change({ verdict, reason: null })),
      choice("Reader", query.reader, named(readers), (reader) => change({ reader, version: null })),
      choice("Version", query.version, [["", "Any"], ...versions], (version) => change(chooseVersion(list, version))),
      choice("Result", query.result, [["", "Any"], ...Object.entries(RESULTS)], (result) => change({ result })),
      choice("Cause", query.cause, named(distinct([...causes, query.cause].filter(Boolean))), (cause) =>
        change({ cause }),
      ),
    ),
    isFiltered && m("p.chips", chips(list), m("a.quiet", { href: addressOf(of) }, "Clear all filters")),
  ];
}
