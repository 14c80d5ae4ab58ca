// Tables, and sorting by their columns.

import { h } from "../app/dom.js";
import { change, setting } from "../app/view.js";

/** @import { Child, Markup } from "../app/dom.js" */
/** @typedef {string | number | null | undefined} Sortable */

/**
 * @template T
 * @typedef {object} Column
 * @property {Child} heading
 * @property {(row: T) => Child} cell
 * @property {string} [kind] classes: `number` aligns right, and `optional` is left out on phones
 * @property {string} [key] makes it sortable, under this name in the URL
 * @property {(row: T) => Sortable} [value] what `sortRows` goes by
 * @property {boolean} [startsDescending]
 */
/** @typedef {{ key: string, isDescending: boolean }} Order */

const NATURAL = new Intl.Collator("en", { numeric: true });

/** @type {(a: string | number, b: string | number) => number} numbers by their size, even as text */
export function naturally(a, b) {
  const gap = Number(a) - Number(b);
  return Number.isNaN(gap) ? NATURAL.compare(String(a), String(b)) : gap;
}

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {string} usual the key that sorts unless the URL names another
 * @returns {Order}
 */
export function orderOf(columns, usual) {
  /** @type {(key: string | undefined) => Column<T> | undefined} */
  const find = (key) => columns.find((column) => key && column.key === key);
  const { key = usual, startsDescending = false } = find(setting("sort")) ?? find(usual) ?? {};
  const order = setting("order");
  return { key, isDescending: order ? order === "descending" : startsDescending };
}

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 * @param {Order} order
 * @returns {T[]} those without a value last, in either direction
 */
export function sortRows(columns, rows, { key, isDescending }) {
  const value = columns.find((column) => column.key === key)?.value ?? (() => null);
  return rows.toSorted((one, other) => {
    const [a, b] = [value(one) ?? null, value(other) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return isDescending ? naturally(b, a) : naturally(a, b);
  });
}

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 * @param {{ order?: Order, rowProps?: (row: T) => Record<string, unknown> }} [options]
 * @returns {Markup}
 */
export function table(columns, rows, { order, rowProps = () => ({}) } = {}) {
  const headings = columns.map(({ heading, kind, key, startsDescending }) => {
    const isSorted = order !== undefined && key === order.key;
    /** @type {(isDescending?: boolean) => string} */
    const word = (isDescending) => (isDescending ? "descending" : "ascending");
    const next = word(isSorted ? !order.isDescending : startsDescending);
    const onclick = () => change({ sort: key, order: next, from: null });
    return h(
      "th",
      { class: kind, scope: "col", "aria-sort": isSorted && word(order.isDescending) },
      key ? h("button.sort", { onclick }, heading) : heading,
    );
  });
  /** @param {T} row */
  const cells = (row) => columns.map(({ cell, kind }) => h("td", { class: kind }, cell(row)));
  const body = rows.map((row) => h("tr", rowProps(row), cells(row)));
  const all = h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, body));
  return h("div.scroller", {}, all);
}
