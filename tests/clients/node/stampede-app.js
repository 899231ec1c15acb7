// The Node app of scripts/stampedes, whose protocol is in scripts/crowds/app.py.
import { argv, exit, stdin, stdout } from "node:process";
import { createInterface } from "node:readline";
import { LeaseCache } from "cachesrv";
import { Redis } from "ioredis";
import { createClient } from "redis";
import { server } from "./server.js";

const TTL_SECONDS = 600;
const redis = argv[2] === "ioredis" ? new Redis(server) : await createClient({ socket: server }).connect();
const leases = new LeaseCache(redis);

const forms = {
  async plain(key, load) {
    const cached = await redis.get(key);
    if (cached !== null) return JSON.parse(cached);
    const row = await load();
    if (row === null) return row;
    if (redis instanceof Redis) await redis.set(key, JSON.stringify(row), "EX", TTL_SECONDS);
    else await redis.set(key, JSON.stringify(row), { expiration: { type: "EX", value: TTL_SECONDS } });
    return row;
  },
  adapter: (key, load) => leases.getOrLoad(key, TTL_SECONDS * 1000, load),
};

const say = (...words) => stdout.write(`${words.join(" ")}\n`);
const queries = new Map();

async function query(request) {
  say("load", request);
  const row = await new Promise((resolve) => queries.set(request, resolve));
  if (row === "error") throw new Error("the database is down");
  return row === "none" ? null : row;
}

async function serve(request, form, id) {
  say("began", request);
  try {
    say("done", request, (await forms[form](`product:${id}`, () => query(request))) ?? "none");
  } catch (error) {
    say("done", request, "error", error.message);
  }
}

for await (const line of createInterface(stdin)) {
  const [verb, request, ...rest] = line.split(" ");
  if (verb === "get") serve(request, ...rest);
  else queries.get(request)(rest[0]);
}
exit();
