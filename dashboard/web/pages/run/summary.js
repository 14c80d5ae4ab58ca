// A run's name and its main figures.

import { h } from "../../app/dom.js";
import * as format from "../../app/format.js";
import { progress, rate, standing, timeLeft } from "../../app/pace.js";
import { fact } from "../../widgets/card.js";
import { meter, runPills } from "../../widgets/controls.js";
import { metricOf } from "./scene.js";

/** @import { Child } from "../../app/dom.js" */

/** @type {(text: string) => Child} */
const small = (text) => h("small", {}, text);

/** @type {(done: number, all: number, noun: string) => string} */
const share = (done, all, noun) =>
  done < all ? `${format.count(done)} of ${format.counted(all, noun)}` : format.counted(done, noun);

/** @type {(run: import("../../app/types.js").ListedRun) => Child} */
export function summary(run) {
  const { reached } = run;
  const { delivered, lost } = reached.messages;
  const loss = lost / (delivered + lost);
  const metric = metricOf(run);
  const about = [
    `#${run.run}`,
    format.sweepOf(run),
    run.algorithm,
    `seed ${run.seed}`,
    run.backend,
    format.date(run.started_at),
  ];
  const extent = [
    format.counted(run.devices, "device"),
    run.encounters > 0 && share(reached.encounter_index, run.encounters, "encounter"),
    !run.encounters &&
      reached.rounds !== null &&
      share(reached.rounds, run.rounds_planned ?? 0, "round"),
  ];
  const latest = format.lastScored(run) ?? "latest";
  const basis = [
    metric?.includes("/") ? latest : `${latest}, on ${format.scoredOn(run.scored_on)}`,
    run.devices_diverged && `${format.count(run.devices_diverged)} diverged`,
  ];
  const wall = format.duration(run.wall_seconds);
  return [
    h(
      "div.heading",
      {},
      h("h1.name", {}, run.label || run.name),
      runPills(run),
      h("p.note", {}, about.filter(Boolean).join(" · ")),
    ),
    run.error && h("p.warning", { role: "alert" }, run.error),
    run.warnings.map(({ message }) => h("p.warning", {}, `Warning: ${message}.`)),
    h(
      "dl.figures",
      { id: "figures" },
      fact(
        format.metricName(metric),
        format.score(metric, run.all_metrics[metric ?? ""]),
        small(metric ? basis.filter(Boolean).join(" · ") : "not scored"),
      ),
      fact(
        "Progress",
        [format.percent(progress(run)), meter(progress(run), "Progress", standing(run))],
        small(`${run.status === "running" ? `${timeLeft(run)} left` : wall} · ${rate(run)}`),
      ),
      fact(
        "Simulated",
        format.duration(reached.sim_seconds),
        small(extent.filter(Boolean).join(" · ")),
      ),
      fact(
        "Messages delivered",
        format.count(delivered),
        small(`${format.count(lost)} lost${loss >= 0.001 ? ` (${format.percent(loss, 1)})` : ""}`),
      ),
      fact(
        "Sent",
        format.bytes(reached.bytes_sent),
        small(`${format.bytes(reached.bytes_sent / run.devices)} a device`),
      ),
      fact(
        "Training steps",
        format.count(reached.train_steps),
        small(`${format.count(reached.train_steps / run.devices)} a device`),
      ),
    ),
  ];
}
