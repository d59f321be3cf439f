"use strict";
// Shows the view that the address names, and looks after the title, the focus and the scroll position.
//
// A view has `load` (from the address to a model), `title` and `render` (of that model), its `tab`, and a
// `place`: while that stays the same, the focus stays where it is. The sections of the page itself are views too.

const PROGRESS_PAUSE = 200;

class Superseded extends Error {}

const app = document.getElementById("app");
let currentVisit = null;
let shown = null;
/** Whether the address has changed, and the router has yet to follow. */
let isLeaving = false;

/** One stay at an address. Work for it ends at its next step once the reader has moved on. */
class Visit {
  constructor(view, query) {
    Object.assign(this, { view, query, isBusy: false, done: null, reported: performance.now() });
  }

  requireCurrent() {
    if (this !== currentVisit || isLeaving) throw new Superseded();
  }

  redirect(address) {
    this.requireCurrent();
    location.replace(address);
    throw new Superseded();
  }

  /** `modelSoFar` may give something to show meanwhile. */
  async progress(done, modelSoFar) {
    this.requireCurrent();
    if (performance.now() - this.reported < PROGRESS_PAUSE) return;
    this.done = done;
    if (modelSoFar) this.show(this.view, await modelSoFar());
    m.redraw();
    // Pieces that are loaded already would otherwise leave the browser no time to draw.
    await new Promise((resolve) => {
      setTimeout(resolve);
    });
    this.reported = performance.now();
  }

  async work(task) {
    if (this.isBusy || this !== currentVisit) return;
    Object.assign(this, { isBusy: true, done: null });
    app.ariaBusy = "true";
    m.redraw();
    try {
      await task();
    } catch (error) {
      if (error instanceof Superseded || this !== currentVisit || isLeaving) return;
      this.show(failureView, error);
    }
    this.isBusy = false;
    m.redraw.sync();
    if (this === currentVisit && !isLeaving) app.ariaBusy = "false";
  }

  show(view, model) {
    this.requireCurrent();
    const before = shown;
    shown = { view, model, visit: this, place: view.place(this.query, model) };
    for (const section of document.querySelectorAll("[data-view]")) section.hidden = section !== model.section;
    markTab(view.tab ?? model.section?.id);
    document.title = `${printable(view.title(model)).replaceAll("`", "")} · tokscan`;
    m.redraw.sync();
    if (before?.visit !== this || view === failureView) arrive(before, model.target);
  }
}

function markTab(tab) {
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  }
}

const visibleLinks = () => [...document.querySelectorAll("main a")].filter((link) => link.offsetParent);

const folds = () => [...app.querySelectorAll("details")];

/** Notes in the history where the reader is, for Back and reload. */
function notePosition(link) {
  const unfolded = folds().map((fold) => fold.open);
  history.replaceState({ scroll: scrollY, link: visibleLinks().indexOf(link), unfolded }, "");
}

function arrive(before, target) {
  const top = [...document.querySelectorAll("main h1")].find((each) => each.offsetParent);
  const lostFocus = document.activeElement === document.body || document.activeElement.closest(".masthead");
  const stays = before?.place === shown.place || document.activeElement.closest("#app .controls, #app thead");
  if (history.state) {
    folds().forEach((fold, index) => fold.toggleAttribute("open", history.state.unfolded[index]));
    if (before && (!stays || lostFocus)) (visibleLinks()[history.state.link] ?? top).focus({ preventScroll: true });
    scrollTo(0, history.state.scroll);
  } else if (target) {
    target.querySelector("summary")?.focus({ preventScroll: true });
    target.scrollIntoView();
  } else if (before && (!stays || lostFocus)) {
    top.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (!before && location.hash) {
    // The browser has scrolled to where the section lay while all were shown.
    scrollTo(0, 0);
  }
}

const failureView = {
  title: () => "Cannot show this",
  place: () => "failure",
  render: (error) => [
    heading(error instanceof AddressError ? "This address leads nowhere" : "This view could not be loaded"),
    m(
      ".notice.failure",
      { role: "alert" },
      m("p", printable(error.message)),
      error instanceof AddressError
        ? m("p", m("a", { href: "#repos" }, "List every repo"))
        : m("p", "That says nothing about any repo. ", m("button", { onclick: () => location.reload() }, "Try again")),
    ),
  ],
};

/** A part of the page that needs no script: a section, or something in one. */
const sectionView = {
  load({ id = "overview" }) {
    const target = document.getElementById(id);
    const section = target?.closest("[data-view]");
    if (!section) throw new AddressError(`This report has no view “${id}”.`);
    if (target.matches("details")) target.open = true;
    return { section, target: target === section ? null : target };
  },
  title: ({ section }) => section.querySelector("h1").textContent,
  place: (_, { section }) => section.id,
  render: () => null,
};

function route(view, fromPath = () => ({})) {
  return {
    onmatch(parameters) {
      const visit = new Visit(view, { ...currentQuery(), ...fromPath(parameters) });
      currentVisit = visit;
      isLeaving = false;
      // Mithril mounts its root only after this has returned.
      setTimeout(() => visit.work(async () => visit.show(view, await view.load(visit.query, visit))));
    },
    render() {
      const { isBusy, done } = currentVisit;
      const body = shown?.view.render(shown.model, shown.visit);
      return [
        isBusy && m("progress", { "aria-label": "Loading", ...(done === null ? {} : { value: done }) }),
        // A new repo gets new elements, so that nothing stays unfolded from the last.
        [m("div", { key: shown?.view === repoView ? shown.place : "view" }, body)],
      ];
    },
  };
}

function listenToThePage() {
  const search = document.querySelector("#find input");
  search.form.addEventListener("submit", (event) => {
    event.preventDefault();
    notePosition();
    location.assign(addressOf("find", { q: search.value }));
    search.form.reset();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
    event.preventDefault();
    search.focus();
  });
  addEventListener("click", ({ target }) => {
    const link = target.closest("a[href^='#']");
    const folded = target.closest("details[id] > summary")?.parentElement;
    if (link) notePosition(link);
    else if (folded) history.replaceState(null, "", `#${folded.open ? folded.closest("[data-view]").id : folded.id}`);
  });
  app.addEventListener("toggle", () => app.ariaBusy === "false" && notePosition(document.activeElement), true);
  addEventListener("popstate", () => {
    isLeaving = true;
    app.ariaBusy = "true";
  });
  // By `pagehide` it is too late to write to the history.
  addEventListener("scrollend", () => app.ariaBusy === "false" && notePosition(document.activeElement));
}

history.scrollRestoration = "manual";
listenToThePage();
m.route.prefix = "#";
m.route(app, "/", {
  "/": route(sectionView),
  "/repos": route(listView("repos")),
  "/models": route(listView("repos")),
  "/files": route(listView("files")),
  "/compare": route(compareView),
  "/find": route(findView),
  "/repo": route(repoView),
  "/repo/:name...": route(repoView, ({ name }) => ({ name: name.replace(/\/$/, "") })),
  "/:id...": route(sectionView, ({ id }) => ({ id })),
});
// Without the catalogue nothing works, and the notice must stay.
if (typeof CATALOGUE !== "undefined") document.getElementById("unscripted").remove();
