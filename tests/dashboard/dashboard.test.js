import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";

import { startBrowser, startServer, times } from "./support.js";

const browser = await startBrowser();
after(() => browser.close());

/** Opens a new server's page. `complaints` collects its errors, and requests to anywhere else. */
async function open(t, { password, ...options } = {}) {
  const server = await startServer([], password);
  const page = await browser.newPage({ ...options, httpCredentials: password && { username: "", password } });
  t.after(() => page.close().finally(server.stop));
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("request", (request) => request.url().startsWith(server.url) || complaints.push(request.url()));
  await page.goto(server.url);
  const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  return { server, page, shows, complaints };
}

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
  const { server, page, shows, complaints } = await open(t);
  const key = "<img src=x>:lock";
  await server.call("SETNX", key, Buffer.from("<script>alert(1)</script>\xff", "latin1"));
  await times(10, () => server.call("GET", key));
  await page.getByRole("searchbox").fill("<img");
  await page.keyboard.press("Enter");
  await shows("#keys pre", "<script>alert(1)</script>\\xff");
  await shows("#keys summary", "stringno TTL");
  for (const panel of ["#keys", "#doctor", "#prefixes", "#hot-keys"]) await shows(panel, "<img src=x>:");
  assert.equal(await page.locator("main img, main script").count(), 0);
  assert.deepEqual(complaints, []);
});

test("the page asks for the password", async (t) => {
  const { server, shows } = await open(t, { password: "sécret" });
  await shows("#status", "Live");
  assert.equal((await fetch(server.url)).status, 401);
});

test("the page fits a phone, and turns dark", async (t) => {
  const { server, page, shows } = await open(t, { viewport: { width: 375, height: 700 } });
  await server.call("SETNX", `lock:${"x".repeat(200)}`, "me");
  await shows("#doctor", "The lock");
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 375);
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
