// The four charts over time, from the differences between readings of the server's counters.

import { compact, element, percent, rate, size } from "./format.js";

const SHORTEST_WINDOW = 30;
const LONGEST_WINDOW = 600;

const note = (text, tone = "quiet") => element(`small.${tone}`, text);

const CHARTS = [
  {
    id: "requests",
    series: { requests: "--blue" },
    tick: compact,
    figure: (point) => [rate(point.requests), note("a second")],
  },
  {
    id: "hit-ratio",
    series: { hitRatio: "--green" },
    tick: percent,
    top: () => 1,
    figure: ({ hitRatio, misses }) =>
      hitRatio === null
        ? ["–", note("no reads")]
        : [percent(hitRatio), note(`${rate(misses)} misses a second`)],
  },
  {
    id: "memory",
    series: { memory: "--violet", limit: "--quiet" },
    tick: size,
    top: (most) => 2 ** Math.ceil(Math.log2(most)),
    figure: ({ memory, limit, saved }) => [
      size(memory),
      note((limit ? `of ${size(limit)}` : "no limit") + (saved ? `, ${size(saved)} saved` : "")),
    ],
  },
  {
    id: "removals",
    series: { evicted: "--red", expired: "--amber" },
    tick: (number) => `${compact(number)}/s`,
    figure: ({ evicted, expired }) => [
      rate(evicted),
      note("evicted", "evicted"),
      rate(expired),
      note("expired", "expired"),
    ],
  },
];

const points = [];
let lastReading = null;

// Read at each drawing, so that the charts follow a switch between light and dark.
const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);

/** The next even, round number. */
function roundUp(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 2)));
  return [2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= most);
}

function showFigure(chart, point) {
  if (point) document.querySelector(`#${chart.id} .figure`).replaceChildren(...chart.figure(point));
}

function plot(chart) {
  const box = document.querySelector(`#${chart.id} .chart`);
  const boxSize = () => ({ width: box.clientWidth, height: box.clientHeight });
  const axis = { stroke: () => colour("--quiet"), font: "11px Inter, system-ui, sans-serif", ticks: { show: false } };
  const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString("en-GB");
  const line = ([name, tone]) => ({
    stroke: () => colour(tone),
    width: 1.75,
    points: { show: false },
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
          times.map((time) => (plot.valToPos(time, "x") > plot.over.clientWidth - 22 ? "" : clock(time))),
      },
      {
        ...axis,
        size: 50,
        grid: { stroke: () => colour("--line"), width: 1 },
        splits: (_, __, ___, top) => [0, top / 2, top],
        values: (_, splits) => splits.map((split) => chart.tick(split)),
      },
    ],
    hooks: { setCursor: [({ cursor }) => showFigure(chart, points[cursor.idx] ?? points.at(-1))] },
  };
  const drawing = new uPlot(options, columns(chart), box);
  new ResizeObserver(() => drawing.setSize(boxSize())).observe(box);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawing.redraw());
  return drawing;
}

function columns(chart) {
  return ["time", ...Object.keys(chart.series)].map((name) => points.map((point) => point[name]));
}

function pointBetween(before, now) {
  const seconds = (now.uptime_ms - before.uptime_ms) / 1000;
  // CONFIG RESETSTAT sets counters back.
  const pace = (counter) => Math.max(now[counter] - before[counter], 0) / seconds;
  const reads = pace("hits") + pace("misses");
  return {
    time: Date.now() / 1000,
    requests: pace("commands"),
    hitRatio: reads > 0 ? pace("hits") / reads : null,
    misses: pace("misses"),
    memory: now.used_memory,
    limit: now.maxmemory || null,
    saved: now.saved_by_compression,
    evicted: pace("evicted"),
    expired: pace("expired"),
  };
}

export function addReading(reading) {
  const before = lastReading;
  lastReading = reading;
  if (before?.run_id !== reading.run_id) return;
  points.push(pointBetween(before, reading));
  while (points[0].time < points.at(-1).time - LONGEST_WINDOW) points.shift();
  for (const chart of CHARTS) {
    chart.drawing ??= plot(chart);
    chart.drawing.setData(columns(chart));
    showFigure(chart, points[chart.drawing.cursor.idx] ?? points.at(-1));
  }
}
