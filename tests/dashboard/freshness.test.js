// The page shows nothing as current, or as checked, that is not.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { openPage, startBrowser, startServer, times } from "./support.js";

const browser = await startBrowser();
after(() => browser.close());
const open = (t, options) => openPage(browser, t, options);

/** How many separate stretches the memory chart has, going by the columns in which it is violet. */
const stretches = (page) =>
  page.locator("#memory canvas").evaluate((canvas) => {
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const columns = Array(width).fill(" ");
    for (let at = 0; at < data.length; at += 4) {
      if (data[at + 3] > 100 && data[at + 2] - data[at + 1] > 100) columns[(at / 4) % width] = "x";
    }
    return columns.join("").trim().split(/ +/).length;
  });

test("a suspended server's figures are dimmed and dated, and its charts have a gap", async (t) => {
  const { server, page, shows, lacks } = await open(t);
  await shows("#requests", /\da second/);
  await shows("#doctor", "All clear");
  assert.equal(await stretches(page), 1);
  server.signal("SIGSTOP");
  await shows("#status", "The server does not answer");
  for (const panel of ["#requests", "#doctor", "#prefixes", "#clients"]) {
    await shows(`${panel} .stamp`, /^As of \d\d:\d\d:\d\d$/);
    const opacity = await page.evaluate(`getComputedStyle(document.querySelector("${panel} .body")).opacity`);
    assert.ok(opacity < 0.6, panel);
  }
  server.signal("SIGCONT");
  await shows("#status", "Live");
  await lacks(".old");
  await shows("#requests", /\da second/);
  assert.equal(await stretches(page), 2);
  assert.equal(await page.locator("#restart").isVisible(), false);
});

test("a restart is announced, and takes lost keys off the page", async (t) => {
  const { server, page, shows, lacks, press, search } = await open(t);
  await server.call("SET", "cart:1", "shoes");
  await search("cart");
  await press("Start");
  await shows("#tail", "Following");
  await shows("#prefixes", "cart:*");
  await shows("#requests", /\da second/);
  await page.locator("#keys pre").selectText();
  await server.stop();
  const next = await startServer([], { httpPort: new URL(server.url).port });
  t.after(next.stop);
  await shows("#restart", /was restarted between \d\d:\d\d:\d\d and/);
  await shows("#keys", "No key matches");
  await shows("#prefixes", "The cache is empty");
  await shows("#tail", /The server was restarted.*may be missing/);
  await shows("#requests:not(.old)", /\da second/);
  assert.equal(await stretches(page), 2);
  await press("Dismiss");
  await lacks("#restart");
});

test("found keys follow the cache and its clock", async (t) => {
  const { server, page, shows, lacks, search } = await open(t, { flags: ["--test-clock", "yes"] });
  await server.call("CACHE.CLOCK", "FREEZE");
  await server.call("SET", "job:1", "v", "EX", 50);
  await server.call("ZADD", "job:2", "1e300", "far");
  await search("job:");
  await shows("#keys summary", "TTL 50 s");
  await page.locator("#keys summary", { hasText: "job:2" }).click();
  await server.call("CACHE.CLOCK", "ADVANCE", 20_000);
  await shows("#keys summary", "TTL 30 s");
  await server.call("CACHE.CLOCK", "ADVANCE", 31_000);
  await lacks("#keys summary", "job:1");
  await shows("#keys pre", /^far: 1e\+300$/);
});

test("a result that is long in being renewed is dated, and its TTLs run out", async (t) => {
  const { server, page, shows, search } = await open(t, { flags: ["--test-clock", "yes"] });
  await server.call("SET", "job:1", "v", "EX", 500);
  await search("job:");
  await shows("#keys summary", "TTL");
  await shows("#prefixes", "job:*");
  // Scans now hang, as on a very large cache.
  await page.route(/api\/(keys|checkup)/, () => {});
  await shows("#keys .stamp", "As of");
  await shows("#prefixes .stamp", "As of");
  await server.call("CACHE.CLOCK", "ADVANCE", 500_000);
  await shows("#keys summary", "stringexpired");
});

test("evictions have a unit and a total", async (t) => {
  const { server, shows } = await open(t, { flags: ["--maxmemory", "2mb", "--maxmemory-policy", "allkeys-lru"] });
  await times(400, (id) => server.call("SET", `page:${id}`, "x".repeat(10_000)));
  const [, evicted] = (await server.call("INFO", "stats")).match(/evicted_keys:(\d+)/);
  assert.ok(evicted > 0);
  await shows("#removals", new RegExp(`\\d/sevicted, ${evicted} in all0/sexpired, 0 in all`));
});

test("there is no all-clear without tracking", async (t) => {
  const { page, shows } = await open(t, { flags: ["--doctor-tracking", "no"] });
  await shows("#doctor", "With doctor-tracking off, only memory, large keys and rules are checked.");
  await shows("#hot-keys", "not counted");
  assert.equal(await page.getByText("All clear").count(), 0);
});
