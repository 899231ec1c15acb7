// Numbers as text, and text as elements.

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

export const size = (bytes) => inUnits(bytes, SIZES);
export const span = (millis) => inUnits(millis, SPANS);

/** Makes an element from `tag.class.class`. A child that is a string becomes text, never markup. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children);
  return node;
}
