// The scores at the cursor by split, group and class.

import { h } from "../../app/dom.js";
import * as format from "../../app/format.js";
import { change } from "../../app/view.js";
import { card } from "../../widgets/card.js";
import { meter } from "../../widgets/controls.js";
import { empty, loaded } from "../../widgets/states.js";
import { naturally, table } from "../../widgets/table.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Scores } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

const SPLIT = /^(train|validation|test|held_out)\//;

/** @type {(scene: Scene) => Child} */
export function scoresCard(scene) {
  if (!Object.keys(scene.run.all_metrics).some((name) => name.includes("/"))) return null;
  /** @type {import("../../app/api.js").Resource<Scores>} */
  const source = scene.fetch("scores", scene.moment);
  const evaluated = source.data?.moment.evaluated;
  return card(
    "scores",
    {
      title: "Scores by split, group and class",
      note: evaluated && `At ${format.when(evaluated)}. Choose one for its curve`,
      source,
    },
    loaded(source, (data) => (evaluated ? breakdown(scene, data) : empty("Not scored yet."))),
  );
}

/** @type {(scene: Scene, scores: Scores) => Child} a row for each part of the data, and a column for each split */
function breakdown({ run, metric, details, attackers }, { all_metrics }) {
  const measure = format.measureOf(metric);
  const names = Object.keys(all_metrics).filter((name) => format.measureOf(name) === measure);
  const splits = [...new Set(names.map((name) => name.match(SPLIT)?.[0] ?? ""))].sort();
  /** @type {(part: string) => number} */
  const rank = (part) => ["", "gro", "cla", "dev"].indexOf(part.slice(0, 3));
  const parts = [
    ...new Set(names.map((name) => name.replace(SPLIT, "").slice(0, -measure.length))),
  ];
  parts.sort((a, b) => rank(a) - rank(b) || naturally(a, b));
  const isOfServer = details.has_server && Object(details.scenario.evaluation).models !== "devices";
  // A server that is scored on one set for all devices leaves nobody out, and stands for every group.
  const lacksAttackers = attackers.some(
    (group) => !isOfServer || !Object.hasOwn(all_metrics, `groups/${group}/loss`),
  );
  const all = lacksAttackers && measure !== "epsilon" ? "all but attackers" : "all";
  /** @type {(part: string) => Child} */
  const title = (part) => {
    const group = part.match(/^(?:devices\/)?groups\/(.*)\/$/)?.[1] ?? "";
    const attacks = attackers.includes(group) && h("span.chip.lost", {}, "attackers");
    // The name of a score says in brackets what it is of.
    const name = format.metricName(`${part}loss`).match(/\((.*)\)/s)?.[1] ?? all;
    return h("div.chips", {}, name, attacks);
  };
  /** @type {(name: string) => Child} */
  const cell = (name) => {
    const value = all_metrics[name];
    if (value === undefined) return format.NONE;
    const props = {
      onclick: () => change({ metric: name }),
      "aria-pressed": String(name === metric),
    };
    const bar = format.isShare(name) && value !== null && meter(value, name, "optional");
    return h("div.row", {}, h("button.link.score", props, format.score(name, value)), bar);
  };
  const columns = splits.map((split) => ({
    heading: (split.slice(0, -1) || run.scored_on.split).replace("_", "-"),
    cell: (/** @type {string} */ part) => cell(split + part + measure),
  }));
  const hasOwnModels = !isOfServer || parts.includes("devices/");
  return [
    table([{ heading: format.metricName(measure), kind: "prose", cell: title }, ...columns], parts),
    attackers.length > 0 &&
      hasOwnModels &&
      measure !== "epsilon" &&
      h("p.note", {}, "Attackers' own models count only in their group's row."),
  ];
}
