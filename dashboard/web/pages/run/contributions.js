// What each device's data was worth, and the what-ifs that were asked of the run.

import { command } from "../../app/commands.js";
import { h } from "../../app/dom.js";
import { count, counted, metricName, NONE, signed } from "../../app/format.js";
import { live } from "../../app/live.js";
import { omissionsOf } from "../../app/omissions.js";
import { setting } from "../../app/view.js";
import { extent, linear } from "../../charts/scales.js";
import { card } from "../../widgets/card.js";
import { menu, offsetIn, pager } from "../../widgets/controls.js";
import { commandLine } from "../../widgets/copying.js";
import { loaded } from "../../widgets/states.js";
import { table } from "../../widgets/table.js";
import { deviceLink } from "./names.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Contribution, Contributions } from "../../app/types.js" */
/** @import { Scene } from "./scene.js" */

const [PAGE, BAR_WIDTH] = [10, 160];

/** @type {(scene: Scene) => boolean} whether `what-if` and `contributions` take the run */
export const canBeVaried = ({ run }) =>
  run.status === "finished" && run.backend !== "none" && Object.keys(run.fingerprint).length > 0;

/** @type {(ranking: Contributions) => string} */
const methodOf = ({ method, orders }) =>
  method !== "shapley"
    ? "Leave-one-out"
    : orders
      ? `Shapley, from ${orders} orders`
      : "Exact Shapley";

/** @type {(scene: Scene) => Child} */
export function contributionsCard(scene) {
  const { run, metric } = scene;
  if (!canBeVaried(scene)) return null;
  /** @type {import("../../app/api.js").Resource<Contributions[]>} */
  const source = scene.fetch("contributions", { metric });
  const all = source.data ?? [];
  const chosen = all.find(({ method }) => method === setting("method")) ?? all.at(0);
  const children = [...(live.runs?.values() ?? [])].filter((each) => each.parent === run.run);
  const obstacle = !omissionsOf(run.algorithm).includes("data")
    ? "In vertical learning no sample is one device's, so there is nothing to rank."
    : run.devices_diverged !== undefined &&
      "This run has diverged, so a ranking would say nothing.";
  const isShort = run.warnings.some(({ kind }) => kind === "short");
  const offer = [
    h("p.note", {}, obstacle || "No ranking is kept with this run. This computes one:"),
    !obstacle && commandLine(command("contributions", run.run)),
  ];
  return card(
    "contributions",
    {
      title: "What each device's data was worth",
      note:
        chosen &&
        `${methodOf(chosen)} · ${metricName(metric).toLowerCase()} on ${chosen.scored_on} · ${counted(chosen.seeds, "seed")}`,
      tools: [
        all.length > 1 &&
          menu(
            "Method",
            "method",
            all.map((each) => [each.method, methodOf(each)]),
            chosen?.method,
          ),
        !obstacle && h("button", { onclick: source.retry }, "Look again"),
      ],
    },
    isShort &&
      !obstacle &&
      h("p.note", {}, "This run ended short, so data can count only for the rounds that it did."),
    loaded(source, () => (chosen ? ranking(scene, chosen) : offer)),
    children.length > 0 &&
      h(
        "div.chips.what-ifs",
        {},
        h("h3", {}, "What-ifs"),
        children.map((child) =>
          h("a.chip", { href: `#/runs/${child.run}` }, `#${child.run} ${child.name}`),
        ),
      ),
  );
}

/** @type {(scene: Scene, contributions: Contributions) => Child} */
function ranking(scene, { devices, metric }) {
  const x = linear(
    extent([0, ...devices.flatMap(({ value, interval }) => [value, ...(interval ?? [])])]),
    [1, BAR_WIDTH - 1],
  );
  /** @type {(line: Contribution) => Child} */
  const bar = ({ value, interval }) =>
    value !== null &&
    h(
      "svg.chart",
      { width: BAR_WIDTH, height: 16, "aria-hidden": "true" },
      h("rect.bar", {
        x: x(Math.min(value, 0)),
        width: Math.abs(x(value) - x(0)),
        y: 2,
        height: 12,
        class: value < 0 && "harm",
      }),
      h("line.axis", { x1: x(0), x2: x(0), y1: 0, y2: 16 }),
      interval &&
        h("line.whisker", { x1: x(interval[0] ?? 0), x2: x(interval[1] ?? 0), y1: 8, y2: 8 }),
    );
  /** @type {import("../../widgets/table.js").Column<Contribution>[]} */
  const columns = [
    { heading: "Device", cell: ({ device }) => deviceLink(scene, device) },
    { heading: "Samples", kind: "number optional", cell: ({ samples }) => count(samples) },
    { heading: "Gain", kind: "number", cell: ({ value }) => h("b", {}, signed(metric, value)) },
    { heading: "", kind: "optional", cell: bar },
    {
      heading: "95% interval",
      kind: "number",
      cell: ({ interval }) => interval?.map((end) => signed(metric, end)).join(" to ") ?? NONE,
    },
  ];
  const offset = offsetIn("ranked");
  return [
    table(columns, devices.slice(offset, offset + PAGE)),
    pager("ranked", PAGE, devices.length, "devices"),
  ];
}
