// The elements that panels are made of. Users' text stays text in all of them.

import { size } from "./format.js";

const RIGHT_TO_LEFT = String.raw`[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]`;
const WITHIN_PHRASE = String.raw`(?:[ \d\p{Join_Control}]|[.,:!?] )`;
const PHRASE = new RegExp(`(${RIGHT_TO_LEFT}(?:${WITHIN_PHRASE}*${RIGHT_TO_LEFT})*)`, "u");

/** Sets each Arabic or Hebrew phrase apart, or a browser would swap it with the key's next segment. */
function isolated(text) {
  const isolate = (phrase) => Object.assign(document.createElement("bdi"), { textContent: phrase });
  return text.split(PHRASE).map((part, index) => (index % 2 === 1 ? isolate(part) : part));
}

/** Makes an element from `tag.class.class`. A child that is a string becomes text, never markup. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length > 0) node.className = classes.join(" ");
  node.append(...children.flatMap((it) => (typeof it === "string" ? isolated(it) : it)).filter(Boolean));
  return node;
}

export const nothing = (text) => element("p.quiet", text);
export const badge = (tone, text) => element(`span.badge.${tone}`, text);
const database = (db) => (db ? element("small.db", `db ${db}`) : "");

export function keyName({ key, db }) {
  return Object.assign(element("code.key", key, database(db)), { title: key });
}

/** One that the server has cut comes as its start and its whole size. */
function argument(word) {
  const quoted = (text) => (text === "" || text.includes(" ") ? `"${text}"` : text);
  if (typeof word === "string") return [" ", quoted(word)];
  return [" ", quoted(`${word.start}…`), element("small.size", size(word.bytes))];
}

export function commandLine({ words: [name, ...words], words_left_out: more, db, is_in_script: isInScript }) {
  return element(
    "code.command",
    isInScript ? element("small", "script › ") : "",
    element("b", name.start ?? name),
    ...words.flatMap(argument),
    more ? element("small", ` and ${more} more`) : "",
    database(db),
  );
}

export const clientName = ({ name, address }) => element("span.client", name ?? "", " ", element("small", address));

export function bar(tone, share) {
  const filled = element("span");
  filled.style.width = share > 0 ? `max(2px, ${100 * share}%)` : "0";
  return element(`div.bar.${tone}`, filled);
}

/** Rows of a label, a bar and a number. */
export function bars(tone, rows, format) {
  const most = Math.max(...rows.map(([, number]) => number));
  const cells = ([label, number]) => [label, bar(tone, number / most), element("span", format(number))];
  return element("div.rows", ...rows.flatMap(cells));
}

/** `columns` has, under each heading, the function that gives an item's cell. */
export function table(items, columns) {
  const cell = (item, [heading, content]) => {
    const node = element("td", ...[content(item)].flat());
    // A narrow table has no head, and shows this in the cell.
    node.dataset.heading = heading;
    return node;
  };
  const row = (item) => element("tr", ...Object.entries(columns).map((column) => cell(item, column)));
  const head = element("tr", ...Object.keys(columns).map((heading) => element("th", heading)));
  return element("table", head, ...items.map(row));
}
