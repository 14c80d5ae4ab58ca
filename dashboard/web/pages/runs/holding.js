// Keeps the list's rows from moving under a pointer that is about to click.

import { redraw } from "../../app/screen.js";
import { view } from "../../app/view.js";

/** @import { ListedRun } from "../../app/types.js" */

const HOLD_MILLISECONDS = 1500;
/** The settings with which the user moves the rows. */
const MOVERS = ["search", "status", "sort", "order"];

let timer = 0;
/** @type {{ view: string, runs: ListedRun[] }} */
let shown = { view: "", runs: [] };

/** @param {PointerEvent} event */
function hold(event) {
  clearTimeout(timer);
  timer = event.buttons ? -1 : window.setTimeout(release, HOLD_MILLISECONDS);
}

function release() {
  clearTimeout(timer);
  timer = 0;
  redraw();
}

addEventListener("hashchange", release);

/** The handlers for the element around the rows. */
export const holding = {
  onpointermove: hold,
  onpointerdown: hold,
  onpointerup: hold,
  onpointerleave: release,
};

/**
 * A run that ends changes its row's height, so the rows' content is held too.
 * @param {ListedRun[]} sorted
 * @param {Map<string, ListedRun>} all
 * @returns {ListedRun[]} `sorted`, or while the pointer is at work the runs as they were last shown
 */
export function held(sorted, all) {
  const now = MOVERS.map((name) => view.settings.get(name)).join();
  if (!timer || shown.view !== now) shown = { view: now, runs: sorted };
  return shown.runs.filter((run) => all.has(run.run));
}
