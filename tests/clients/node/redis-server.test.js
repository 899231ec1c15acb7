// npm's redis-server starts the binary, and reads its log to learn how that went.

import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { chdir, env } from "node:process";
import { test } from "node:test";

import Redis from "ioredis";
import RedisServer from "redis-server";

const bin = env.REDIS_EXEC;
// The link's folder is temporary, and takes the snapshot.
chdir(dirname(bin));

async function takePort() {
  const owner = createServer().listen(0, "127.0.0.1");
  await once(owner, "listening");
  return { owner, port: owner.address().port };
}

test("opens, serves and closes", async () => {
  const { owner, port } = await takePort();
  await once(owner.close(), "close");
  const server = new RedisServer({ bin, port });
  await server.open();
  const client = new Redis({ host: "127.0.0.1", port });
  try {
    assert.equal(await client.set("k", "v"), "OK");
  } finally {
    client.disconnect();
    await server.close();
  }
  assert.equal(server.isRunning, false);
});

test("rejects when the port is taken", async (t) => {
  const { owner, port } = await takePort();
  t.after(() => owner.close());
  await assert.rejects(new RedisServer({ bin, port }).open(), /Address already in use/);
});

// With Redis it would wait for ever.
test("rejects a bad config file", { skip: env.ON_REDIS === "yes" }, async () => {
  writeFileSync("bad.conf", "maxmemroy 1mb\n");
  await assert.rejects(new RedisServer({ bin, conf: "bad.conf" }).open(), /unknown setting/);
});
