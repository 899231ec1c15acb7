import assert from "node:assert/strict";
import { after, test } from "node:test";
import { LeaseCache } from "cachesrv";
import { Cluster } from "ioredis";
import { server } from "./server.js";

const cluster = new Cluster([server]);
after(() => cluster.quit());

test("finds the one node, and stores keys of any slot", async () => {
  await Promise.all([cluster.set("a", "1"), cluster.set("b", "2")]);
  assert.deepEqual(await Promise.all([cluster.get("a"), cluster.get("b")]), ["1", "2"]);
  assert.deepEqual(cluster.nodes("master").map((node) => node.options.port), [server.port]);
});

test("runs a transaction in one slot", async () => {
  const results = await cluster.multi().set("{user}:a", 1).incr("{user}:b").exec();
  assert.deepEqual(results, [[null, "OK"], [null, 1]]);
});

test("gets production's error for keys of two slots", async () => {
  await assert.rejects(cluster.mget("a", "b"), /CROSSSLOT/);
});

test("works with the adapter", async () => {
  const cache = new LeaseCache(cluster);
  assert.equal(await cache.getOrLoad("product:1", 60_000, () => 1), 1);
  assert.equal(await cache.getOrLoad("product:1", 60_000, () => 2), 1);
});
