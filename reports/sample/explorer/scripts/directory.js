"use strict";
// Finds repos by name. The directory is in the order of the names, so a name or an owner takes few pieces.

/** As in directory.sql. */
const keyOf = (name) => name.replace(/[^ -~]/gu, "?").toLowerCase();

function entryOf([name, number, downloads, status, commit, more]) {
  const fileOf = ([path, kind, unit, status, size, error]) => ({ path, kind, unit, status, size, error });
  const files = (rows = []) => rows.map(fileOf).sort(by((file) => file.path));
  return { name, number, downloads, status, commit, ...more, units: files(more.units), others: files(more.others) };
}

/** Returns the rows whose keys lie between these two, both included. */
async function rowsBetween(low, high) {
  const { firstKeys } = CATALOGUE;
  const mayHold = (number) => firstKeys[number] <= high && !(firstKeys[number + 1] < low);
  const found = [];
  for await (const [, rows] of eachPiece("directory", upTo(firstKeys.length).filter(mayHold))) {
    found.push(rows.filter(([name]) => low <= keyOf(name) && keyOf(name) <= high));
  }
  return found.flat();
}

/** The Hub ignores case, so another spelling will do where this one is unknown. Returns null if none is known. */
async function findRepo(name) {
  const rows = await rowsBetween(keyOf(name), keyOf(name));
  const row = rows.find(([each]) => each === name) ?? rows.find(([each]) => each.toLowerCase() === name.toLowerCase());
  return row ? entryOf(row) : null;
}

async function reposStartingWith(prefix) {
  const rows = await rowsBetween(keyOf(prefix), `${keyOf(prefix)}\x7f`);
  return rows.filter(([name]) => name.toLowerCase().startsWith(prefix.toLowerCase())).map(entryOf);
}

const reposOfOwner = (owner) => reposStartingWith(`${owner}/`);

/** Returns the entries of a repo's default branch and of its pinned revisions. */
async function revisionsOf(repo) {
  const [main, pins] = await Promise.all([findRepo(repo), isLocal(repo) ? [] : reposStartingWith(`${repo}@`)]);
  return main ? [main, ...pins] : pins;
}
