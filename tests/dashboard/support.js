import { execFileSync, spawn } from "node:child_process";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";
import { createClient } from "redis";

/** Starts the binary that CACHESRV names, on free ports, with one client. */
export async function startServer(flags = [], password = undefined) {
  const all = ["--port", "0", "--http-port", "0", "--save", "", ...flags];
  if (password) all.push("--requirepass", password);
  const child = spawn(process.env.CACHESRV, all, { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => child.kill());
  const ports = {};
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
    stop() {
      if (client.isOpen) client.destroy();
      child.kill();
    },
  };
}

export function startBrowser() {
  const onPath = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath() });
}

export const times = (count, act) => Promise.all(Array.from({ length: count }, (_, index) => act(index)));
