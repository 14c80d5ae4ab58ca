// Charts as files.

import { h } from "../app/dom.js";

/** @typedef {(string | number | boolean | null | undefined)[][]} Rows a header first */

/** A saved picture has no style sheet, so each element takes these with it. */
const STYLES = ["fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linejoin", "opacity"];
const TEXT_STYLES = ["font-family", "font-size", "font-weight", "text-anchor", "paint-order"];
const MARGIN = 12;

/**
 * @param {string} id of the element that holds the chart
 * @param {string} name of the file, without its ending
 * @param {() => Rows | Promise<Rows>} rows
 * @param {{ data?: unknown, isStale?: boolean }} source nothing is saved until this is what was asked for
 * @returns {import("../app/dom.js").Child}
 */
export function saveButtons(id, name, rows, source) {
  const disabled = source.data === undefined || source.isStale;
  const saveSvg = () => {
    const chart = document.querySelector(`#${id} svg.chart`);
    if (chart) save(`${name}.svg`, new Blob([standalone(chart)], { type: "image/svg+xml" }));
  };
  const saveCsv = async () =>
    save(`${name}.csv`, new Blob([csv(await rows())], { type: "text/csv" }));
  return h(
    "span.saves",
    {},
    h("button", { disabled, onclick: saveSvg, title: "Download the chart as SVG" }, "SVG"),
    h("button", { disabled, onclick: saveCsv, title: "Download its numbers as CSV" }, "CSV"),
  );
}

/** @type {(name: string, blob: Blob) => void} */
export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @type {(rows: Rows) => string} */
export function csv(rows) {
  /** @param {Rows[number][number]} value */
  const cell = (value) => {
    if (typeof value !== "string") return String(value ?? "");
    // A spreadsheet would run such a name as a formula.
    const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return rows.map((row) => `${row.map(cell).join(",")}\n`).join("");
}

/** @type {(chart: Element) => string} */
function standalone(chart) {
  const copy = /** @type {SVGSVGElement} */ (chart.cloneNode(true));
  const copies = copy.querySelectorAll("*");
  chart.querySelectorAll("*").forEach((original, place) => {
    const style = getComputedStyle(original);
    copies[place].removeAttribute("style");
    for (const name of original.tagName === "text" ? [...STYLES, ...TEXT_STYLES] : STYLES) {
      copies[place].setAttribute(name, style.getPropertyValue(name));
    }
  });
  copy.querySelectorAll(".hover, .future").forEach((element) => element.remove());
  const [width, height] = [chart.clientWidth + 2 * MARGIN, chart.clientHeight + 2 * MARGIN];
  const fill = getComputedStyle(chart.closest(".card") ?? chart).backgroundColor;
  const ground = document.createElementNS(chart.namespaceURI, "rect");
  setAll(ground, { x: -MARGIN, y: -MARGIN, width, height, fill });
  setAll(copy, { width, height, viewBox: [-MARGIN, -MARGIN, width, height].join(" ") });
  copy.prepend(ground);
  // XML has no way to write control characters.
  return new XMLSerializer().serializeToString(copy).replace(/[\p{Cc}\uFFFE\uFFFF]/gu, " ");
}

/** @type {(element: Element, attributes: Record<string, string | number>) => void} */
function setAll(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
}
