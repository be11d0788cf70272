// Making elements, and spelling numbers and dates. Strings only ever become text nodes.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const span = (className, ...children) => html("span", { class: className }, ...children);
const spoken = (text) => span("spoken", text);
const spaced = (nodes) => nodes.flatMap((node) => [node, " "]);

// Keeps the keyboard on the same link, which an update would otherwise take from under it.
function fill(id, ...children) {
  const container = byId(id);
  const target = container.contains(document.activeElement) && document.activeElement.hash;
  container.replaceChildren(...children);
  if (target) linkTo(target, container)?.focus({ preventScroll: true });
}

const linkTo = (hash, container) => [...container.querySelectorAll("a")].find((link) => link.hash === hash);

const DAY = 86_400_000;
const SMALLEST_SHOWN = 0.000005;
const NUMBERS = new Intl.NumberFormat("en");
const number = (value) => NUMBERS.format(value);
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

function hundredths(share) {
  if (Math.abs(share) < SMALLEST_SHOWN) return share ? "<0.001" : "0";
  const value = Math.abs(share) * 100;
  return value.toFixed(value < 0.0095 ? 3 : value < 0.995 ? 2 : 1);
}

const percent = (share) => `${hundredths(share)}%`;

const dateFormat = (parts) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", month: "short", ...parts });
const DATES = {
  minute: dateFormat({ day: "numeric", hour: "2-digit", minute: "2-digit" }),
  fullMinute: dateFormat({ day: "numeric", year: "numeric", hour: "2-digit", minute: "2-digit" }),
  day: dateFormat({ day: "numeric" }),
  month: dateFormat({ year: "numeric" }),
  full: dateFormat({ day: "numeric", year: "numeric" }),
};

const isBrief = (stream) => stream.duration < 5 * DAY;

function moment(stream, count) {
  const time = stream.timeAt(count);
  if (time === null) return `article ${number(count)}`;
  return (isBrief(stream) && count >= stream.from ? DATES.minute : DATES.full).format(time);
}

function dateRange(stream, { from, to }) {
  const times = [stream.timeAt(from), stream.timeAt(to)];
  if (times.includes(null)) return null;
  return isBrief(stream) ? `${DATES.fullMinute.formatRange(...times)} UTC` : DATES.full.formatRange(...times);
}

function describeStretch(stream, stretch) {
  const articles = `articles ${number(stretch.from + 1)} to ${number(stretch.to)}`;
  return [dateRange(stream, stretch), articles].filter(Boolean).join(" · ");
}
