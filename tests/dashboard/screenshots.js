// Plays a small shop with three faults for half a minute, and photographs its page for the docs.

import { setTimeout as sleep } from "node:timers/promises";

import { startBrowser, startServer, times } from "./support.js";

const flags = ["--maxmemory", "16mb", "--maxmemory-policy", "allkeys-adaptive"];
const server = await startServer(flags);
const browser = await startBrowser();
const page = await browser.newPage({ viewport: { width: 1360, height: 800 } });

// A prefix, how many keys it has, their size, and their longest TTL.
const SHOP = [
  ["product", 20000, 1200, 7200],
  ["page:category", 600, 6000, 300],
  ["session", 6000, 350, 86400],
  ["search", 9000, 900, 20],
  ["user", 3000, 200, 900],
];

async function visit() {
  const [prefix, keys, bytes, ttl] = SHOP[Math.floor(SHOP.length * Math.random() ** 1.5)];
  const key = `${prefix}:${Math.floor(keys ** Math.random())}`;
  if (await server.call("GET", key)) return;
  await server.call("SET", key, "x".repeat(bytes), "EX", Math.ceil(ttl * (0.2 + 0.8 * Math.random())));
}

for (let step = 0; step < 3000; step++) await times(4, visit);
await server.call("CLIENT", "SETNAME", "shop-web");
await server.call("CACHE.RULE", "SET", "page:*", "stale", "30s");
await server.call("CACHE.RULE", "SET", "search:*", "jitter", "10%");
await server.call("CONFIG", "RESETSTAT");
await server.call("SLOWLOG", "RESET");
await times(2400, (id) => server.call("SET", `price:${id}`, "19.99", "EX", 1800));
await times(9600, (id) => server.call("GET", `price:${id % 2400}`));
await server.call("DEL", "product:42");
await times(30, () => server.call("GET", "product:42"));
await sleep(115);
const product = JSON.stringify({ id: 42, name: "Trail shoes", price: 89.5, sizes: [41, 42, 43] });
await times(30, () => server.call("SET", "product:42", product, "EX", 600));
await server.call("SETNX", "lock:invoice:1187", "worker-3");

await page.goto(server.url);
let isOpen = true;
const traffic = (async () => {
  for (const started = Date.now(); isOpen; await sleep(4)) {
    await times(14 + Math.round(5 * Math.sin((Date.now() - started) / 3000)), visit);
    await server.call("GET", "product:42");
  }
})();
await sleep(31_000);
await page.getByRole("textbox").fill("user:9021*");
await page.getByRole("button", { name: "Start" }).click();
await page.getByText("Following").waitFor();
await server.call("GET", "user:90210");
await server.call("SET", "user:90210", JSON.stringify({ name: "Ada", plan: "pro" }), "EX", 900);
await server.call("HSET", "user:90210:cart", "product:42", 1);
await server.call("EXPIRE", "user:90210:cart", 3600);
await server.call("MGET", "user:1", "user:90210", "user:90211");
await server.call("HGETALL", "user:90210:cart");
await page.getByRole("searchbox").fill("prod*:42");
await page.keyboard.press("Enter");
await page.locator("#keys pre").waitFor();
await page.locator("#tail .line", { hasText: "HGETALL" }).waitFor();
await page.getByRole("searchbox").blur();
for (const colorScheme of ["light", "dark"]) {
  await page.emulateMedia({ colorScheme });
  await page.screenshot({ path: `docs/images/dashboard-${colorScheme}.png`, fullPage: true });
}
isOpen = false;
await traffic;
await browser.close();
server.stop();
