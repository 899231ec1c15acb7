// The live tail of commands. The server keeps it open only while this asks for more.

import { badge, clientName, commandLine, element } from "./elements.js";
import { clock, count, duration, plural, preciseClock } from "./format.js";
import { Panel, isSelected, update } from "./panel.js";
import { Refusal, ask, base64, onRestart, rest, serverClock } from "./server.js";

const MOST_LINES = 1000;
const [PAGE] = crypto.getRandomValues(new Uint32Array(1));

const panel = new Panel("tail");
const input = panel.section.querySelector("input");
const [toggle, clear] = panel.section.querySelectorAll("button");

let isRunning = false;
let resume = () => {};
/** What the lines on show are of. Null before the first poll. */
let shown = null;

function setRunning(runs) {
  isRunning = runs;
  toggle.textContent = runs ? "Pause" : shown ? "Resume" : "Start";
  showCounts();
  if (runs) resume();
}

const untilRunning = () => isRunning || new Promise((resolve) => (resume = resolve));

function showCounts() {
  if (!shown) return;
  const dropped = shown.dropped > 0 ? `, ${count(shown.dropped)} dropped` : "";
  update(panel.remark, `${isRunning ? "Following" : "Paused"}: ${plural(shown.commands, "command")}${dropped}`);
}

function outcome({ hits, misses, error, is_waiting: isWaiting, is_aborted: isAborted }) {
  if (error) return [badge("serious", error)];
  const isOneKey = hits + misses === 1;
  return [
    hits > 0 && badge("green", isOneKey ? "hit" : plural(hits, "hit")),
    misses > 0 && badge("warning", isOneKey ? "miss" : `${count(misses)} ${misses === 1 ? "miss" : "misses"}`),
    isWaiting && badge("blue", "waits"),
    isAborted && badge("serious", "aborted"),
  ];
}

const line = (it) =>
  element(
    "div.line",
    element("time", preciseClock(it.at)),
    commandLine(it),
    element("span.outcome", ...outcome(it)),
    element("span.took", duration(it.nanos)),
    clientName(it),
  );

const notice = (text) => element("p.notice", text);

function append(lines) {
  if (lines.length === 0) return;
  const { body } = panel;
  const isAtEnd = body.scrollHeight - body.scrollTop - body.clientHeight < 40;
  body.append(...lines);
  const surplus = [...body.children].slice(0, -MOST_LINES);
  if (surplus.some(isSelected)) return setRunning(false);
  for (const old of surplus) old.remove();
  if (isAtEnd && !isSelected(body)) body.scrollTop = body.scrollHeight;
}

function startOver(pattern) {
  panel.clear();
  shown = { pattern, commands: 0, dropped: 0, followedTo: null, hasGap: false, hasRestarted: false };
}

function show({ commands, dropped, is_new: isNew }, pattern, polledAt) {
  if (shown?.pattern !== pattern) startOver(pattern);
  const lines = commands.map(line);
  if ((isNew || shown.hasGap) && shown.followedTo !== null) {
    lines.unshift(notice(`Commands from ${clock(shown.followedTo)} to ${clock(polledAt)} may be missing.`));
  }
  if (isNew && shown.hasRestarted) {
    lines.unshift(notice("The server was restarted."));
    shown.hasRestarted = false;
  }
  if (dropped > 0) lines.push(notice(`${plural(dropped, "command")} dropped, so as not to slow the server.`));
  shown.commands += commands.length;
  shown.dropped += dropped;
  Object.assign(shown, { followedTo: polledAt, hasGap: false });
  append(lines);
  showCounts();
  panel.markCurrent();
}

async function poll() {
  const pattern = input.value;
  try {
    const answer = await ask(`tail?${PAGE}:${base64(pattern)}`, { timeout: 5000 });
    const polledAt = serverClock;
    await untilRunning();
    if (pattern === input.value) show(answer, pattern, polledAt);
  } catch (error) {
    panel.fail(error);
    if (error instanceof Refusal) {
      shown = null;
      setRunning(false);
    } else {
      // The answer that was lost may have had commands.
      if (shown) shown.hasGap = true;
      await rest(1000);
    }
  }
}

export async function followCommands() {
  for (;;) {
    await untilRunning();
    await poll();
  }
}

toggle.addEventListener("click", () => setRunning(!isRunning));
input.form.addEventListener("submit", (event) => {
  event.preventDefault();
  setRunning(true);
});
clear.addEventListener("click", () => {
  if (!shown) return;
  startOver(shown.pattern);
  showCounts();
  panel.markCurrent();
});
onRestart(() => shown && (shown.hasRestarted = true));
