"use strict";
// Loads the report's tables piece by piece. A piece is a script, since a page on disk may not fetch.

class PieceError extends Error {}

const arrivedPieces = new Map();
const requestedPieces = new Map();
const PIECES_AT_ONCE = 8;

/** Each piece is one call of this. */
function receivePiece(stamp, name, rows) {
  arrivedPieces.set(name, { stamp, rows });
}

function runScript(path) {
  return new Promise((resolve) => {
    const script = Object.assign(document.createElement("script"), { src: `${path}?${CATALOGUE.stamp}` });
    script.onload = script.onerror = () => resolve(script.remove());
    document.head.append(script);
  });
}

async function fetchPiece(name) {
  const path = `explorer/pieces/${name}.js`;
  await runScript(path);
  const piece = arrivedPieces.get(name);
  arrivedPieces.delete(name);
  if (!piece) {
    throw new PieceError(`${path} is missing or damaged. Copy the report’s whole folder, or check the connection.`);
  }
  if (piece.stamp !== CATALOGUE.stamp) {
    throw new PieceError(`${path} is from another report. This one may have been replaced, so reload the page.`);
  }
  return piece.rows;
}

/** Calls `load` once for each key, and again only if that failed. */
function remembered(memory, key, load) {
  if (!memory.has(key)) {
    memory.set(key, load());
    memory.get(key).catch(() => memory.delete(key));
  }
  return memory.get(key);
}

function loadPiece(table, number) {
  const name = `${table}-${number}`;
  return remembered(requestedPieces, name, () => fetchPiece(name));
}

const rowCount = (table) => CATALOGUE.tables[table].rows;

const pieceSize = (table) => CATALOGUE.tables[table].size;

const pieceCount = (table) => Math.ceil(rowCount(table) / pieceSize(table));

async function loadRow(table, number) {
  const size = pieceSize(table);
  return (await loadPiece(table, Math.floor(number / size)))[number % size];
}

/** Yields the rows of each of these pieces in turn, with the next few on their way. */
async function* eachPiece(table, numbers) {
  for (const [index, number] of numbers.entries()) {
    // Their failures are reported when their turn comes.
    numbers.slice(index + 1, index + PIECES_AT_ONCE).forEach((next) => loadPiece(table, next).catch(() => {}));
    yield [number, await loadPiece(table, number)];
  }
}

const upTo = (count) => Array.from({ length: count }, (_, number) => number);

async function loadTable(table) {
  return [].concat(...(await Promise.all(upTo(pieceCount(table)).map((number) => loadPiece(table, number)))));
}

const loadedWords = new Map();

/** Returns a function from the id of a cause or rule to its title, explanation and remedy. */
function loadWords() {
  return remembered(loadedWords, "all", async () => {
    const known = new Map((await loadTable("words")).map((words) => [words.id, words]));
    return (id) => known.get(id) ?? { id, title: id };
  });
}
