// Commands for the user to copy. The server only reads, so it runs none of them.

import { resource } from "./api.js";

/** @type {(text: string) => string} as one word of a POSIX shell */
export const quoted = (text) =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/**
 * @param {...string} words
 * @returns {string | undefined} one that finds the store from any folder, once that is known
 */
export function command(...words) {
  /** @type {import("./api.js").Resource<{ path: string }>} */
  const { data } = resource("store", "store");
  return data && ["swarm-sim", ...words, "--db", data.path].map(quoted).join(" ");
}
