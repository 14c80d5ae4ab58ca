// What the list shows of each run.

import { resource } from "../../app/api.js";
import { h } from "../../app/dom.js";
import * as format from "../../app/format.js";
import { joinIds } from "../../app/ids.js";
import { versionOf } from "../../app/live.js";
import { progress, rate, standing, timeLeft } from "../../app/pace.js";
import { adjust } from "../../app/view.js";
import { extent, linear } from "../../charts/scales.js";
import { meter, runPills } from "../../widgets/controls.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Curve, ListedRun } from "../../app/types.js" */

/** @type {(run: ListedRun) => string | undefined} */
export const headline = (run) => format.chooseMetric(Object.keys(run.metrics));

/** @type {(matching: ListedRun[], chosen: string[]) => import("../../widgets/table.js").Column<ListedRun>[]} */
export function runColumns(matching, chosen) {
  /** @type {(label: string, runs: ListedRun[]) => Child} */
  const checkbox = (label, runs) => {
    const ids = runs.map((run) => run.run);
    const checked = ids.every((id) => chosen.includes(id));
    const next = [...chosen.filter((id) => !ids.includes(id)), ...(checked ? [] : ids)];
    const onchange = () => adjust({ chosen: joinIds(next) });
    return h("input", { type: "checkbox", "aria-label": label, checked, onchange });
  };
  return [
    {
      heading: checkbox("Select all matching runs", matching),
      kind: "narrow",
      cell: (run) => checkbox(`Select run ${run.run}`, [run]),
    },
    {
      heading: "Run",
      kind: "prose",
      key: "run",
      value: (run) => run.run,
      startsDescending: true,
      cell: identity,
    },
    { heading: "Status", kind: "optional", cell: (run) => h("div.chips", {}, runPills(run)) },
    {
      heading: "Progress",
      kind: "optional",
      cell: (run) =>
        h(
          "div.row",
          {},
          meter(progress(run), "Progress", standing(run)),
          format.percent(progress(run)),
        ),
    },
    { heading: "Rate", kind: "number optional", cell: rate },
    { heading: "Time left", kind: "number optional", cell: timeLeft },
    {
      heading: "Wall time",
      kind: "number optional",
      key: "wall",
      value: (run) => run.wall_seconds,
      cell: (run) => format.duration(run.wall_seconds),
    },
    { heading: "Curve", kind: "optional", cell: sparkline },
    {
      heading: "Score",
      kind: "number",
      key: "score",
      value: goodness,
      startsDescending: true,
      cell: latestScore,
    },
  ];
}

/** @type {(run: ListedRun) => number | null} */
function goodness(run) {
  const score = run.metrics[headline(run) ?? ""] ?? null;
  return score === null || format.isMaximized(headline(run), run) ? score : -score;
}

/** @type {(run: ListedRun) => Child} */
function identity(run) {
  const devices = format.counted(run.devices, "device");
  const facts = [`#${run.run}`, format.sweepOf(run), run.algorithm, `seed ${run.seed}`, devices];
  const share = run.status !== "finished" && h("small", {}, format.percent(run.progress));
  return [
    h("a.name", { href: `#/runs/${run.run}` }, run.label || run.name),
    h("small", {}, facts.filter(Boolean).join(" · ")),
    h("div.phone-only", {}, h("div.chips", {}, runPills(run), share)),
  ];
}

/** @type {(run: ListedRun) => Child} */
function latestScore(run) {
  const metric = headline(run);
  if (!metric) return h("small", {}, "not scored");
  return [
    h(
      "strong",
      { class: run.metrics[metric] === null && "bad" },
      format.score(metric, run.metrics[metric]),
    ),
    h("small", {}, `${metric} on ${format.scoredOn(run.scored_on)}`),
    format.lastScored(run) && h("small", {}, format.lastScored(run)),
  ];
}

/** @type {(run: ListedRun) => Child} */
function sparkline(run) {
  /** @type {Curve | undefined} */
  const curve = resource(
    `spark ${run.run}`,
    `runs/${run.run}/curve`,
    { points: 32 },
    versionOf(run),
  ).data;
  const means = curve?.points.map((point) => point.mean) ?? [];
  const x = linear([0, means.length - 1], [2, 108]);
  const y = linear(format.isShare(curve?.metric) ? [0, 1] : extent(means), [28, 2]);
  const points = means
    .flatMap((mean, place) => (mean === null ? [] : `${x(place)},${y(mean)}`))
    .join(" ");
  return h(
    "svg.spark",
    { width: 110, height: 30, "aria-hidden": "true" },
    h("polyline", { points }),
  );
}
