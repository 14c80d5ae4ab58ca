// Which runs make one sweep. The store has only each run's label, so that must tell.

import { sweepOf } from "../../app/format.js";

/** @import { ListedRun } from "../../app/types.js" */
/** @typedef {{ name: string | null, keys: string[], ids: string[], points: Set<string> }} Sweep */

/** @type {(label: string) => string[]} those of `fast, model=mlp(hidden=8), steps=2` are `model` and `steps` */
function variedKeys(label) {
  const outer = label.replace(/\([^()]*\)/g, "");
  if (outer !== label) return variedKeys(outer);
  return label.split(", ").flatMap((part) => part.match(/^[^=]+(?==)/) ?? []);
}

/** @type {(runs: ListedRun[]) => Sweep[]} the oldest first */
export function sweepsIn(runs) {
  /** @type {Sweep[]} */
  const all = [];
  /** @type {Map<string, Sweep>} */
  const latest = new Map();
  for (const run of runs.toSorted((a, b) => Number(a.run) - Number(b.run))) {
    if (run.label === null) continue;
    const isOfSeeds = run.label === run.name;
    const [name, keys] = [sweepOf(run), isOfSeeds ? [] : variedKeys(run.label)];
    const kind = JSON.stringify([name, isOfSeeds, keys.toSorted()]);
    const point = `${run.seed} ${run.label}`;
    let sweep = latest.get(kind);
    // No sweep has a point twice, so this is one with other fixed settings, code or inputs.
    if (!sweep || sweep.points.has(point)) {
      sweep = { name, keys, ids: [], points: new Set() };
      latest.set(kind, sweep);
      all.push(sweep);
    }
    sweep.ids.push(run.run);
    sweep.points.add(point);
  }
  return all;
}
