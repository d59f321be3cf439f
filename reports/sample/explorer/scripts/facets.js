"use strict";
// Reads the facets that facets.py describes. `of` is "repos" or "files" throughout.

const loadedFacets = new Map();

/** Returns the facet's `tags`, and its `classes` with the numbers of their tags. */
function loadFacet(facet, of) {
  return remembered(loadedFacets, `${facet}-${of}`, async () => {
    const [tags, rows] = await Promise.all([loadTable(`${facet}-tags`), loadTable(`${facet}-${of}-classes`)]);
    return { tags, classes: rows.map(([size, downloads, tagNumbers]) => ({ size, downloads, tagNumbers })) };
  });
}

async function tagsOf(facet, of, number) {
  const [{ tags, classes }, own] = await Promise.all([loadFacet(facet, of), loadRow(`${facet}-${of}`, number)]);
  return classes[own].tagNumbers.map((each) => tags[each]);
}

/** Returns a function from the number of a repo or file to `judge` of its tags. That is called once for each class. */
async function judgeAll(facet, of, judge) {
  const [{ tags, classes }, column] = await Promise.all([loadFacet(facet, of), loadTable(`${facet}-${of}`)]);
  const answers = classes.map(({ tagNumbers }) => judge(tagNumbers.map((each) => tags[each])));
  return (number) => answers[column[number]];
}

/** Puts the tags of the facet `standing` in the shape that a row shows. */
function standingOf(tags, of) {
  const all = (name) => tags.filter(([first]) => first === name).map((tag) => tag.slice(1));
  const problems = all("problem").map(([cause, library, effect, version]) => ({ cause, library, effect, version }));
  // Among the distinct files, what another reader is given has a row of its own.
  const notGiven = of === "repos" ? all("not given") : [];
  const marks = new Map(notGiven.map(([number]) => [RUNTIMES[number], "untested"]));
  for (const [number, outcome] of all("outcome")) {
    const runtime = RUNTIMES[number];
    const hasProblem = problems.some(
      ({ library, version }) => library === runtime.library && version === runtime.version,
    );
    marks.set(runtime, outcome === "works" && hasProblem ? "differs" : outcome);
  }
  return { verdict: all("verdict")[0]?.[0], reason: all("reason")[0]?.[0], problems, marks };
}

/** Returns the comparison of two runtimes, or null if `tokscan diff` cannot compare them. */
async function loadComparison(from, to) {
  const number = CATALOGUE.comparisons.findIndex(([one, other]) => one === from && other === to);
  return number < 0 ? null : loadRow("comparisons", number);
}

/** Returns the groups of a comparison, each a change and a cause, that these tags of its facet fall in. */
function groupsOf(comparison, tags) {
  return distinct(tags.map(([, number]) => comparison.groups[comparison.groupOfCase[number]]));
}

const loadedDownloads = new Map();

/** Returns each repo's downloads, by its number. */
function loadDownloads() {
  return remembered(loadedDownloads, "all", async () => {
    const downloads = new Float64Array(rowCount("repos"));
    let first = 0;
    for (const [value, repos] of await loadTable("downloads")) {
      downloads.fill(value, first, first + repos);
      first += repos;
    }
    return downloads;
  });
}
