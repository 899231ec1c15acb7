// Asking the server, and what every answer tells of it.

/** The server's clock at its latest answer, which a test may have frozen or moved. */
export let serverClock = null;

const NO_ANSWER = "The server does not answer.";

let run = null;
let lastAnswerAt = null;
const restartListeners = [];

/** `listener` gets the time of the old server's last answer, before any answer of the new one is used. */
export const onRestart = (listener) => restartListeners.push(listener);

/** The server is there, and will not answer this request. Any other error may pass. */
export class Refusal extends Error {
  /** `isOfOnePath` is false if the user is not let in at all. */
  constructor(message, isOfOnePath) {
    super(message);
    this.isOfOnePath = isOfOnePath;
  }
}

function noteAnswer({ headers }) {
  const isRestart = run !== null && run !== headers.get("cachesrv-run");
  run = headers.get("cachesrv-run");
  serverClock = Number(headers.get("cachesrv-clock"));
  if (isRestart) for (const listener of restartListeners) listener(lastAnswerAt);
  lastAnswerAt = Date.now();
}

/** A scan of many keys may take as long as the server lets a connection last. */
export const SCAN_TIMEOUT = 60_000;

export async function ask(path, { timeout = 3000, signal } = {}) {
  // A page opened as user:password@host may not fetch addresses relative to its own.
  const address = new URL(`api/${path}`, location.origin + location.pathname);
  const signals = [AbortSignal.timeout(timeout), signal].filter(Boolean);
  let response, text;
  try {
    response = await fetch(address, { signal: AbortSignal.any(signals) });
    text = await response.text();
  } catch (cause) {
    throw new Error(NO_ANSWER, { cause });
  }
  const isAdmitted = response.headers.has("cachesrv-run");
  if (isAdmitted) noteAnswer(response);
  if (response.ok) return JSON.parse(text);
  if (response.status < 500) throw new Refusal(text.trim() || response.statusText, isAdmitted);
  // A proxy's error is a whole page.
  throw new Error(isAdmitted ? text.trim() : NO_ANSWER);
}

export const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));

const sleepers = new Set();

/** Waits, but not past a restart or the tab's return to view, after which all on show is outdated. */
export function rest(millis) {
  return new Promise((resolve) => {
    const wake = () => {
      sleepers.delete(wake);
      resolve();
    };
    sleepers.add(wake);
    setTimeout(wake, millis);
  });
}

const wakeAll = () => sleepers.forEach((wake) => wake());
onRestart(wakeAll);
document.addEventListener("visibilitychange", wakeAll);
