// A what-if beside its parent.

import { h } from "../../app/dom.js";
import { counted, metricName, NONE, score, signed } from "../../app/format.js";
import { withQuery } from "../../app/view.js";
import { card } from "../../widgets/card.js";
import { offsetIn, pager } from "../../widgets/controls.js";
import { empty, loaded } from "../../widgets/states.js";
import { table } from "../../widgets/table.js";
import { deviceLink } from "./names.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Change, Difference } from "../../app/types.js" */

const PAGE = 6;

/** @type {(scene: import("./scene.js").Scene) => Child} */
export function differenceCard(scene) {
  const { run, parent, metric } = scene;
  const title = "Beside its parent";
  if (!run.parent_digest) return null;
  if (!parent)
    return card("difference", { title }, empty("The store no longer has this what-if's parent."));
  const tools = [
    h("a.button", { href: `#/runs/${parent.run}` }, `Open #${parent.run}`),
    h(
      "a.button",
      { href: withQuery("#/compare", { runs: `${parent.run},${run.run}`, metric }) },
      "Compare",
    ),
  ];
  if (run.status !== "finished")
    return card("difference", { title, tools }, empty("It has no final scores yet."));
  /** @type {import("../../app/api.js").Resource<Difference>} */
  const source = scene.fetch("difference", { metric });
  /** @type {(heading: string, cell: (change: Change) => Child, kind?: string) => import("../../widgets/table.js").Column<Change>} */
  const number = (heading, cell, kind = "") => ({ heading, cell, kind: `number ${kind}` });
  const { seeds = 1, scored_on } = source.data ?? {};
  const columns = [
    {
      heading: "Device",
      cell: (/** @type {Change} */ { device }) =>
        device === undefined ? h("b", {}, "mean") : deviceLink(scene, device),
    },
    number("Parent", ({ before }) => score(metric, before)),
    number("What-if", ({ after }) => score(metric, after)),
    number("Change", ({ change }) => h("b", {}, signed(metric, change))),
    number(
      `sd over ${counted(seeds, "seed")}`,
      ({ seed_deviation }) => score(metric, seed_deviation ?? undefined),
      "optional",
    ),
    number("Beyond noise", ({ exceeds_noise }) =>
      exceeds_noise === null ? NONE : exceeds_noise ? "yes" : "no",
    ),
  ];
  const offset = offsetIn("changes");
  const inBoth = source.data?.devices.filter(({ change }) => change !== null).length ?? 0;
  return card(
    "difference",
    {
      title,
      note:
        scored_on &&
        `Final ${metricName(metric).toLowerCase()} on ${scored_on}, the largest change first`,
      tools,
    },
    loaded(source, (all) => [
      table(columns, [
        ...(all.devices.length === 1 ? [] : [all]),
        ...all.devices.slice(offset, offset + PAGE),
      ]),
      all.devices.length > 1 &&
        inBoth > 0 &&
        h(
          "p.note",
          {},
          `The mean is over the ${counted(inBoth, "device")} with a score in both runs.`,
        ),
      pager("changes", PAGE, all.devices.length, "devices"),
    ]),
  );
}
