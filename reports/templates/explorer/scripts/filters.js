"use strict";
// What each parameter of a list's address means.

class AddressError extends Error {}

const RESULTS = {
  problem: "Any problem",
  fails: "Fails",
  ignores: "Ignores a feature",
  differs: "Differs or is faulty",
  works: "Loads and runs",
  untested: "Untested",
};

const KINDS = {
  file: "tokenizer.json",
  configured: "tokenizer.json with its config",
  configs: "config files",
  transformers: "tokenizer folder",
  gguf: "GGUF header",
  pair: "comparison with the base",
};

const reasonInWords = (reason) =>
  reason === "no_tokenizer" ? "no tokenizer.json" : (CATALOGUE.reasons[reason] ?? spaced(reason));

/** As in components.html. Truncation and padding are settings, which have no types. */
const typeInWords = (slot, type) => type || (["truncation", "padding"].includes(slot) ? "set" : "(no type)");

const isOpenOr = (wanted, value) => wanted === undefined || wanted === value;

/** A test for the repos or files that have a tag of this name for which `matches` holds. */
function withTag(facet, of, name, matches) {
  return judgeAll(facet, of, (tags) => tags.some(([first, ...rest]) => first === name && matches(...rest)));
}

/** For a value that no fixed list holds. If nothing in the report has it, it may be mistyped. */
async function requireTag(facet, of, name, matches, sought) {
  const { tags } = await loadFacet(facet, of);
  if (!tags.some(([first, ...rest]) => first === name && matches(...rest)))
    throw new AddressError(`Nothing in this report has ${sought}. Check the spelling.`);
}

async function withKnownTag(facet, of, name, matches) {
  await requireTag(facet, of, name, matches, `the ${name} that the address names`);
  return withTag(facet, of, name, matches);
}

function among(numbers) {
  const wanted = new Set(numbers);
  return (number) => wanted.has(number);
}

/** The runtimes that `reader` and `version` leave. */
const runtimesAsked = (query) =>
  RUNTIMES.filter(({ id, library }) => isOpenOr(query.version, id) && isOpenOr(query.reader, library));

const isAsked = (query, { library, version }) =>
  isOpenOr(query.reader, library) && isOpenOr(query.version, `${library}@${version}`);

function hasResult(query, { marks, problems }) {
  const own = runtimesAsked(query)
    .map((runtime) => marks.get(runtime))
    .filter(Boolean);
  const hasProblem = problems.some((problem) => isAsked(query, problem));
  switch (query.result) {
    case undefined:
      return hasProblem || own.some((mark) => mark !== "untested");
    case "problem":
      return hasProblem || own.includes("ignores");
    case "differs":
      return problems.some((problem) => isAsked(query, problem) && problem.effect !== "fails");
    case "works":
      return own.includes("works") || own.includes("differs");
    default:
      return own.includes(query.result);
  }
}

async function knownRepo(name) {
  const repo = await findRepo(name);
  if (!repo) throw new AddressError(`This report has no repo ${name}.`);
  return repo;
}

/**
 * A filter applies if the address has the first of its `keys`, or with `byAnyKey` one of them. `test` gives a function
 * of a repo's or file's number. One with a `label` has no control of its own, and is shown as a chip.
 */
