// Runs against the cachesrv at REDIS_PORT and the real Redis at PEER_PORT.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { env } from "node:process";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { LeaseCache } from "cachesrv";
import { Redis } from "ioredis";
import { createClient } from "redis";

const host = "127.0.0.1";
const keyPrefix = "shop:";
const PORTS = { cachesrv: Number(env.REDIS_PORT), redis: Number(env.PEER_PORT) };
const CLIENTS = {
  ioredis: (port) => new Redis({ host, port, keyPrefix }),
  "node-redis": (port) => createClient({ socket: { host, port }, keyPrefix }).connect(),
};
const TTL = 600_000;

const never = () => assert.fail("it should have been cached");
const broken = () => Promise.reject(new Error("the database is down"));

function testOn(servers, title, body) {
  for (const server of servers) {
    for (const [name, connect] of Object.entries(CLIENTS)) {
      test(`${name} on ${server} ${title}`, async (t) => {
        const client = await connect(PORTS[server]);
        const admin = new Redis({ host, port: PORTS[server] });
        t.after(() => Promise.all([client.quit(), admin.quit()]));
        const key = randomUUID();
        const make = (options) => {
          const cache = new LeaseCache(client, options);
          return (load, ttl = TTL) => cache.getOrLoad(key, ttl, load);
        };
        await body({ make, client, admin, key, fullKey: keyPrefix + key });
      });
    }
  }
}
const onBoth = (title, body) => testOn(["cachesrv", "redis"], title, body);
const onCachesrv = (title, body) => testOn(["cachesrv"], title, body);

onBoth("caches JSON that the ordinary client reads", async ({ make, client, admin, key, fullKey }) => {
  const get = make();
  const expected = { made: "1970-01-01T00:00:00.000Z" };
  assert.deepEqual(await get(() => ({ made: new Date(0) })), expected);
  assert.deepEqual(await get(never), expected);
  assert.deepEqual(JSON.parse(await client.get(key)), expected);
  assert.ok((await admin.ttl(fullKey)) > 500);
});

onBoth("takes another serializer, and an empty value", async ({ make }) => {
  const get = make({ serializer: { stringify: String, parse: String } });
  assert.equal(await get(() => ""), "");
  assert.equal(await get(never), "");
});

onBoth("remembers a missing row briefly", async ({ make, admin, fullKey }) => {
  const get = make({ missingTtlMs: 100_000, staleFraction: 0 });
  assert.equal(await get(() => undefined), null);
  assert.equal(await get(never), null);
  const ttl = await admin.ttl(fullKey);
  assert.ok(ttl > 0 && ttl <= 100);
});

onBoth("reports a failed load, and the next caller loads", async ({ make }) => {
  const get = make({ leaseMs: 3_600_000 });
  await assert.rejects(get(broken), /the database is down/);
  await assert.rejects(get(() => 1n), /BigInt/);
  assert.equal(await get(() => 1), 1);
});

onBoth("reports the server's errors and bad times", async ({ make, admin, fullKey }) => {
  await admin.rpush(fullKey, "item");
  await assert.rejects(make()(never), /WRONGTYPE/);
  await assert.rejects(make()(never, 0.5), /ttlMs must be/);
  assert.throws(() => make({ staleFraction: 10 }), /staleFraction must be/);
});

onCachesrv("keeps out a load that a delete overtook", async ({ make, client, key }) => {
  assert.equal(await make()(() => client.del(key)), 0);
  assert.equal(await client.exists(key), 0);
});

onCachesrv("lets one waiter take over from a dead loader", async ({ make, admin, fullKey }) => {
  await admin.call("CACHE.GET", fullKey, "LEASE", 200);
  const get = make({ leaseMs: 60_000 });
  let loads = 0;
  const got = await Promise.all(Array.from({ length: 10 }, () => get(() => ++loads)));
  assert.deepEqual(got, Array(10).fill(1));
});

onCachesrv("loads without storing once out of patience", async ({ make, admin, fullKey }) => {
  await admin.call("CACHE.GET", fullKey, "LEASE", TTL);
  assert.equal(await make({ leaseMs: 20 })(() => 1), 1);
  assert.equal(await admin.exists(fullKey), 0);
});

onCachesrv("refreshes in the background", async ({ make, client, admin, key }) => {
  let onRefreshError;
  const failure = new Promise((resolve) => (onRefreshError = resolve));
  const get = make({ onRefreshError });
  await get(() => "old", 6_000_000);
  await admin.call("CACHE.CLOCK", "ADVANCE", 5_500_000);
  assert.equal(await get(broken, 6_000_000), "old");
  assert.match(String(await failure), /the database is down/);

  let finish;
  assert.equal(await get(() => new Promise((resolve) => (finish = resolve)), 6_000_000), "old");
  finish("new");
  while ((await client.get(key)) !== '"new"') await pause(10);
});
