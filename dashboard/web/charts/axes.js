// What a score can be drawn against.

import { h } from "../app/dom.js";
import { BYTE_UNITS, bytes, count, duration, metricName, TIME_UNITS } from "../app/format.js";
import { menu, toggle } from "../widgets/controls.js";

/** @import { Child } from "../app/dom.js" */
/**
 * `against` is the comparison's word for it.
 * @typedef {import("./parts.js").Axis & { text: (x: number) => string, against: string, key:
 *   "sim_seconds" | "encounter_index" | "round" | "train_steps" | "bytes_sent" | "wall_seconds" }} ScoreAxis
 */

/** @type {ScoreAxis[]} */
export const AXES = [
  {
    key: "sim_seconds",
    against: "time",
    name: "Simulated time",
    units: TIME_UNITS,
    text: duration,
  },
  { key: "round", against: "rounds", name: "Round", text: (x) => `Round ${count(x)}` },
  {
    key: "encounter_index",
    against: "encounters",
    name: "Encounter index",
    text: (x) => `Encounter ${count(x)}`,
  },
  {
    key: "train_steps",
    against: "steps",
    name: "Training steps",
    text: (x) => `${count(x)} steps`,
  },
  { key: "bytes_sent", against: "bytes", name: "Bytes sent", units: BYTE_UNITS, text: bytes },
  { key: "wall_seconds", against: "wall", name: "Wall time", units: TIME_UNITS, text: duration },
];

/** @type {(metrics: string[], metric: string | undefined) => Child} plain names first */
export function metricMenu(metrics, metric) {
  const sorted = metrics.toSorted((a, b) => a.split("/").length - b.split("/").length);
  return (
    metrics.length > 1 &&
    menu(
      "Metric",
      "metric",
      sorted.map((name) => [name, metricName(name)]),
      metric,
    )
  );
}

/** @type {(axes: ScoreAxis[], axis: ScoreAxis) => Child} */
export const axisControls = (axes, axis) => [
  menu(
    "Horizontal axis",
    "x",
    AXES.filter((each) => each === axis || axes.includes(each)).map(({ key, name }) => [key, name]),
    axis.key,
  ),
  h("span.toggles", {}, toggle("log x", "log_x"), toggle("log y", "log_y")),
];
