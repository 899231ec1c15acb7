// Keeps asking the server, hands its answers to the panels, and says whether the page is live.

import { addGap, addReading, chartPanels } from "./charts.js";
import { checkupPanels, showCheckup } from "./checkup.js";
import { element } from "./elements.js";
import { moment, plural, wholeSeconds } from "./format.js";
import { lists } from "./lists.js";
import { Panel, update } from "./panel.js";
import { showFoundKeys } from "./search.js";
import { Refusal, SCAN_TIMEOUT, ask, onRestart, rest } from "./server.js";
import { followCommands } from "./tail.js";

const [about, status, restart] = ["about", "status", "restart"].map((id) => document.getElementById(id));

function showStatus(text, isLive) {
  if (status.textContent !== text) status.textContent = text;
  document.body.classList.toggle("live", isLive);
}

function showAbout(vitals) {
  const facts = [
    vitals.version,
    `port ${vitals.port}`,
    `up ${wholeSeconds(vitals.uptime_ms)}`,
    plural(vitals.clients, "client"),
    vitals.policy,
    vitals.has_tails ? "tail open" : "",
  ];
  const isCurrent = update(about, ...facts.filter(Boolean).map((fact) => element("span", fact)));
  about.classList.toggle("held", !isCurrent);
}

/** The vitals come quickly from any server that is well, so they decide whether the page is live. */
async function takeVitals() {
  try {
    const vitals = await ask("vitals");
    showAbout(vitals);
    addReading(vitals);
  } catch (error) {
    addGap();
    for (const panel of chartPanels) panel.fail(error);
    // A user who may not run INFO still has the other panels.
    if (!(error instanceof Refusal && error.isOfOnePath)) {
      for (const panel of Panel.all) panel.markOld();
      return showStatus(error.message, false);
    }
    about.replaceChildren();
  }
  showFoundKeys();
  for (const panel of Panel.all) panel.dateIfAged();
  showStatus("Live", true);
}

async function keepShowing(path, panels, show, timeout) {
  for (;;) {
    try {
      // A checkup looks at every key, which a page that nobody sees is not worth.
      if (document.hidden) panels.forEach((panel) => panel.markOld());
      else show(await ask(path, { timeout }));
    } catch (error) {
      for (const panel of panels) panel.fail(error);
    }
    await rest(3000);
  }
}

onRestart((lastAnswerAt) => {
  const when = `between ${moment(lastAnswerAt)} and ${moment(Date.now())}`;
  restart.querySelector("p").textContent =
    `The server was restarted ${when}. Its counts start again from zero, and keys that were not saved are gone.`;
  restart.hidden = false;
  addGap();
  for (const panel of [...checkupPanels, ...lists.map((it) => it.panel)]) panel.clear();
});
restart.querySelector("button").addEventListener("click", () => (restart.hidden = true));

keepShowing("checkup", checkupPanels, showCheckup, SCAN_TIMEOUT);
for (const { path, panel, show } of lists) keepShowing(path, [panel], show);
followCommands();
for (;;) {
  await takeVitals();
  await rest(1000);
}
