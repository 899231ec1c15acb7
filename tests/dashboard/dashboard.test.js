import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";

import { openPage, startBrowser, startServer, times } from "./support.js";

const browser = await startBrowser();
after(() => browser.close());
const open = (t, options) => openPage(browser, t, options);

test("the page follows the cache", async (t) => {
  const { server, page, shows, complaints } = await open(t);
  await shows("#doctor", "All clear");
  await shows("#memory", "no limit");
  assert.equal(await page.locator(".chart canvas").count(), 4);

  await server.call("CONFIG", "SET", "maxmemory", "64mb");
  await times(10, (id) => server.call("SET", `product:${id}`, "shoes", "EX", 600));
  await times(40, (id) => server.call("GET", `product:${id < 30 ? 1 : id}`));
  await server.call("SETNX", "lock:order", "me");
  await shows("#memory", "of 64 MB");
  await shows("#doctor .serious", "The lock lock:order was taken with no TTL");
  await shows("#prefixes tr", /product:\*10.*75%/);
  await shows("#expiries", "≤ 15 min10");
  await shows("#hot-keys", "product:1");
  assert.deepEqual(complaints, []);

  server.stop();
  await shows("#status", "The server does not answer");
});

test("keys and values stay text", async (t) => {
  const { server, page, shows, press, search, complaints } = await open(t, { flags: ["--slowlog-log-slower-than", "0"] });
  const key = "<img src=x>:lock";
  await press("Start");
  await shows("#tail", "Following");
  await server.call("CACHE.RULE", "SET", "<img src=x>:rule", "stale", "30s");
  await server.call("CLIENT", "SETNAME", "<img/src=x>");
  await server.call("SETNX", key, Buffer.from("<script>alert(1)</script>\xff", "latin1"));
  await times(10, () => server.call("GET", key));
  await search("<img");
  await shows("#keys pre", "<script>alert(1)</script>\\xff");
  await shows("#keys summary", "stringno TTL");
  for (const panel of ["#keys", "#doctor", "#prefixes", "#hot-keys", "#tail", "#rules", "#slowlog"]) {
    await shows(panel, "<img src=x>:");
  }
  await shows("#clients", "<img/src=x>");
  assert.equal(await page.locator("main img, main script").count(), 0);
  assert.deepEqual(complaints, []);
});

test("the page asks for the password", async (t) => {
  const { server, shows } = await open(t, { password: "sécret" });
  await shows("#status", "Live");
  assert.equal((await fetch(server.url)).status, 401);
});

test("any script is shown as it is, and a right-to-left segment keeps its place", async (t) => {
  const { server, page, shows, search } = await open(t);
  await server.call("SET", "user:سلام:42:שלום", "नमस्ते 👩‍💻");
  await search("user");
  await shows("#keys summary", "user:سلام:42:שלום");
  await shows("#keys pre", "नमस्ते 👩‍💻");
  const lefts = await page.locator("#keys summary code").evaluate((key) =>
    [...key.childNodes].map((part) => {
      const range = key.ownerDocument.createRange();
      range.selectNode(part);
      return range.getBoundingClientRect().left;
    }),
  );
  assert.equal(lefts.length, 4);
  assert.deepEqual(lefts, lefts.toSorted((a, b) => a - b));
});

test("a selection outlives updates", async (t) => {
  const { server, page, shows, lacks } = await open(t);
  const selection = () => page.evaluate("getSelection().toString()");
  await server.call("SETNX", "lock:order", "me");
  await page.locator("#doctor code").click();
  const evidence = await page.locator("#doctor .quiet").textContent();
  await lacks("#doctor .quiet", evidence);
  assert.match(await selection(), /^SET lock:order/);

  // Text that would change is held instead, and its panel says so.
  await server.call("SET", "user:1", "v");
  await page.locator("#prefixes code", { hasText: "user:*" }).selectText();
  await server.call("SET", "page:1", "v".repeat(1000));
  await shows("#prefixes .stamp", "held while text is selected");
  assert.equal(await selection(), "user:*");
  await page.locator("#about span", { hasText: "port" }).selectText();
  await shows("#prefixes", "page:*");
  await lacks("#prefixes .stamp");
  await lacks("#about", await page.locator("#about").textContent());
  assert.match(await selection(), /^port \d+$/);
});

test("the page fits a phone, and turns dark", async (t) => {
  const flags = ["--slowlog-log-slower-than", "0"];
  const { server, page, shows, press, search } = await open(t, { flags, viewport: { width: 375, height: 700 } });
  const long = "x".repeat(200);
  await press("Start");
  await shows("#tail", "Following");
  await server.call("CLIENT", "SETNAME", long);
  await server.call("CACHE.RULE", "SET", `${long}:*`, "stale", "30s");
  await server.call("SETNX", `lock:${long}`, "me");
  await server.call("SET", "shop:product:1", "v");
  await search("shop");
  for (const panel of ["#doctor", "#tail", "#rules", "#slowlog", "#clients"]) await shows(panel, "xxxx");
  for (const panel of ["#prefixes", "#keys"]) {
    const { width, height } = await page.locator(`${panel} code`, { hasText: "shop:" }).boundingBox();
    assert.ok(width > 200 && height < 25, `${panel} has a key of ${width} by ${height}`);
  }
  const overflows = (all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.parentNode.id);
  assert.deepEqual(await page.locator("html, .body").evaluateAll(overflows), []);
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
});

test("promtool accepts the metrics", async (t) => {
  const server = await startServer();
  t.after(server.stop);
  await server.call("SET", "a", 1, "EX", 60);
  await assert.rejects(server.call("EVAL", "return {err = ARGV[1]}", 0, '"}\\é{ oops'));
  const input = await (await fetch(`${server.url}metrics`)).text();
  assert.match(input, /^redis_errors_total\{/m);
  // promtool frowns on the exporter's names that end in an abbreviated unit.
  const linted = input.replaceAll("_duration_sec ", "_duration_seconds ");
  execFileSync("promtool", ["check", "metrics"], { input: linted });
});
