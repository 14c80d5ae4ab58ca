// How far a run has come and how fast, by its arithmetic: its records can be far ahead of that.

import { count, duration, NONE, short } from "./format.js";

/** @import { ListedRun } from "./types.js" */

/** @type {(run: ListedRun) => string} the mean since it started */
export function rate({ reached, encounters, wall_seconds }) {
  const [done, noun] = encounters
    ? [reached.encounter_index, "encounters"]
    : reached.rounds === null
      ? [reached.train_steps, "steps"]
      : [reached.rounds, "rounds"];
  const perSecond = done / wall_seconds;
  if (!Number.isFinite(perSecond)) return NONE;
  return `${perSecond < 100 ? short(perSecond) : count(perSecond)} ${noun}/s`;
}

/** @type {(run: ListedRun) => string} */
export function timeLeft(run) {
  if (run.status !== "running" || run.progress <= 0) return NONE;
  return duration(Math.ceil((run.wall_seconds * (1 - run.progress)) / run.progress));
}

/** @type {(run: ListedRun) => number} a run that ended short has only the rounds that it did */
export function progress(run) {
  const isShort = run.warnings.some(({ kind }) => kind === "short");
  return isShort && run.rounds_planned ? (run.rounds ?? 0) / run.rounds_planned : run.progress;
}

/** @type {(run: ListedRun) => string} its status, but only a sound run with results is `finished` */
export function standing({ status, warnings, backend }) {
  if (status !== "finished") return status;
  return warnings.length ? "doubted" : backend === "none" ? "dry" : status;
}
