// The four charts over time, from the differences between readings of the server's counters.

import { element } from "./elements.js";
import { clock, compact, percent, rate, size } from "./format.js";
import { Panel } from "./panel.js";

const SHORTEST_WINDOW = 30;
const LONGEST_WINDOW = 600;
/** Readings further apart, as when the computer has slept, have a gap between them. */
const LONGEST_STEP = 90;

const figure = (number, note, tone = "quiet") => element("p.figure", number, element(`small.${tone}`, note));
const orDash = (number, format) => (number === null ? "–" : format(number));
const perSecond = (number) => `${rate(number)}/s`;

const CHARTS = [
  {
    panel: new Panel("requests"),
    series: { requests: "--blue" },
    tick: compact,
    figures: ({ requests }) => [figure(orDash(requests, rate), "a second")],
  },
  {
    panel: new Panel("hit-ratio"),
    series: { hitRatio: "--green" },
    tick: percent,
    top: () => 1,
    figures: ({ hitRatio, misses }) =>
      hitRatio === null
        ? [figure("–", misses === null ? "" : "no reads")]
        : [figure(percent(hitRatio), `${rate(misses)} misses a second`)],
  },
  {
    panel: new Panel("memory"),
    series: { memory: "--violet", limit: "--quiet" },
    tick: size,
    top: (most) => 2 ** Math.ceil(Math.log2(most)),
    figures: ({ memory, limit, saved }) => [
      figure(size(memory), (limit ? `of ${size(limit)}` : "no limit") + (saved ? `, ${size(saved)} saved` : "")),
    ],
  },
  {
    panel: new Panel("removals"),
    series: { evicted: "--red", expired: "--amber" },
    tick: (number) => `${compact(number)}/s`,
    figures: ({ evicted, expired, totals }) => [
      figure(orDash(evicted, perSecond), `evicted, ${rate(totals.evicted)} in all`, "evicted"),
      figure(orDash(expired, perSecond), `expired, ${rate(totals.expired)} in all`, "expired"),
    ],
  },
];

export const chartPanels = CHARTS.map((chart) => chart.panel);

/** One that has nothing but a time is a gap. */
const points = [];
/** Null after a gap, so that no rate is worked out across it. */
let lastReading = null;

// Read at each drawing, so that the charts follow a switch between light and dark.
const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);

/** The next even, round number. */
function roundUp(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 2)));
  return [2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= most);
}

/** Shows those of the point under the cursor, or else the latest. A gap leaves them as they are. */
function showFigures({ panel, figures, drawing }) {
  if (lastReading === null) return;
  const pointed = points[drawing?.cursor.idx];
  const point = pointed?.totals ? pointed : points.at(-1);
  panel.show(point === pointed ? clock(point.time * 1000) : "", figures(point));
}

/** A value between two gaps, such as the hit ratio of one burst of reads, is on no line. */
function lonePoints({ data }, series) {
  const has = (index) => typeof data[series][index] === "number";
  return [...data[series].keys()].filter((index) => has(index) && !has(index - 1) && !has(index + 1));
}

function plot(chart) {
  const box = chart.panel.section.querySelector(".chart");
  const boxSize = () => ({ width: box.clientWidth, height: box.clientHeight });
  const axis = { stroke: () => colour("--quiet"), font: "11px Inter, system-ui, sans-serif", ticks: { show: false } };
  const line = ([name, tone]) => ({
    stroke: () => colour(tone),
    width: 1.75,
    points: { show: false, filter: lonePoints, size: 4, fill: () => colour(tone) },
    ...(name === "limit" ? { dash: [4, 4], width: 1 } : { fill: () => `${colour(tone)}22` }),
  });
  const options = {
    ...boxSize(),
    padding: [8, 2, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: "vitals" } },
    series: [{}, ...Object.entries(chart.series).map(line)],
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - SHORTEST_WINDOW), last] },
      y: { range: (_, __, most) => [0, (chart.top ?? roundUp)(most ?? 1)] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        space: 70,
        grid: { show: false },
        // A label at the very edge would be cut in half.
        values: (plot, times) =>
          times.map((time) => (plot.valToPos(time, "x") > plot.over.clientWidth - 22 ? "" : clock(time * 1000))),
      },
      {
        ...axis,
        size: 50,
        grid: { stroke: () => colour("--line"), width: 1 },
        splits: (_, __, ___, top) => [0, top / 2, top],
        values: (_, splits) => splits.map((split) => chart.tick(split)),
      },
    ],
    hooks: { setCursor: [() => showFigures(chart)] },
  };
  const drawing = new uPlot(options, columns(chart), box);
  new ResizeObserver(() => drawing.setSize(boxSize())).observe(box);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawing.redraw());
  return drawing;
}

function columns(chart) {
  return ["time", ...Object.keys(chart.series)].map((name) => points.map((point) => point[name] ?? null));
}

function pointBetween(before, now) {
  // CONFIG RESETSTAT sets counters back.
  const pace = (counter) =>
    before && (Math.max(now[counter] - before[counter], 0) * 1000) / (now.uptime_ms - before.uptime_ms);
  const reads = pace("hits") + pace("misses");
  return {
    time: now.time,
    requests: pace("commands"),
    hitRatio: reads > 0 ? pace("hits") / reads : null,
    misses: pace("misses"),
    memory: now.used_memory,
    limit: now.maxmemory || null,
    saved: now.saved_by_compression,
    evicted: pace("evicted"),
    expired: pace("expired"),
    totals: { evicted: now.evicted, expired: now.expired },
  };
}

function draw(point) {
  points.push(point);
  while (points[0].time < point.time - LONGEST_WINDOW) points.shift();
  for (const chart of CHARTS) {
    chart.drawing ??= plot(chart);
    chart.drawing.setData(columns(chart));
    showFigures(chart);
  }
}

export function addGap() {
  lastReading = null;
  if (points.length > 0) draw({ time: Date.now() / 1000 });
}

export function addReading(vitals) {
  if (lastReading && Date.now() / 1000 - lastReading.time > LONGEST_STEP) addGap();
  const before = lastReading;
  // A reading right after another, as when the tab comes back into view, would give a wild rate.
  if (before && vitals.uptime_ms - before.uptime_ms < 500) return;
  lastReading = { ...vitals, time: Date.now() / 1000 };
  draw(pointBetween(before, lastReading));
}
