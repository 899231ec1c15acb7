// Numbers and times as text.

const formatter = (options) => new Intl.NumberFormat("en", options).format;

export const count = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent", maximumFractionDigits: 1 });
export const rate = (number) => (number < 1000 ? count(number) : compact(number));
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function inUnits(amount, units) {
  const [unit, name] = units.findLast(([unit]) => amount >= unit) ?? units[0];
  const scaled = amount / unit;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))} ${name}`;
}

const SIZES = ["B", "KB", "MB", "GB", "TB"].map((name, power) => [1024 ** power, name]);
const SPANS = [[1, "ms"], [1e3, "s"], [60e3, "min"], [3600e3, "h"], [86400e3, "d"]];
const DURATIONS = ["ns", "µs", "ms", "s"].map((name, power) => [1000 ** power, name]);

export const size = (bytes) => inUnits(bytes, SIZES);
export const span = (millis) => inUnits(millis, SPANS);
export const duration = (nanos) => inUnits(nanos, DURATIONS);
export const wholeSeconds = (millis) => (millis < 1000 ? "0 s" : span(millis - (millis % 1000)));

export const clock = (millis) => new Date(millis).toTimeString().slice(0, 8);
export const preciseClock = (millis) => `${clock(millis)}.${String(millis % 1000).padStart(3, "0")}`;

/** The time, after the day if that is not today. */
export function moment(millis) {
  const day = (date) => date.toLocaleDateString("en", { month: "short", day: "numeric" });
  const then = day(new Date(millis));
  return then === day(new Date()) ? clock(millis) : `${then}, ${clock(millis)}`;
}
