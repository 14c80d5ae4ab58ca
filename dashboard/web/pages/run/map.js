// Where the devices were, on a plain map.

import { h } from "../../app/dom.js";
import { counted, duration, short } from "../../app/format.js";
import { widthOf } from "../../app/screen.js";
import { picture } from "../../charts/parts.js";
import { saveButtons } from "../../charts/saving.js";
import { ticks } from "../../charts/scales.js";
import { card } from "../../widgets/card.js";
import { empty, loaded } from "../../widgets/states.js";
import { dots, KEY_HEIGHT, scoredAt } from "./dots.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Positions } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

const METERS_PER_DEGREE = (6_371_008.8 * Math.PI) / 180;
const [MARGIN, HEIGHT_MAX, LABELLED_MAX, TRAILS_MAX] = [18, 440, 12, 500];

/** @type {(scene: Scene) => Child} */
export function mapCard(scene) {
  if (!scene.details.has_positions) return null;
  /** @type {import("../../app/api.js").Resource<Positions>} */
  const source = scene.fetch("positions", { metric: scene.metric, ...scene.moment });
  const { devices = [], sim_seconds = null, in_degrees, moment } = source.data ?? {};
  const rows = () => [
    ["device", "sim_seconds", ...(in_degrees ? ["longitude", "latitude"] : ["x", "y"])],
    ...devices.map(({ device, trail }) => [device, sim_seconds, ...trail[trail.length - 1]]),
  ];
  return card(
    "map",
    {
      title: "Map",
      note:
        sim_seconds !== null &&
        `${counted(devices.length, "device")} at ${duration(sim_seconds)} · ${scoredAt(scene, moment)}`,
      tools: saveButtons("map", `run-${scene.run.run}-map`, rows, source),
      source,
    },
    loaded(source, (data) =>
      data.bounds ? drawing(scene, data, data.bounds) : empty("No position is kept."),
    ),
  );
}

/** @type {(scene: Scene, positions: Positions, bounds: number[][]) => Child} */
function drawing(scene, { devices, in_degrees }, [[west, south], [east, north]]) {
  // Over a city, degrees are as good as flat once longitudes are shrunk.
  const [perX, perY] = in_degrees
    ? [METERS_PER_DEGREE * Math.cos(((south + north) / 360) * Math.PI), METERS_PER_DEGREE]
    : [1, 1];
  const [across, up] = [(east - west) * perX, (north - south) * perY].map((meters) =>
    Math.max(meters, 1),
  );
  const width = widthOf("map");
  const scale = Math.min((width - 2 * MARGIN) / across, (HEIGHT_MAX - 2 * MARGIN) / up);
  const floor = Math.max(up * scale + 2 * MARGIN, 160);
  /** @type {(position: number[]) => number[]} */
  const pixel = ([x, y]) => [
    width / 2 + (x - (west + east) / 2) * perX * scale,
    floor / 2 - (y - (south + north) / 2) * perY * scale,
  ];
  const step = ticks([0, 400 / scale], 5)[1];
  const pitch = step * scale;
  /** @type {(length: number, origin: number) => number[]} */
  const rules = (length, origin) =>
    Array.from(
      { length: Math.ceil((length - (origin % pitch)) / pitch) },
      (_, place) => (origin % pitch) + place * pitch,
    );
  const corner = pixel([west, south]);
  const grid = [
    ...rules(width, corner[0]).map((x) => `M${x} 0V${floor}`),
    ...rules(floor, corner[1]).map((y) => `M0 ${y}H${width}`),
  ];
  const places = devices.map(({ trail }) => pixel(trail[trail.length - 1]));
  const trails = devices.slice(0, TRAILS_MAX).map(({ trail }) => `M${trail.map(pixel).join("L")}`);
  const range = Number(Object(scene.details.scenario.trace).range_meters);
  const [cx, cy] = places[devices.findIndex(({ device }) => device === scene.device)] ?? [];
  const radius = devices.length > 500 ? 2.5 : devices.length > 100 ? 4 : 6;
  const length = step >= 1000 ? `${short(step / 1000)} km` : `${short(step)} m`;
  return picture(
    "Where the devices are",
    [width, floor + KEY_HEIGHT],
    { class: "clipped" },
    h("rect.ground", { width, height: floor, rx: 8 }),
    h("path.grid", { d: grid.join("") }),
    range > 0 && cx !== undefined && h("circle.range", { cx, cy, r: range * scale }),
    h("path.trail", { d: trails.join("") }),
    dots(scene, devices, places, {
      radius,
      top: floor + 4,
      isLabelled: devices.length <= LABELLED_MAX,
    }),
    h("text.end", { x: width, y: floor + 16 }, `squares of ${length}`),
    range > 0 &&
      cx !== undefined &&
      h("text.end", { x: width, y: floor + 34 }, "circle: radio range"),
  );
}
