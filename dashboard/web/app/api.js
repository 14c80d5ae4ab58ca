// Requests to the State API.

import { redraw } from "./screen.js";
import { withQuery } from "./view.js";

/**
 * @template T
 * @typedef {object} Resource
 * @property {T} [data]
 * @property {string} [error]
 * @property {number} [status] of the answer that was an error
 * @property {boolean} isLoading
 * @property {boolean} [isStale] whether the data is of another moment or page than is wanted
 * @property {() => void} retry
 */
/**
 * @typedef {Resource<unknown> & { subject: string, stop: AbortController, asked?: string,
 *   answered?: string }} Slot
 */

/**
 * While only these change, the last answer stays until the next comes, so that nothing flickers.
 * Any other parameter says what the numbers are of, and its answer must never stand for another's.
 */
const PASSING = "at round time span_seconds offset before search sort descending".split(" ");

export const access = { needsToken: false };
/** @type {Map<string, Slot>} */
const slots = new Map();

/** @param {string} token */
export function useToken(token) {
  sessionStorage.setItem("token", token);
  location.reload();
}

/**
 * @param {string} path below `/api/`
 * @param {import("./view.js").Settings} [query]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>} a successful one
 */
export async function request(path, query, signal) {
  const token = sessionStorage.getItem("token");
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  const response = await fetch(withQuery(`api/${path}`, query), { headers, signal }).catch(() => {
    throw new Error("The dashboard does not answer. Is swarm-sim still running?");
  });
  if (response.ok) return response;
  access.needsToken ||= response.status === 401;
  const problem = await response.json().catch(() => ({}));
  const { status } = response;
  throw Object.assign(new Error(problem.error ?? `The dashboard answered ${status}.`), { status });
}

/**
 * What a part of the page shows. It is fetched again when the query or the version changes, but
 * only one request is under way at a time: a dragged slider skips what it has passed.
 * @template T
 * @param {string} name the part
 * @param {string} path
 * @param {import("./view.js").Settings} [query]
 * @param {string} [version]
 * @returns {Resource<T>}
 */
export function resource(name, path, query = {}, version = "") {
  const lasting = Object.entries(query).filter(([key]) => !PASSING.includes(key));
  const [subject, address] = [withQuery(path, Object.fromEntries(lasting)), withQuery(path, query)];
  const known = slots.get(name);
  if (known?.subject !== subject) known?.stop.abort();
  /** @type {Slot} */
  const slot =
    known?.subject === subject
      ? known
      : { subject, stop: new AbortController(), isLoading: false, retry: () => forget(name) };
  slots.set(name, slot);
  const wanted = `${address} ${version}`;
  if (slot.asked !== wanted && !slot.isLoading) {
    Object.assign(slot, { asked: wanted, isLoading: true });
    request(path, query, slot.stop.signal)
      .then((response) => response.json())
      .then(
        (data) => Object.assign(slot, { data, error: undefined, status: undefined }),
        ({ message, status }) => Object.assign(slot, { data: undefined, error: message, status }),
      )
      .finally(() => {
        Object.assign(slot, { isLoading: false, answered: address });
        redraw();
      });
  }
  slot.isStale = slot.answered !== address;
  return /** @type {Resource<T>} */ (slot);
}

/** @param {string} name */
function forget(name) {
  const slot = slots.get(name);
  if (slot) slot.asked = undefined;
  redraw();
}

export function retryFailed() {
  for (const slot of slots.values()) if (slot.error) slot.retry();
}

/** For a new page, which must not show the last one's data. */
export function forgetAll() {
  for (const slot of slots.values()) slot.stop.abort();
  slots.clear();
}

/** @returns {boolean} */
export function isLoading() {
  return [...slots.values()].some((slot) => slot.isLoading);
}
