// The key search. It is repeated, so that the keys on show are those that the cache has.

import { badge, element, keyName, nothing } from "./elements.js";
import { count, plural, size, span } from "./format.js";
import { Panel } from "./panel.js";
import { SCAN_TIMEOUT, ask, base64, onRestart, rest, serverClock } from "./server.js";

const LEAST_REST = 3000;

const panel = new Panel("keys");
/** The latest result, with its time by the page's clock and by the server's. */
let found = null;

const identity = ({ db, key }) => `${db} ${key}`;

function timeToLive({ ttl_ms: ttl }) {
  if (ttl === null) return element("small", "no TTL");
  const left = ttl - Math.max(serverClock - found.clock, 0);
  return left < 0 ? badge("warning", "expired") : element("small", `TTL ${span(left)}`);
}

/** Also called between searches, to count the TTLs down. */
export function showFoundKeys() {
  if (!found) return;
  const wasOpen = new Map(Array.from(panel.body.querySelectorAll("details"), (it) => [it.dataset.key, it.open]));
  const describe = (it, index) => {
    const summary = element(
      "summary",
      keyName(it),
      badge("blue", it.elements === null ? it.type : `${it.type} of ${count(it.elements)}`),
      timeToLive(it),
      element("small", size(it.bytes)),
    );
    const details = element("details", summary, element("pre", it.value ?? "(This user may not read the value.)"));
    details.dataset.key = identity(it);
    details.open = wasOpen.get(identity(it)) ?? (index === 0 && wasOpen.size === 0);
    return details;
  };
  const { keys, has_more: hasMore, asOf } = found;
  const remark = hasMore ? `${keys.length} of the matches` : plural(keys.length, "key");
  panel.show(remark, keys.length > 0 ? keys.map(describe) : [nothing("No key matches.")], asOf);
}

function startOver() {
  found = null;
  panel.clear("Searching…");
}

async function keepSearching(text, signal) {
  startOver();
  do {
    try {
      const result = await ask(`keys?${base64(text)}`, { timeout: SCAN_TIMEOUT, signal });
      found = { ...result, asOf: Date.now(), clock: serverClock };
      showFoundKeys();
    } catch (error) {
      if (signal.aborted) return;
      found = null;
      panel.fail(error);
    }
    do await rest(Math.max(found?.rest_ms ?? 0, LEAST_REST));
    while (document.hidden);
  } while (!signal.aborted);
}

let search = null;
const input = panel.section.querySelector("input");

input.form.addEventListener("submit", (event) => {
  event.preventDefault();
  search?.abort();
  search = new AbortController();
  keepSearching(input.value, search.signal);
});

input.addEventListener("input", () => {
  if (input.value !== "") return;
  search?.abort();
  search = found = null;
  panel.clear();
});

onRestart(() => search && startOver());
