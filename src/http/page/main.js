// Asks the server, and hands its answers to the charts and panels.

import { addReading } from "./charts.js";
import { plural, span } from "./format.js";
import { showCheckup, showKeys, showSearchFailure } from "./panels.js";

async function ask(path, signal) {
  // A page opened as user:password@host may not fetch addresses relative to its own.
  const address = new URL(path, location.origin + location.pathname);
  const response = await fetch(address, { signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server does not answer.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function showStatus(text, isLive) {
  const status = document.querySelector("#status");
  if (status.textContent !== text) status.textContent = text;
  status.classList.toggle("live", isLive);
}

async function repeat(millis, work) {
  for (;;) {
    await work().catch((error) => showStatus(error.message, false));
    await new Promise((resolve) => setTimeout(resolve, millis));
  }
}

repeat(1000, async () => {
  const vitals = await ask("api/vitals");
  document.querySelector("#about").textContent = [
    vitals.version,
    `port ${vitals.port}`,
    `up ${span(vitals.uptime_ms - (vitals.uptime_ms % 1000))}`,
    plural(vitals.clients, "client"),
    vitals.policy,
  ].join(" · ");
  addReading(vitals);
  showStatus("Live", true);
});

repeat(3000, async () => {
  // A checkup looks at every key, which a page that nobody sees is not worth.
  if (!document.hidden) showCheckup(await ask("api/checkup"));
});

let search = null;
document.querySelector("#keys form").addEventListener("submit", async (event) => {
  event.preventDefault();
  search?.abort();
  const { signal } = (search = new AbortController());
  const bytes = new TextEncoder().encode(document.querySelector("#keys input").value);
  const query = btoa(String.fromCharCode(...bytes));
  document.querySelector("#keys h2 small").textContent = "Searching…";
  try {
    showKeys(await ask(`api/keys?${query}`, signal));
  } catch (error) {
    if (!signal.aborted) showSearchFailure(error);
  }
});
