// The last score over any two settings.

import { h } from "../../app/dom.js";
import { metricName, score } from "../../app/format.js";
import { widthOf } from "../../app/screen.js";
import { setting, withQuery } from "../../app/view.js";
import { clipped, picture, textWidth } from "../../charts/parts.js";
import { saveButtons } from "../../charts/saving.js";
import { inkOn, ramp } from "../../charts/scales.js";
import { shading } from "../../charts/shading.js";
import { card } from "../../widgets/card.js";
import { menu } from "../../widgets/controls.js";
import { naturally } from "../../widgets/table.js";

/** @import { Child } from "../../app/dom.js" */
/** @import { Comparison, Setting } from "../../app/types.js" */
/** @import { Row } from "./rows.js" */
/** @typedef {{ column: number, line: number, rivals: Row[] }} Cell the best first */

const [CELL_HEIGHT, CELL_WIDTHS, UNSET] = [34, [46, 150], "unset"];

/** @type {(comparison: Comparison, rows: Row[]) => Child} */
export function heatMapCard(comparison, rows) {
  const { metric, overview } = comparison;
  const sets = [...new Set(rows.filter((row) => row.final).map((row) => row.scored_on))];
  const set = sets.find((each) => each === setting("on")) ?? sets[0];
  const scored = rows.filter((row) => row.final && row.scored_on === set);
  /** @type {(setting: Setting) => string[]} */
  const levels = ({ values }) =>
    [...new Set(scored.map((row) => values[row.place] ?? UNSET))].sort(naturally);
  const settings = overview.settings.filter((each) => levels(each).length > 1);
  if (settings.length < 2) return null;
  const richest = settings.toSorted((a, b) => levels(b).length - levels(a).length);
  const down = settings.find(({ key }) => key === setting("down")) ?? richest[0];
  /** @type {(setting: Setting) => number} */
  const filled = ({ values }) =>
    new Set(scored.map(({ place }) => JSON.stringify([down.values[place], values[place]]))).size;
  // Settings that change together, as those of a variant do, would fill only a diagonal.
  const rest = richest.filter((each) => each !== down).sort((a, b) => filled(b) - filled(a));
  const across = rest.find(({ key }) => key === setting("across")) ?? rest[0];
  const [columns, lines] = [levels(across), levels(down)];
  /** @type {Map<string, Cell>} */
  const cells = new Map();
  // A run that broke off or diverged must not stand for its cell while a sound one can.
  for (const row of scored.toSorted((a, b) => Number(a.isDoubted) - Number(b.isDoubted))) {
    const column = columns.indexOf(across.values[row.place] ?? UNSET);
    const line = lines.indexOf(down.values[row.place] ?? UNSET);
    const cell = cells.get(`${column} ${line}`) ?? { column, line, rivals: [] };
    cells.set(`${column} ${line}`, cell);
    cell.rivals.push(row);
  }
  const all = [...cells.values()];
  const table = () => [
    [down.key, across.key, "metric", "mean", "group", "groups"],
    ...all.map(({ column, line, rivals }) => [
      lines[line],
      columns[column],
      metric,
      rivals[0].final?.mean,
      rivals[0].legend,
      rivals.length,
    ]),
  ];
  /** @type {(list: Setting[]) => [string, string][]} */
  const options = (list) => list.map(({ key, short_key }) => [key, short_key]);
  const notes = [
    `${metricName(metric)} on ${set}`,
    all.some(({ rivals }) => rivals.length > 1) && "the best over the other settings",
    all.some(({ rivals }) => rivals[0].isDoubted) && "* has warnings or is unfinished",
  ];
  return card(
    "heat-map",
    {
      title: "Heat map",
      note: notes.filter(Boolean).join(" · "),
      tools: [
        sets.length > 1 &&
          menu(
            "Scored on",
            "on",
            sets.map((each) => [each, each]),
            set,
          ),
        menu("Setting of the rows", "down", options(settings), down.key),
        menu("Setting of the columns", "across", options(rest), across.key),
        saveButtons("heat-map", "heat-map", table, { data: rows }),
      ],
    },
    h("div.scroller", {}, drawing(comparison, [across.key, down.key], [columns, lines], all)),
  );
}

/** @type {(comparison: Comparison, keys: string[], levels: string[][], cells: Cell[]) => Child} */
function drawing({ metric, overview }, [across, down], [columns, lines], cells) {
  const room = widthOf("heat-map");
  const left = Math.min(room / 3, Math.max(...lines.map(textWidth))) + 30;
  const pitch = Math.max(CELL_WIDTHS[0], Math.min(CELL_WIDTHS[1], (room - left) / columns.length));
  const [width, floor] = [left + pitch * columns.length, CELL_HEIGHT * lines.length];
  const { goodness, key } = shading(
    metric,
    overview.is_maximized,
    cells.map(({ rivals }) => rivals[0].final?.mean),
  );
  const boxes = cells.map(({ column, line, rivals }) => {
    const [x, y, [best]] = [left + column * pitch, line * CELL_HEIGHT, rivals];
    const mean = best.final?.mean ?? null;
    const [fill, ink] =
      mean === null
        ? ["var(--inset)", "var(--bad)"]
        : [ramp(goodness(mean)), inkOn(goodness(mean))];
    const runs = rivals.flatMap((row) => row.runs);
    return h(
      "a.cell",
      {
        href:
          runs.length > 1
            ? withQuery("#/compare", { runs: runs.join(), metric })
            : `#/runs/${runs[0]}`,
      },
      h("title", {}, best.legend),
      h("rect", {
        x: x + 1,
        y: y + 1,
        width: pitch - 2,
        height: CELL_HEIGHT - 2,
        rx: 3,
        style: { fill },
      }),
      h(
        "text.middle",
        { x: x + pitch / 2, y: y + 21, style: { fill: ink } },
        score(metric, mean),
        best.isDoubted && "*",
      ),
    );
  });
  /** @type {(kind: string, x: number, y: number, text: string, room: number) => Child} */
  const label = (kind, x, y, text, room) =>
    h(`text.${kind}`, { x, y }, clipped(text, room), h("title", {}, text));
  return picture(
    `${metricName(metric)} by ${down} and ${across}`,
    [width, Math.max(floor + 62, textWidth(down))],
    { role: "group", class: "unscaled" },
    h("g", {}, boxes),
    h(
      "g",
      {},
      lines.map((text, line) => label("end", left - 6, line * CELL_HEIGHT + 21, text, left - 30)),
    ),
    h(
      "g",
      {},
      columns.map((text, column) =>
        label("middle", left + (column + 0.5) * pitch, floor + 15, text, pitch - 4),
      ),
    ),
    h("text.middle.name", { x: (left + width) / 2, y: floor + 33 }, across),
    h(
      "text.middle.name",
      { transform: `translate(11 ${Math.max(floor, textWidth(down)) / 2}) rotate(-90)` },
      down,
    ),
    h("g", { transform: `translate(${left} 0)` }, key(floor + 48)),
  );
}
