/** @import * as api from "./index.js" */

import { performance } from "node:perf_hooks";
import { emitWarning } from "node:process";
import { setTimeout as pause } from "node:timers/promises";

const POLL_MS = 20;
// A waiter must outlast the lease of a loader that died, and then its successor's load.
const LEASES_TO_WAIT = 3;

/**
 * What a read found. `busy` means that another caller is loading.
 * @typedef {{ stored?: string, token?: string, busy?: boolean }} Answer
 * @typedef {(command: string, key: string, ...args: (string | number)[]) => Promise<unknown>} Send
 */

/** @implements {api.LeaseCache} */
export class LeaseCache {
  #send;
  #options;
  #hasLeases = true;
  /** @type {Map<string, Promise<Answer>>} */
  #nextPolls = new Map();

  /**
   * @param {api.Client} client
   * @param {api.LeaseCacheOptions} options
   */
  constructor(client, options = {}) {
    const {
      leaseMs = 5000,
      missingTtlMs = 5000,
      staleFraction = 0.1,
      serializer = JSON,
      onRefreshError = (error, key) => emitWarning(`Could not refresh ${key}: ${error}`),
    } = options;
    checkTime("leaseMs", leaseMs);
    checkTime("missingTtlMs", missingTtlMs);
    if (!(staleFraction >= 0 && staleFraction <= 0.5)) {
      throw new RangeError(`staleFraction must be from 0 to 0.5, not ${staleFraction}`);
    }
    this.#send = senderFor(client);
    this.#options = { leaseMs, missingTtlMs, staleFraction, serializer, onRefreshError };
  }

  /**
   * @template T
   * @param {string} key
   * @param {number} ttlMs
   * @param {() => T | PromiseLike<T>} load
   * @returns {Promise<api.Cached<T>>}
   */
  async getOrLoad(key, ttlMs, load) {
    checkTime("ttlMs", ttlMs);
    const { leaseMs, serializer, onRefreshError } = this.#options;
    const deadline = performance.now() + leaseMs * LEASES_TO_WAIT;
    let answer = await this.#read(key, ttlMs);
    while (answer.busy && performance.now() < deadline) answer = await this.#poll(key, ttlMs);

    let { stored } = answer;
    if (answer.busy) {
      stored = serializer.stringify((await load()) ?? null);
    } else if (stored === undefined) {
      stored = await this.#fill(key, answer.token, ttlMs, load);
    } else if (answer.token) {
      this.#fill(key, answer.token, ttlMs, load).catch((error) => onRefreshError(error, key));
    }
    return /** @type {api.Cached<T>} */ (serializer.parse(stored));
  }

  /**
   * @param {string} key
   * @param {number} ttlMs
   * @returns {Promise<Answer>}
   */
  async #read(key, ttlMs) {
    if (this.#hasLeases) {
      const { leaseMs, staleFraction } = this.#options;
      const staleMs = Math.floor(ttlMs * staleFraction);
      try {
        const reply = await this.#send("CACHE.GET", key, "LEASE", leaseMs, "STALE", staleMs);
        const [state, stored, token] = /** @type {unknown[]} */ (reply).map(text);
        return { stored, token, busy: state === "busy" };
      } catch (error) {
        if (String(error).includes("ERR unknown command")) this.#hasLeases = false;
        else if (!String(error).includes("ERR too many leases")) throw error;
      }
    }
    return { stored: text(await this.#send("GET", key)) };
  }

  /**
   * Reads again shortly, in one request for all who wait for this key.
   * @param {string} key
   * @param {number} ttlMs
   * @returns {Promise<Answer>}
   */
  async #poll(key, ttlMs) {
    const joined = this.#nextPolls.get(key);
    if (joined) {
      // A token is for the caller who sent the poll.
      const { stored, token, busy } = await joined;
      return { stored, busy: busy || (stored === undefined && token !== undefined) };
    }
    const poll = pause(POLL_MS).then(() => {
      // Nobody joins a poll that was sent: its answer might predate their delete.
      this.#nextPolls.delete(key);
      return this.#read(key, ttlMs);
    });
    this.#nextPolls.set(key, poll);
    return poll;
  }

  /**
   * @param {string} key
   * @param {string | undefined} token
   * @param {number} ttlMs
   * @param {() => unknown} load
   */
  async #fill(key, token, ttlMs, load) {
    let value, stored;
    try {
      value = (await load()) ?? null;
      stored = this.#options.serializer.stringify(value);
    } catch (error) {
      // The loader's error is the one to report, and the lease runs out by itself.
      if (token) await this.#send("CACHE.RELEASE", key, token).catch(() => {});
      throw error;
    }
    const expiry = ["PX", value === null ? Math.min(ttlMs, this.#options.missingTtlMs) : ttlMs];
    if (token) await this.#send("CACHE.SET", key, stored, token, ...expiry);
    else await this.#send("SET", key, stored, ...expiry);
    return stored;
  }
}

/**
 * Both clients add their `keyPrefix` only where they know that an argument is a key.
 * @param {api.Client} client
 * @returns {Send}
 */
function senderFor(client) {
  if ("masters" in client) {
    const prefix = String(client._keyPrefix ?? "");
    return (command, key, ...args) =>
      client.sendCommand(prefix + key, false, [command, prefix + key, ...args.map(String)]);
  }
  const prefix = String(client.options?.keyPrefix ?? "");
  if ("call" in client) {
    return (command, key, ...args) =>
      client.call(command, command.startsWith("CACHE.") ? prefix + key : key, ...args.map(String));
  }
  return (command, key, ...args) => client.sendCommand([command, prefix + key, ...args.map(String)]);
}

/** @param {unknown} reply */
function text(reply) {
  return reply === null ? undefined : String(reply);
}

/**
 * @param {string} name
 * @param {number} value
 */
function checkTime(name, value) {
  if (!Number.isSafeInteger(value) || value <= 0) {
    throw new RangeError(`${name} must be a whole number of milliseconds above 0, not ${value}`);
  }
}
