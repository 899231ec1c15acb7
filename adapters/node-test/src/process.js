// Starts the binary, and waits for its port.

import { spawn } from "node:child_process";
import { env } from "node:process";

/** @import { Socket } from "node:net" */
/** @import { Settings } from "./index.js" */

/**
 * @param {Settings} settings
 * @param {AbortSignal} [signal] Kills the process.
 * @returns {Promise<{ port: number, kill(): Promise<void> }>}
 */
export function launch(settings, signal) {
  signal?.throwIfAborted();
  const binary = env.CACHESRV_BIN || "cachesrv";
  const child = spawn(binary, flags(settings), { signal, killSignal: "SIGKILL" });
  const ended = new Promise((resolve) => child.on("exit", resolve));
  const kill = async () => {
    child.ref();
    child.kill("SIGKILL");
    await ended;
  };

  return new Promise((resolve, reject) => {
    let [output, problems] = ["", ""];
    child.stderr.setEncoding("utf8").on("data", (text) => (problems += text));
    child.stdout.setEncoding("utf8").on("data", function findPort(text) {
      const ready = /^Listening on port (\d+)\n/m.exec((output += text));
      if (!ready) return;
      // The stream keeps flowing, so the log cannot fill the pipe.
      child.stdout.off("data", findPort);
      // A server that nobody stops must not keep Node running.
      child.unref();
      for (const pipe of child.stdio) /** @type {Socket} */ (pipe).unref();
      resolve({ port: Number(ready[1]), kill });
    });
    child.on("error", (cause) => {
      const advice = "put cachesrv on the PATH, or its path in CACHESRV_BIN";
      reject(signal?.aborted ? cause : new Error(`can't run ${binary}: ${advice}`, { cause }));
    });
    child.on("close", () => reject(new Error(`${binary} did not start:\n${problems}`)));
  });
}

/** @param {Settings} settings */
function flags(settings) {
  return Object.entries(settings).flatMap(([name, setting]) =>
    [setting].flat().map((value) => {
      const text = typeof value === "boolean" ? (value ? "yes" : "no") : value;
      return `--${name}=${text}`;
    }),
  );
}
