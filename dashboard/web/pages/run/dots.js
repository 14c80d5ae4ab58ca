// Devices as dots, coloured by score, for the graph and the map.

import { h } from "../../app/dom.js";
import * as format from "../../app/format.js";
import { clipped } from "../../charts/parts.js";
import { inkOn, ramp } from "../../charts/scales.js";
import { shading } from "../../charts/shading.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Node, Place } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

const LABELLED_NODES_MAX = 48;
export const KEY_HEIGHT = 40;

/** @type {(scene: Scene, moment: Place | undefined) => string | undefined} */
export const scoredAt = ({ metric }, moment) =>
  moment &&
  (moment.evaluated
    ? `${format.metricName(metric)} at ${format.when(moment.evaluated)}`
    : "Not scored yet");

/** @type {(x: number, y: number, radius: number) => Child} */
const attackMark = (x, y, radius) =>
  h("rect.attacker", {
    x: x - radius,
    y: y - radius,
    width: 2 * radius,
    height: 2 * radius,
    transform: `rotate(45 ${x} ${y})`,
  });

/**
 * @param {Scene} scene
 * @param {Node[]} nodes
 * @param {number[][]} places
 * @param {{ radius: number, top: number, isLabelled?: boolean }} layout `top` is that of the key
 * @returns {Child}
 */
export function dots(
  scene,
  nodes,
  places,
  { radius, top, isLabelled = nodes.length <= LABELLED_NODES_MAX },
) {
  const { metric, run, curve } = scene;
  // A share cannot run away, so its colours mean the same all through the run.
  const overRun = format.isShare(metric)
    ? (curve.data?.points.flatMap(({ min, max }) => [min, max]) ?? [])
    : [];
  const { goodness, key } = shading(metric, format.isMaximized(metric, run), [
    ...overRun,
    ...nodes.map(format.scoreOf),
  ]);
  const all = nodes.map((node, place) => {
    const [[cx, cy], { device }, value] = [places[place], node, format.scoreOf(node)];
    const isOpen = device === scene.device;
    const share = typeof value === "number" ? goodness(value) : null;
    const style = share === null ? {} : { fill: ramp(share) };
    const about = [
      value === undefined ? "not scored" : format.score(metric, value),
      format.role(node),
    ];
    return h(
      "g.node",
      { onclick: () => scene.open(device), "data-device": device, class: value === null && "nan" },
      h("title", {}, `${device}: ${about.filter(Boolean).join(", ")}`),
      isOpen && h("circle.ring", { cx, cy, r: radius + 3.5 }),
      node.attack && attackMark(cx, cy, radius + 1),
      h("circle.dot", { cx, cy, r: radius, style }),
      radius >= 9 && device.length <= 2
        ? h(
            "text.middle.inside",
            { x: cx, y: cy + 3.5, style: share === null ? {} : { fill: inkOn(share) } },
            device,
          )
        : (isOpen || isLabelled) &&
            h("text.middle.haloed", { x: cx, y: cy + radius + 13 }, clipped(device, 80)),
    );
  });
  const y = top + 26;
  /** @type {[boolean, string, Child][]} */
  const marks = [
    [
      nodes.some((node) => !node.is_scored),
      "not scored",
      h("g.node", {}, h("circle.dot", { cx: 5, cy: y, r: 5 })),
    ],
    [
      nodes.some((node) => format.scoreOf(node) === null),
      format.score(metric, null),
      h("g.node.nan", {}, h("circle.dot", { cx: 5, cy: y, r: 4 })),
    ],
    [nodes.some((node) => node.attack), "attacker", attackMark(5, y, 4)],
  ];
  const remarks = marks
    .filter(([isUsed]) => isUsed)
    .map(([, name, mark], place) =>
      h(
        "g",
        { transform: `translate(${place * 88} 0)` },
        mark,
        h("text", { x: 15, y: y + 4 }, name),
      ),
    );
  return [
    h("g", {}, all),
    h("g.key", {}, nodes.some((node) => node.is_scored) && key(top + 4), remarks),
  ];
}
