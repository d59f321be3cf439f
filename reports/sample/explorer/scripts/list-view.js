"use strict";
// A list of repos or of distinct files.

async function loadChoices(of) {
  const problems = (await loadFacet("standing", of)).tags.filter(([name]) => name === "problem");
  return {
    causes: distinct(problems.map(([, cause]) => cause)).sort(),
    // A config file can be faulty for a reader that no scan has run.
    readers: distinct([...READERS, ...problems.map(([, , library]) => library)]),
  };
}

/** What a search may mean besides a part of a name. */
async function loadSuggestions(query) {
  const terms = searchTerms(query.q ?? "");
  if (terms.length !== 1 || query.owner) return {};
  const owned = terms[0].includes("/") ? [] : await reposOfOwner(terms[0]);
  return { exact: await findRepo(terms[0]), owner: owned[0]?.name.split("/")[0], owned: owned.length };
}

/** Returns each kind that is among these distinct files, and how many are of it. */
async function countKinds(numbers) {
  const kindOf = await judgeAll("standing", "files", (tags) => tags.find(([name]) => name === "kind")?.[1]);
  const byKind = Map.groupBy(numbers, (number) => kindOf(number));
  return Object.keys(KINDS)
    .filter((kind) => byKind.has(kind))
    .map((kind) => [kind, byKind.get(kind).length]);
}

async function loadList(of, query, visit) {
  const explained = query.cause ?? query.warning ?? query.why ?? query.inherited;
  const [choices, suggestions, downloads, wordsOf] = await Promise.all([
    loadChoices(of),
    loadSuggestions(query),
    loadDownloads(),
    explained && loadWords(),
  ]);
  requireUnderstood(query, of, choices.readers);
  const asked = Math.max(1, Number.parseInt(query.page, 10) || 1);

  async function listOf({ numbers, isWhole }) {
    const page = Math.min(asked, Math.max(1, Math.ceil(numbers.length / PAGE_SIZE)));
    return {
      of,
      query,
      page,
      isWhole,
      ...choices,
      ...suggestions,
      words: explained && wordsOf(explained),
      size: numbers.length,
      kinds: of === "files" ? await countKinds(numbers) : [],
      downloads: of === "repos" ? numbers.reduce((sum, number) => sum + downloads[number], 0) : 0,
      rows: await loadListRows(query, of, numbers.subarray((page - 1) * PAGE_SIZE, page * PAGE_SIZE)),
    };
  }

  const showingFirstMatches = {
    progress: (done, soFar) =>
      visit.progress(done, soFar && (async () => ({ ...(await listOf(soFar())), isSearching: true }))),
  };
  return listOf(await listed(query, of, asked * PAGE_SIZE, showingFirstMatches));
}

function listTotal(list) {
  const total = m("b", { "data-total": list.isWhole ? list.size : null }, counted(list.size, NOUNS[list.of]));
  if (list.isSearching) return [total, " so far. Still searching…"];
  if (!list.isWhole)
    return [
      "At least ",
      total,
      ". ",
      m("a", { href: changedList(list, { all: "yes", page: list.query.page }) }, "Count them all"),
    ];
  const ofKind = ([kind, size]) => [
    countLink(size, "files", { ...list.query, page: null, kind }, figure(size)),
    ` ${KINDS[kind]}`,
  ];
  if (list.kinds.length > 1) return [total, ": ", joined(list.kinds.map(ofKind), ", ")];
  return [total, list.downloads > 0 && ` with ${compact(list.downloads)} downloads`];
}

/** Where no filter says otherwise, the distinct files are those that the overview counts. */
function kindInTheOtherList({ of, query }) {
  const isAboutVerdicts = filtersOf(query).every(({ keys }) => ["verdict", "reason", "kind"].includes(keys[0]));
  if (of === "repos") return query.kind ?? (isAboutVerdicts ? "file" : null);
  return query.kind === "file" && isAboutVerdicts ? null : query.kind;
}

function listActions(list, visit) {
  const other = list.of === "repos" ? "files" : "repos";
  const asOther = changedList({ ...list, of: other }, { sort: null, kind: kindInTheOtherList(list) });
  const onclick = () => visit.work(() => saveCsv(list.query, list.of, visit));
  return m(
    ".actions",
    m("p", { role: "status" }, listTotal(list)),
    !isForReposOnly(list.query) && m("a.quiet", { href: asOther }, `List ${NOUNS[other]}s`),
    m("button", { onclick, disabled: list.size === 0 || list.isSearching }, "Download CSV"),
  );
}

function suggestionsFor({ exact, owner, owned }) {
  return (
    (exact || owner) &&
    m(
      "p.suggestions",
      exact && m("span", "Go to ", repoLink(exact.name)),
      owner && m("span", `The owner ${printable(owner)} has `, countLink(owned, "repos", { owner })),
    )
  );
}

function nothingListed(list) {
  const named = list.query.q && filtersOf(list.query).length === 0;
  if (list.isSearching) return m(".card.empty", m("p", "Searching…"));
  return m(
    ".card.empty",
    m("h2", named ? "No repo in this report has that in its name" : `No ${NOUNS[list.of]} matches`),
    m("p", named ? absenceNote() : "Remove a filter to see more."),
  );
}

function absenceNote() {
  const scope = [CATALOGUE.partial && "a selection of the store", CATALOGUE.public && "public repos"].filter(Boolean);
  return scope.length
    ? `The report covers only ${scope.join(", and only ")}.`
    : "The report covers every repo that was scanned.";
}

function pager(list) {
  const pages = Math.ceil(list.size / PAGE_SIZE);
  const step = (page, text) =>
    page >= 1 && page <= pages
      ? m("a.button", { href: changedList(list, { page: page > 1 ? page : null }) }, text)
      : m("span.button.none", text);
  return (
    pages > 1 &&
    m(
      "nav.pager",
      { "aria-label": "Pages" },
      step(list.page - 1, "Previous"),
      m("span", `Page ${figure(list.page)}`, list.isWhole && ` of ${figure(pages)}`),
      step(list.page + 1, "Next"),
    )
  );
}

const LIST_LEADS = {
  repos:
    "Every repo that was scanned. A row shows the gravest result among its files, and the verdict is about tokenizer.json in tokenizers.",
  files:
    "Each file once, under the most downloaded of the repos that hold its bytes. Files that are read together count as one more, such as a tokenizer.json with its config.",
};

function listView(of) {
  const name = `${capitalized(NOUNS[of])}s`;
  return {
    tab: "repos",
    load: (query, visit) => loadList(of, query, visit),
    title: (list) => (list.words ? `${name}: ${list.words.title}` : name),
    // Another page of the list is read from its top. Another filter leaves the reader at the controls.
    place: (query) => `${of} ${query.page ?? ""}`,
    render: (list, visit) => [
      heading(name),
      m("p.lead", LIST_LEADS[of]),
      listControls(list),
      list.words && m(".card.about", m("h2", prose(list.words.title)), explanation(list.words)),
      suggestionsFor(list),
      listActions(list, visit),
      list.rows.length ? listTable(list) : nothingListed(list),
      m(
        ".below",
        legend(list.rows.flatMap((row) => columnsOf(list.query).map((runtime) => row.marks.get(runtime)))),
        pager(list),
      ),
    ],
  };
}
