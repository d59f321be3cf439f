"use strict";
// Takes what was typed or pasted in the search field to the view that answers it.

const PAGE_OF_AN_OWNER = ["models", "datasets", "spaces", "collections", "activity", "papers"];

/** Returns the page of a repo that the report holds at some revision, or null. */
async function addressOfKnown({ repo, revision }) {
  const revisions = await revisionsOf(repo);
  const pinned = revisions.find(
    ({ name, commit }) => splitPin(name)[1] === revision || (commit && revision?.startsWith(commit)),
  );
  if (pinned) return repoAddress(pinned.name);
  const main = revisions.find(({ name }) => splitPin(name)[1] === null);
  if (main) return revision === "main" ? repoAddress(main.name) : addressOf("repo", { name: main.name, revision });
  if (revisions.length === 1 && !revision) return repoAddress(revisions[0].name);
  return revisions.length > 0 ? repoAddress(repo) : null;
}

async function addressOfPasted(pasted) {
  const known = await addressOfKnown(pasted);
  if (known) return known;
  const [first, second] = pasted.repo.split("/");
  if (!second || PAGE_OF_AN_OWNER.includes(second)) return addressOf("repos", { owner: first });
  const ownerless = PAGE_OF_A_REPO.includes(second) && (await findRepo(first));
  return repoAddress(ownerless ? ownerless.name : pasted.repo);
}

/** A word alone may be a repo without an owner, but is more likely a part of many names. */
async function addressOfTyped(text) {
  if (!text.includes("/")) return null;
  const exact = await findRepo(text.startsWith("/") ? `local:${text.replace(/\/$/, "")}` : text);
  if (exact) return repoAddress(exact.name);
  return /^[^/]+\/./.test(text) ? addressOfKnown(parseHubPath(text)) : null;
}

async function addressOfSought(text) {
  const pasted = parseHubAddress(text);
  if (pasted) return addressOfPasted(pasted);
  return (await addressOfTyped(text)) ?? addressOf("repos", { q: text || null });
}

const findView = {
  async load({ q = "" }, visit) {
    visit.redirect(await addressOfSought(q.trim()));
  },
};