const FILTERS = [
  {
    keys: ["verdict"],
    test: (query, of) =>
      withTag("standing", of, "verdict", (verdict) =>
        query.verdict === "any" ? verdict !== "none" : query.verdict.split(",").includes(verdict),
      ),
  },
  {
    keys: ["reader", "version", "result"],
    byAnyKey: true,
    test: (query, of) => judgeAll("standing", of, (tags) => hasResult(query, standingOf(tags, of))),
  },
  {
    keys: ["cause"],
    async test(query, of) {
      const isIt = (cause) => cause === query.cause;
      await requireTag("standing", of, "problem", isIt, `the cause “${query.cause}”`);
      const strikes = (cause, library, _, version) => isIt(cause) && isAsked(query, { library, version });
      return withTag("standing", of, "problem", strikes);
    },
  },
  {
    keys: ["reason"],
    label: (query) => `Reason: ${reasonInWords(query.reason)}`,
    test: (query, of) => withKnownTag("standing", of, "reason", (reason) => reason === query.reason),
  },
  {
    keys: ["kind"],
    label: (query) => `Kind: ${KINDS[query.kind] ?? query.kind}`,
    test: (query, of) => withTag("standing", of, "kind", (kind) => kind === query.kind),
  },
  {
    keys: ["warning", "fault"],
    label: (query) => `Warning: ${query.warning}`,
    test: (query, of) =>
      withKnownTag(
        "findings",
        of,
        "finding",
        (rule, severity, fault) => rule === query.warning && severity === "warning" && isOpenOr(query.fault, fault),
      ),
  },
  {
    keys: ["rare"],
    label: () => "Output differs on rare input",
    test: (_, of) => withTag("findings", of, "rare", () => true),
  },
  {
    keys: ["slot", "type"],
    label: (query) => `${query.slot}: ${query.type === undefined ? "any" : typeInWords(query.slot, query.type)}`,
    test: (query, of) =>
      withKnownTag("components", of, "component", (slot, type) => slot === query.slot && isOpenOr(query.type, type)),
  },
  {
    keys: ["from", "to", "change", "because"],
    label: (query) =>
      [`${query.from} → ${query.to}`.replaceAll("@", " "), query.change && spaced(query.change), query.because]
        .filter(Boolean)
        .join(": "),
    async test(query, of) {
      const comparison = await loadComparison(query.from, query.to);
      if (!comparison) throw new AddressError(`This report has no comparison of ${query.from} with ${query.to}.`);
      if (query.because && !comparison.groups.some(({ cause }) => cause === query.because))
        throw new AddressError(`Nothing in this comparison has the cause “${query.because}”. Check the spelling.`);
      return judgeAll(comparison.facet, of, (tags) => groupsAsked(query, comparison, tags).length > 0);
    },
  },
  {
    keys: ["lineage", "why"],
    reposOnly: true,
    label: (query) =>
      query.lineage === "any"
        ? "Declares a base"
        : ["Against the base", query.lineage, query.why].filter(Boolean).join(": "),
    test: (query, of) =>
      withKnownTag(
        "lineage",
        of,
        "lineage",
        (change, cause) => ["any", change].includes(query.lineage) && isOpenOr(query.why, cause),
      ),
  },
  {
    keys: ["inherited", "origin"],
    reposOnly: true,
    label: (query) => `Inherits ${query.inherited} from ${query.origin}`,
    test: (query, of) =>
      withKnownTag("lineage", of, "origin", (cause, origin) => cause === query.inherited && origin === query.origin),
  },
  {
    keys: ["owner"],
    reposOnly: true,
    label: (query) => `Owner: ${query.owner}`,
    test: async (query) => among((await reposOfOwner(query.owner)).map((repo) => repo.number)),
  },
  {
    keys: ["base"],
    reposOnly: true,
    label: (query) => `Base model: ${query.base}`,
    test: async (query) => among((await knownRepo(query.base)).heirs ?? []),
  },
  {
    // A unit's number changes from one report to the next, so the address names a repo that holds it.
    keys: ["like", "path", "unit"],
    reposOnly: true,
    label: (query) => `Same ${KINDS[query.unit]} as ${query.like}`,
    async test(query) {
      const held = (await knownRepo(query.like)).units.find(
        ({ path, kind }) => path === query.path && kind === query.unit,
      );
      if (!Number.isInteger(held?.unit)) throw new AddressError(`This report has no such file in ${query.like}.`);
      return among(await loadRow("holders", held.unit));
    },
  },
];

function groupsAsked(query, comparison, tags) {
  return groupsOf(comparison, tags).filter(
    ({ change, cause }) => isOpenOr(query.change, change) && isOpenOr(query.because, cause),
  );
}

function filtersOf(query) {
  return FILTERS.filter(({ keys, byAnyKey }) => (byAnyKey ? keys : [keys[0]]).some((key) => key in query));
}

const isForReposOnly = (query) => "q" in query || filtersOf(query).some((filter) => filter.reposOnly);

const OTHER_KEYS = ["q", "all", "sort", "page"];

/** A mistyped parameter would give the whole list, and a mistyped value an empty one, which reads as good news. */
function requireUnderstood(query, of, readers) {
  const understood = [...OTHER_KEYS, ...filtersOf(query).flatMap(({ keys }) => keys)];
  const key = Object.keys(query).find((each) => !understood.includes(each));
  if (key !== undefined) {
    const leader = FILTERS.find(({ keys }) => keys.includes(key))?.keys[0];
    throw new AddressError(leader ? `The filter ${key} needs ${leader} beside it.` : `A list has no filter “${key}”.`);
  }
  const choices = {
    verdict: [...Object.keys(CATALOGUE.verdicts), "any", "none"],
    reader: readers,
    version: RUNTIMES.map((runtime) => runtime.id),
    result: Object.keys(RESULTS),
    kind: Object.keys(KINDS),
    change: CATALOGUE.changes,
  };
  for (const [key, known] of Object.entries(choices).filter(([key]) => key in query)) {
    const values = key === "verdict" ? query[key].split(",") : [query[key]];
    const unknown = values.find((value) => !known.includes(value));
    if (unknown !== undefined)
      throw new AddressError(`This report has no ${key} “${unknown}”. It has ${known.join(", ")}.`);
  }
  if (of === "files" && isForReposOnly(query))
    throw new AddressError("That filter applies to repos, not to distinct files.");
}
