import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";
import { createClient } from "redis";

/** Starts the binary that CACHESRV names, on free ports unless one is given, with one client. */
export async function startServer(flags = [], { password, httpPort } = {}) {
  const all = ["--port", "0", "--http-port", httpPort ?? "0", "--save", "", ...flags];
  if (password) all.push("--requirepass", password);
  const child = spawn(process.env.CACHESRV, all, { stdio: ["ignore", "pipe", "inherit"] });
  const kill = () => child.kill("SIGKILL");
  const exited = once(child, "exit").then(() => process.off("exit", kill));
  process.on("exit", kill);
  const ports = { "Serving HTTP": httpPort };
  for await (const line of createInterface(child.stdout)) {
    const [, name, port] = line.match(/^(Listening|Serving HTTP) on port (\d+)$/) ?? [];
    ports[name] = port;
    if (ports.Listening && ports["Serving HTTP"]) break;
  }
  child.stdout.resume();
  const socket = { host: "127.0.0.1", port: Number(ports.Listening), reconnectStrategy: false };
  const client = await createClient({ socket, password }).connect();
  return {
    url: `http://127.0.0.1:${ports["Serving HTTP"]}/`,
    call: (...words) => client.sendCommand(words.map((it) => (Buffer.isBuffer(it) ? it : `${it}`))),
    signal: (name) => child.kill(name),
    stop() {
      if (client.isOpen) client.destroy();
      kill();
      return exited;
    },
  };
}

export function startBrowser() {
  const onPath = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath() });
}

/**
 * Opens a new server's page, as `user` if one is given, with the password "pw".
 * `complaints` collects the page's errors, and its requests to anywhere else.
 */
export async function openPage(browser, t, { flags = [], password, user, ...options } = {}) {
  const server = await startServer(flags, { password });
  if (user) await server.call("ACL", "SETUSER", "dev", "on", ">pw", ...user.split(" "));
  const httpCredentials = user ? { username: "dev", password: "pw" } : password && { username: "", password };
  const page = await browser.newPage({ ...options, httpCredentials });
  t.after(() => page.close().finally(server.stop));
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("request", (request) => request.url().startsWith(server.url) || complaints.push(request.url()));
  await page.goto(server.url);
  const find = (selector, hasText) => page.locator(selector, { hasText }).first();
  return {
    server,
    page,
    complaints,
    shows: (selector, text) => find(selector, text).waitFor(),
    lacks: (selector, text) => find(selector, text).waitFor({ state: "hidden" }),
    press: (name) => page.getByRole("button", { name }).click(),
    async search(text) {
      await page.getByRole("searchbox").fill(text);
      await page.keyboard.press("Enter");
    },
  };
}

export const times = (count, act) => Promise.all(Array.from({ length: count }, (_, index) => act(index)));
