// Cards, and the facts on them.

import { h } from "../app/dom.js";

/** @import { Child, Markup } from "../app/dom.js" */

/**
 * @param {string} id also the name by which `widthOf` knows its body
 * @param {{ title: string, note?: Child, tools?: Child, source?: { isStale?: boolean } }} heading
 *   the card fades while its source is stale
 * @param {...Child} content
 * @returns {Markup}
 */
export function card(id, { title, note, tools, source }, ...content) {
  return h(
    "section.card",
    { id, "aria-label": title, "aria-busy": source?.isStale && "true" },
    h(
      "header",
      {},
      h("div.titles", {}, h("h2", {}, title), note && h("p.note", {}, note)),
      h("div.tools", {}, tools),
    ),
    h("div.body", { "data-measure": id }, content),
  );
}

/** @type {(name: string, value: Child, ...notes: Child[]) => Markup} one entry of a `dl` */
export const fact = (name, value, ...notes) =>
  h("div", {}, h("dt", {}, name), h("dd", {}, h("strong", {}, value), notes));
