// The live tail, and the panels of rules, slow commands and clients.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { openPage, startBrowser, times } from "./support.js";

const browser = await startBrowser();
after(() => browser.close());
const open = (t, options) => openPage(browser, t, options);

const hasTails = async (server) => (await (await fetch(`${server.url}api/vitals`)).json()).has_tails;

async function tailsClose(server) {
  while (await hasTails(server)) await sleep(200);
}

test("the tail shows commands, filters them, and pauses", async (t) => {
  const { server, page, shows, lacks, press, complaints } = await open(t);
  await shows("#status", "Live");
  assert.equal(await hasTails(server), false);
  await press("Start");
  await shows("#tail", "Following");
  await server.call("CLIENT", "SETNAME", "shop");
  await server.call("GET", "user:1");
  await server.call("SET", "user:1", "Ada L");
  await assert.rejects(server.call("AUTH", "hunter2"));
  await server.call("GET", "user:1");
  await shows("#tail .line", /^[\d:.]{12}GET user:1miss[\d.]+ [nµm]sshop 127\.0\.0\.1:\d+$/);
  await shows("#tail .line", 'SET user:1 "Ada L"');
  await shows("#tail .line", "AUTH (redacted)ERR");
  await shows("#tail .line", "GET user:1hit");

  await page.getByRole("textbox").fill("cart:*");
  await lacks("#tail .line");
  await server.call("GET", "user:1");
  await server.call("GET", "cart:1");
  await shows("#tail", "Following: 1 command");
  await press("Pause");
  await server.call("GET", "cart:2");
  await tailsClose(server);
  assert.deepEqual(await page.locator("#tail .command").allTextContents(), ["GET cart:1"]);
  await press("Resume");
  await shows("#tail .notice", "may be missing");
  await server.call("GET", "cart:3");
  await shows("#tail .line", "cart:3");
  await press("Clear");
  await lacks("#tail .line");
  assert.deepEqual(complaints, []);
});

test("binary values leave room for the rest of a line, and a key keeps its spaces", async (t) => {
  const { server, page, shows, press } = await open(t);
  await press("Start");
  await shows("#tail", "Following");
  await server.call("SET", "two  spaces", Buffer.alloc(2048, 0x80), "EX", 300);
  await server.call("SET", "empty", "");
  await shows("#tail .line", 'SET empty ""');
  const shown = await page.locator("#tail .command").first().innerText();
  assert.equal(shown, `SET "two  spaces" ${"\\x80".repeat(16)}…2 KB EX 300`);
});

test("a flood is counted, bounded, and leaves a selection alone", async (t) => {
  const { server, page, shows, press } = await open(t);
  const flood = () => server.call("EVAL", "for id = 1, 2999 do redis.call('GET', id) end", 0);
  await press("Start");
  await shows("#tail", "Following");
  for (const round of [1, 2, 3]) {
    await flood();
    await shows("#tail h2", `${(2500 * round).toLocaleString("en")} dropped`);
  }
  await shows("#tail .notice", "2,500 commands dropped");
  assert.equal(await page.locator("#tail .body > *").count(), 1000);

  await page.locator("#tail .command").first().selectText();
  const selected = await page.evaluate("getSelection().toString()");
  await flood();
  await shows("#tail h2", "Paused");
  assert.equal(await page.evaluate("getSelection().toString()"), selected);
});

test("the tail closes when its tab is suspended or gone", async (t) => {
  const { server, page, shows, press } = await open(t);
  await press("Start");
  await shows("#tail", "Following");
  const tab = await page.context().newCDPSession(page);
  await tab.send("Debugger.enable");
  await tab.send("Debugger.pause");
  await tailsClose(server);
  await tab.send("Debugger.disable");
  await shows("#tail .notice", "may be missing");
  assert.equal(await hasTails(server), true);
  await page.close();
  await tailsClose(server);
});

test("the rules, the slow log and the clients are listed", async (t) => {
  const { server, shows, complaints } = await open(t);
  await shows("#rules", "No rule is set");
  await server.call("CLIENT", "SETNAME", "shop");
  await server.call("CACHE.RULE", "SET", "page:*", "stale", "30s");
  await server.call("CONFIG", "SET", "slowlog-log-slower-than", 0);
  await times(7, (id) => server.call("GET", `page:${id}`));
  await shows("#rules tr", /^page:\* stale 30s70000$/);
  await shows("#slowlog tr", /^GET page:6[\d.]+ [nµm]sshop/);
  await shows("#clients tr", /^shop 127\.0\.0\.1:\d+\d+default.*GET/);
  assert.deepEqual(complaints, []);
});

test("each panel goes when its user loses the right to it", async (t) => {
  const flags = ["--slowlog-log-slower-than", "0", "--cache-rule", "page:* stale 30s"];
  const { server, page, shows, press } = await open(t, { flags, password: "other", user: "+@all ~*" });
  await press("Start");
  await shows("#tail", "Following");
  await server.call("GET", "page:1");
  for (const panel of ["#tail", "#rules", "#slowlog"]) await shows(panel, "page:");
  await server.call("ACL", "SETUSER", "dev", "-monitor", "-cache.rule", "-slowlog", "-client", "-info");
  const needs = { tail: "MONITOR", rules: "CACHE.RULE STATS", slowlog: "SLOWLOG GET", clients: "CLIENT LIST", memory: "INFO" };
  for (const [id, command] of Object.entries(needs)) {
    await shows(`#${id} .body`, new RegExp(`^This user may not run ${command}\\.$`));
  }
  await shows("#tail button", "Start");
  assert.equal(await page.locator("#status").textContent(), "Live");
  assert.equal(await page.locator("#doctor.old").count(), 0);
});
