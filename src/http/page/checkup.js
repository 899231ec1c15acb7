// The panels that show a checkup.

import { badge, bar, bars, element, keyName, nothing, table } from "./elements.js";
import { compact, count, percent, plural, size, span } from "./format.js";
import { Panel } from "./panel.js";
import { serverClock } from "./server.js";

function findings({ findings, is_tracking: isTracking }) {
  const card = (finding) =>
    element(
      `article.finding.${finding.severity}`,
      element("span.badge", finding.severity),
      element("h3", finding.summary),
      element("p.quiet", finding.evidence),
      element("p.advice", finding.advice),
      element("code", finding.cure),
    );
  const verdict = (tone, title, text) => element("p.finding.verdict", badge(tone, title), text);
  const cards = findings.map(card);
  if (!isTracking) {
    const limits = "With doctor-tracking off, only memory, large keys and rules are checked.";
    cards.push(verdict("warning", "Partly checked", limits));
  } else if (cards.length === 0) {
    cards.push(verdict("green", "All clear", "Nothing is wrong."));
  }
  return [findings.length > 0 ? plural(findings.length, "finding") : "", cards];
}

function prefixes({ prefixes, keys, bytes, is_tracking: isTracking }) {
  const hitRatio = ({ hits, misses }) =>
    isTracking && hits + misses > 0
      ? [percent(hits / (hits + misses)), bar("green", hits / (hits + misses))]
      : ["–", bar("green", 0)];
  const rows = table(prefixes, {
    Prefix: (it) => (it.prefix === null ? element("span.quiet", "Other keys") : keyName({ key: `${it.prefix}*` })),
    Keys: (it) => count(it.keys),
    "No TTL": (it) => (it.keys_without_ttl > 0 ? count(it.keys_without_ttl) : "–"),
    Memory: (it) => [size(it.bytes), bar("violet", it.bytes / bytes)],
    "Hit ratio": hitRatio,
  });
  return [plural(keys, "key"), [prefixes.length > 0 ? rows : nothing("The cache is empty.")]];
}

function expiries({ expiries, keys }) {
  const label = (millis) => element("span.quiet", millis === null ? "later" : `≤ ${span(millis)}`);
  const rows = expiries.map((it) => [label(it.within_ms), it.keys]);
  const lasting = expiries.reduce((rest, it) => rest - it.keys, keys);
  return [`${compact(lasting)} with no TTL`, [bars("amber", rows, count)]];
}

function hotKeys({ hot_keys: keys, is_tracking: isTracking }) {
  if (!isTracking) return ["", [nothing("Reads are not counted with doctor-tracking off.")]];
  if (keys.length === 0) return ["", [nothing("No key has stood out in the last minute.")]];
  const rows = keys.map((it) => [keyName(it), it.reads_per_second]);
  return ["reads a second", [bars("blue", rows, compact)]];
}

const views = new Map([
  [new Panel("doctor"), findings],
  [new Panel("prefixes"), prefixes],
  [new Panel("expiries"), expiries],
  [new Panel("hot-keys"), hotKeys],
]);

export const checkupPanels = [...views.keys()];

export function showCheckup(checkup) {
  // On a large cache, the server gives the same checkup for a while.
  const asOf = Date.now() - Math.max(serverClock - checkup.at, 0);
  for (const [panel, view] of views) panel.show(...view(checkup), asOf);
}
