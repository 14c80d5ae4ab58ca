// A chart of lines and bands.

import { h } from "../app/dom.js";
import { isShare, metricName, score } from "../app/format.js";
import { redraw } from "../app/screen.js";
import { setting } from "../app/view.js";
import { bottomAxis, legend, picture, pointerX, tickText } from "./parts.js";
import { extent, linear, logarithmic, logTicks, rounded, ticks } from "./scales.js";

/** @import { Child } from "../app/dom.js" */
/** @import { Axis, Key } from "./parts.js" */
/** @import { Range } from "./scales.js" */
/** @typedef {Key & { points: [x: number, y: number | null][] }} Line */
/** @typedef {Key & { points: [x: number, low: number | null, high: number | null][] }} Band */
/**
 * @typedef {object} LineChart
 * @property {string} id
 * @property {number} width
 * @property {number} height
 * @property {Axis & { text: (x: number) => string }} axis
 * @property {string | null} metric
 * @property {Line[]} lines
 * @property {Line[]} [others] thin and grey, behind the lines
 * @property {Band[]} bands those with a name are in the legend
 * @property {number | null} [cursor] what lies after it is veiled
 * @property {(x: number) => void} [pick] told the x of the first line's point nearest to a click
 */

const [LEFT, RIGHT, TOP, BOTTOM] = [54, 14, 10, 42];
const READOUT_ROWS_MAX = 12;
/** @type {{ id: string, pixel: number } | undefined} */
let hovering;

