"use strict";
// Two outputs for one text, one above the other, with what differs marked.

const OUTPUT_KINDS = {
  ids: "ids",
  type_ids: "type ids",
  decoded: "decoded text",
  offsets: "offsets",
  tokens: "tokens",
};

/** Returns for each list whether each of its items is outside the longest sequence that both share. */
function unsharedItems(one, other) {
  const shared = upTo(one.length + 1).map(() => new Array(other.length + 1).fill(0));
  for (let i = one.length - 1; i >= 0; i -= 1) {
    for (let j = other.length - 1; j >= 0; j -= 1) {
      shared[i][j] = one[i] === other[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const flags = [one.map(() => true), other.map(() => true)];
  for (let i = 0, j = 0; i < one.length && j < other.length;) {
    if (one[i] === other[j]) flags[0][i++] = flags[1][j++] = false;
    else if (shared[i + 1][j] >= shared[i][j + 1]) i += 1;
    else j += 1;
  }
  return flags;
}

/** The store cuts a long output short, and then it is no longer JSON. */
function itemsOf(kind, output) {
  if (kind === "offsets") return output.match(/\[\d+, ?\d+\]/g) ?? [];
  // A negative number is the checksum of the ids that were left out.
  if (kind !== "decoded") return (output.match(/(-?\d+|null)(?=[,\]])/g) ?? []).filter((id) => !id.startsWith("-"));
  try {
    return [...JSON.parse(output)];
  } catch {
    return [...output.slice(1)];
  }
}

/** Cuts both lists to `width` items around their first difference. */
function windowsOf(lists, width) {
  const [one, other] = lists;
  const firstDifference = upTo(one.length + 1).find((index) => index === one.length || one[index] !== other[index]);
  const start = Math.max(0, Math.min(firstDifference - width / 4, Math.max(one.length, other.length) - width));
  return lists.map((items) => ({ start, more: items.length > start + width, ids: items.slice(start, start + width) }));
}

function tokenChip({ ids, strings, texts }, index, differs) {
  const text = texts?.[index] ?? strings?.[index];
  const title = strings?.[index] && printable(strings[index]);
  return m(
    differs ? "mark.token" : "span.token",
    { title },
    typeof text === "string" && m("span", withVisibleSpaces(text)),
    m(typeof text === "string" ? "small" : "span", String(ids[index] ?? "no id")),
  );
}

function outputLine(kind, window, flags) {
  const character = (each, index) => (flags[index] ? m("mark", withVisibleSpaces(each)) : withVisibleSpaces(each));
  const items =
    kind === "decoded"
      ? m("samp", window.ids.map(character))
      : window.ids.map((_, index) => tokenChip(window, index, flags[index]));
  const gap = m("span.none", "…");
  return m(
    "dd.tokens",
    window.start > 0 && gap,
    window.ids.length ? items : m("span.none", "nothing"),
    window.more && gap,
  );
}

const sideName = ({ runtimes, variant }) => namesOfRuntimes(numberedRuntimes(runtimes), variant);

function bothOutputs({ kind, before, after }) {
  const sides = [before, after];
  const windows =
    before.tokens && after.tokens
      ? sides.map((side) => side.tokens)
      : windowsOf(
          sides.map((side) => itemsOf(kind, side.output ?? "")),
          kind === "decoded" ? 160 : 32,
        );
  const flags = unsharedItems(windows[0].ids, windows[1].ids);
  // Where one side was cut while the two agreed, the rest of the other is no difference.
  flags.forEach((own, side) => {
    if (windows[1 - side].more && flags[1 - side].at(-1) === false) own.fill(false, own.lastIndexOf(false));
  });
  return [
    m(
      "dl.outputs",
      sides.map((side, index) => [m("dt", sideName(side)), outputLine(kind, windows[index], flags[index])]),
    ),
    !flags.flat().includes(true) && m("p.soft", "They differ beyond the part that the store keeps."),
  ];
}

function differenceEntry(difference, wordsOf) {
  const { kind, text, cause, before, after } = difference;
  const title = ["Other ", OUTPUT_KINDS[kind]];
  const isWithheld = text === undefined;
  return m(
    "article.entry",
    m("h4", title, cause && m("span.soft", " · ", prose(wordsOf(cause).title))),
    isWithheld
      ? m("p", `Between ${sideName(before)} and ${sideName(after)}. `, withheldNote())
      : [m("p.probe", m("span.soft", "Text "), m("samp", withVisibleSpaces(text))), bothOutputs(difference)],
  );
}

const withheldNote = () =>
  CATALOGUE.public && m("span.withheld", "A public report withholds the text of a gated file.");

function differenceSection(differences, wordsOf) {
  const inOrder = differences
    .toSorted(by(({ before }) => before.runtimes[0]))
    .sort(by(({ after }) => after.runtimes[0]))
    .sort(by(({ kind }) => Object.keys(OUTPUT_KINDS).indexOf(kind)));
  const entries = (everyday) =>
    inOrder.filter((each) => each.everyday === everyday).map((each) => differenceEntry(each, wordsOf));
  const [counting, others] = [entries(true), entries(false)];
  return [
    counting.length > 0 && m("section.part", { "data-part": "outputs" }, m("h3", "Outputs that differ"), counting),
    others.length > 0 &&
      m(
        "details.part",
        m(
          "summary",
          `${counted(others.length, "difference")} only in offsets or on rare input, which no verdict counts`,
        ),
        others,
      ),
  ];
}
