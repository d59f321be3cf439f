"use strict";
// The commands that a repo's page offers for pasting.

const targetOf = (name) => name.replace(/^local:/, "");

/** As `Reader.arguments`, for several readers at once. */
function versionArguments(runtimes) {
  const flags = distinct(runtimes.map(({ flag }) => flag ?? "--readers"));
  return flags.flatMap((each) => {
    const own = runtimes.filter(({ flag }) => (flag ?? "--readers") === each);
    const versions = own.map(({ flag, library, argument }) => (flag ? argument : `${library}@${argument}`)).join(",");
    return each === "--versions" && versions === CATALOGUE.defaultVersions ? [] : [each, versions];
  });
}

const tokenizersOf = (units) => units.filter(({ kind }) => kind === "file");

/** Returns a purpose and the words of a command for each thing that may help with this repo. */
function commandsFor({ repo, units, wordsOf }) {
  const target = targetOf(repo.name);
  const results = units.flatMap((unit) => unit.results);
  const findings = units.flatMap((unit) => unit.findings);
  const tested = RUNTIMES.filter(({ number }) => results.some((result) => result.runtimes.includes(number)));
  const repairable = findings.filter(({ rule, severity }) => severity !== "note" && wordsOf(rule).repairable);
  const rules = distinct(repairable.map(({ rule }) => rule))
    .sort()
    .join(",");
  // A repair is verified in the readers that showed the fault.
  const further = tested.filter(
    ({ library }) => library !== READERS[0] && repairable.some((each) => each.library === library),
  );
  const verdicts = units.map((unit) => unit.verdict);
  return [
    [
      units.length || repo.status !== "no_tokenizer" ? "Test it as it is now" : "Look for a tokenizer of another kind",
      ["check", target, ...versionArguments(tested)],
    ],
    rules && [
      "See whether a repair fits. It only shows the diff",
      ["fix", target, "--rule", rules, ...versionArguments(further)],
    ],
    tokenizersOf(units).length > 1 && ["Find a pin for all its files, in the store", ["pin", target]],
    verdicts.some((verdict) => ["regressed", "diverges", "needs_newer"].includes(verdict)) && [
      "Find the release at which it changed",
      ["bisect", target],
    ],
    verdicts.some((verdict) => ["regressed", "broken"].includes(verdict)) && [
      "Cut it down to a small file for a bug report",
      ["shrink", target],
    ],
  ].filter(Boolean);
}

function commandCard(page) {
  return card(
    "Commands",
    null,
    m(
      ".part",
      commandsFor(page).map(([purpose, words]) => [m("p.soft", purpose), command(shellLine(["tokscan", ...words]))]),
    ),
  );
}
