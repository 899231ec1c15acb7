import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { createClient, WatchError } from "redis";
import { server } from "./server.js";

const connect = (options) => createClient({ socket: server, ...options }).connect();
const redis = await connect();
const other = await connect();
after(() => Promise.all([redis.close(), other.close()]));

test("stores strings, hashes and sorted sets", async () => {
  await redis.set("name", "Zoë", { expiration: { type: "EX", value: 100 } });
  assert.deepEqual(await redis.mGet(["name", "absent"]), ["Zoë", null]);
  await redis.hSet("user", { name: "Zoë" });
  assert.deepEqual({ ...(await redis.hGetAll("user")) }, { name: "Zoë" });
  const ranks = [{ value: "low", score: 1.5 }, { value: "high", score: Infinity }];
  await redis.zAdd("ranks", ranks);
  assert.deepEqual(await redis.zRangeWithScores("ranks", 0, -1), ranks);
});

test("aborts a transaction whose watched key changed", async () => {
  await redis.watch("balance");
  await other.set("balance", "10");
  await assert.rejects(redis.multi().set("balance", "0").exec(), WatchError);
  assert.deepEqual(await redis.multi().incr("balance").get("balance").exec(), [11, "11"]);
});

test("pops what another client pushes", async () => {
  const popped = other.blPop("jobs", 20);
  await redis.rPush("jobs", "first");
  assert.deepEqual(await popped, { key: "jobs", element: "first" });
});

test("receives what is published", async () => {
  let deliver;
  const message = new Promise((resolve) => (deliver = resolve));
  await other.subscribe("news", deliver);
  assert.equal(await redis.publish("news", "hello"), 1);
  assert.equal(await message, "hello");
  await other.unsubscribe("news");
});

test("drops a changed key from its client-side cache", async (t) => {
  const reader = await connect({ RESP: 3, clientSideCache: {} });
  t.after(() => reader.close());
  await redis.set("price", "1");
  assert.deepEqual([await reader.get("price"), await reader.get("price")], ["1", "1"]);
  assert.equal(reader.clientSideCache.stats().hitCount, 1);
  await redis.set("price", "2");
  while ((await reader.get("price")) === "1") await pause(10);
  assert.equal(await reader.get("price"), "2");
});
