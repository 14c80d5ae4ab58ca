// The view, which is what the URL's fragment says: a path and its settings.

import { redraw } from "./screen.js";

/** @typedef {Record<string, string | number | null | undefined>} Settings */

/** Browsers refuse to rewrite the URL more than about three times a second. */
const REWRITE_MILLISECONDS = 350;

export const view = read();
let pause = 0;
/** The settings that a gesture under way changes. All its steps are one entry of the history. */
let gesture = "";

addEventListener("hashchange", () => {
  const next = read();
  if (next.path !== view.path) scrollTo(0, 0);
  Object.assign(view, next);
  gesture = "";
  redraw();
});

/** @returns {{ path: string, settings: URLSearchParams }} */
function read() {
  const [path, ...query] = location.hash.slice(1).split("?");
  return { path: path || "/", settings: new URLSearchParams(query.join("?")) };
}

/**
 * @param {string} path
 * @param {Settings} [settings] those without a value are left out
 * @returns {string}
 */
export function withQuery(path, settings = {}) {
  const given = Object.entries(settings).filter(([, value]) => (value ?? "") !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `${path}?${String(query).replaceAll("%2C", ",")}` : path;
}

/**
 * @param {string} name
 * @returns {string | undefined}
 */
export function setting(name) {
  return view.settings.get(name) || undefined;
}

/**
 * @param {string} name
 * @returns {number | undefined} undefined unless it is a number from 0 on
 */
export function numberSetting(name) {
  const number = Number(setting(name));
  return Number.isFinite(number) && number >= 0 ? number : undefined;
}

/**
 * A step that the browser's Back undoes.
 * @param {Settings} changes
 */
export function change(changes) {
  gesture = "";
  adjust(changes);
  gesture = "";
}

/**
 * A step of dragging or typing. Back undoes all that follow each other.
 * @param {Settings} changes
 */
export function adjust(changes) {
  const [names, before] = [Object.keys(changes).join(), fragment()];
  for (const [name, value] of Object.entries(changes)) {
    if ((value ?? "") === "") view.settings.delete(name);
    else view.settings.set(name, String(value));
  }
  if (names !== gesture && fragment() !== before && read().path === view.path) {
    if (pause) history.replaceState(null, "", before);
    history.pushState(null, "", fragment());
    gesture = names;
  } else if (!pause) rewrite();
  redraw();
}

/**
 * Corrects a setting in place, so that Back does not return to the mistake.
 * @param {string} name
 * @param {number | null} value
 */
export function amend(name, value) {
  if (value === null) view.settings.delete(name);
  else view.settings.set(name, String(value));
  if (read().path === view.path) history.replaceState(null, "", fragment());
  redraw();
}

const fragment = () => `#${withQuery(view.path, Object.fromEntries(view.settings))}`;

function rewrite() {
  pause = 0;
  // A link may just have been followed, whose event is still to come.
  if (fragment() === location.hash || !gesture || read().path !== view.path) return;
  history.replaceState(null, "", fragment());
  pause = window.setTimeout(rewrite, REWRITE_MILLISECONDS);
}
