// Several runs side by side, or a sweep as a whole. The server groups them, as `report` does.

import { resource } from "../../app/api.js";
import { h } from "../../app/dom.js";
import { counted } from "../../app/format.js";
import { joinIds, splitIds } from "../../app/ids.js";
import { versionOf } from "../../app/live.js";
import { change, setting, withQuery } from "../../app/view.js";
import { AXES, metricMenu } from "../../charts/axes.js";
import { loaded, notice } from "../../widgets/states.js";
import { curvesCard } from "./curves.js";
import { heatMapCard } from "./heat-map.js";
import { resultsCard } from "./results.js";
import { rowsOf } from "./rows.js";

/** @import { Comparison, ListedRun } from "../../app/types.js" */

/** The menu stays while another metric's answer is on its way, or is refused. */
let menu = { runs: "", metrics: /** @type {string[]} */ ([]) };

/** @type {(known: Map<string, ListedRun>) => import("../../app/dom.js").Child} */
export function comparePage(known) {
  const ids = splitIds(setting("runs"), [...known.keys()]);
  const present = ids.filter((id) => known.has(id));
  const back = h(
    "a.button",
    { href: withQuery("#/", { chosen: joinIds(present) }) },
    "Choose runs",
  );
  if (!present.length) return notice("Nothing to compare", "Select runs in the list.", back);
  const missing = ids.filter((id) => !known.has(id));
  const isApart = setting("seeds") === "apart";
  const query = {
    // The first run decides the order of the rows, so a list is kept as it was given.
    runs: missing.length || joinIds(present) !== setting("runs") ? present.join() : setting("runs"),
    metric: setting("metric"),
    against: AXES.find(({ key }) => key === setting("x"))?.against,
    apart: String(isApart),
    overview: "true",
  };
  const version = present.map((id) => versionOf(known.get(id))).join();
  /** @type {import("../../app/api.js").Resource<Comparison>} */
  const source = resource("comparison", "compare", query, version);
  if (source.data) menu = { runs: present.join(), metrics: source.data.overview.metrics };
  const metrics = menu.runs === present.join() ? menu.metrics : [];
  const onchange = () => change({ seeds: isApart ? null : "apart", lines: null });
  const toggle = h("input", { type: "checkbox", checked: !isApart, onchange });
  const usual = () => change({ metric: null });
  return [
    h(
      "div.heading",
      {},
      h("h1", {}, `Comparing ${counted(present.length, "run")}`),
      h(
        "div.tools",
        {},
        metricMenu(metrics, query.metric ?? source.data?.metric),
        h("label.row", {}, toggle, "Gather seeds into bands"),
        back,
      ),
    ),
    missing.length > 0 && h("p.warning", {}, `The store has no run ${missing.join(", ")}.`),
    h(
      "div",
      { "data-measure": "compared" },
      loaded(source, (comparison) => {
        const rows = rowsOf(comparison, known);
        const { notes } = comparison.overview;
        return [
          notes.length > 0 &&
            h("p.warning", {}, `${notes.map((note) => `Note: ${note}.`).join("\n")}`),
          h(
            "div.stack",
            {},
            curvesCard(comparison, rows),
            heatMapCard(comparison, rows),
            resultsCard(comparison, rows),
          ),
        ];
      }),
      source.status === 400 &&
        query.metric &&
        h("p.empty", {}, h("button", { onclick: usual }, "Use the usual metric")),
    ),
  ];
}
