"use strict";
// Works out which repos or files a list holds, in which order, and what each row shows.
// They are numbered by downloads, so the usual order needs no sorting, and a count needs no names.

const PAGE_SIZE = 50;
// A search of a larger report stops at a full page, until the reader asks for the rest.
const PIECES_ALWAYS_SEARCHED = 25;

async function filtered(query, of) {
  const tests = await Promise.all(filtersOf(query).map((filter) => filter.test(query, of)));
  const all = new Uint32Array(rowCount(of)).map((_, number) => number);
  return tests.reduce((numbers, test) => numbers.filter((number) => test(number)), all);
}

/** Yields these numbers, which ascend, a piece at a time: each with its row, and the share that is done. */
async function* withRows(of, numbers) {
  const size = pieceSize(of);
  const needed = new Set();
  numbers.forEach((number) => needed.add(Math.floor(number / size)));
  let next = 0;
  for await (const [piece, rows] of eachPiece(of, [...needed])) {
    const first = next;
    while (numbers[next] < (piece + 1) * size) next += 1;
    yield { part: numbers.subarray(first, next), rowOf: (number) => rows[number % size], done: next / numbers.length };
  }
}

const searchTerms = (text) => (parseHubAddress(text.trim())?.repo ?? text).toLowerCase().split(/\s+/).filter(Boolean);

/** Returns those of the repos whose names hold every term, and whether all were searched. */
async function searched(numbers, text, enough, visit) {
  const terms = searchTerms(text);
  const found = [];
  for await (const { part, rowOf, done } of withRows("repos", numbers)) {
    for (const number of part) {
      const name = rowOf(number).toLowerCase();
      if (terms.every((term) => name.includes(term))) found.push(number);
    }
    if (done < 1 && found.length > enough) return { numbers: Uint32Array.from(found), isWhole: false };
    await visit.progress(done, () => ({ numbers: Uint32Array.from(found), isWhole: false }));
  }
  return { numbers: Uint32Array.from(found), isWhole: true };
}

/** Returns a function from each of these numbers to `pick` of its row. */
async function fromRows(of, numbers, visit, pick) {
  const picked = new Array(rowCount(of));
  for await (const { part, rowOf, done } of withRows(of, numbers)) {
    part.forEach((number) => {
      picked[number] = pick(rowOf(number));
    });
    await visit.progress(done);
  }
  return (number) => picked[number];
}

function placeIn(names, name) {
  return names.includes(name) ? names.indexOf(name) : names.length;
}

function sortKey(column, of, numbers, visit) {
  const byStanding = (key) => judgeAll("standing", of, (tags) => key(standingOf(tags, of)));
  const runtime = runtimeWithId(column);
  if (runtime) return byStanding(({ marks }) => placeIn(Object.keys(MARKS), marks.get(runtime)));
  if (column === "verdict") return byStanding(({ verdict }) => placeIn(Object.keys(CATALOGUE.verdicts), verdict));
  if (column === "name") return fromRows(of, numbers, visit, (row) => (of === "repos" ? row : row[0]).toLowerCase());
  if (column === "repos" && of === "files") return fromRows(of, numbers, visit, ([, , , repos]) => -repos);
  throw new AddressError(`This list has no column “${column}” to sort by.`);
}

/** `sort` is a column, whose largest, gravest or first comes first. A `-` before it turns that round. */
function parseSort(sort = "downloads") {
  return { column: sort.replace(/^-/, ""), isReversed: sort.startsWith("-") };
}

async function sorted(numbers, query, of, visit) {
  const { column, isReversed } = parseSort(query.sort);
  if (column === "downloads") return isReversed ? numbers.toReversed() : numbers;
  const ascending = by(await sortKey(column, of, numbers, visit));
  // An array's sort is stable, so ties stay in the order of their downloads.
  return Uint32Array.from([...numbers].sort(isReversed ? (one, other) => ascending(other, one) : ascending));
}

let lastListing = {};

/** Returns the list's `numbers` in order, and whether it `isWhole`. It may stop once it has more than `enough`. */
async function listed(query, of, enough, visit) {
  const key = addressOf(of, { ...query, page: null });
  if (lastListing.key === key && (lastListing.isWhole || lastListing.numbers.length > enough)) return lastListing;
  let found = { numbers: await filtered(query, of), isWhole: true };
  if (query.q) {
    const mayStop = !query.sort && !query.all && pieceCount("repos") > PIECES_ALWAYS_SEARCHED;
    found = await searched(found.numbers, query.q, mayStop ? enough : Infinity, visit);
  }
  lastListing = { key, isWhole: found.isWhole, numbers: await sorted(found.numbers, query, of, visit) };
  return lastListing;
}

async function identityOf(of, number) {
  const row = await loadRow(of, number);
  if (of === "repos") return { name: row, downloads: (await loadDownloads())[number] };
  const [name, path, kind, repos, downloads] = row;
  return { name, path, kind, repos, downloads };
}

async function loadListRow(query, of, number) {
  const [identity, tags] = await Promise.all([identityOf(of, number), tagsOf("standing", of, number)]);
  const standing = standingOf(tags, of);
  if (!query.from) {
    const causes = distinct(standing.problems.filter((problem) => isAsked(query, problem)).map(({ cause }) => cause));
    return { number, ...identity, ...standing, causes };
  }
  const comparison = await loadComparison(query.from, query.to);
  const groups = groupsAsked(query, comparison, await tagsOf(comparison.facet, of, number));
  const causes = distinct(groups.map(({ cause }) => cause).filter(Boolean));
  return { number, ...identity, ...standing, causes, changes: distinct(groups.map(({ change }) => change)) };
}

const loadListRows = (query, of, numbers) => Promise.all([...numbers].map((number) => loadListRow(query, of, number)));

/** The runtimes that get a column. */
function columnsOf(query) {
  if (query.from) return [query.from, query.to].map(runtimeWithId);
  const reader = query.reader ?? runtimeWithId(query.version)?.library;
  return reader ? runtimesOf(reader) : RUNTIMES;
}
