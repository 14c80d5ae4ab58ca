// Buttons, menus and meters.

import { h, valueOf } from "../app/dom.js";
import { count } from "../app/format.js";
import { standing } from "../app/pace.js";
import { amend, change, numberSetting, setting } from "../app/view.js";

/** @import { Child, Markup } from "../app/dom.js" */

const ICONS = {
  play: "M5 3v10l8-5z",
  pause: "M5.5 3v10M10.5 3v10",
  left: "m10 3-5 5 5 5",
  right: "m6 3 5 5-5 5",
  plus: "M3 8h10M8 3v10",
  minus: "M3 8h10",
  close: "m4 4 8 8M12 4l-8 8",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  moon: "M13.5 9.5a5.8 5.8 0 1 1-7-7 5 5 0 0 0 7 7z",
  sun: "M8 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6M8 1v1M8 14v1M1 8h1M14 8h1M3 3l.7.7M12.3 12.3l.7.7M3 13l.7-.7M12.3 3.7l.7-.7",
};

/** @type {(name: keyof typeof ICONS) => Markup} */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));

/**
 * One that cannot be used stays focusable, so that the keyboard keeps its place at a list's end.
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {(() => void) | false} onclick
 * @returns {Markup}
 */
export function iconButton(name, label, onclick) {
  const props = { "aria-label": label, title: label, "aria-disabled": !onclick && "true" };
  return h(`button.square.${name}`, { ...props, onclick: onclick || undefined }, icon(name));
}

/**
 * @param {string} label
 * @param {string} name the setting that it changes
 * @param {[value: string, text: string][]} options
 * @param {string | undefined} value
 * @returns {Markup}
 */
export function menu(label, name, options, value) {
  /** @param {Event} event */
  const onchange = (event) => change({ [name]: valueOf(event) });
  const all = options.map(([value, text]) => h("option", { value }, text));
  return h("select", { "aria-label": label, title: label, onchange, value }, all);
}

/** @type {(label: string, name: string) => Markup} a button that turns a setting on and off */
export function toggle(label, name) {
  const isOn = setting(name) !== undefined;
  const onclick = () => change({ [name]: isOn ? null : 1 });
  return h("button.toggle", { "aria-pressed": String(isOn), onclick }, label);
}

/**
 * @param {string} label
 * @param {string | undefined} value
 * @param {(text: string) => void} search
 * @returns {Markup}
 */
export function searchBox(label, value, search) {
  /** @param {Event} event */
  const oninput = (event) => search(valueOf(event));
  const props = { type: "search", placeholder: label, "aria-label": label };
  return h("input", { ...props, value: value ?? "", oninput });
}

/** @type {(share: number, label: string, kind?: string) => Markup} */
export function meter(share, label, kind = "") {
  const percent = Math.min(1, share) * 100;
  const props = { role: "progressbar", "aria-label": label, "aria-valuenow": Math.round(percent) };
  return h("span.meter", { ...props, class: kind }, h("span", { style: { width: `${percent}%` } }));
}

/** @type {(status: string) => Markup} */
export const statusPill = (status) => h("span.pill", { class: status }, status);

/** @type {(run: import("../app/types.js").ListedRun) => Child} */
export const runPills = (run) => [
  !["doubted", "dry"].includes(standing(run)) && statusPill(run.status),
  run.backend === "none" && h("span.pill", { title: "Nothing was computed" }, "dry run"),
  run.stopped_by && h("span.pill", {}, `by stop.${run.stopped_by}`),
  run.warnings.map(({ kind, message }) =>
    h(
      "span.pill",
      { title: message, class: kind === "diverged" ? kind : "doubted" },
      kind.replace("_", " "),
    ),
  ),
];

/** @type {(name: string) => number} */
export const offsetIn = (name) => Math.floor(numberSetting(name) ?? 0);

/**
 * @param {string} name the setting that holds the offset
 * @param {number} size
 * @param {number} total
 * @param {string} noun
 * @param {{ isStale?: boolean }} [source] of the total, if that changes with the cursor or a search
 * @returns {Child}
 */
export function pager(name, size, total, noun, source) {
  const offset = offsetIn(name);
  if (!total) return null;
  if (offset >= total && !source?.isStale) amend(name, total - 1 - ((total - 1) % size) || null);
  /** @type {(to: number) => () => void} */
  const go = (to) => () => change({ [name]: to > 0 ? to : null });
  const [first, last] = [offset + 1, offset + size].map((end) => count(Math.min(end, total)));
  return (
    (total > size || offset > 0) &&
    h(
      "div.pager",
      {},
      h("span", {}, `${first}–${last} of ${count(total)} ${noun}`),
      iconButton("left", `Previous ${noun}`, offset > 0 && go(Math.min(offset, total) - size)),
      iconButton("right", `Next ${noun}`, offset + size < total && go(offset + size)),
    )
  );
}
