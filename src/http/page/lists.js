// The panels of rules, slow commands and clients.

import { badge, clientName, commandLine, element, nothing, table } from "./elements.js";
import { count, duration, moment, plural, size, wholeSeconds } from "./format.js";
import { Panel } from "./panel.js";

function rules({ rules }) {
  if (rules.length === 0) return ["", [nothing("No rule is set. CACHE.RULE SET adds one.")]];
  const rows = table(rules, {
    Rule: (it) => element("code", it.rule),
    Matches: (it) => count(it.matches),
    "Loads saved": (it) => count(it.loads_saved),
    "Empty rounds": (it) => count(it.empty_rounds),
    "Slow loads": (it) => count(it.slow_loads),
    "Backed off": (it) => count(it.backed_off),
  });
  return [plural(rules.length, "rule"), [rows]];
}

function slowLog({ commands, total, threshold_micros: threshold }) {
  const scope = threshold === null ? "off" : `${duration(threshold * 1000)} or more`;
  if (commands.length === 0) return [scope, [nothing("The slow log is empty.")]];
  const rows = table(commands, {
    Command: commandLine,
    Took: (it) => duration(it.nanos),
    Client: clientName,
    At: (it) => moment(it.at),
  });
  return [total > commands.length ? `${scope}, the latest ${commands.length} of ${count(total)}` : scope, [rows]];
}

function clients({ clients, total }) {
  if (total === 0) return ["", [nothing("No client is connected.")]];
  const rows = table(clients, {
    Client: (it) => [clientName(it), ...it.states.map((state) => badge("blue", state))],
    ID: (it) => String(it.id),
    User: (it) => it.user,
    Library: (it) => it.library ?? "–",
    DB: (it) => String(it.db),
    "Last command": (it) => element("code", it.last_command?.replace("|", " ").toUpperCase() ?? "–"),
    Commands: (it) => count(it.commands),
    Idle: (it) => wholeSeconds(it.idle_ms),
    Age: (it) => wholeSeconds(it.age_ms),
    Memory: (it) => size(it.bytes),
  });
  const part = total > clients.length ? `the ${clients.length} last active of ` : "";
  return [part + plural(total, "client"), [rows]];
}

/** Each has one name for its section and its path. */
export const lists = Object.entries({ rules, slowlog: slowLog, clients }).map(([path, view]) => {
  const panel = new Panel(path);
  return { path, panel, show: (answer) => panel.show(...view(answer)) };
});
