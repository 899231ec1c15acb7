// The connection that carries CACHE.CLOCK and CACHE.FAULT, so that no client library is needed.

import { Buffer } from "node:buffer";
import { connect } from "node:net";

/** @typedef {string | number} Word */

export const HOST = "127.0.0.1";
const TIMEOUT_MS = 30_000;
const NEEDS = "the fixture needs the default user, with admin commands and no password but requirepass";

class Refusal extends Error {}

/** It stays connected, so it still works after a test changes the password or `maxclients`. */
export class Control {
  #port;
  #password;
  /** @type {Connection | undefined} */
  #connection;
  /** @type {Promise<unknown>} */
  #lastCall = Promise.resolve();
  #isClosed = false;

  /**
   * @param {number} port
   * @param {string} [password]
   */
  constructor(port, password) {
    this.#port = port;
    this.#password = password;
  }

  /** @param {Word[]} words */
  call(...words) {
    const reply = this.#lastCall.then(async () => (await this.open()).request(...words));
    this.#lastCall = reply.catch(() => {});
    return reply;
  }

  /** Connects, or does so again after CLIENT KILL or the `timeout` setting. */
  async open() {
    if (this.#isClosed) throw new Error("the server has been stopped");
    try {
      if (this.#connection) return await this.#connection.probe();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      this.#connection?.close();
    }
    this.#connection = new Connection(this.#port);
    try {
      if (this.#password) await this.#connection.request("AUTH", this.#password);
      return await this.#connection.probe();
    } catch (cause) {
      if (cause instanceof Refusal) throw new Error(`${NEEDS}: ${cause.message}`, { cause });
      throw new Error(`can't connect to cachesrv at ${HOST}:${this.#port}`, { cause });
    }
  }

  close() {
    this.#isClosed = true;
    this.#connection?.close();
  }
}

class Connection {
  #socket;
  #chunks;
  #unread = Buffer.alloc(0);

  /** @param {number} port */
  constructor(port) {
    this.#socket = connect(port, HOST);
    // An error reaches whoever reads next.
    this.#socket.on("error", () => {});
    this.#socket.on("timeout", () => this.#socket.destroy(new Error("cachesrv did not answer")));
    this.#chunks = this.#socket[Symbol.asyncIterator]();
  }

  async probe() {
    // Unlike PING, this meets no fault.
    await this.request("CACHE.FAULT", "LIST");
    return this;
  }

  /** @param {Word[]} words */
  async request(...words) {
    const bulks = words.map(String).map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`);
    this.#socket.ref().setTimeout(TIMEOUT_MS);
    this.#socket.write(`*${words.length}\r\n${bulks.join("")}`);
    try {
      return await this.#read();
    } finally {
      this.#socket.unref().setTimeout(0);
    }
  }

  close() {
    this.#socket.destroy();
  }

  /** @returns {Promise<unknown>} */
  async #read() {
    const line = await this.#line();
    const rest = line.slice(1);
    switch (line[0]) {
      case "-":
        throw new Refusal(rest);
      case ":":
        return Number(rest);
      case "$":
        return rest === "-1" ? null : this.#line(Number(rest));
      case "*": {
        const items = [];
        while (items.length < Number(rest)) items.push(await this.#read());
        return items;
      }
      default:
        return rest;
    }
  }

  /** Reads up to the first line end after `skip` bytes. */
  async #line(skip = 0) {
    let end;
    while ((end = this.#unread.indexOf("\r\n", skip)) < 0) {
      const { done, value } = await this.#chunks.next();
      if (done) throw new Error("cachesrv closed the connection");
      this.#unread = Buffer.concat([this.#unread, value]);
    }
    const line = this.#unread.toString("utf8", 0, end);
    this.#unread = this.#unread.subarray(end + 2);
    return line;
  }
}
