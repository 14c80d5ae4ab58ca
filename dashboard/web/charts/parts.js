// What all charts are made of. Legends are inside the picture, so that a download has them.

import { h } from "../app/dom.js";
import { unitFor } from "../app/format.js";
import { linear, logarithmic, logTicks, ticks } from "./scales.js";

/** @import { Child, Markup } from "../app/dom.js" */
/** @import { Range } from "./scales.js" */
/** @typedef {{ name: string, units?: import("../app/format.js").Unit[], isLog?: boolean }} Axis */
/** @typedef {{ name: string, colour: string, dash?: string, opacity?: number }} Key */

const CHARACTER_WIDTH = 6.4;
const EXACT = new Intl.NumberFormat("en", { maximumSignificantDigits: 10 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });

/** @type {(text: string) => number} roughly */
export const textWidth = (text) => text.length * CHARACTER_WIDTH;

/** @type {(text: string, width: number) => string} */
export function clipped(text, width) {
  const [characters, most] = [[...text], Math.max(2, Math.floor(width / CHARACTER_WIDTH + 0.01))];
  if (characters.length <= most) return text;
  // Names that are alike differ at their ends.
  const head = Math.floor((most - 1) / 3);
  return [...characters.slice(0, head), "…", ...characters.slice(head + 1 - most)].join("");
}

/** @type {(text: string, width: number) => string[]} its lines, broken at spaces where it has any */
export function wrapped(text, width) {
  const most = Math.max(4, Math.floor(width / CHARACTER_WIDTH));
  return text.match(new RegExp(`.{1,${most}}(?:\\s|$)|.{${most}}`, "gsu")) ?? [""];
}

/** @type {(tick: number) => string} */
export const tickText = (tick) =>
  tick >= 1e15 || (tick > 0 && tick < 1e-4)
    ? tick.toExponential()
    : (tick >= 1e4 ? COMPACT : EXACT).format(tick || 0);

/**
 * @param {string} label
 * @param {Range} size
 * @param {Record<string, unknown>} props
 * @param {...Child} content
 * @returns {Markup}
 */
export function picture(label, [width, height], props, ...content) {
  const frame = { width, height, viewBox: `0 0 ${width} ${height}` };
  return h("svg.chart", { ...frame, role: "img", "aria-label": label, ...props }, content);
}

/** @type {(event: MouseEvent) => number} the pointer's x in the chart that has the handler */
export const pointerX = (event) =>
  event.clientX - /** @type {Element} */ (event.currentTarget).getBoundingClientRect().left;

/**
 * @param {Axis} axis
 * @param {Range} range
 * @param {Range} pixels
 * @param {number} y
 * @returns {Child} 38 pixels high
 */
export function bottomAxis({ name, units, isLog }, range, [left, right], y) {
  // A narrow window far from 0 would be thousands of milliseconds, and its ticks differ in their last digits.
  const scale = Math.max((range[1] - range[0]) / 2, Math.min(range[0], 1));
  const [size, unit] = units ? unitFor(units, scale) : [1, ""];
  /** @type {(tick: number) => string} */
  const text = (tick) => (units && tick >= 1e4 ? EXACT.format(tick) : tickText(tick));
  const x = (isLog ? logarithmic : linear)(range, [left, right]);
  const marks = (isLog ? logTicks : ticks)([range[0] / size, range[1] / size], (right - left) / 80)
    .filter((tick) => units || Number.isInteger(tick))
    .map((tick) => [
      h("line.axis", { x1: x(tick * size), x2: x(tick * size), y1: y, y2: y + 4 }),
      h("text.middle", { x: x(tick * size), y: y + 17 }, text(tick)),
    ]);
  return h(
    "g",
    {},
    h("line.axis", { x1: left, x2: right, y1: y, y2: y }),
    h("text.middle.name", { x: (left + right) / 2, y: y + 34 }, unit ? `${name} (${unit})` : name),
    marks,
  );
}

/**
 * @param {Key[]} keys one with an opacity is an area, and any other a line
 * @param {number} width
 * @param {number} top
 * @returns {{ markup: Child, height: number }}
 */
export function legend(keys, width, top) {
  let [x, y] = [0, top + 10];
  const entries = keys.map(({ name, colour, dash, opacity }) => {
    if (x > 0 && x + 22 + textWidth(name) > width) [x, y] = [0, y + 18];
    const stroke = { stroke: colour, strokeDasharray: dash, strokeWidth: opacity ? 10 : 2.5 };
    const lines = wrapped(name, width - 22);
    const entry = [
      h("line", { x1: x, x2: x + 16, y1: y, y2: y, style: { ...stroke, opacity } }),
      lines.map((text, row) => h("text", { x: x + 21, y: y + 4 + 14 * row }, text)),
    ];
    [x, y] = [x + 36 + textWidth(name), y + 14 * (lines.length - 1)];
    return entry;
  });
  return { markup: h("g", {}, entries), height: y - top + 10 };
}
