import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { after, test } from "node:test";
import { LeaseCache } from "cachesrv";
import { createCluster } from "redis";
import { server } from "./server.js";

const cluster = createCluster({ rootNodes: [{ socket: server }] });
await cluster.connect();
after(() => cluster.close());

test("finds the one node, and stores keys of any slot", async () => {
  await Promise.all([cluster.set("a", "1"), cluster.set("b", "2")]);
  assert.deepEqual(await Promise.all([cluster.get("a"), cluster.get("b")]), ["1", "2"]);
  assert.deepEqual(cluster.masters.map((node) => node.address), [`${server.host}:${server.port}`]);
});

test("runs a transaction in one slot, and gets production's error for two", async () => {
  assert.deepEqual(await cluster.multi().set("{user}:a", "1").incr("{user}:b").exec(), ["OK", 1]);
  await assert.rejects(cluster.sUnion(["a", "b"]), /CROSSSLOT/);
});

test("hears a shard channel", async () => {
  const inbox = new EventEmitter();
  await cluster.sSubscribe("news", (message) => inbox.emit("message", message));
  const heard = once(inbox, "message");
  assert.equal(await cluster.sPublish("news", "hello"), 1);
  assert.deepEqual(await heard, ["hello"]);
});

test("works with the adapter", async () => {
  const cache = new LeaseCache(cluster);
  assert.equal(await cache.getOrLoad("product:1", 60_000, () => 1), 1);
  assert.equal(await cache.getOrLoad("product:1", 60_000, () => 2), 1);
});
