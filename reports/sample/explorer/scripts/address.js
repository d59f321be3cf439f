"use strict";
// The addresses of the views, and those of the Hub. `addresses.py` makes the same for the page's own links.

/** A parameter without a value is left out. */
function addressOf(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== null);
  const query = new URLSearchParams(given).toString().replace(/%(40|2C|2F)/g, decodeURIComponent);
  return query ? `#${view}?${query}` : `#${view}`;
}

function repoAddress(name) {
  return /^[\w.@:-]+(\/[\w.@:-]+)*$/.test(name) ? `#repo/${name}` : addressOf("repo", { name });
}

/** Mithril decodes a query twice, which would spoil a value with `&` or `%` in it. */
function currentQuery() {
  const start = location.hash.indexOf("?");
  return start < 0 ? {} : Object.fromEntries(new URLSearchParams(location.hash.slice(start + 1)));
}

const isLocal = (name) => name.startsWith("local:");

/** Returns the repo, and the revision that its name pins, if any. */
function splitPin(name) {
  const at = isLocal(name) ? -1 : name.indexOf("@");
  return at < 0 ? [name, null] : [name.slice(0, at), name.slice(at + 1)];
}

function hubAddress(name) {
  const [repo, revision] = splitPin(name);
  const page = CATALOGUE.hub + repo.split("/").map(encodeURIComponent).join("/");
  return revision ? `${page}/tree/${encodeURIComponent(revision)}` : page;
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

const HUB_HOST = /^((https?:\/\/[^/]+|(www\.)?(huggingface|hf)\.co|hf:\/)\/(models\/)?|git@[\w.-]+:)/i;
const PAGE_OF_A_REVISION = ["tree", "blob", "resolve", "raw", "blame", "commit", "commits", "edit"];
const PAGE_OF_A_REPO = [...PAGE_OF_A_REVISION, "discussions", "settings"];

/** Returns the `repo` (or the owner) and any `revision` that a path on the Hub names. */
function parseHubPath(path) {
  const parts = path.split(/[?#]/)[0].split("/").filter(Boolean).map(decoded);
  // The oldest repos have no owner.
  const nameLength =
    parts.length > 2 && PAGE_OF_A_REPO.includes(parts[1]) && !PAGE_OF_A_REPO.includes(parts[2]) ? 1 : 2;
  const [page, ...rest] = parts.slice(nameLength);
  const ofPage = PAGE_OF_A_REVISION.includes(page) && rest.slice(0, rest[0] === "refs" ? 3 : 1).join("/");
  const [name, pinned] = splitPin(parts.slice(0, nameLength).join("/"));
  // git adds `.git`, and Ollama a quantisation.
  return { repo: name.replace(/\.git$|:[\w.-]+$/, ""), revision: pinned || ofPage || null };
}

/** The same for a pasted address. Returns null for other text. */
function parseHubAddress(text) {
  const prefix = text.startsWith(CATALOGUE.hub) ? CATALOGUE.hub : text.match(HUB_HOST)?.[0];
  const named = prefix && parseHubPath(text.slice(prefix.length));
  return named?.repo ? named : null;
}
