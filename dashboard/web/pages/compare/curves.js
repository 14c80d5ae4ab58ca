// The comparison's learning curves.

import { h } from "../../app/dom.js";
import { metricName } from "../../app/format.js";
import { widthOf } from "../../app/screen.js";
import { AXES, axisControls } from "../../charts/axes.js";
import { lineChart } from "../../charts/lines.js";
import { saveButtons } from "../../charts/saving.js";
import { card } from "../../widgets/card.js";
import { empty } from "../../widgets/states.js";

/** @import { Row } from "./rows.js" */

const NAMED_MAX = 8;

/** @type {(comparison: import("../../app/types.js").Comparison, rows: Row[]) => import("../../app/dom.js").Child} */
export function curvesCard({ metric, overview }, rows) {
  const axis = AXES.find(({ against }) => against === overview.against) ?? AXES[0];
  const axes = AXES.filter(({ against }) => overview.axes.includes(against));
  const drawn = rows.filter(({ points }) => points.length);
  const cells = () => [
    ["group", "runs", axis.key, "metric", "mean", "band_low", "band_high"],
    ...drawn.flatMap(({ legend, runs, points }) =>
      points.map(([x, ...scores]) => [legend, runs.length, x, metric, ...scores]),
    ),
  ];
  /** @type {(row: Row) => import("../../charts/lines.js").Line} */
  const line = ({ legend, points, style }) => ({
    name: legend,
    points: points.map(([x, mean]) => [x, mean]),
    ...(style ?? { colour: "var(--outline)" }),
  });
  /** @type {(why: string, absent: Row[]) => import("../../app/dom.js").Child} */
  const leftOut = (why, absent) => {
    const names = absent.slice(0, NAMED_MAX).map(({ label }) => label);
    if (absent.length > NAMED_MAX) names.push(`${absent.length - NAMED_MAX} more`);
    return absent.length > 0 && h("p.note", {}, `Not drawn, ${why}: ${names.join("; ")}.`);
  };
  const width = widthOf("comparison");
  const chart = lineChart({
    id: "comparison",
    width,
    height: width < 500 ? 280 : 400,
    axis,
    metric,
    lines: drawn.filter((row) => row.style).map(line),
    others: drawn.filter((row) => !row.style).map(line),
    bands: drawn.flatMap(({ style, points }) =>
      style
        ? {
            name: "",
            colour: style.colour,
            opacity: 0.18,
            points: points.map(([x, , low, high]) => [x, low, high]),
          }
        : [],
    ),
  });
  return card(
    "comparison",
    {
      title: metricName(metric),
      note: rows.some(({ runs }) => runs.length > 1)
        ? "Mean over seeds, ± one standard deviation"
        : "Each run's mean over its devices",
      tools: [
        axisControls(axes, axis),
        saveButtons("comparison", "comparison", cells, { data: rows }),
      ],
    },
    drawn.length ? chart : empty("There is nothing to draw on these axes."),
    leftOut(
      `for want of ${axis.name.toLowerCase()}`,
      rows.filter((row) => row.final && !row.points.length),
    ),
    leftOut(
      "for want of scores",
      rows.filter((row) => !row.final),
    ),
  );
}
