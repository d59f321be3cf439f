"use strict";
// The runtimes of the store, and the marks that a version matrix shows for them.

const RUNTIMES = CATALOGUE.runtimes.map((runtime) => ({
  ...runtime,
  id: `${runtime.library}@${runtime.version}`,
  name: `${runtime.library} ${runtime.version}`,
}));

const READERS = distinct(RUNTIMES.map((runtime) => runtime.library));

const runtimeWithId = (id) => RUNTIMES.find((runtime) => runtime.id === id);

const runtimesOf = (reader) => RUNTIMES.filter((runtime) => runtime.library === reader);

/** The gravest comes first. */
const MARKS = {
  fails: { sign: "✕", words: "fails" },
  ignores: { sign: "!", words: "ignores a feature" },
  differs: { sign: "≠", words: "runs, but differs or is faulty" },
  untested: { sign: "?", words: "untested" },
  works: { sign: "✓", words: "works" },
};

/** Writes three or more neighbouring releases as a range. */
function versionRanges(runtimes) {
  const runs = [];
  for (const runtime of runtimes.toSorted(by((each) => each.number))) {
    const last = runs.at(-1)?.at(-1);
    if (runtime.published && last?.number === runtime.number - 1) runs.at(-1).push(runtime);
    else runs.push([runtime]);
  }
  const versions = runs.map((run) => run.map((runtime) => runtime.version));
  return versions.flatMap((run) => (run.length > 2 ? `${run[0]} to ${run.at(-1)}` : run)).join(", ");
}

/** Such as "tokenizers 0.20.3 to 1.0.0; transformers 4.57.6". */
function namesOfRuntimes(runtimes, variant) {
  const readers = distinct(runtimes.map((runtime) => runtime.library));
  const parts = readers.map(
    (reader) => `${reader} ${versionRanges(runtimes.filter((each) => each.library === reader))}`,
  );
  return parts.join("; ") + (variant === "slow" ? " (use_fast=False)" : "");
}

const numberedRuntimes = (numbers) => numbers.map((number) => RUNTIMES[number]);