/** @type {(chart: LineChart) => Child} */
export function lineChart(chart) {
  const { id, width, height, metric, lines, others = [], bands, cursor, pick } = chart;
  const [isLogX, isLogY] = [setting("log_x"), setting("log_y")].map(Boolean);
  const axis = { ...chart.axis, isLog: isLogX };
  const all = [...lines, ...others, ...bands].flatMap((each) =>
    each.points.filter(([x]) => !isLogX || x > 0),
  );
  const xs = extent(all.map(([x]) => x));
  const ys = extent(all.flatMap((point) => point.slice(1)).filter((y) => !isLogY || Number(y) > 0));
  /** @type {Range} */
  const xRange = isLogX ? [xs[0] || 1, xs[1]] : [0, xs[1] || 1];
  /** @type {Range} */
  const yRange = isLogY ? [(ys[0] || 0.1) / 1.1, ys[1] * 1.1] : rounded(ys, 5);
  const floor = height - BOTTOM;
  const x = (isLogX ? logarithmic : linear)(xRange, [LEFT, width - RIGHT]);
  const y = (isLogY ? logarithmic : linear)(yRange, [floor, TOP]);
  const rest = others.length ? [{ name: `${others.length} more`, colour: "var(--outline)" }] : [];
  const keys = legend([...lines, ...bands.filter((band) => band.name), ...rest], width, height);
  const [factor, unit] = isShare(metric) ? [100, " (%)"] : [1, ""];

  const grid = (isLogY ? logTicks : ticks)(yRange, isLogY ? 7 : 5).map((tick) => [
    h("line.grid", { x1: LEFT, x2: width - RIGHT, y1: y(tick), y2: y(tick) }),
    h(
      "text.end",
      { x: LEFT - 8, y: y(tick) + 4 },
      tickText(Number((tick * factor).toPrecision(12))),
    ),
  ]);
  /** @type {(points: (number | null)[][]) => number[][][]} in pixels; a band may end at the floor */
  const placed = (points) =>
    unbroken(
      points.map(([at, ...values]) => [
        x(Number(at)),
        ...values.map((value) =>
          value === null ? NaN : values.length > 1 ? y(Math.max(value, yRange[0])) : y(value),
        ),
      ]),
    );
  /** @type {(points: number[][], column: number) => string[]} */
  const pixels = (points, column) =>
    points.map((point) => `${point[0].toFixed(1)},${point[column].toFixed(1)}`);
  const areas = bands.map(({ points, colour, opacity }) => {
    const outlines = placed(points).map((part) => [
      ...pixels(part, 1),
      ...pixels(part, 2).reverse(),
    ]);
    const d = outlines.map((outline) => `M${outline.join("L")}Z`).join("");
    return h("path.band", { d, style: { fill: colour, opacity } });
  });
  /** @type {(kind: string) => (line: Line) => Child} */
  const stroke =
    (kind) =>
    ({ name, points, colour, dash }) => {
      const parts = placed(points);
      const d = parts.map((part) => `M${pixels(part, 1).join("L")}`).join("");
      const lone = parts.filter((part) => part.length === 1).flat();
      return h(
        "g",
        {},
        kind === "other" && h("title", {}, name),
        h(`path.${kind}`, { d, style: { stroke: colour, strokeDasharray: dash } }),
        lone.map(([cx, cy]) => h("circle", { cx, cy, r: 4, style: { fill: colour } })),
      );
    };
  /** @type {(kind: string, pixel: number) => Child} */
  const rule = (kind, pixel) => h(`line.${kind}`, { x1: pixel, x2: pixel, y1: TOP, y2: floor });
  /** @type {(points: Line["points"], pixel: number) => number | undefined} */
  const nearest = (points, pixel) =>
    points.reduce(
      (best, point) =>
        Math.abs(x(point[0]) - pixel) <= Math.abs(x(best[0]) - pixel) ? point : best,
      points[0],
    )?.[0];
  const hovered =
    hovering?.id === id
      ? nearest(
          lines.flatMap((line) => line.points),
          hovering.pixel,
        )
      : undefined;
  const isHovered = hovered !== undefined && Number.isFinite(x(hovered));
  const now = typeof cursor === "number" && Math.max(LEFT, Math.min(x(cursor) || 0, width - RIGHT));
  /** @type {Record<string, (event: MouseEvent) => void>} */
  const handlers = {
    onpointermove: (event) => hover({ id, pixel: pointerX(event) }),
    onpointerleave: () => hover(undefined),
    onclick: (event) => pick?.(nearest(lines[0].points, pointerX(event)) ?? 0),
  };
  const nameProps = { transform: `translate(12 ${(TOP + floor) / 2}) rotate(-90)` };
  return h(
    "div.plot",
    {},
    picture(
      `${metricName(metric)} against ${axis.name.toLowerCase()}`,
      [width, height + keys.height],
      { ...handlers, class: pick && "pickable" },
      h("g", {}, grid),
      h("text.middle.name", nameProps, metricName(metric) + unit),
      bottomAxis(axis, xRange, [LEFT, width - RIGHT], floor),
      h("g", {}, others.map(stroke("other"))),
      h("g", {}, areas, lines.map(stroke("line")).reverse()),
      keys.markup,
      now !== false &&
        h("rect.future", { x: now, y: TOP, width: width - RIGHT - now, height: floor - TOP }),
      now !== false && rule("cursor", now),
      isHovered && rule("hover", x(hovered)),
    ),
    isHovered && readout(chart, hovered, x(hovered)),
  );
}

/** @param {typeof hovering} place */
function hover(place) {
  hovering = place;
  redraw();
}

/** @type {(chart: LineChart, at: number, pixel: number) => Child} */
function readout({ width, axis, metric, lines }, at, pixel) {
  const rows = lines.slice(0, READOUT_ROWS_MAX).map(({ name, colour, points }) => {
    const isOver = at > (points.at(-1)?.[0] ?? 0);
    const value = isOver ? undefined : points.findLast(([x]) => x <= at)?.[1];
    const swatch = h("i.swatch", { style: { background: colour } });
    return h("div", {}, swatch, h("span", {}, name), h("b", {}, score(metric, value)));
  });
  const style =
    pixel < width / 2 ? { left: `${pixel + 12}px` } : { right: `${width - pixel + 12}px` };
  return h("div.readout", { style }, h("p", {}, axis.text(at)), rows);
}

/** @type {(points: number[][]) => number[][][]} what is no number, or 0 on a log scale, breaks the line */
function unbroken(points) {
  /** @type {number[][][]} */
  const parts = [[]];
  for (const point of points) {
    if (point.every(Number.isFinite)) parts[parts.length - 1].push(point);
    else parts.push([]);
  }
  return parts.filter((part) => part.length);
}
