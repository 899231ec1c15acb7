import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import { after, test } from "node:test";
import Redis from "ioredis";
import { server } from "./server.js";

const redis = new Redis(server);
after(() => redis.quit());

test("stores text, bytes and hashes", async () => {
  const bytes = Buffer.from([0, 255, 13, 10]);
  assert.equal(await redis.set(bytes, bytes, "EX", 100, "NX"), "OK");
  assert.deepEqual(await redis.getBuffer(bytes), bytes);
  await redis.hset("user", { name: "Zoë", visits: 1 });
  assert.deepEqual(await redis.hgetall("user"), { name: "Zoë", visits: "1" });
});

test("reports an error inside a transaction in its place", async () => {
  const [set, push, get] = await redis.multi().set("n", 1).lpush("n", "x").get("n").exec();
  assert.deepEqual(set, [null, "OK"]);
  assert.match(push[0].message, /^WRONGTYPE/);
  assert.deepEqual(get, [null, "1"]);
});

test("scans what a pipeline wrote", async () => {
  const keys = Array.from({ length: 1000 }, (_, i) => `item:${i}`);
  await redis.pipeline(keys.map((key) => ["set", key, "x"])).exec();
  const pages = await redis.scanStream({ match: "item:*" }).toArray();
  assert.deepEqual(new Set(pages.flat()), new Set(keys));
});

test("runs a script as a command", async () => {
  redis.defineCommand("add", { numberOfKeys: 1, lua: "return redis.call('INCRBY', KEYS[1], ARGV[1])" });
  assert.equal(await redis.add("sum", 2), 2);
  assert.equal(await redis.add("sum", 3), 5);
});

test("receives messages by pattern", async (t) => {
  const subscriber = redis.duplicate();
  t.after(() => subscriber.quit());
  await subscriber.psubscribe("news.*");
  const message = once(subscriber, "pmessage");
  assert.equal(await redis.publish("news.tech", "hello"), 1);
  assert.deepEqual(await message, ["news.*", "news.tech", "hello"]);
});
