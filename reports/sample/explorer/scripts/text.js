"use strict";
// Numbers in words, and untrusted text made safe to read and to paste.

const figure = (count) => count.toLocaleString("en");

const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

const spaced = (id) => id.replaceAll("_", " ");

const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** 9,500, 12.3k or 3.4M, as on the overview. */
function compact(count) {
  if (count < 10_000) return figure(count);
  const [suffix, scale] = [
    ["B", 1e9],
    ["M", 1e6],
    ["k", 1e3],
  ].find(([, size]) => count >= 0.9995 * size);
  return Number((count / scale).toFixed(count < 99.95 * scale ? 1 : 0)) + suffix;
}

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
const SHORT_ESCAPES = new Map([
  ["\n", "\\n"],
  ["\r", "\\r"],
  ["\t", "\\t"],
]);

function spelledOut(character) {
  const code = character.codePointAt(0);
  const [prefix, width] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return SHORT_ESCAPES.get(character) ?? `\\${prefix}${code.toString(16).padStart(width, "0")}`;
}

/** Spells out whatever could hide or reorder text. */
const printable = (text) => text.replace(INVISIBLE, spelledOut);

/** The same, for a message that may have several lines. */
const printableLines = (text) => text.split("\n").map(printable).join("\n");

/** For tokens and probe texts, where every kind of space matters. */
const withVisibleSpaces = (text) =>
  printable(text)
    .replaceAll(" ", "␣")
    .replace(/\p{Zs}/gu, spelledOut);

function shellWord(word) {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", `'"'"'`)}'`;
  // What is shown must be what is run, so a word with invisible characters is spelled in bytes.
  const bytes = [...new TextEncoder().encode(word)].map((byte) => String.fromCharCode(byte)).join("");
  return `$'${bytes.replace(/[^\w ./-]/g, spelledOut)}'`;
}

const shellLine = (words) => words.map(shellWord).join(" ");

/** A comparison of two items by what `key` gives for them, for `sort`. */
function by(key) {
  return (one, other) => {
    const [first, second] = [key(one), key(other)];
    return (first > second) - (first < second);
  };
}

const distinct = (items) => [...new Set(items)];
