// Each group's results beside the settings that set it apart.

import { h } from "../../app/dom.js";
import * as format from "../../app/format.js";
import { joinIds } from "../../app/ids.js";
import { standing } from "../../app/pace.js";
import { adjust } from "../../app/view.js";
import { card } from "../../widgets/card.js";
import { orderOf, sortRows, table } from "../../widgets/table.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Comparison, ListedRun, Spread } from "../../app/types.js" */
/** @import { Row } from "./rows.js" */
/** @typedef {import("../../widgets/table.js").Column<Row>} Column */

/** @type {(comparison: Comparison, rows: Row[]) => Child} */
export function resultsCard({ metric, overview }, rows) {
  /** @type {(key: string, heading: string, pick: (row: Row) => Spread | null | false, text: (number: number) => string) => Column} */
  const measure = (key, heading, pick, text) => ({
    key,
    heading,
    kind: "number",
    value: (row) => (pick(row) || null)?.mean,
    cell: (row) => spread(pick(row), text),
  });
  /** @type {(key: string, heading: string, pick: (row: Row) => Spread | null | false) => Column} */
  const score = (key, heading, pick) => ({
    ...measure(key, heading, pick, (value) => format.score(metric, value)),
    startsDescending: overview.is_maximized,
  });
  const sets = [...new Set(rows.filter((row) => row.final).map((row) => row.scored_on))];
  const isTuned = rows.some((row) => row.validation && !row.scored_on.startsWith("validation"));
  /** @type {Column[]} */
  const columns = [
    { heading: "Line", kind: "narrow", cell: (row) => picker(rows, row) },
    { heading: "Group", kind: "prose", key: "group", value: (row) => row.label, cell: name },
    ...sets.map((set, place) =>
      score(
        `final${place || ""}`,
        `${format.metricName(metric)} on ${set}`,
        (row) => (row.scored_on === set || !row.final) && row.final,
      ),
    ),
    ...(isTuned ? [score("validation", "On validation", (row) => row.validation)] : []),
    ...overview.settings.map(({ key, short_key, values }) => ({
      key: `.${key}`,
      heading: h("code", { title: key }, short_key),
      value: (/** @type {Row} */ row) => values[row.place],
      cell: (/** @type {Row} */ row) => h("code.value", {}, values[row.place] ?? format.NONE),
    })),
    measure("time", "Simulated time", (row) => row.sim_seconds, format.duration),
    measure("bytes", "Bytes sent", (row) => row.bytes_sent, format.bytes),
    { heading: "Runs", cell: (row) => h("div.row", {}, row.members.map(link)) },
  ];
  const order = orderOf(columns, "final");
  return card(
    "results",
    {
      title: "Results and settings",
      note: "The last scores, as means over seeds ± one standard deviation",
    },
    table(columns, sortRows(columns, rows, order), {
      order,
      rowProps: (row) => ({ id: `row-${row.runs[0]}` }),
    }),
  );
}

/** @type {(spread: Spread | null | false, text: (number: number) => string) => Child} */
function spread(spread, text) {
  if (!spread) return spread === null && h("small", {}, "not scored");
  const { mean, deviation } = spread;
  if (mean === null) return h("strong.bad", {}, "NaN");
  return [
    h("b", {}, text(mean)),
    Number(deviation) > Math.abs(mean) * 1e-4 &&
      h("span.faint.spread", {}, ` ± ${text(Number(deviation))}`),
  ];
}

/** @type {(rows: Row[], row: Row) => Child} */
function picker(rows, row) {
  const next = rows.filter((each) => Boolean(each.style) !== (each === row));
  const onchange = () => adjust({ lines: joinIds(next.map((each) => each.runs[0])) || "none" });
  const { colour, dash } = row.style ?? {};
  const stroke = { stroke: colour, strokeDasharray: dash, strokeWidth: 2.5 };
  return h(
    "div.row",
    {},
    h("input", {
      type: "checkbox",
      "aria-label": `Pick out ${row.label}`,
      checked: Boolean(row.style),
      style: { accentColor: colour },
      onchange,
    }),
    dash &&
      h(
        "svg",
        { width: 22, height: 4, "aria-hidden": "true" },
        h("path", { d: "M0 2h22", style: stroke }),
      ),
  );
}

/** @type {(row: Row) => Child} */
function name({ label, chosen, members }) {
  const kinds = members.flatMap((run) => [
    ...(standing(run) === "dry" ? ["dry run"] : []),
    ...run.warnings.map(({ kind }) => kind.replace("_", " ")),
  ]);
  return [
    h("span.name", {}, label),
    h(
      "div.chips",
      {},
      chosen && h("span.pill.finished", {}, "best on validation"),
      [...new Set(kinds)].map((kind) =>
        h("span.pill", { class: kind === "diverged" ? kind : "doubted" }, kind),
      ),
    ),
  ];
}

/** @type {(run: ListedRun) => Child} */
const link = (run) =>
  h(
    "a.chip",
    {
      href: `#/runs/${run.run}`,
      class: run.warnings.length > 0 && "lost",
      title: run.warnings.map(({ message }) => message).join("\n") || `seed ${run.seed}`,
    },
    `#${run.run}`,
  );
