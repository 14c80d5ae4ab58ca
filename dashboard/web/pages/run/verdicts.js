// Whom the aggregation rule has turned down.

import { h } from "../../app/dom.js";
import { count, NONE, percent } from "../../app/format.js";
import { card } from "../../widgets/card.js";
import { meter, offsetIn, pager } from "../../widgets/controls.js";
import { empty, loaded } from "../../widgets/states.js";
import { table } from "../../widgets/table.js";
import { deviceLink, roleOf } from "./names.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Judged, Verdicts } from "../../app/types.js" */

const PAGE = 8;
const WITHOUT_SHARES = ["median", "trimmed_mean", "function"];

/** @type {(scene: import("./scene.js").Scene) => Child} */
export function verdictsCard(scene) {
  const rule = Object(scene.details.scenario.aggregation).kind;
  const title = "Whom the rule turned down";
  if (!scene.details.has_verdicts) {
    const why = `${rule} gives no share to a whole tensor, so it turns no device down.`;
    return WITHOUT_SHARES.includes(rule) && card("verdicts", { title }, h("p.note", {}, why));
  }
  /** @type {import("../../app/api.js").Resource<Verdicts>} */
  const source = scene.fetch("verdicts", {
    ...scene.moment,
    offset: offsetIn("judged"),
    limit: PAGE,
  });
  const { verdicts = 0, searched = 0 } = source.data ?? {};
  /** @type {import("../../widgets/table.js").Column<Judged>[]} */
  const columns = [
    {
      heading: "Sender",
      kind: "prose",
      cell: (line) => h("div.chips", {}, deviceLink(scene, line.device), roleOf(line)),
    },
    {
      heading: "Turned down",
      cell: ({ turned_down, judged }) =>
        h(
          "div.row",
          {},
          meter(turned_down / judged, "Turned down", "failed optional"),
          `${count(turned_down)} of ${count(judged)}`,
        ),
    },
    {
      heading: "Mean share",
      kind: "number",
      cell: ({ share }) => (share === null ? NONE : percent(share, 1)),
    },
  ];
  const extent = searched < verdicts ? `the last ${count(searched)}` : count(verdicts);
  return card(
    "verdicts",
    {
      title,
      note: source.data && `${rule ?? "The rule"}, in ${extent} verdicts up to the cursor`,
      source,
    },
    loaded(source, ({ senders, total }) =>
      total
        ? [table(columns, senders), pager("judged", PAGE, total, "senders", source)]
        : empty("No verdict yet."),
    ),
  );
}
