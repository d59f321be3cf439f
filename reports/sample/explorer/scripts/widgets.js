"use strict";
// Small parts that several views use. Mithril writes every string as text, and nothing here asks it for markup.

const heading = (...content) => m("h1", { tabindex: -1 }, ...content);

/** A rule's own words, in which backticks are the only markup. */
function prose(text = "") {
  return text.split("`").map((part, index) => (index % 2 ? m("code", printable(part)) : printable(part)));
}

const joined = (items, between) => items.flatMap((item, index) => (index ? [between, item] : [item]));

const repoLink = (name) => m("a", { href: repoAddress(name) }, printable(name));

const verdictBadge = (verdict) => m("span.verdict", { class: verdict }, spaced(verdict));

const NOUNS = { repos: "repo", files: "distinct file" };

/** A count that leads to the list that it counts. */
function countLink(size, of, filters, text = counted(size, NOUNS[of])) {
  return size ? m("a", { href: addressOf(of, filters), "data-count": size }, text) : m("span.none", text);
}

const markSign = (mark) => m("b.mark", { class: mark, role: "img", title: MARKS[mark].words }, MARKS[mark].sign);

function legend(marks) {
  const shown = Object.keys(MARKS)
    .filter((mark) => marks.includes(mark))
    .reverse();
  return m(
    "p.legend",
    { "aria-hidden": "true" },
    shown.map((mark) => m("span", markSign(mark), MARKS[mark].words)),
  );
}

const Command = {
  async copy(text, shown) {
    try {
      await navigator.clipboard.writeText(text);
      this.label = "Copied";
    } catch {
      // A plain http host gets no clipboard.
      getSelection().selectAllChildren(shown);
      this.label = "Selected";
    }
    m.redraw();
  },
  view({ attrs: { text } }) {
    const onclick = (event) => this.copy(text, event.target.previousSibling);
    const onblur = () => {
      this.label = null;
    };
    // A browser would break a line after the dashes of a flag.
    const words = joined(
      text.split(" ").map((word) => m("span", word)),
      " ",
    );
    return m(
      ".pasteable",
      m("pre.command", words),
      m("button", { onclick, onblur, "aria-live": "polite" }, this.label ?? "Copy"),
    );
  },
};

/** `line` is quoted for a shell already. */
const command = (line) => m(Command, { text: printable(line) });

/** An option is a value and its text. A group of them is a label and a list. */
function choice(label, value, options, choose) {
  const option = ([each, text]) =>
    Array.isArray(text)
      ? m("optgroup", { label: each }, text.map(option))
      : m("option", { value: each }, printable(text));
  const onchange = (event) => {
    // Until the address has changed, a redraw would put the old value back.
    event.redraw = false;
    choose(event.target.value || null);
  };
  return m(
    "label.field",
    m("span", label),
    m("select", { value: value ?? "", onchange, class: value ? "set" : "" }, options.map(option)),
  );
}

function runtimeOptions(readers = READERS) {
  return readers.map((reader) => [reader, runtimesOf(reader).map(({ id, name }) => [id, name])]);
}

function card(title, note, ...content) {
  return m("section.card.flush", m("header", m("h2", title), note && m("p", note)), ...content);
}

function explanation(words) {
  return [
    words.explanation && m("p", prose(words.explanation)),
    words.remedy && m("p", m("b", "Remedy: "), prose(words.remedy)),
  ];
}
