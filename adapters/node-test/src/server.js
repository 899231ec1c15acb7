// A cachesrv process that belongs to one test.

import { Control, HOST } from "./control.js";
import { faultsOf } from "./faults.js";
import { launch } from "./process.js";

/** @import { Settings } from "./index.js" */

const DEFAULTS = { port: 0, bind: HOST, threads: 2, loglevel: "warning" };
const REQUIRED = { "test-fixture": true, "test-clock": true, "test-faults": true };

/** @type {typeof import("./index.js").cachesrv} */
export async function cachesrv(test, settings = {}) {
  if (typeof test !== "object" || !("signal" in test || Object.keys(test).length === 0)) {
    throw new TypeError("cachesrv() takes the test's context first, and then the settings");
  }
  const given = Object.entries(settings).filter(([, value]) => value != null);
  // Not `test.after`, which would stop the server before later hooks have closed their clients.
  const { signal } = test;
  const chosen = { ...DEFAULTS, ...Object.fromEntries(given), ...REQUIRED };
  let running = await start(chosen, signal);
  const { port } = running;
  let [isFrozen, advancedMs] = [false, 0];

  return {
    url: `redis://${HOST}:${port}`,
    host: HOST,
    port,
    faults: faultsOf(() => running.control),
    async advanceClock(ms) {
      await running.control.call("CACHE.CLOCK", "ADVANCE", Math.round(ms));
      advancedMs += Math.round(ms);
    },
    async freezeClock() {
      await running.control.call("CACHE.CLOCK", "FREEZE");
      isFrozen = true;
    },
    stop: () => running.stop(),
    async restart() {
      await running.stop();
      running = await start({ ...chosen, port }, signal);
      if (isFrozen) await running.control.call("CACHE.CLOCK", "FREEZE");
      await running.control.call("CACHE.CLOCK", "ADVANCE", advancedMs);
    },
  };
}

/**
 * @param {Settings} settings
 * @param {AbortSignal} [signal]
 */
async function start(settings, signal) {
  const { port, kill } = await launch(settings, signal);
  const control = new Control(port, settings.requirepass?.toString());
  const stop = async () => {
    // Closed from the server's side first, the connection lingers on the port, which keeps the
    // system from handing that to another test's server.
    await kill();
    control.close();
  };
  try {
    await control.open();
  } catch (error) {
    await stop();
    throw error;
  }
  return { port, control, stop };
}
