// Scores over the run, with their spread over devices.

import { resource } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { count, metricName, short, ungrouped } from "../../app/format.js";
import { widthOf } from "../../app/screen.js";
import { setting } from "../../app/view.js";
import { AXES, axisControls, metricMenu } from "../../charts/axes.js";
import { lineChart } from "../../charts/lines.js";
import { saveButtons } from "../../charts/saving.js";
import { interpolate } from "../../charts/scales.js";
import { card } from "../../widgets/card.js";
import { empty, loaded } from "../../widgets/states.js";

/** @import { Resource } from "../../app/api.js" */
/** @import { Child } from "../../app/dom.js" */
/** @import { Curve, Point } from "../../app/types.js" */
/** @import { ScoreAxis } from "../../charts/axes.js" */
/** @import { Band, Line } from "../../charts/lines.js" */
/** @import { Rows } from "../../charts/saving.js" */
/** @import { Scene } from "./scene.js" */

const CURSOR_KEYS = /** @type {const} */ ({
  at: "encounter_index",
  round: "round",
  time: "sim_seconds",
});
/** @type {(keyof Point)[]} */
const COLUMNS = [...AXES.map(({ key }) => key), "mean", "min", "p25", "p75", "max"];

/** @type {(scene: Scene) => Child} */
export function curveCard(scene) {
  const { run, curve, metric, parent } = scene;
  const { points = [], evaluations = 0 } = curve.data ?? {};
  /** @type {Resource<Curve> | undefined} */
  const before = parent && resource("parent's curve", `runs/${parent.run}/curve`, { metric });
  const absence =
    run.status === "running"
      ? "No evaluation yet. The scenario's evaluation section says when."
      : run.backend === "none"
        ? "A dry run computes nothing, so it has no scores."
        : "This run has no evaluations.";
  const broken = points.filter((point) => point.mean === null).length;
  const notes = [
    points.length < evaluations && `${count(points.length)} of ${count(evaluations)} evaluations`,
    broken > 0 && `NaN or infinite in ${count(broken)} of ${count(points.length)} evaluations`,
  ];
  return card(
    "curve",
    {
      title: metricName(metric),
      note: notes.filter(Boolean).join(" · "),
      tools: metric && [
        metricMenu(Object.keys(run.all_metrics), metric),
        axisControls(axesOf(scene), axisOf(scene)),
        saver(scene, "curve", curve, before),
      ],
    },
    loaded(curve, (data) =>
      points.length ? chart(scene, "curve", data, before?.data) : empty(absence),
    ),
  );
}

/** @type {(scene: Scene) => Child} */
export function privacyCard(scene) {
  const { run, details, opened } = scene;
  if (!("epsilon" in run.all_metrics)) return null;
  /** @type {Resource<Curve>} */
  const curve = scene.fetch("curve", { metric: "epsilon", device: opened }, "epsilon");
  const delta = run.privacy?.delta ?? Object(details.scenario.privacy).delta;
  const gaps = run.privacy?.unprotected ?? [];
  return card(
    "privacy",
    {
      title: "Privacy spent",
      note: delta && `ε at δ = ${short(delta)}`,
      tools: saver(scene, "privacy", curve),
    },
    loaded(curve, (data) =>
      data.points.at(-1)?.mean === null
        ? empty("Without noise, nothing bounds ε.")
        : chart(scene, "privacy", data),
    ),
    gaps.length > 0 && h("p.note", {}, `ε does not cover ${gaps.join("; ")}.`),
  );
}

/** @type {(scene: Scene) => ScoreAxis[]} those along which the run moves */
function axesOf({ run: { reached } }) {
  const ends = { ...reached, round: reached.rounds, wall_seconds: 1 };
  return AXES.filter(({ key }) => Number(ends[key]) > 0);
}

/** @type {(scene: Scene) => ScoreAxis} */
const axisOf = (scene) => axesOf(scene).find(({ key }) => key === setting("x")) ?? axesOf(scene)[0];

