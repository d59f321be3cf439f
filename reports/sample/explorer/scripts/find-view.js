"use strict";
// Takes what was typed or pasted in the search field to the view that answers it.

async function addressOfPasted({ repo, revision }) {
  const revisions = await revisionsOf(repo);
  const pinned = revisions.find(
    ({ name, commit }) => splitPin(name)[1] === revision || (commit && revision?.startsWith(commit)),
  );
  if (pinned) return repoAddress(pinned.name);
  const main = revisions.find(({ name }) => splitPin(name)[1] === null);
  if (main) return revision === "main" ? repoAddress(main.name) : addressOf("repo", { name: main.name, revision });
  if (revisions.length === 1 && !revision) return repoAddress(revisions[0].name);
  return repo.includes("/") ? repoAddress(repo) : addressOf("repos", { owner: repo });
}

async function addressOfSought(text) {
  const pasted = parseHubAddress(text);
  if (pasted) return addressOfPasted(pasted);
  // A word alone may be a repo without an owner, but is more likely a part of many names.
  const repo = text.includes("/") && (await findRepo(text.startsWith("/") ? `local:${text.replace(/\/$/, "")}` : text));
  return repo ? repoAddress(repo.name) : addressOf("repos", { q: text || null });
}

const findView = {
  async load({ q = "" }, visit) {
    visit.redirect(await addressOfSought(q.trim()));
  },
};
