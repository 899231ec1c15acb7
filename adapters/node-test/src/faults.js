// CACHE.FAULT as methods.

/** @import { Control, Word } from "./control.js" */
/** @import { Fault, Faults, Filter } from "./index.js" */

const FILTERS = ["command", "key", "rate", "times"];

/**
 * @param {() => Control} control Each restart brings a new one.
 * @returns {Faults}
 */
export function faultsOf(control) {
  return {
    delay: (ms, where) => add(control(), ["DELAY", Math.round(ms)], where),
    error: (text = "", where) => add(control(), ["ERROR", text], where),
    miss: (where) => add(control(), ["MISS"], where),
    disconnectBefore: (where) => add(control(), ["DISCONNECT", "BEFORE"], where),
    disconnectAfter: (where) => add(control(), ["DISCONNECT", "AFTER"], where),
    clear: async () => void (await control().call("CACHE.FAULT", "CLEAR")),
    seed: async (seed) => void (await control().call("CACHE.FAULT", "SEED", seed)),
  };
}

/**
 * @param {Control} control
 * @param {Word[]} fault
 * @param {Filter} where
 * @returns {Promise<Fault>}
 */
async function add(control, fault, where = {}) {
  if (typeof where !== "object") throw new TypeError('a filter is an object, as in { key: "a:*" }');
  if (Object(where.key) instanceof RegExp) throw new TypeError("key is a glob pattern, not a RegExp");
  const unknown = Object.keys(where).find((name) => !FILTERS.includes(name));
  if (unknown) throw new TypeError(`a fault takes command, key, rate and times, not ${unknown}`);
  const options = Object.entries(where).filter(([, value]) => value != null);
  const id = Number(await control.call("CACHE.FAULT", "ADD", ...fault, ...options.flat()));
  return {
    async fired() {
      const rows = /** @type {unknown[][]} */ (await control.call("CACHE.FAULT", "LIST"));
      const row = rows.find((row) => field(row, "id") === id);
      if (!row) throw new Error("the fault has been removed");
      return Number(field(row, "fired"));
    },
    remove: async () => void (await control.call("CACHE.FAULT", "DEL", id)),
  };
}

/**
 * @param {unknown[]} row Names and values in turn.
 * @param {string} name
 */
function field(row, name) {
  return row[row.findIndex((item, index) => index % 2 === 0 && item === name) + 1];
}