/** @type {(scene: Scene, id: string, curve: Resource<Curve>, parent?: Resource<Curve>) => Child} */
function saver({ run, opened }, id, curve, parent) {
  const metric = curve.data?.metric;
  /** @type {(owner?: string, source?: Resource<Curve>, device?: string) => Rows} */
  const rowsOf = (owner, source, device) =>
    (source?.data?.points ?? []).map((point) => [
      owner,
      metric,
      ...COLUMNS.map((key) => point[key]),
      device,
      point.device_score,
    ]);
  const rows = () => [
    ["run", "metric", ...COLUMNS, "device", "device_score"],
    ...rowsOf(run.run, curve, opened),
    ...rowsOf(run.parent, parent),
  ];
  return saveButtons(id, `run-${run.run}-${metric?.replaceAll("/", "-")}`, rows, curve);
}

/** @type {(scene: Scene, id: string, curve: Curve, parent?: Curve) => Child} */
function chart(scene, id, curve, parent) {
  const [axis, cursorKey] = [axisOf(scene), CURSOR_KEYS[scene.details.cursor.unit]];
  /** @type {(point: Point) => number} */
  const xOf = (point) => point[axis.key] ?? 0;
  /**
   * Evaluations are stored in batches, and only the last of one is near the wall time that it bears.
   * @type {(curve: Curve) => Point[]}
   */
  const pointsOf = ({ points }) =>
    points.filter(
      (point, place) =>
        axis.key !== "wall_seconds" || point.wall_seconds !== points[place + 1]?.wall_seconds,
    );
  const [{ metric }, points] = [curve, pointsOf(curve)];
  /** @type {(name: string, colour: string, key: keyof Point, all?: Point[]) => Line} */
  const line = (name, colour, key, all = points) => ({
    name,
    colour,
    points: all.map((each) => [xOf(each), each[key]]),
  });
  /** @type {(name: string, opacity: number, low: keyof Point, high: keyof Point) => Band} */
  const band = (name, opacity, low, high) => ({
    name,
    opacity,
    colour: "var(--accent)",
    points: points.map((each) => [xOf(each), each[low], each[high]]),
  });
  const hasSpread = points.some((point) => point.min !== point.max);
  const middle = metric === "epsilon" ? "worst device" : hasSpread ? "mean" : metricName(metric);
  const lacksAttackers = scene.attackers.length > 0 && metric !== "epsilon";
  const everybody = lacksAttackers ? "all but attackers" : "all devices";
  const whole = metric && metric !== ungrouped(metric) ? "whole group" : everybody;
  const lines = [line(parent ? "this run" : middle, "var(--accent)", "mean")];
  if (parent) {
    lines.push({
      ...line(`parent #${scene.run.parent}`, "var(--faint)", "mean", pointsOf(parent)),
      dash: "6 4",
    });
  }
  if (
    points.some(
      ({ device_score, mean }) =>
        device_score !== null && (hasSpread || Math.fround(Number(mean)) !== device_score),
    )
  ) {
    lines.push(line(`device ${scene.opened}`, "var(--chosen)", "device_score"));
  }
  /** @type {[number, number][]} */
  const known = points.map((each) => [each[cursorKey] ?? 0, xOf(each)]);
  const between = scene.position < known[0]?.[0] ? 0 : interpolate(known, scene.position);
  const cursor =
    axis.key === "sim_seconds"
      ? scene.graph.data?.moment.sim_seconds
      : axis.key === cursorKey
        ? scene.position
        : between;
  const [width, { has_history }] = [widthOf(id), scene.details];
  return lineChart({
    id,
    width,
    height: id === "privacy" ? 210 : width < 400 ? 250 : 318,
    axis,
    metric,
    lines,
    bands: hasSpread
      ? [band("middle half", 0.24, "p25", "p75"), band(whole, 0.1, "min", "max")]
      : [],
    cursor: has_history ? cursor : null,
    pick: has_history
      ? (x) => scene.jumpTo(points.findLast((point) => xOf(point) === x)?.[cursorKey] ?? 0)
      : undefined,
  });
}
