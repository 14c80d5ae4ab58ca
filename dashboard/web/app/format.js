// Numbers as people read them.

/** @typedef {[size: number, name: string]} Unit */

/** @type {Unit[]} */
export const TIME_UNITS = [
  [1e-6, "µs"],
  [1e-3, "ms"],
  [1, "s"],
  [60, "min"],
  [3600, "h"],
  [86400, "d"],
];
/** @type {Unit[]} */
export const BYTE_UNITS = [
  [1, "B"],
  [1e3, "kB"],
  [1e6, "MB"],
  [1e9, "GB"],
  [1e12, "TB"],
];
export const NONE = "–";

const MAXIMIZED = ["accuracy", "macro_f1"];
const SHARES = [...MAXIMIZED, "backdoor_success", "membership_tpr"];
/** @type {Record<string, string>} */
const METRIC_NAMES = {
  macro_f1: "Macro F1",
  mse: "MSE",
  mae: "MAE",
  epsilon: "ε",
  backdoor_success: "Backdoor success",
  membership_auc: "Membership AUC",
  membership_tpr: "Membership TPR",
};
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const DATE = new Intl.DateTimeFormat("en", {
  dateStyle: "medium",
  timeStyle: "short",
  hour12: false,
});

/** @type {(number: number) => string} */
export const count = (number) => WHOLE.format(number);

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${count(number)}\u00a0${noun}${number === 1 ? "" : "s"}`;

/** @type {(number: number) => string} */
export const short = (number) =>
  number && (Math.abs(number) >= 1e9 || Math.abs(number) < 1e-5)
    ? number.toExponential(2)
    : SHORT.format(number);

/** @type {(share: number, digits?: number) => string} */
export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;

/** @type {(iso: string) => string} */
export const date = (iso) => DATE.format(new Date(iso));

/** @type {(units: Unit[], number: number) => Unit} */
export const unitFor = (units, number) =>
  units.findLast(([size]) => size <= (number || 1)) ?? units[0];

/** @type {(number: number) => string} */
export function bytes(number) {
  const [size, name] = unitFor(BYTE_UNITS, number);
  return `${short(number / size)} ${name}`;
}

/** @type {(seconds: number) => string} as in `3 h 20 min` */
export function duration(seconds) {
  const unit = unitFor(TIME_UNITS, seconds);
  const [size, name] = unit;
  if (size < 60) return `${short(seconds / size)} ${name}`;
  const [smaller, smallerName] = TIME_UNITS[TIME_UNITS.indexOf(unit) - 1];
  const rest = Math.floor((seconds % size) / smaller);
  return `${count(Math.floor(seconds / size))} ${name}${rest ? ` ${rest} ${smallerName}` : ""}`;
}

/** @typedef {string | null | undefined} Metric a score's whole name, as in `train/groups/a/loss` */

/** @type {(metric: Metric) => string} what it measures, as in `loss` */
export const measureOf = (metric) => metric?.split("/").at(-1) ?? "";

/** @type {(metric: string) => string} the same score, of all devices and not of one group */
export const ungrouped = (metric) =>
  metric.replace(/^((?:(?:train|validation|test|held_out)\/)?(?:devices\/)?)groups\/[^/]*\//, "$1");

/** @type {(metric: Metric) => boolean} whether it runs from 0 to 1 */
export const isShare = (metric) => SHARES.includes(measureOf(metric));

/** @type {(metric: Metric, run: { maximized: string[] }) => boolean} whether higher is better */
export const isMaximized = (metric, run) =>
  [...MAXIMIZED, ...run.maximized].includes(measureOf(metric));

/** @type {(metric: Metric) => string} as in `Loss (train, group a)` */
export function metricName(metric) {
  const measure = measureOf(metric);
  if (!metric || !measure) return "Score";
  const name = Object.hasOwn(METRIC_NAMES, measure)
    ? METRIC_NAMES[measure]
    : measure[0].toUpperCase() + measure.slice(1);
  const [, split, ofDevices, kind, part] =
    metric.match(
      /^(?:(train|validation|test|held_out)\/)?(devices\/)?(?:(groups|classes)\/(.*)\/)?/s,
    ) ?? [];
  const details = [
    split?.replace("_", "-"),
    ofDevices && "devices' models",
    kind && `${kind === "groups" ? "group" : "class"} ${part}`,
  ].filter(Boolean);
  return details.length ? `${name} (${details.join(", ")})` : name;
}

/** @type {(metric: Metric, value: number | null | undefined) => string} null was scored, and is no number */
export function score(metric, value) {
  if (value === undefined) return NONE;
  if (value === null) return metric === "epsilon" ? "∞" : "NaN";
  return isShare(metric) ? percent(value, 1) : short(value);
}

/** @type {(metric: Metric, change: number | null) => string} */
export function signed(metric, change) {
  const isTiny = change && isShare(metric) && Math.abs(change) < 0.0005;
  const text = isTiny ? `${Number((100 * change).toPrecision(1))}%` : score(metric, change);
  return (change && change > 0 ? "+" : "") + text.replace("%", " pp");
}

/** @type {(device: { score: number | null, is_scored: boolean }) => number | null | undefined} */
export const scoreOf = (device) => (device.is_scored ? device.score : undefined);

/** @type {(moment: import("./types.js").Evaluated) => string} as in `index 334, 1 h` */
export function when({ encounter_index, round, sim_seconds }) {
  const step = encounter_index
    ? `index ${count(encounter_index)}`
    : round !== null && `round ${count(round)}`;
  return [step, (sim_seconds > 0 || !step) && duration(sim_seconds)].filter(Boolean).join(", ");
}

/** @type {(run: import("./types.js").ListedRun) => string | null} only a finished run was scored at its end */
export const lastScored = ({ status, evaluated }) =>
  status === "finished" || !evaluated ? null : `at ${when(evaluated)}`;

/** @type {(role: import("./types.js").Role) => string} what is not as usual, as in `slow, speed 0.25` */
export const role = ({ group, speed, attack }) =>
  [group, speed !== null && speed !== 1 && `speed ${short(speed)}`, attack && `attacks: ${attack}`]
    .filter(Boolean)
    .join(", ");

/** @type {(run: import("./types.js").ListedRun) => string | null} the scenario that a sweep varied for it */
export const sweepOf = ({ name, label }) => (label === null ? null : name.split(": ")[0]);

/** @type {(basis: import("./types.js").ScoredOn) => string} as in `test, 2 goal labels` */
export const scoredOn = ({ split, samples, samples_per_label, goal_labels }) =>
  [
    split.replace("held_out", "held-out").replace("_", " "),
    samples && counted(samples, "sample"),
    samples_per_label && `${counted(samples_per_label, "sample")} a label`,
    goal_labels && counted(goal_labels, "goal label"),
  ]
    .filter(Boolean)
    .join(", ");

/** @type {(metrics: string[], wanted?: string) => string | undefined} the server's own default */
export const chooseMetric = (metrics, wanted = "") =>
  [wanted, "accuracy", "mse", "loss"].find((name) => metrics.includes(name)) ?? metrics[0];
