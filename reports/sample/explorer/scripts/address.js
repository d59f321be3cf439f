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

const HUB_HOST = /^(https?:\/\/[^/]+|(www\.)?(huggingface|hf)\.co|hf:\/)\/(models\/)?/i;
const PAGE_OF_A_REVISION = ["tree", "blob", "resolve", "raw", "blame", "commit", "commits", "edit"];

/** Returns the `repo` (or the owner) and any `revision` that a pasted address names, or null for other text. */
function parseHubAddress(text) {
  const prefix = text.startsWith(CATALOGUE.hub) ? CATALOGUE.hub : text.match(HUB_HOST)?.[0];
  if (!prefix) return null;
  const parts = text.slice(prefix.length).split(/[?#]/)[0].split("/").filter(Boolean).map(decoded);
  // The oldest repos have no owner.
  const nameLength =
    parts.length > 2 && PAGE_OF_A_REVISION.includes(parts[1]) && !PAGE_OF_A_REVISION.includes(parts[2]) ? 1 : 2;
  const [page, ...rest] = parts.slice(nameLength);
  const revision = rest.slice(0, rest[0] === "refs" ? 3 : 1).join("/");
  const repo = parts
    .slice(0, nameLength)
    .join("/")
    .replace(/\.git$/, "");
  return repo ? { repo, revision: PAGE_OF_A_REVISION.includes(page) && revision ? revision : null } : null;
}
