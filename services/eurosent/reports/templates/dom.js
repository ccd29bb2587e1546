"use strict";
// Building blocks. Text only ever enters the page as text nodes, never as markup.

const HOUR = 3600, DAY = 86400;
// Fewer stories than this have no tone worth showing. The server has the same limit.
const FEWEST_STORIES = 20;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const SIGNS = { positive: "▲", negative: "▼", neutral: "●" };

const byId = (id) => document.getElementById(id);
const withoutBlanks = (children) => children.flat().filter((child) => child || child === 0);

function fillIn(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  node.append(...withoutBlanks(children));
  return node;
}
const el = (tag, attributes = {}, ...children) =>
  fillIn(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fillIn(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Redraws only when the data changed, and keeps the keyboard's place when it does.
const lastDrawn = new Map();
function redraw(id, data, build) {
  const key = JSON.stringify(data), box = byId(id);
  if (lastDrawn.get(id) === key) return;
  lastDrawn.set(id, key);
  const focused = box.contains(document.activeElement) && document.activeElement.id;
  box.replaceChildren(...withoutBlanks([build()]));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function press(group, value) {
  for (const button of group.querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button.value === value);
  }
}

const thousands = (number) => Math.round(number).toLocaleString("en-GB");
const counted = (number, one, many) => `${thousands(number)} ${number === 1 ? one : many}`;
function signed(value, digits = 2) {
  if (value == null) return "–";
  const size = Math.abs(value).toFixed(digits);
  return (Number(size) === 0 ? "" : value > 0 ? "+" : "−") + size;
}
const rangeName = (low, high) => `${signed(low)} to ${signed(high)}`;

const dateOf = (time) => new Date(time * 1000);
const isoDay = (time) => dateOf(time).toISOString().slice(0, 10);
const clockTime = (time) => dateOf(time).toISOString().slice(11, 16);
const shortDay = (time) => `${dateOf(time).getUTCDate()} ${MONTHS[dateOf(time).getUTCMonth()]}`;
const dayName = (time) => `${shortDay(time)} ${dateOf(time).getUTCFullYear()}`;
const minuteName = (time) => `${dayName(time)}, ${clockTime(time)}`;
function spanName(from, to) {
  if (from % DAY || to % DAY) return `${minuteName(from)} to ${to - from < DAY ? clockTime(to) : minuteName(to)}`;
  return to - from === DAY ? dayName(from) : `${shortDay(from)} to ${dayName(to - 1)}`;
}
function duration(seconds) {
  if (seconds < HOUR) return counted(Math.round(seconds / 60), "minute", "minutes");
  if (seconds < 2 * DAY && seconds !== DAY) return counted(Math.round(seconds / HOUR), "hour", "hours");
  return counted(Math.round(seconds / DAY), "day", "days");
}
