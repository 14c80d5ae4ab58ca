// Redraws the page, at most once a frame.

import { patch } from "./dom.js";

/** @type {() => import("./dom.js").Child} */
let describe = () => null;
let isDue = false;
/** @type {Map<string, number>} */
const widths = new Map();
/** @type {Map<string, number>} */
const heights = new Map();

/** @param {() => import("./dom.js").Child} page */
export function show(page) {
  describe = page;
  addEventListener("resize", redraw);
  redraw();
}

export function redraw() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

/**
 * Charts are drawn at their real size, so that their text is never scaled.
 * @param {string} name an element's `data-measure`
 * @returns {number} its width when it was last drawn
 */
export function widthOf(name) {
  return Math.max(widths.get(name) ?? 320, 240);
}

function draw() {
  isDue = false;
  const root = /** @type {Element} */ (document.getElementById("app"));
  patch(root, describe());
  let hasChanged = false;
  for (const element of /** @type {NodeListOf<HTMLElement>} */ (
    root.querySelectorAll("[data-measure]")
  )) {
    const name = element.getAttribute("data-measure") ?? "";
    hasChanged ||= widths.get(name) !== element.clientWidth;
    widths.set(name, element.clientWidth);
    // A card that waits for other content keeps its height, so that the page does not jump.
    const isWaiting = element.querySelector(".skeleton") !== null;
    element.style.minHeight = isWaiting ? `${heights.get(name) ?? 0}px` : "";
    if (!isWaiting) heights.set(name, element.clientHeight);
  }
  if (hasChanged) patch(root, describe());
}
