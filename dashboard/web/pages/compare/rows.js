// The comparison's rows, the best first, and which of them the chart picks out.

import { splitIds } from "../../app/ids.js";
import { setting } from "../../app/view.js";
import { seriesStyle } from "../../charts/scales.js";

/** @import { Comparison, ListedRun, MeanCurve, Summary } from "../../app/types.js" */
/**
 * `place` is the row's in the server's lists, and one without a `style` is drawn grey.
 * @typedef {Summary & MeanCurve & { place: number, members: ListedRun[], isDoubted: boolean,
 *   style?: ReturnType<typeof seriesStyle> }} Row
 */

/** More lines than this cannot be told apart at a glance. */
const [ALL_MAX, PICKED] = [10, 6];

/** @type {(comparison: Comparison, known: Map<string, ListedRun>) => Row[]} */
export function rowsOf({ rows, overview }, known) {
  /** @type {Row[]} */
  const all = rows.map((row, place) => {
    const members = row.runs.flatMap((id) => known.get(id) ?? []);
    const isDoubted = members.some((run) => run.status !== "finished" || run.warnings.length > 0);
    return { ...row, ...overview.curves[place], place, members, isDoubted };
  });
  const sets = [...new Set(rows.map((row) => row.scored_on))];
  /** @type {(row: Row) => number} */
  const badness = (row) => (row.final?.mean ?? NaN) * (overview.is_maximized ? -1 : 1);
  const ranked = all.toSorted(
    (a, b) =>
      sets.indexOf(a.scored_on) - sets.indexOf(b.scored_on) ||
      Number(Number.isNaN(badness(a))) - Number(Number.isNaN(badness(b))) ||
      badness(a) - badness(b),
  );
  const named = setting("lines") && splitIds(setting("lines"), [...known.keys()]);
  const usual = all.length > ALL_MAX ? ranked.slice(0, PICKED) : all;
  const picked = named ? ranked.filter((row) => named.includes(row.runs[0])) : usual;
  // Where there are colours for all, each row keeps its own whatever the metric.
  picked.forEach(
    (row, place) => (row.style = seriesStyle(all.length > ALL_MAX ? place : row.place)),
  );
  return ranked;
}
