// The panels that show a checkup, and the results of a search.

import { compact, count, element, percent, plural, size, span } from "./format.js";

function fill(id, remark, ...children) {
  if (remark !== null) document.querySelector(`#${id} h2 small`).textContent = remark;
  const body = document.querySelector(`#${id} .body`);
  const fresh = element("div.body", ...children);
  // Replacing what has not changed would undo a selection, such as of a fix to be copied.
  if (!body.isEqualNode(fresh)) body.replaceChildren(...fresh.childNodes);
}

function bar(tone, share) {
  const filled = element("span");
  filled.style.width = share > 0 ? `max(2px, ${100 * share}%)` : "0";
  return element(`div.bar.${tone}`, filled);
}

/** Rows of a label, a bar and a number. */
function bars(tone, rows, format) {
  const most = Math.max(...rows.map(([, number]) => number));
  const cells = ([label, number]) => [label, bar(tone, number / most), element("span", format(number))];
  return element("div.rows", ...rows.flatMap(cells));
}

function keyName({ key, db }) {
  const name = element("code", key, db === 0 ? "" : element("small", ` db ${db}`));
  name.title = key;
  return name;
}

const nothing = (text) => element("p.quiet", text);

function showFindings({ findings }) {
  const card = (finding) =>
    element(
      `article.finding.${finding.severity}`,
      element("span.badge", finding.severity),
      element("h3", finding.summary),
      element("p.quiet", finding.evidence),
      element("p.advice", finding.advice),
      element("code", finding.cure),
    );
  if (findings.length > 0) {
    fill("doctor", plural(findings.length, "finding"), ...findings.map(card));
  } else {
    fill("doctor", "", element("p.finding.clear", element("span.badge", "All clear"), "Nothing is wrong."));
  }
}

function showPrefixes({ prefixes, keys, bytes }) {
  const row = (tag, ...cells) => element("tr", ...cells.map((cell) => element(tag, ...[cell].flat())));
  const describe = (it) => {
    const hitRatio = it.hits / (it.hits + it.misses);
    return row(
      "td",
      it.prefix === null ? element("span.quiet", "Other keys") : keyName({ key: `${it.prefix}*`, db: 0 }),
      count(it.keys),
      it.keys_without_ttl > 0 ? count(it.keys_without_ttl) : "–",
      [size(it.bytes), bar("violet", it.bytes / bytes)],
      [Number.isNaN(hitRatio) ? "–" : percent(hitRatio), bar("green", hitRatio)],
    );
  };
  const head = row("th", "Prefix", "Keys", "No TTL", "Memory", "Hit ratio");
  const table = element("table", head, ...prefixes.map(describe));
  fill("prefixes", plural(keys, "key"), prefixes.length > 0 ? table : nothing("The cache is empty."));
}

function showExpiries({ expiries, keys }) {
  const label = (millis) => element("span.quiet", millis === null ? "later" : `≤ ${span(millis)}`);
  const rows = expiries.map((it) => [label(it.within_ms), it.keys]);
  const lasting = expiries.reduce((rest, it) => rest - it.keys, keys);
  fill("expiries", `${compact(lasting)} with no TTL`, bars("amber", rows, count));
}

function showHotKeys({ hot_keys: keys }) {
  const rows = keys.map((it) => [keyName(it), it.reads_per_second]);
  const none = nothing("No key has stood out in the last minute.");
  fill("hot-keys", null, rows.length > 0 ? bars("blue", rows, compact) : none);
}

export function showCheckup(checkup) {
  for (const show of [showFindings, showPrefixes, showExpiries, showHotKeys]) show(checkup);
}

export function showKeys({ keys, has_more: hasMore }) {
  const describe = (it, index) => {
    const summary = element(
      "summary",
      keyName(it),
      element("span.badge.blue", it.elements === null ? it.type : `${it.type} of ${count(it.elements)}`),
      element("small", it.ttl_ms === null ? "no TTL" : `TTL ${span(it.ttl_ms)}`),
      element("small", size(it.bytes)),
    );
    const details = element("details", summary, element("pre", it.value ?? "(This user may not read the value.)"));
    details.open = index === 0;
    return details;
  };
  const remark = hasMore ? `${keys.length} of the matches` : plural(keys.length, "key");
  fill("keys", remark, ...(keys.length > 0 ? keys.map(describe) : [nothing("No key matches.")]));
}

export function showSearchFailure(error) {
  fill("keys", "", nothing(error.message));
}
